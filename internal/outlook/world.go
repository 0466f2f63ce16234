package outlook

import (
	"iter"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// world is one draw from what is believed: which hosts and jobs are bad, and the rate of everything.
type world struct {
	*view
	*belief
	index  int // of the belief
	source *rand.PCG
	random *rand.Rand

	struck      []float64 // the rate at which the spread fails each of its members
	backgrounds []odds    // by program
	rates       []odds    // by program: of a try whose host is not yet known, but for an outage
	causeRate   float64
	outage      float64 // the rounds for which one will go on
}

// odds are the chances that a first try fails, and that a retry does.
type odds struct{ first, retry float64 }

func (o odds) at(stage Stage) float64 {
	if stage == Retrying {
		return o.retry
	}
	return o.first
}

func either(a, b float64) float64 { return a + (1-a)*b }

func (o odds) or(other odds) odds {
	return odds{either(o.first, other.first), either(o.retry, other.retry)}
}

// worlds yields so many, of each belief in proportion to its weight. Each is valid until the next.
func (f *Forecast) worlds(count int) iter.Seq[*world] {
	return func(yield func(*world) bool) {
		source := rand.NewPCG(1, 2)
		w := &world{view: f.view, source: source, random: rand.New(source),
			backgrounds: make([]odds, len(f.view.programs)), rates: make([]odds, len(f.view.programs))}
		reached := f.beliefs[0].weight
		for i := range count {
			for (float64(i)+0.5)/float64(count) > reached && w.index+1 < len(f.beliefs) {
				w.index++
				reached += f.beliefs[w.index].weight
			}
			w.belief = &f.beliefs[w.index]
			if w.draw(i); !yield(w) {
				return
			}
		}
	}
}

// stepSpread blurs a rate over the step to the next that was weighed.
const stepSpread = 0.25

func (w *world) draw(serial int) {
	w.struck = w.struck[:0]
	for _, m := range w.members {
		switch u := w.random.Float64(); {
		case u < m[2]:
			w.struck = append(w.struck, 1)
		case u < m[2]+m[1]:
			w.struck = append(w.struck, often)
		default:
			w.struck = append(w.struck, 0)
		}
	}
	if w.causeRate = w.cause.rate; w.causeRate == always {
		w.causeRate = 1
	}
	rate := min(w.background*math.Exp(stepSpread*w.random.NormFloat64()), mostly)
	byHosts, byWait := w.drawPlacement(), w.drawDelay()
	for i := range w.programs {
		p := &w.programs[i]
		if w.backgrounds[i] = (odds{max(rate, p.UsualRate), max(rate, p.UsualRate)}); w.background == asBefore {
			w.backgrounds[i] = odds{w.beta(p.past.first), w.beta(p.past.retries)}
		}
		w.rates[i] = w.backgrounds[i].or(byWait)
		if w.spread.kind != ProgramOnHosts || w.spread.program == i {
			w.rates[i] = w.rates[i].or(byHosts)
		}
		if (w.cause.kind == BrokenProgram || w.cause.kind == FlakyProgram) && w.cause.program == i {
			w.rates[i] = w.rates[i].or(odds{w.causeRate, w.causeRate})
		}
	}
	if w.outage = 0; w.cause.kind == Outage && w.cause.to == len(w.tries) {
		// Much hangs on this one draw, so the golden ratio spreads it evenly over the worlds.
		_, u := math.Modf(float64(serial) * math.Phi)
		if w.outage = passingRounds * w.random.ExpFloat64(); u < lastingShare/outlasts(w.cause.rounds) {
			w.outage = math.Inf(1)
		}
	}
}

func (w *world) beta(t tally) float64 {
	const least = 0.01 // below which a draw underflows
	return distuv.Beta{Alpha: max(t.failed, least), Beta: max(t.passed, least), Src: w.source}.Rand()
}

const (
	// fairDraws is how many starts it takes to show that hosts differ in their shares. Starts come in spells, so it is many.
	fairDraws = 80
	// greed is how many shares a host takes if it fails jobs at once. The schedd needs time to fill a slot, so it is few.
	greed = 1.4
	// steadiness is the most starts that a share is worth as a guide to later ones, since other users come and go.
	steadiness = 40
	// somePool is the hosts that a pool is taken to have, until a run has had starts enough to see them all.
	somePool = 10
	// retryDraws is how many retries it takes to show that they meet bad hosts at a rate of their own.
	retryDraws = 60
)

// drawPlacement returns the chances that a try lands on a host or site that fails it.
func (w *world) drawPlacement() odds {
	onHosts := w.spread.kind == BadHosts || w.spread.kind == ProgramOnHosts
	if !onHosts && w.cause.kind != BadSite {
		return odds{}
	}
	var all, retries, fair tally
	unseen, rate := somePool*math.Exp(-float64(len(w.tries))/somePool), 0.0
	if onHosts {
		rate = w.spread.share
	}
	fair = fair.toward(rate, unseen)
	for i := range w.hosts {
		h, rate := &w.hosts[i], 0.0
		if onHosts {
			rate = w.struck[i]
		}
		if w.cause.kind == BadSite && h.site == w.cause.site {
			rate = either(rate, w.causeRate)
		}
		if h.excluded || rate > 0 && w.random.Float64() < h.gone {
			continue
		}
		all, retries = all.toward(rate, h.draws), retries.toward(rate, h.retries)
		fair = fair.toward(rate, 1+(greed-1)*rate*w.haste)
	}
	if fair.failed == 0 {
		return odds{}
	}
	first := w.beta(tally{}.toward(all.toward(fair.rate(), fairDraws).rate(), steadiness))
	return odds{first, retries.toward(first, retryDraws).rate()}
}

// spells is how many independent draws all the waits are worth, since long ones come together.
const spells = 8

// drawDelay returns the chances that a try waits long enough to fail.
func (w *world) drawDelay() odds {
	if w.cause.kind != Delay {
		return odds{}
	}
	var all rates
	for i := range w.tries {
		all.add(&Try{Retry: w.tries[i].Retry, Failed: w.cause.covers(i, &w.tries[i])})
	}
	first := w.beta(tally{}.toward(all.first.toward(0.5, 1).rate(), spells))
	return odds{first * w.causeRate, all.retries.toward(first, spells).rate() * w.causeRate}
}

// chance is that no node uses up its tries.
func (w *world) chance() float64 {
	logs := 0.0
	for i := range w.programs {
		for stage := range stages {
			for tries, count := range w.programs[i].Left[stage] {
				if count > 0 && tries > 0 {
					loss := w.loss(i, stage, tries, w.rates[i].at(stage), 0)
					if w.spread.kind == BadJobs && stage != Retrying {
						loss = either(loss, w.spread.share*(1-flakyShare))
					}
					logs += float64(count) * math.Log1p(-loss)
				}
			}
		}
	}
	chance := math.Exp(logs)
	for i := range w.nodes {
		if n := &w.nodes[i]; n.tries > 0 && chance > 0 {
			chance *= 1 - w.lossOf(i)
		}
	}
	return chance
}

// own is the rate at which a node of the view fails by a fault of its own.
func (w *world) own(node int) float64 {
	switch {
	case w.spread.kind == BadJobs && w.nodes[node].mayBeBad():
		return w.struck[node]
	case w.cause.kind == BadJobs && w.cause.node == node:
		return 1
	}
	return 0
}

// lossOf is the chance that a node of the view uses up its tries.
func (w *world) lossOf(i int) float64 {
	n, own := &w.nodes[i], w.own(i)
	if n.running == none {
		return w.loss(n.program, n.stage, n.tries, either(w.rates[n.program].at(n.stage), own), own)
	}
	return w.failsNow(n) * w.allFail(n.program, n.tries-1, own, w.outage)
}

// failsNow is the chance that a node's running try fails, by its host and by how long it has lasted.
func (w *world) failsNow(n *node) float64 {
	t := &w.tries[n.running]
	rate := w.backgrounds[n.program].at(n.stage)
	if m := w.spread.member(w.view, t); m != none {
		rate = either(rate, w.struck[m])
	}
	if w.cause.covers(n.running, t) {
		rate = either(rate, w.causeRate)
	}
	return rate * t.ifFail / max(rate*t.ifFail+(1-rate)*t.ifPass, math.SmallestNonzeroFloat64)
}

// loss is the chance that a node which is not on a host fails all its tries, the next of them at the given rate. An
// outage that passes reaches only the nodes that have begun.
func (w *world) loss(program int, stage Stage, tries int, next, own float64) float64 {
	rounds := w.outage
	if stage == NotBegun && !math.IsInf(rounds, 1) {
		rounds = 0
	}
	// A try that is in the queue is anywhere in its round, and has half of one to go on average.
	return either(next, w.causeRate*min(rounds, 1)) * w.allFail(program, tries-1, own, max(rounds-1, 0))
}

// allFail is the chance that so many retries in a row fail, while an outage goes on for so many rounds.
func (w *world) allFail(program, retries int, own, rounds float64) float64 {
	chance, rate := 1.0, either(w.rates[program].retry, own)
	for ; retries > 0; retries, rounds = retries-1, rounds-1 {
		if rounds >= 1 {
			chance *= either(rate, w.causeRate)
		} else {
			chance *= rate
		}
	}
	return chance
}
