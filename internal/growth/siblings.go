package growth

import (
	"math"
	"slices"
	"time"
)

// siblings is what has become of a program's starts.
type siblings struct {
	passed, died   int
	longest        float64 // seconds, of those that passed
	peak           float64 // share of the request, likewise
	firstRequestMB int32
	diedAtMB       int32    // the largest request that one ran out of
	running        []*track // some of those with readings, the earliest first
}

// mostCompared running siblings keep the cost of a reading the same in a run of any size.
const mostCompared = 16

func (s *siblings) join(tr *track) {
	if len(s.running) < mostCompared && !slices.Contains(s.running, tr) {
		s.running = append(s.running, tr)
	}
}

func (s *siblings) leave(tr *track) {
	s.running = slices.DeleteFunc(s.running, func(other *track) bool { return other == tr })
}

// company is what a start's siblings show at one time.
type company struct {
	level       float64 // the largest share of its request with which one has passed or levelled off
	reach       float64 // the largest of those that still grow, or 1 if one ran out of as much
	died        float64 // the share of those that ended which ran out, unless it has more than they had
	shortestGap float64 // between two readings: a job that grows in steps has too few of its own to tell
}

func (s *siblings) companyOf(tr *track, now time.Time) company {
	c := company{level: s.peak, shortestGap: math.Inf(1)}
	if s.ranOutOf(tr.reading.RequestMB) {
		c.reach, c.died = 1, float64(s.died)/float64(s.died+s.passed)
	}
	for _, other := range s.running {
		if other == tr || len(other.curve) < 2 {
			continue
		}
		c.shortestGap = min(c.shortestGap, other.shortestGap())
		if other.isGrowing(now) {
			c.reach = max(c.reach, other.last().share)
		} else {
			c.level = max(c.level, other.last().share)
		}
	}
	return c
}

// ranOutOf reports whether one has run out of this request or a larger one.
func (s *siblings) ranOutOf(requestMB int32) bool { return requestMB <= s.diedAtMB }
