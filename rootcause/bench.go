package rootcause

import (
	"cmp"
	"slices"
)

// A sighting is a trial as the host tests see it.
type sighting struct {
	trial, host, stratum, unit int32
	lenses                     uint16 // those through which it is an event
	repeat                     bool   // a node that has never passed fails on the same host again: no new evidence
	young                      bool   // still running: it speaks for its own host, and against no other
}

// A lens picks the failures that a test counts. Through a narrow one, a host's own way of failing stands out from
// the pool's background.
type lens uint

const (
	anyFailure lens = iota
	quickFailure
	firstStatus // this and those after it are the commonest exit statuses
	lensCount   = 12
)

func (s *sighting) through(l lens) bool { return s.lenses>>l&1 != 0 }

const (
	// quickShare: a failure is quick if it took less than this share of the time in which its program succeeds.
	quickShare = 0.2
	// clockSlack is how far two log times of one moment can lie apart, in milliseconds.
	clockSlack = 2000
	// fewestNodes is how many nodes must fail before a failure is more than a node's own.
	fewestNodes = 3
)

// bench holds the sightings, with running totals over the hosts that serve for comparison.
type bench struct {
	*survey
	sightings         []sighting // in order of start
	byHost, byStratum [][]int32  // their numbers
	lenses            []lens     // those worth a test
	hostCount         int
	habits            []habit // by stratum, as the ledger numbers them

	aside  []bool // by host: it is left out of the totals
	sizes  []int  // by stratum
	events [lensCount][]int
	slots  []int32 // scratch, by stratum
}

// habit is what the trials of one stratum usually do.
type habit struct {
	units        int
	passTimes    []float32
	failureLives []int64
	ages         []float32 // of the running trials
	passTime     float32
	lasts        float32 // a sound trial runs about this long, or longer
	failureLife  int64
}

func newBench(s *survey) *bench {
	strata := len(s.strata.keys) + 1 // the last is for rare job names
	b := &bench{survey: s, byHost: make([][]int32, len(s.hosts)), byStratum: make([][]int32, strata),
		aside: make([]bool, len(s.hosts)), sizes: make([]int, strata), slots: make([]int32, strata)}
	for l := range b.events {
		b.events[l] = make([]int, strata)
	}
	b.collect()
	for host, own := range b.byHost {
		if len(own) > 0 {
			b.hostCount++
			b.count(int32(host), 1)
		}
	}
	b.chooseLenses()
	return b
}

// study returns the habits of the strata, how long failures last on each host, and the lens of each common status.
func (b *bench) study() (habits []habit, hostLives []int64, statusLens map[int32]lens) {
	habits = make([]habit, len(b.strata.keys))
	lives := make([][]int64, len(b.hosts))
	counts := make([]int, len(b.statuses.keys))
	var statuses []int32
	nextUnit := int32(0)
	for i := range b.mark.trials {
		t := &b.trials[i]
		h := &habits[t.stratum]
		if t.unit == nextUnit {
			h.units, nextUnit = h.units+1, nextUnit+1
		}
		switch how := b.resultOf(t); {
		case how == running:
			h.ages = append(h.ages, float32(b.lifetime(t))/1000)
		case how == passed:
			h.passTimes = append(h.passTimes, t.ran)
		case how == failed && t.host != none:
			h.failureLives = append(h.failureLives, b.lifetime(t))
			lives[t.host] = append(lives[t.host], b.lifetime(t))
			if counts[t.status]++; counts[t.status] == fewestNodes {
				statuses = append(statuses, t.status)
			}
		}
	}
	for i := range habits {
		habits[i].passTime, habits[i].failureLife = median(habits[i].passTimes), median(habits[i].failureLives)
		habits[i].lasts = max(habits[i].passTime, median(habits[i].ages))
	}
	for _, own := range lives {
		hostLives = append(hostLives, median(own))
	}
	slices.SortStableFunc(statuses, func(x, y int32) int { return cmp.Compare(counts[y], counts[x]) })
	statusLens = map[int32]lens{}
	for i, status := range statuses[:min(len(statuses), int(lensCount-firstStatus))] {
		statusLens[status] = firstStatus + lens(i)
	}
	return habits, hostLives, statusLens
}

