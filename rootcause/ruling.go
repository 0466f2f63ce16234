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
	// unwitnessedNodes is how many nodes must fail on a host that has never worked, if no job starts elsewhere. That
	// is how a black hole looks in a full pool: it has the only free slots.
	unwitnessedNodes = 10
	// recoveryLevel is the chance below which a host's latest passes show that its fault has gone.
	recoveryLevel = 0.001
)

// rule judges a charge against the two levels. The exact test takes no account of time, so here the charge must also
// stand against the jobs that started elsewhere at about the same moments.
func (b *bench) rule(c *charge, toExclude, toSuspect float64, alone bool) ruling {
	if c.logChance() > math.Log(toSuspect) {
		return ruling{verdict: OK}
	}
	var events []int32
	units := map[int32]bool{}
	neverWorked, passesSince := !c.onset, 0
	for _, number := range c.sample {
		switch s := &b.sightings[number]; {
		case !c.isTroubled(s.stratum):
		case s.through(c.lens):
			events, units[s.unit], passesSince = append(events, number), true, 0
		case !s.through(anyFailure):
			neverWorked, passesSince = false, passesSince+1
		}
	}
	if len(units) < 2 {
		return ruling{verdict: OK}
	}
	logChance := max(c.logP, logChernoff(c.events, b.rateAround(events, c.lens))) + c.tries
	witnesses := b.witnesses(events[0], events[len(events)-1])
	if logChance > math.Log(toSuspect) || c.failures.rate() < leastRatio*b.rateAround(events, anyFailure) ||
		witnesses == 0 && !neverWorked {
		return ruling{verdict: OK}
	}
	r := ruling{verdict: Suspect}
	r.sure = logChance <= math.Log(toExclude) && len(units) >= fewestNodes &&
		(witnesses >= fewestWitnesses || alone && neverWorked && b.neverPassed(c.sample) && len(units) >= unwitnessedNodes)
	rateBefore := tally{c.events.n - passesSince + 2, c.events.events + 1}.rate()
	r.recovered = math.Pow(1-rateBefore, float64(passesSince)) < recoveryLevel
	if r.sure && !r.recovered && c.failures.rate() >= excludeShare {
		r.verdict = Exclude
	}
	return r
}

func (b *bench) neverPassed(sample []int32) bool {
	return !slices.ContainsFunc(sample, func(number int32) bool { return !b.sightings[number].through(anyFailure) })
}

// witnesses counts, up to fewestWitnesses, the jobs that started elsewhere between two sightings and did well.
func (b *bench) witnesses(first, last int32) int {
	count := 0
	for number := first; number < last && count < fewestWitnesses; number++ {
		if s := &b.sightings[number]; !b.aside[s.host] && !s.young && !s.through(anyFailure) {
			count++
		}
	}
	return count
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
	for i := 0; i < len(events); i += 1 + len(events)/mostProbes {
		stratum := b.byStratum[b.sightings[events[i]].stratum]
		place, _ := slices.BinarySearch(stratum, events[i])
		all = all.plus(b.around(int(events[i]), len(b.sightings), func(i int) int32 { return int32(i) }, l))
		alike = alike.plus(b.around(place, len(stratum), func(i int) int32 { return stratum[i] }, l))
	}
	return max(all.rate(), alike.rate())
}

// around tallies the neighbours of a place in a list of sightings.
func (b *bench) around(place, length int, at func(int) int32, l lens) (sum tally) {
	for _, direction := range []int{-1, 1} {
		var side tally
		for i := place + direction; i >= 0 && i < length && side.n < neighbours && (i-place)*direction <= farthest; i += direction {
			if s := &b.sightings[at(i)]; !b.aside[s.host] && !s.young && !s.repeat {
				side.add(s.through(l))
			}
		}
		sum = sum.plus(side)
	}
	return sum
}
