package rootcause

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// The levels are chances for a whole run, after allowing for every host, lens and starting point that was tried.
const (
	excludeLevel = 0.002 // a live run is looked at many times, so this is well below what is wanted of the last look
	suspectLevel = 0.05
	// memberLevel is enough to exclude a host once its group has met excludeLevel. Some hosts are then known to be
	// bad, and the question left is whether this is one of them.
	memberLevel = 0.02
	// blackHoleLevel is enough for a host on which nothing has passed and all dies at once in one way. Bad luck seldom
	// looks like that, and each further failure there uses up a retry.
	blackHoleLevel = 0.03
	// flakyLevel is asked of a host that passes most of its jobs. That is how bad luck looks, and there is no hurry.
	flakyLevel = 0.00002
)

const (
	// leastRatio is how many times more than elsewhere something must fail to be called a cause. In a large run, far
	// smaller differences are significant and of no use.
	leastRatio = 2
	// excludeShare is the share of the jobs in question that a host must fail to be worth excluding.
	excludeShare = 1.0 / 3
	most         = 0.5
)

// A charge is one test of some sightings, with their hosts set aside.
type charge struct {
	sample []int32
	lens   lens
	comparison
	logP  float64
	tries float64 // the log of the number of tests that this is the best of
	onset bool    // the sample is the host's latest sightings only
	dead  bool    // all of it failed at once, in one way
}

func (c *charge) logChance() float64 { return c.logP + c.tries }

func (b *bench) charge(sample []int32, l lens, tries float64) charge {
	c := charge{sample: sample, lens: l, comparison: b.compare(sample, l), tries: tries}
	if c.events.events > 0 && float64(c.failures.events) >= leastRatio*c.expected {
		if c.dead = b.diesAtOnce(sample); c.dead {
			c.strata = joinClean(c.strata)
		}
		c.logP = logTail(c.strata)
	}
	return c
}

// joinClean makes one stratum of the programs that have passed elsewhere and never had the event there. When they
// all die alike on one host their names explain nothing, and a few failures spread over several names prove little.
func joinClean(strata []contrast) []contrast {
	var clean contrast
	strata = slices.DeleteFunc(strata, func(s contrast) bool {
		isClean := s.whole.events == s.part.events && s.whole.n > s.part.n
		if isClean {
			clean = contrast{clean.part.plus(s.part), clean.whole.plus(s.whole)}
		}
		return isClean
	})
	return append(strata, clean)
}

// lensTries shares the level: half for all failures, and half among the narrower lenses.
func (b *bench) lensTries(l lens) float64 {
	switch {
	case len(b.lenses) == 1:
		return 0
	case l == anyFailure:
		return math.Ln2
	}
	return math.Ln2 + logOf(len(b.lenses)-1)
}

// charges returns the tests of a sample that reach suspectLevel, the strongest first. It is one of so many samples.
func (b *bench) charges(sample []int32, among int) []charge {
	var found []charge
	for _, l := range b.lenses {
		events, onset := b.worstSuffix(sample, l)
		if events < 2 {
			continue
		}
		tries := logOf(among) + b.lensTries(l)
		found = append(found, b.charge(sample, l, tries))
		if onset > 0 && onset < len(sample) {
			c := b.charge(sample[onset:], l, tries+logOf(len(sample)))
			c.onset = true
			found = append(found, c)
		}
	}
	found = slices.DeleteFunc(found, func(c charge) bool { return c.logChance() > math.Log(suspectLevel) })
	slices.SortStableFunc(found, func(x, y charge) int { return cmp.Compare(x.logChance(), y.logChance()) })
	return found
}

// worstSuffix counts a sample's events, and finds from where on they most outnumber the rest: when a host went bad.
func (b *bench) worstSuffix(sample []int32, l lens) (events, onset int) {
	onset = len(sample)
	for i, lead, best := len(sample)-1, 0, 1; i >= 0; i-- {
		if !b.sightings[sample[i]].through(l) {
			lead--
			continue
		}
		if events, lead = events+1, lead+1; lead > best {
			onset, best = i, lead
		}
	}
	return events, onset
}

// judgeHosts accuses hosts in rounds, since those that are set aside no longer hide the others. Mere suspects are
// named at the end, so that a guess never changes what others are compared with.
func (b *bench) judgeHosts() {
	for {
		var suspects []*accusation
		var sure []int32
		for _, test := range []func() []*accusation{b.testSingles, b.testDomains, b.testGroups} {
			for _, a := range test() {
				if !a.sure {
					suspects = append(suspects, a)
				} else if b.accused[a.host] == nil {
					b.accused[a.host], sure = a, append(sure, a.host)
				}
			}
			if len(sure) > 0 {
				break
			}
		}
		if b.setAside(sure); len(sure) > 0 {
			continue
		}
		for _, a := range suspects {
			if b.accused[a.host] == nil {
				b.accused[a.host] = a
			}
		}
		b.wordAccusations()
		return
	}
}

