package growth

import (
	"math"
	"slices"
)

// point is a reading: a start's age in seconds, and the share of its request that it had used by then.
type point struct{ age, share float64 }

// curve is a start's readings so far. Both values rise.
type curve []point

func (c curve) last() point { return c[len(c)-1] }

// shareAt interpolates between two readings.
func (c curve) shareAt(age float64) float64 {
	i := slices.IndexFunc(c, func(p point) bool { return p.age >= age })
	if i <= 0 {
		return c[0].share
	}
	before, after := c[i-1], c[i]
	return before.share + (after.share-before.share)*(age-before.age)/(after.age-before.age)
}

// pace is the growth in a second between two shares of the start's age, as far as there are readings, or 0.
func (c curve) pace(from, to float64) float64 {
	from, to = max(from*c.last().age, c[0].age), to*c.last().age
	if to <= from {
		return 0
	}
	return (c.shareAt(to) - c.shareAt(from)) / (to - from)
}

// A pace is taken over the latest part of a start's age, since single readings are late by up to a pool's interval.
const (
	lately      = 0.8
	forSomeTime = 0.55
)

// shortestGap between two readings is about how often the pool looks.
func (c curve) shortestGap() float64 {
	gap := c.last().age
	for i := 1; i < len(c); i++ {
		gap = min(gap, c[i].age-c[i-1].age)
	}
	return gap
}

// rise is the usual one between its latest readings.
func (c curve) rise() float64 {
	const latest = 3
	rises := min(len(c)-1, latest)
	return (c.last().share - c[len(c)-1-rises].share) / float64(max(rises, 1))
}

// left is the seconds until the request is reached at a pace. It is infinite for none.
func (c curve) left(pace float64) float64 {
	if pace <= 0 {
		return math.Inf(1)
	}
	return max(1-c.last().share, 0) / pace
}

// secondsLeft is the estimate that is shown.
func (c curve) secondsLeft() float64 { return c.left(c.pace(forSomeTime, 1)) }

// patience is how many of its longest recent gaps between readings a job may be silent and still be taken to grow.
const patience = 2.5

// lapses is the age at which the job has levelled off, if no reading comes: HTCondor logs only a change.
func (c curve) lapses() float64 {
	gap := 0.0
	for i := len(c) - 1; i > 0 && c[i].age > forSomeTime*c.last().age; i-- {
		gap = max(gap, c[i].age-c[i-1].age)
	}
	return c.last().age + patience*gap
}

// The features of a reading. Each is a ratio or a count, so that it means the same for jobs of minutes and of days.
const (
	share         = iota // of the request
	leftLately           // the time left at the latest pace, against its age
	leftOverall          // the same at the pace of about the later half of its age
	leftUnproven         // leftLately, made larger where the pool has had few looks at it: a start-up takes few
	readings             // how many there are
	siblingsAge          // the longest life of those that passed, against the age at which it would reach the request
	siblingsPeak         // its share, against the largest of those that passed
	siblingsDied         // the share of those that ended which ran out
	siblingsReach        // the largest share of any that still grows, itself included, or 1 if one ran out
	featureCount
)

var featureNames = [featureCount]string{"share", "left_lately", "left_overall", "left_unproven", "readings", "siblings_age",
	"siblings_peak", "siblings_died", "siblings_reach"}

const (
	usualLooks = 10  // the age, in a pool's intervals, at which leftUnproven is the plain time left
	mostProof  = 1.3 // times shorter it can get: an old job may still end before it meets its request
)

// features are levels from 0 to topLevel, which are coarse enough to keep a tree from learning single jobs.
type features [featureCount]uint8

const topLevel = 50

func linearLevel(x float64) uint8 { return uint8(min(max(x, 0), 1) * topLevel) }

// ratioLevel has four levels for each doubling, with 1 in the middle.
func ratioLevel(x float64) uint8 { return uint8(min(max(topLevel/2+4*math.Log2(x), 0), topLevel)) }

func (c curve) features(s *siblings, others company) (f features) {
	now := c.last()
	looks := now.age / min(c.shortestGap(), others.shortestGap) / usualLooks
	f[share] = linearLevel(now.share)
	f[leftLately] = ratioLevel(c.left(c.pace(lately, 1)) / now.age)
	f[leftOverall] = ratioLevel(c.secondsLeft() / now.age)
	f[leftUnproven] = ratioLevel(c.left(c.pace(lately, 1)) / now.age / min(looks*looks, mostProof))
	f[readings] = uint8(min(len(c), topLevel))
	f[siblingsAge], f[siblingsPeak] = topLevel, topLevel
	if s.passed > 0 {
		f[siblingsAge] = ratioLevel(s.longest / (now.age + c.secondsLeft()))
		f[siblingsPeak] = linearLevel(0.5 + now.share - s.peak)
	}
	f[siblingsDied] = linearLevel(others.died)
	f[siblingsReach] = linearLevel(max(now.share, others.reach))
	return f
}