// collect turns trials into sightings. A running trial counts as a pass once it has lasted half as long again as
// its program's failures do, so a black hole shows before any job has had the time to succeed.
func (b *bench) collect() {
	habits, hostLives, statusLens := b.study()
	b.habits = habits
	failedBefore := map[[2]int32]bool{}
	b.sightings = make([]sighting, 0, b.mark.trials)
	for i := range b.mark.trials {
		t := &b.trials[i]
		how, habit, unit := b.resultOf(t), &habits[t.stratum], b.units[t.unit]
		s := sighting{trial: int32(i), host: b.hostOf(t), stratum: t.stratum, unit: t.unit}
		if s.host == none || how == void {
			continue
		}
		// A name with too few nodes to compare joins the other such names, if its node is known to be sound.
		if habit.units < fewestNodes && unit.passed && (t.job.Type == "compute" || t.job.Type == "unknown") {
			s.stratum = int32(len(habits))
		}
		switch how {
		case failed:
			s.lenses = 1<<anyFailure | 1<<statusLens[t.status]
			if t.ran < quickShare*habit.passTime {
				s.lenses |= 1 << quickFailure
			}
			if pair := [2]int32{s.unit, s.host}; !unit.passed {
				s.repeat, failedBefore[pair] = failedBefore[pair], true
			}
		case running, cutShort:
			s.young = !b.outlasts(t, habit.failureLife)
			if s.young && b.lifetime(t) < hostLives[s.host]+clockSlack {
				continue
			}
		}
		number := int32(len(b.sightings))
		b.sightings = append(b.sightings, s)
		b.byHost[s.host], b.byStratum[s.stratum] = append(b.byHost[s.host], number), append(b.byStratum[s.stratum], number)
	}
}

// chooseLenses keeps the lenses that show something, and something other than all the failures.
func (b *bench) chooseLenses() {
	var totals [lensCount]int
	for l := range lens(lensCount) {
		for _, events := range b.events[l] {
			totals[l] += events
		}
		if l == anyFailure || totals[l] >= fewestNodes && totals[l] < totals[anyFailure] {
			b.lenses = append(b.lenses, l)
		}
	}
}

func (b *bench) count(host int32, sign int) {
	for _, number := range b.byHost[host] {
		s := &b.sightings[number]
		if s.repeat || s.young {
			continue
		}
		b.sizes[s.stratum] += sign
		for l := lens(0); s.lenses>>l != 0; l++ {
			if s.through(l) {
				b.events[l][s.stratum] += sign
			}
		}
	}
}

// setAside takes hosts out of the totals, and returns a function that puts them back.
func (b *bench) setAside(hosts []int32) (restore func()) {
	for _, host := range hosts {
		b.count(host, -1)
		b.aside[host] = true
	}
	return func() {
		for _, host := range hosts {
			b.count(host, 1)
			b.aside[host] = false
		}
	}
}

// A comparison sets some sightings against the same programs on the hosts that are not set aside.
type comparison struct {
	strata []contrast
	// The rest covers only the strata in which the sightings have an event and others ran too.
	events, failures, elsewhere tally
	expected                    float64 // failures, at the rates elsewhere
	troubled                    []int32
}

// compare needs the sightings' own hosts to be set aside.
func (b *bench) compare(sample []int32, l lens) comparison {
	type share struct {
		stratum          int32
		events, failures tally
	}
	var shares []share
	for _, number := range sample {
		s := &b.sightings[number]
		if s.repeat {
			continue
		}
		if b.slots[s.stratum] == 0 {
			shares = append(shares, share{stratum: s.stratum})
			b.slots[s.stratum] = int32(len(shares))
		}
		own := &shares[b.slots[s.stratum]-1]
		own.events.add(s.through(l))
		own.failures.add(s.through(anyFailure))
	}
	c := comparison{strata: make([]contrast, 0, len(shares))}
	for _, own := range shares {
		b.slots[own.stratum] = 0
		size := b.sizes[own.stratum]
		c.strata = append(c.strata, contrast{own.events, own.events.plus(tally{size, b.events[l][own.stratum]})})
		if others := (tally{size, b.events[anyFailure][own.stratum]}); own.events.events > 0 && others.events < size {
			c.events, c.failures, c.elsewhere = c.events.plus(own.events), c.failures.plus(own.failures), c.elsewhere.plus(others)
			c.expected += float64(own.failures.n) * others.rate()
			c.troubled = append(c.troubled, own.stratum)
		}
	}
	slices.Sort(c.troubled)
	return c
}

func (c *comparison) isTroubled(stratum int32) bool {
	_, found := slices.BinarySearch(c.troubled, stratum)
	return found
}
