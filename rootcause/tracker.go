package rootcause

import (
	"cmp"
	"math"
	"stampede/workflow"
	"time"
)

// Options are what findings rest on beside the steps.
type Options struct {
	// RunTimes are the usual run times on a sound host, by node name or else by job name. A job that has none is
	// compared with the run's own jobs of that name.
	RunTimes map[string]time.Duration
}

// Tracker follows a run and its sub-workflows. It is not safe for concurrent use.
type Tracker struct {
	options Options
	root    *workflow.Run
	ledger
	signatures signatureBook
	lost       lostWork
	endings    []Cause // what ended an execution, where no attempt did
	stopping   map[*workflow.Run]*workflow.Detail

	due      mark      // the survey is of the run as it stood here
	survey   *survey   // made when findings are asked for
	verdicts *accounts // of the failures, by that survey
}

const (
	// alwaysCurrent is the number of trials up to which a survey is cheap enough to make after every step.
	alwaysCurrent = 2000
	// surveyGrowth: past that, one is due when a count has grown by one part in this many, or a host trips.
	surveyGrowth = 10
)

// NewTracker returns a tracker that has seen nothing.
func NewTracker(o Options) *Tracker {
	return &Tracker{options: o, ledger: newLedger(), stopping: map[*workflow.Run]*workflow.Detail{}}
}

// Observe takes the next step of a workflow.Cursor, in constant time.
func (t *Tracker) Observe(step workflow.Step) {
	t.root = cmp.Or(t.root, step.Run)
	t.now.step++
	t.now.at = step.At
	switch step.Kind {
	case workflow.AttemptStarted:
		t.start(step)
	case workflow.AttemptInterrupted:
		t.interrupt(step)
		t.lost.interrupt(step)
	case workflow.AttemptHeld:
		t.hold(step)
		t.lost.hold(step)
	case workflow.AttemptReleased:
		t.release(step.Attempt)
	case workflow.AttemptEnded:
		t.end(step)
	case workflow.JobChanged:
		t.judge(step)
	case workflow.SubWorkflowStarted:
		t.wrappers[step.Attempt] = true
	case workflow.SetupFailed, workflow.ExecutionStarted, workflow.ExecutionStopping, workflow.ExecutionEnded:
		t.observeExecution(step)
	}
	t.now.trials, t.now.failures, t.now.exhausted = len(t.trials), len(t.failures), len(t.exhausted)
	if t.now.trials <= alwaysCurrent || t.tripped || t.now.outgrows(t.due) {
		t.due, t.tripped = t.now, false
	}
}

// mark is a point in the history. The ledger only grows, so it can be read as it stood at any mark.
type mark struct {
	step                               int32
	at                                 time.Time
	trials, ended, failures, exhausted int
}

func (m mark) outgrows(old mark) bool {
	grown := func(now, then int) bool { return now > then && (now-then)*surveyGrowth >= then }
	return grown(m.ended, old.ended) || grown(m.failures, old.failures) || grown(m.exhausted, old.exhausted)
}

// catchUp makes the survey that is due, unless it has been made, and puts the new failures down to its causes.
func (t *Tracker) catchUp() {
	if t.survey == nil || t.survey.mark.step != t.due.step {
		t.survey = newSurvey(&t.ledger, t.due, t.options)
		t.verdicts = &accounts{byCause: map[causeKey]*account{}}
	}
	t.verdicts.post(t.survey, t.failures)
}

// Findings returns what the steps so far show. The answer does not depend on earlier calls. While a run of over 2,000
// attempts goes on, its verdicts and their sentences may lag by a tenth of it; a host that begins to fail ends the lag.
func (t *Tracker) Findings() Findings {
	t.catchUp()
	return Findings{Causes: t.causes(), Hosts: t.hostRecords(),
		Signatures: t.signatures.commonest(), LostWork: t.lost.report()}
}

// CauseOf returns the kind of cause that explains an attempt's failure or hold. It is empty for any other attempt,
// and for a failure that is no fault, such as a lap of a retry loop.
func (t *Tracker) CauseOf(attempt *workflow.Attempt) Kind {
	index, failed := t.failureOf[attempt]
	if !failed || t.failures[index].released {
		return ""
	}
	t.catchUp()
	return t.survey.explain(&t.failures[index]).kind
}

// A host trips when its failures have become too surprising to wait for the next survey. This only sets the time of
// a survey, so it can be rough: a running sum of log likelihood ratios against a host that fails half its jobs.
type tripwire struct{ surprise, level float64 }

func (w *tripwire) pass() { w.surprise = max(w.surprise-math.Ln2, 0) }

// fail takes a failure that had that chance on any host, and reports whether the wire tripped.
func (w *tripwire) fail(chance float64, hosts int) bool {
	const rearm = 1.25 // so a host that goes on failing trips ever more rarely
	w.surprise = max(w.surprise+math.Log(0.5/chance), 0)
	if w.surprise < max(w.level, math.Log(float64(hosts)/suspectLevel)) {
		return false
	}
	w.level = w.surprise * rearm
	return true
}
