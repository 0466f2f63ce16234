package rootcause

import (
	"math"
	"slices"
)

// A pattern is a set of trials that fail far more than the rest: a program, a window of time, long waits, or single
// jobs. They compete for the failures, which is how an outage is told from a program that was broken at the time.
type pattern struct {
	kind     Kind
	stratum  int32   // for a job name, or single jobs
	from, to int32   // for an outage: trials
	wait     float32 // for a delay
	units    []unitState

	inside, outside                        tally
	endedInside, endedOutside, endedOthers tally   // without the running trials, for people to read
	merit                                  float64 // its gain in log likelihood, less the log of the candidates
}

func (p *pattern) covers(number int32, t *trial) bool {
	switch p.kind {
	case KindJobName:
		return t.stratum == p.stratum
	case KindOutage:
		return p.from <= number && number <= p.to
	case KindDelay:
		return t.delay >= p.wait
	}
	return t.stratum == p.stratum && int(t.unit) < len(p.units) && p.units[t.unit].isStuck()
}

func (u unitState) isStuck() bool { return u.failures >= 2 && !u.passed }

const (
	// mostScattered is the highest failure rate that is put down to bad luck. Without it a program that always fails
	// would be no pattern if nothing else had run.
	mostScattered = 0.25
	leastMerit    = 3  // about 20 to 1
	mostPatterns  = 20 // which bounds the work and the report
)

// search holds the trials that no cause explains yet. Running ones count as passes, since failures end sooner.
type search struct {
	*survey
	pool []int32
	all  tally
}

func (s *search) failed(number int32) bool { return s.resultOf(&s.trials[number]) == failed }

func (s *survey) findPatterns() {
	rest := &search{survey: s}
	for i := range int32(s.mark.trials) {
		t := &s.trials[i]
		if a := s.accused[s.hostOf(t)]; s.resultOf(t) != void && (a == nil || !a.covers(i, t.job.Name)) {
			rest.pool = append(rest.pool, i)
			rest.all.add(rest.failed(i))
		}
	}
	for len(s.patterns) < mostPatterns && rest.all.events > 0 {
		best := &pattern{merit: leastMerit}
		for _, p := range append(rest.programs(), rest.outage(), rest.delay()) {
			if p != nil && p.merit > best.merit {
				best = p
			}
		}
		if best.kind == "" {
			break
		}
		s.patterns = append(s.patterns, best)
		rest.remove(best)
	}
	rest.findStuck()
}

func (s *search) remove(p *pattern) {
	s.pool = slices.DeleteFunc(s.pool, func(number int32) bool {
		t := &s.trials[number]
		covered := p.covers(number, t)
		if covered && p.kind == KindJob {
			s.stuck[t.unit] = true
		}
		switch how := s.resultOf(t); {
		case how != passed && how != failed:
		case covered:
			p.endedInside.add(how == failed)
		default:
			p.endedOutside.add(how == failed)
			if p.kind == KindJobName && t.job.Name != s.nameOf(p.stratum) {
				p.endedOthers.add(how == failed)
			}
		}
		return covered
	})
	s.all = s.all.minus(p.inside)
}

// weigh gives a pattern its merit. It was the best of so many, as a log. It returns nil if the pattern is too weak.
func (s *search) weigh(p pattern, inside tally, tries float64) *pattern {
	p.inside, p.outside = inside, s.all.minus(inside)
	background := min(p.outside.rate(), mostScattered)
	if p.outside.n == 0 {
		background = mostScattered
	}
	if inside.events == 0 || inside.rate() < leastRatio*background {
		return nil
	}
	p.merit = inside.logLikelihood(inside.rate()) + p.outside.logLikelihood(background) -
		s.all.logLikelihood(min(s.all.rate(), mostScattered)) - tries
	return &p
}

// programs returns, for each job name, the pattern that it is broken and the pattern that some of its jobs are.
func (s *search) programs() []*pattern {
	type program struct {
		all, stuck                          tally
		units, failing, stuckUnits, passing int
	}
	programs, present := make([]program, len(s.strata.keys)), 0
	seen := make([]bool, len(s.units))
	for _, number := range s.pool {
		t := &s.trials[number]
		p, unit := &programs[t.stratum], s.units[t.unit]
		if p.all.add(s.failed(number)); p.all.n == 1 {
			present++
		}
		if unit.isStuck() {
			p.stuck.add(s.failed(number))
		}
		if !seen[t.unit] {
			seen[t.unit] = true
			p.units++
			p.failing += count(unit.failures > 0)
			p.stuckUnits += count(unit.isStuck())
			p.passing += count(unit.passed)
		}
	}
	var found []*pattern
	for i, p := range programs {
		if p.failing >= fewestNodes || p.failing == 2 && p.passing == 0 {
			found = append(found, s.weigh(pattern{kind: KindJobName, stratum: int32(i)}, p.all, logOf(present)))
		}
		if p.stuckUnits > 0 && p.passing >= p.stuckUnits {
			tries := logOf(present) + logOf(p.units) + logChoose(p.units, p.stuckUnits)
			found = append(found, s.weigh(pattern{kind: KindJob, stratum: int32(i), units: s.units}, p.stuck, tries))
		}
	}
	return found
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// fewStuck is the number of failed nodes up to which each is named as a cause, if hardly anything else has failed.
const fewStuck = 5

// findStuck marks the nodes that no pattern explains and that failed for good, unless bad luck is as good an account
// of them.
func (s *search) findStuck() {
	units := map[int32]bool{}
	for _, index := range s.exhausted[:s.mark.exhausted] {
		if number := s.failures[index].trial; number != none {
			if _, unexplained := slices.BinarySearch(s.pool, number); unexplained {
				units[s.trials[number].unit] = true
			}
		}
	}
	background := s.all.events
	for unit := range units {
		background -= int(s.units[unit].failures)
	}
	for unit := range units {
		byChance := float64(len(s.pool)) * math.Pow(s.all.rate(), float64(s.units[unit].failures))
		if len(units) <= fewStuck && background < enoughToTell || byChance <= suspectLevel {
			s.stuck[unit] = true
		}
	}
}
