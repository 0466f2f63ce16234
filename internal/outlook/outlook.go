// Package outlook plays the rest of a run forward, for its chance of success and the time of its end.
//
// A Record holds how tries have fared. Forecast weighs each explanation of their failures by Bayes's rule, draws
// worlds from the result, and works out how the nodes that are left would fare in each. A Timing holds how long
// things have taken, and plays the DAG through those worlds on a clock.
//
// All draws are seeded, so the same input gives the same answer. No prior has a unit of time, and nothing reads
// error text. A forecast looks at a bounded number of tries, however large the run.
package outlook

import (
	"stampede/workflow"
	"strings"
	"syscall"
	"time"
)

// Try is one start of a job: ended, or still running.
type Try struct {
	Job        *workflow.Job
	Host, Site string
	Began      time.Time
	Wait, Took float32 // seconds in the queue and on the host
	Ending     Ending
	Failed     bool
	Bounced    bool // it failed and its job stayed in the queue, which uses up no retry
	Retry      bool // its node had failed before
}

// Ending is how a failure looks without its text.
type Ending struct {
	Stage                  workflow.Stage
	ExitCode, Signal, Hold int32
}

// crashed reports whether the program died of a fault in itself. Logs give Linux's numbers, and these are the same
// on every system; a shell adds 128.
func (e Ending) crashed() bool {
	const shellOffset = 128
	switch syscall.Signal(max(e.Signal, e.ExitCode-shellOffset)) {
	case syscall.SIGILL, syscall.SIGABRT, syscall.SIGFPE, syscall.SIGSEGV:
		return true
	}
	return false
}

// Stage is how far an unfinished node has got.
type Stage int

// The stages.
const (
	NotBegun Stage = iota
	FirstTry       // in the queue or on a host
	Retrying
	stages
)

// MostTries caps the tries that are told apart. More make no difference but to a program that always fails.
const MostTries = 12

// Left counts unfinished nodes by stage and by the tries that they have left, the current one included.
type Left [stages][MostTries + 1]int32

// Program is the jobs of one name.
type Program struct {
	Name       string
	Left       Left
	Unfinished int
	Passed     bool    // a job of it has, in this execution
	Failed     bool    // likewise
	Auxiliary  bool    // it only stages or cleans up, as Pegasus's own jobs do
	UsualRate  float64 // of failures, in past runs that succeeded
	Pace
}

// Work is what a run has left to do.
type Work struct {
	Programs []*Program
	Nodes    int   // all of them, with those that are done
	Running  []Try // each has taken as long as it has run so far. One that has Failed is bound to
	// Failing is the share of past runs like this one that failed, under 1. It is 0 if none are known.
	Failing float64
	// Standing returns a node's stage and its tries left, which are 0 if it has finished.
	Standing func(*workflow.Job) (Stage, int)
}

// Cure is what following the advice would change. The zero value changes nothing.
type Cure struct {
	Hosts, Sites map[string]bool // get no more jobs
	Programs     map[string]bool // no longer fail as they have
	Restart      bool            // every node that is not done gets all its tries again
	Unsticks     bool            // what is held or stuck goes on
}

// excludesSite takes in a site that is known only by the DNS domain of its hosts.
func (c Cure) excludesSite(t *Try) bool {
	for site := range c.Sites {
		if site == t.Site || strings.HasSuffix(t.Host, "."+site) {
			return true
		}
	}
	return false
}

// Kind is a kind of explanation.
type Kind int

// The explanations of a run's failures.
const (
	Scattered Kind = iota
	BadHosts
	ProgramOnHosts
	BadSite
	BrokenProgram
	FlakyProgram
	BadJobs
	Outage
	Delay
)

// Forecast is how a run would fare.
type Forecast struct {
	// Chance is that no node uses up its tries, from the trouble seen so far or from any that is yet to come.
	Chance float64
	Risk   float64 // of failure, from the trouble seen so far alone
	// Threat is the explanation that weighs most in the chance of failure, with its program and its job, if it has them.
	Threat  Kind
	Program string
	Job     *workflow.Job
	Bounces bool // the threat is from starts that fail and leave their jobs in the queue

	view     *view
	beliefs  []belief
	surprise surprise
}

// Forecast plays the work through so many worlds.
func (r *Record) Forecast(work Work, cure Cure, worlds int) *Forecast {
	v := r.view(work, cure, false)
	f := &Forecast{view: v, beliefs: v.explain(), surprise: v.surpriseOf(work)}
	f.play(worlds)
	if r.bounces > 0 {
		f.addBounces(r.view(work, cure, true))
	}
	f.Risk = 1 - f.Chance
	f.Chance *= (1 - f.surprise.program) * (1 - f.surprise.other)
	return f
}

// play sets the chance and the threat. In one world nodes fail independently, so its chance is a product and needs no dice.
func (f *Forecast) play(worlds int) {
	lost, total := make([]float64, len(f.beliefs)), 0.0
	for w := range f.worlds(worlds) {
		loss := (1 - w.chance()) / float64(worlds)
		lost[w.index] += loss
		total += loss
	}
	f.Chance = max(1-total, 0)
	byThreat, most := map[threat]float64{}, 0.0
	for i, loss := range lost {
		t := f.beliefs[i].threat(f.view)
		if byThreat[t] += loss; byThreat[t] > most {
			most, f.Threat, f.Program, f.Job = byThreat[t], t.kind, t.program, t.job
		}
	}
}

// addBounces takes in failed starts. They use up no retry, so they end a run only if a program never gets past them.
func (f *Forecast) addBounces(v *view) {
	if !v.hasBounces {
		return
	}
	broken, most, name := 0.0, 0.0, ""
	for _, b := range v.explain() {
		if b.cause.kind == BrokenProgram && v.programs[b.cause.program].bounced {
			if broken += b.weight; b.weight > most {
				most, name = b.weight, v.programs[b.cause.program].Name
			}
		}
	}
	if 1-broken < f.Chance { // a hold that ends in a removal is in both views, so the two chances are not multiplied
		f.Chance, f.Threat, f.Program, f.Job, f.Bounces = max(1-broken, 0), BrokenProgram, name, nil, true
	}
}