// candidates returns the hosts that are not set aside and have failed.
func (b *bench) candidates() []int32 {
	var hosts []int32
	for host, own := range b.byHost {
		if !b.aside[host] && slices.ContainsFunc(own, func(n int32) bool { return b.sightings[n].through(anyFailure) }) {
			hosts = append(hosts, int32(host))
		}
	}
	return hosts
}

func (b *bench) testSingles() (found []*accusation) {
	for _, host := range b.candidates() {
		restore := b.setAside([]int32{host})
		if c, r := b.hear(b.charges(b.byHost[host], b.hostCount), true); r.verdict != OK {
			found = append(found, b.accuse(host, c, r))
		}
		restore()
	}
	return found
}

// hear returns the charge that brings the gravest ruling.
func (b *bench) hear(charges []charge, alone bool) (best *charge, gravest ruling) {
	gravest.verdict = OK
	for i := range charges {
		if r := b.rule(&charges[i], excludeLevel, suspectLevel, alone); r.graverThan(gravest) {
			best, gravest = &charges[i], r
		}
	}
	return best, gravest
}

// testGroups finds bad hosts that hide each other. It ranks the hosts that fail most of what is in question, and
// tests the first k as one, allowing for every way to choose k hosts.
func (b *bench) testGroups() (found []*accusation) {
	for _, l := range b.lenses {
		group, whole := b.worstGroup(b.rank(l), l)
		if whole.logChance() > math.Log(suspectLevel) {
			continue
		}
		level := 0.0
		if whole.logChance() <= math.Log(excludeLevel) || whole.dead && whole.logChance() <= math.Log(blackHoleLevel) {
			level = memberLevel
		}
		restore := b.setAside(group)
		for _, host := range group {
			c := b.charge(b.byHost[host], l, logOf(b.hostCount-len(group)+1))
			if r := b.rule(&c, level, most, false); r.verdict != OK {
				found = append(found, b.accuse(host, &c, r))
			}
		}
		restore()
	}
	return found
}

func (b *bench) rank(l lens) []int32 {
	var ranked []int32
	lead := map[int32]int{}
	for _, host := range b.candidates() {
		if events, _ := b.worstSuffix(b.byHost[host], l); events == 0 {
			continue
		}
		restore := b.setAside([]int32{host})
		if c := b.compare(b.byHost[host], l); c.events.rate() > most {
			ranked, lead[host] = append(ranked, host), 2*c.events.events-c.events.n
		}
		restore()
	}
	slices.SortStableFunc(ranked, func(x, y int32) int { return cmp.Compare(lead[y], lead[x]) })
	return ranked
}

func (b *bench) worstGroup(ranked []int32, l lens) (group []int32, worst charge) {
	const fewestOthers = 2 // one sound host would show a difference between hosts, and not which side is at fault
	for k := 2; k <= min(len(ranked), b.hostCount-len(b.accused)-fewestOthers); k += 1 + k/8 {
		restore := b.setAside(ranked[:k])
		c := b.charge(b.sampleOf(ranked[:k]), l, logChoose(b.hostCount, k)+b.lensTries(l))
		if restore(); c.logChance() < worst.logChance() {
			group, worst = ranked[:k], c
		}
	}
	return group, worst
}

func (b *bench) sampleOf(hosts []int32) []int32 {
	var sample []int32
	for _, host := range hosts {
		sample = append(sample, b.byHost[host]...)
	}
	return sample
}

// hostRecords returns every host that a job has started on, the worst first.
func (t *Tracker) hostRecords() []Host {
	hosts := make([]Host, 0, len(t.hosts))
	for i, record := range t.hosts {
		if record.renamed && record.attempts == 0 {
			continue
		}
		speed := t.survey.speeds[int32(i)]
		host := Host{Name: record.name, Site: record.site, Attempts: record.attempts, Failures: record.failures,
			Verdict: OK}
		if speed.slowdown > 0 {
			host.Slowdown = new(speed.slowdown)
		}
		if a := t.survey.accused[int32(i)]; a != nil {
			host.Verdict, host.Evidence = a.verdict, a.evidence
		} else if speed.evidence != "" {
			host.Verdict, host.Evidence = Slow, speed.evidence
		}
		hosts = append(hosts, host)
	}
	slices.SortFunc(hosts, func(a, b Host) int {
		if a.Verdict != b.Verdict {
			return b.Verdict.rank() - a.Verdict.rank()
		}
		return cmp.Or(b.Failures-a.Failures, strings.Compare(a.Name, b.Name))
	})
	return hosts
}
