// Package hfw says whether a workflow will fail, while there is still time to act.
//
// A Monitor flags a run from three kinds of evidence: the High Failure Workflow (HFW) class of k-means, the chance
// that some node will use up its retries, and the certainty that one has. It also tells when a run will end or has
// stalled, and which jobs are likely to fail next. Its answers are a pure function of the steps observed, the Model and the time
// passed in. It reads no error text, since a retry may have overwritten that.
package hfw

import (
	"slices"
	"stampede/internal/outlook"
	"stampede/internal/private"
	"stampede/internal/stuck"
	"stampede/workflow"
	"time"
)

// Health is whether a run needs attention.
type Health string

// The states of health.
const (
	Healthy Health = "healthy"
	AtRisk  Health = "at_risk" // flagged
	Doomed  Health = "doomed"  // it can no longer succeed
	Stalled Health = "stalled" // its work is not getting done
)

// Assessment is how a run stands at one moment.
type Assessment struct {
	Health  Health
	Reason  string   // one sentence, with counts
	Marks   []Marks  // one for each execution
	History []Period // one for each change of health or class
}

// Marks are the turning points of one execution. A time is zero if the thing has not happened.
type Marks struct {
	Flagged, HFW, Doomed time.Time
	FlagReason           string
}

// Period begins when a run's class or health changes, and lasts until the next.
type Period struct {
	From   time.Time `json:"from"`
	Health Health    `json:"health" enum:"healthy,at_risk,doomed,stalled"`
	HFW    bool      `json:"hfw" doc:"k-means has it in the High Failure Workflow class"`
}

// Monitor follows one run and its sub-workflows. It is not safe for concurrent use.
type Monitor struct {
	root    *workflow.Run
	model   *Model
	profile *profile
	marks   []Marks
	history []Period
	last    time.Time // of any step
	stuck   *stuck.Tracker
	done    map[*workflow.Run][]bool // by Job.Index; it outlasts an execution

	hiddenMonitor
	*execution // nil before the first
}

// monitorPart is what a report needs of a monitor beyond its public answers.
type monitorPart struct {
	*stuck.Tracker // by which the run is called stalled
	monitor        *Monitor
}

type hiddenMonitor = private.Part[monitorPart]

// execution is all that a resubmission forgets.
type execution struct {
	start    time.Time
	evidence *evidence
	work     *progress
	fate     fate

	pace          pace
	forecastPace  pace
	forecast      *outlook.Forecast // for the flag; nil before the first failure
	answers       *answers
	normed        int // how many of the programs have been given what the model knows of them
	atRisk, inHFW latch
}

// NewMonitor returns a monitor for root, which may itself be a sub-workflow. A nil model stands for Default.
func NewMonitor(root *workflow.Run, model *Model) *Monitor {
	if model == nil {
		model = Default()
	}
	m := &Monitor{root: root, model: model, done: map[*workflow.Run][]bool{}}
	m.stuck = stuck.NewTracker(root, func(program string) time.Duration { return m.profile.Programs[program].runTime() })
	m.hiddenMonitor = private.Keep(monitorPart{m.stuck, m})
	return m
}

// Observe takes the next step from a workflow.Cursor on the root. Without those that only AllSteps gives, it sees no
// loops and nothing of DAGMan's own state.
func (m *Monitor) Observe(step workflow.Step) {
	if step.At.After(m.last) {
		m.history, m.last = m.extendedTo(m.history, step.At), step.At
	}
	if step.Run == m.root && step.Kind == workflow.ExecutionStarted {
		m.begin(step.At)
	}
	if m.stuck.Observe(step); m.execution == nil || m.fate.status.Ended() {
		return
	}
	m.answers = nil
	m.work.follow(step)
	m.fate.observe(step)
	if bringsNews(step, m.evidence) && m.pace.due(m.evidence, classifying) {
		m.reconsider(step.At)
	}
	m.mark(step.At)
}

func (m *Monitor) begin(at time.Time) {
	m.profile = m.model.profileOf(Application(m.root))
	work := newProgress(m.done, newEvidence())
	m.execution = &execution{start: at, evidence: work.evidence, work: work, fate: fate{work: work, status: workflow.Running}}
	m.marks = append(m.marks, Marks{})
}

// reconsider runs the classifier and the forecast.
func (m *Monitor) reconsider(at time.Time) {
	age := at.Sub(m.start)
	classed := m.evidence.isClassifiable() && m.profile.isHFW(m.evidence.features(age))
	m.inHFW.update(classed, !classed, at, age)
	if m.fate.doom != "" && m.root.Source != workflow.FromEventLog { // a job with no DAG may be submitted again
		return
	}
	if m.forecastPace.due(m.evidence, forecasting(m.work.nodes, m.atRisk.on)) {
		m.forecast = m.evidence.record.Forecast(m.workLeft(at), outlook.Cure{}, flagWorlds)
	}
	m.atRisk.update(m.alarming(m.profile.Sensitivity, m.inHFW.on), m.calm(), at, age)
}

// mark records what the last step changed.
func (m *Monitor) mark(at time.Time) {
	marks := &m.marks[len(m.marks)-1]
	if m.inHFW.on && marks.HFW.IsZero() {
		marks.HFW = at
	}
	if m.fate.doom != "" && marks.Doomed.IsZero() {
		marks.Doomed = at
	}
	if m.flagged() && marks.Flagged.IsZero() {
		marks.Flagged, marks.FlagReason = at, m.flagReason()
	}
}

func (m *Monitor) flagged() bool {
	return m.fate.status != workflow.Succeeded && (m.fate.doom != "" || m.fate.setback != "" || m.atRisk.on)
}

// Flagged reports whether the latest execution has been at risk or doomed at any time.
func (m *Monitor) Flagged() bool {
	return len(m.marks) > 0 && !m.marks[len(m.marks)-1].Flagged.IsZero()
}

// Assess says how the run stands if nothing more has been logged by now. It changes no later answer.
func (m *Monitor) Assess(now time.Time) Assessment {
	if now.Before(m.last) {
		now = m.last
	}
	health, history := Healthy, m.extendedTo(slices.Clone(m.history), now)
	if len(history) > 0 {
		health = history[len(history)-1].Health
	}
	return Assessment{Health: health, Reason: m.reason(health, now), Marks: slices.Clone(m.marks), History: history}
}

// extended adds a period if it differs from the last. One that lasted no time is dropped.
func extended(history []Period, next Period) []Period {
	same := func() bool {
		last := len(history) - 1
		return last >= 0 && history[last].Health == next.Health && history[last].HFW == next.HFW
	}
	if same() {
		return history
	}
	if last := len(history) - 1; last >= 0 && !history[last].From.Before(next.From) {
		next.From, history = history[last].From, history[:last]
	}
	if same() {
		return history
	}
	return append(history, next)
}
