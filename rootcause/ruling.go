package rootcause

import (
	"math"
	"slices"
)

// A ruling is what a charge comes to once the other explanations of it have been ruled out.
type ruling struct {
	verdict   Verdict
	sure      bool // beyond chance, even if the host is not worth excluding
	recovered bool
}

func (r ruling) graverThan(other ruling) bool {
	return r.verdict.rank() > other.verdict.rank() || r.verdict == other.verdict && r.sure && !other.sure
}

func (v Verdict) rank() int { return slices.Index([]Verdict{OK, Slow, Suspect, Exclude}, v) }

const (
	// fewestWitnesses is how many jobs must start elsewhere amid a host's failures, and do well, to rule out an outage.
	fewestWitnesses = 2
	witnessLevel    = 0.001
	// unwitnessedNodes is how many nodes must fail on a host that has never worked, if no job starts elsewhere. That
	// is how a black hole looks in a full pool: it has the only free slots.
	unwitnessedNodes = 10
	// recoveryLevel is the chance below which a host's latest passes show that its fault has gone.
	recoveryLevel = 0.001
)

// A record is how a charge's sightings went, in the programs that are in question.
type record struct {
	events      []int32
	nodes       int
	neverWorked bool
	passesSince int // the last event
}

func (b *bench) recordOf(c *charge) record {
	r, units := record{neverWorked: !c.onset}, map[int32]bool{}
	for _, number := range c.sample {
		switch s := &b.sightings[number]; {
		case !c.isTroubled(s.stratum):
		case s.through(c.lens):
			r.events, units[s.unit], r.passesSince = append(r.events, number), true, 0
		case !s.through(anyFailure):
			r.neverWorked, r.passesSince = false, r.passesSince+1
		}
	}
	r.nodes = len(units)
	return r
}

// core returns the events without the outer ones, if the host has worked: those may be stray failures from before or
// after an outage.
func (r record) core() []int32 {
	stray := 0
	if !r.neverWorked {
		stray = len(r.events) / 4
	}
	return r.events[stray : len(r.events)-stray]
}

// rule judges a charge against the two levels. The exact test takes no account of time, so here the charge must also
// stand against the jobs that started elsewhere at about the same moments.
func (b *bench) rule(c *charge, toExclude, toSuspect float64, alone bool) ruling {
	if c.logChance() > math.Log(toSuspect) {
		return ruling{verdict: OK}
	}
	own := b.recordOf(c)
	if own.nodes < 2 {
		return ruling{verdict: OK}
	}
	logChance := max(c.logP, logChernoff(c.events, b.rateAround(own.events, c.lens))) + c.tries
	meanwhile := b.meanwhile(own.core())
	witnesses := meanwhile.n - meanwhile.events
	if logChance > math.Log(toSuspect) || c.failures.rate() < leastRatio*b.rateAround(own.events, anyFailure) ||
		witnesses == 0 && !own.neverWorked {
		return ruling{verdict: OK}
	}
	blackHole := c.dead && !c.onset
	if blackHole && toExclude > 0 {
		toExclude = blackHoleLevel
	} else if c.failures.rate() <= most {
		toExclude = min(toExclude, flakyLevel)
	}
	// A host that has worked may merely have had the free slots during an outage, so more is asked of the witnesses.
	noOutage := witnesses >= fewestWitnesses && meanwhile.rate() < most && (own.neverWorked ||
		logTail([]contrast{{c.failures, c.failures.plus(meanwhile)}}) <= math.Log(witnessLevel))
	r := ruling{verdict: Suspect}
	r.sure = logChance <= math.Log(toExclude) && own.nodes >= fewestNodes &&
		(noOutage || blackHole && alone && meanwhile.events == 0 && own.nodes >= unwitnessedNodes)
	rateBefore := tally{c.events.n - own.passesSince + 2, c.events.events + 1}.rate()
	r.recovered = math.Pow(1-rateBefore, float64(own.passesSince)) < recoveryLevel
	if r.sure && !r.recovered && c.failures.rate() >= excludeShare {
		r.verdict = Exclude
	}
	return r
}

// diesAtOnce reports whether the sightings all failed with one status, in under half the time that their programs
// run or in the one second that a log cannot tell from none.
func (b *bench) diesAtOnce(sample []int32) bool {
	first := &b.trials[b.sightings[sample[0]].trial]
	return !slices.ContainsFunc(sample, func(number int32) bool {
		s := &b.sightings[number]
		t := &b.trials[s.trial]
		return !s.through(anyFailure) || t.status != first.status || t.ran > max(b.habits[t.stratum].lasts/2, 1)
	})
}

// meanwhile tallies the failures among the jobs that started elsewhere amid some events: the latest few hundred.
func (b *bench) meanwhile(events []int32) (others tally) {
	const enough = 500
	isWitness := b.witnessesOf(events)
	for number := events[len(events)-1]; number > events[0] && others.n < enough; number-- {
		if s := &b.sightings[number]; isWitness(s) {
			others.add(s.through(anyFailure))
		}
	}
	return others
}

// witnessesOf returns a test of whether a sighting can be set against some events. One that is still running can, as
// a pass, once it has outlasted nine in ten of them.
func (b *bench) witnessesOf(events []int32) func(*sighting) bool {
	lives := make([]int64, len(events))
	for i, number := range events {
		lives[i] = b.lifetime(&b.trials[b.sightings[number].trial])
	}
	slices.Sort(lives)
	long := lives[len(lives)*9/10]
	return func(s *sighting) bool {
		return !b.aside[s.host] && !s.repeat && (!s.young || b.outlasts(&b.trials[s.trial], long))
	}
}

// outlasts reports whether a trial has run half as long again as a failure that lasted so many milliseconds.
func (b *bench) outlasts(t *trial, failure int64) bool {
	return b.lifetime(t) >= failure*3/2+clockSlack/2
}

const (
	neighbours = 8    // on each side of a sighting
	farthest   = 1000 // sightings searched for them
	mostProbes = 50   // events whose neighbours are looked at
)

// rateAround returns the rate of events on other hosts around the given ones: among all jobs or among those of the
// same program, whichever is higher.
func (b *bench) rateAround(events []int32, l lens) float64 {
	var all, alike tally
	isWitness := b.witnessesOf(events)
	for i := 0; i < len(events); i += 1 + len(events)/mostProbes {
		stratum := b.byStratum[b.sightings[events[i]].stratum]
		place, _ := slices.BinarySearch(stratum, events[i])
		all = all.plus(b.around(int(events[i]), len(b.sightings), func(i int) int32 { return int32(i) }, isWitness, l))
		alike = alike.plus(b.around(place, len(stratum), func(i int) int32 { return stratum[i] }, isWitness, l))
	}
	return max(all.rate(), alike.rate())
}

// around tallies the neighbours of a place in a list of sightings.
func (b *bench) around(place, length int, at func(int) int32, isWitness func(*sighting) bool, l lens) (sum tally) {
	for _, direction := range []int{-1, 1} {
		var side tally
		low, high := max(place-farthest, 0), min(place+farthest, length-1)
		for i := place + direction; low <= i && i <= high && side.n < neighbours; i += direction {
			if s := &b.sightings[at(i)]; isWitness(s) {
				side.add(s.through(l))
			}
		}
		sum = sum.plus(side)
	}
	return sum
}
