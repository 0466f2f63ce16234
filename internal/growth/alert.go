package growth

import (
	"fmt"
	"stampede/internal/fix"
	"stampede/internal/problem"
	"stampede/internal/text/words"
	"stampede/workflow"
	"time"
)

// Alert is a running job that is about to meet a limit.
type Alert struct {
	Attempt *workflow.Attempt
	Host    string
	Problem problem.Problem
	At      time.Time // when it is expected to
	Risk    float64
	Reason  string

	Reading        *workflow.Reading // the latest, if the limit is its memory
	FirstRequestMB int32             // of its program
	SiblingsDied   int               // of its program's starts, by running out
	// Sure means that it is too near its request to be given longer to level off, or that a sibling ran out of as much.
	Sure bool
}

func (t *Tracker) memoryAlert(tr *track) Alert {
	now, first, s := tr.last(), tr.curve[0], t.siblingsOf(tr.start)
	memory := fix.LimitOf(memoryCommand)
	grown := int64((now.share-first.share)*float64(tr.reading.RequestMB) + 0.5)
	return Alert{Attempt: tr.start.Attempt, Host: tr.start.Host, Problem: problem.OutOfMemory, Risk: tr.risk, Reading: tr.reading, FirstRequestMB: s.firstRequestMB,
		SiblingsDied: s.died, At: tr.start.Began.Add(seconds(now.age + min(tr.secondsLeft(), now.age))),
		Reason: fmt.Sprintf("its memory has grown by %s in %s, to %s of the %s that it asked for", memory.Words(grown),
			words.Span(seconds(now.age-first.age)), memory.Words(int64(tr.reading.UsedMB)), memory.Words(int64(tr.reading.RequestMB))),
		Sure: tr.sure || s.ranOutOf(tr.reading.RequestMB)}
}

func seconds(s float64) time.Duration { return time.Duration(s+0.5) * time.Second }

// lateShare of its allowed time leaves a job more than the fifth by which a warning is to come ahead.
const lateShare = 0.75

// timeAlert is for a job that has used most of its time, and has outlived the siblings that passed.
func (t *Tracker) timeAlert(a allowance, now time.Time) (alert Alert, due bool) {
	age, s := now.Sub(a.start.Began), t.siblingsOf(a.start)
	if age.Seconds() < lateShare*a.limit.Seconds() || age.Seconds() <= s.longest || age.Seconds() > overrun*a.limit.Seconds() {
		return alert, false
	}
	reason := fmt.Sprintf("it has run for %s of the %s that %s gives it", words.Span(age), words.Span(a.limit), a.command)
	if s.passed > 0 {
		reason += ", and jobs that passed took " + words.Span(seconds(s.longest)) + " at most"
	}
	// With nothing known of its length, a job is as likely to be at one share of it as at any other.
	risk := min(age.Seconds()/a.limit.Seconds(), 1)
	return Alert{Attempt: a.start.Attempt, Host: a.start.Host, Problem: problem.OutOfTime, At: a.start.Began.Add(a.limit), Risk: risk,
		Reason: reason}, true
}
