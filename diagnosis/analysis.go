package diagnosis

import (
	"slices"
	"stampede/hfw"
	"stampede/internal/fix"
	"stampede/internal/growth"
	"stampede/internal/private"
	"stampede/internal/problem"
	"stampede/internal/stuck"
	"stampede/rootcause"
	"stampede/workflow"
	"time"
)

// Options are what a report rests on beside the run.
type Options struct {
	Model *hfw.Model // nil for the embedded one
	Rules *Rules     // nil for the built-in ones
}

// Rules name the problem of a bad ending, and say what to do about it.
type Rules = problem.Rules

// LoadRules returns the rules of a file, followed by the built-in ones. docs/rules.md has the format.
func LoadRules(path string) (*Rules, error) { return problem.Load(path) }

// Analysis follows one run as events are applied to it. It is not safe for concurrent use, nor for use while events
// are being applied.
type Analysis struct {
	run      *workflow.Run
	model    *hfw.Model
	rules    *Rules
	children map[*workflow.Run]*Analysis

	*replay
	hiddenDetails
}

// replay is all that is computed from the steps. It is thrown away if an event comes late.
type replay struct {
	application string
	cursor      *workflow.Cursor
	monitor     *hfw.Monitor
	tracker     *rootcause.Tracker
	growth      *growth.Tracker
	alerts      []growth.Alert  // of the latest report
	overdue     []stuck.Finding // likewise: jobs that may yet be called hung
	trees       trees
	attempts    AttemptCounts
	wrappers    map[*workflow.Attempt]bool // they ran a sub-workflow, and only repeat what its attempts say
	passed      map[string]bool            // job names with a success in the latest execution
	started     time.Time                  // the latest execution
	causeAtFlag []string                   // a sentence for each execution
	uses        uses
	overrides   fix.Overrides
	lastSuccess time.Time
	factories   map[int]bool // by cluster: whether it has jobs to make
	dagmen      map[*workflow.Run]workflow.DAGManState
}

// New returns the analysis of a run and its sub-workflows.
func New(root *workflow.Run, o Options) *Analysis {
	if o.Model == nil {
		o.Model = hfw.Default()
	}
	a := &Analysis{run: root, model: o.Model, rules: o.Rules, children: map[*workflow.Run]*Analysis{}}
	a.hiddenDetails = private.Keep(details{a})
	return a
}

// catchUp takes the steps that are new.
func (a *Analysis) catchUp() {
	if application := hfw.Application(a.run); a.replay == nil || a.application != application || a.cursor.Stale() {
		a.replay = &replay{
			application: application,
			cursor:      workflow.NewCursor(a.run),
			monitor:     hfw.NewMonitor(a.run, a.model),
			tracker:     rootcause.NewTracker(rootcause.Options{RunTimes: a.model.RunTimes(application), Rules: a.rules}),
			growth:      growth.NewTracker(private.Of(a.model).Growth(), a.rules),
			wrappers:    map[*workflow.Attempt]bool{},
			passed:      map[string]bool{},
			overrides:   fix.Overrides{},
			factories:   map[int]bool{},
			dagmen:      map[*workflow.Run]workflow.DAGManState{},
		}
	}
	a.takeSteps()
}

// observe must not touch the monitor or the cursor, which may be some steps ahead on another core.
func (a *Analysis) observe(next monitored) {
	step := next.Step
	switch {
	case step.Kind == workflow.ExecutionStarted && step.Run == a.run:
		clear(a.passed)
		a.started, a.causeAtFlag = step.At, append(a.causeAtFlag, "")
	case step.Kind == workflow.SubWorkflowStarted:
		a.wrappers[step.Attempt] = true
	case step.Kind == workflow.AttemptEnded && !a.wrappers[step.Attempt]:
		a.count(step)
	case step.Kind == workflow.DAGManChanged:
		a.dagmen[step.Run] = step.Detail.DAGMan
	case step.Kind == workflow.FactoryChanged:
		a.factories[step.Detail.Factory.Cluster] = step.Detail.Factory.State != workflow.FactoryEnded
	}
	a.noteOverrides(step)
	a.growth.Observe(step)
	if a.tracker.Observe(step); step.Kind == workflow.StartEnded {
		a.trees.setStarts(private.Of(a.tracker).FailedStarts())
	}
	if next.flags {
		a.trees.flag()
		a.causeAtFlag[len(a.causeAtFlag)-1] = a.likelyCause(a.tracker.Findings())
	}
}

func (a *Analysis) count(step workflow.Step) {
	attempt := step.Attempt
	switch attempt.Outcome {
	case workflow.Success:
		a.attempts.Succeeded++
		a.passed[attempt.Job.Name], a.lastSuccess = true, step.At
		if step.Start != nil {
			a.uses.add(attempt.Job.Name, step.Start)
		}
	case workflow.Failure:
		a.attempts.Failed++
	default:
		a.attempts.Cancelled++
		return
	}
	a.trees.add(attempt)
}

// Report returns the report as it stands if nothing more has been logged by now. Its cost follows the steps that are
// new since the last call, and its answer does not depend on earlier calls.
func (a *Analysis) Report(now time.Time) *Report {
	a.catchUp()
	assessment := a.monitor.Assess(now)
	a.alerts = a.growth.Alerts(now)
	report := &Report{
		Summary:      a.summary(assessment),
		Executions:   a.executions(assessment.Marks),
		Findings:     a.tracker.Findings(),
		Tree:         a.trees.current(a.run.Status().Ended()),
		TreeAtFlag:   a.trees.atFlag(),
		JobsAtRisk:   a.jobsAtRisk(now),
		SubWorkflows: []*Report{},
		Warnings:     append([]workflow.Warning{}, a.run.Warnings...),
		Unreadable:   a.run.Unreadable,
		Model:        a.model.Name(),
	}
	if a.rules != nil {
		report.Rules = a.rules.Name()
	}
	a.addStuck(report, now)
	if last := len(report.Executions) - 1; last >= 0 {
		latest := report.Executions[last]
		report.StartedAt, report.EndedAt, report.FlaggedAt = report.Executions[0].StartedAt, latest.EndedAt, latest.FlaggedAt
	}
	if report.Health == hfw.AtRisk || report.Health == hfw.Doomed {
		report.Reason += a.likelyCause(report.Findings)
	}
	for _, run := range a.run.Children {
		report.adopt(a.Of(run).Report(now))
	}
	a.qualify(report, now)
	report.Advice = a.advise(report)
	report.Outlook = a.outlook(report, now)
	return report
}

// mostWarnings bounds those that a report takes over from its sub-workflows.
const mostWarnings = 100

func (r *Report) adopt(child *Report) {
	r.SubWorkflows = append(r.SubWorkflows, child)
	r.Unreadable += child.Unreadable
	for _, warning := range child.Warnings {
		if len(r.Warnings) < mostWarnings && !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	if child.LastEvent != nil && (r.LastEvent == nil || child.LastEvent.After(*r.LastEvent)) {
		r.LastEvent = child.LastEvent
	}
}

// CauseOf returns the kind of cause that explains a failed attempt of the run or of a sub-workflow.
func (a *Analysis) CauseOf(attempt *workflow.Attempt) rootcause.Kind {
	a.catchUp()
	return a.tracker.CauseOf(attempt)
}

// FailuresOf returns an attempt's failures, holds and lost starts, each with the IDs of its cause and its error.
func (a *Analysis) FailuresOf(attempt *workflow.Attempt) []rootcause.Failure {
	a.catchUp()
	return a.tracker.FailuresOf(attempt)
}

// Of returns the analysis behind the report of the run or of one of its descendants.
func (a *Analysis) Of(run *workflow.Run) *Analysis {
	if run == a.run || run.Parent == nil {
		return a
	}
	parent := a.Of(run.Parent)
	if parent.children[run] == nil {
		parent.children[run] = New(run, Options{Model: a.model, Rules: a.rules})
	}
	return parent.children[run]
}

// StallsAt returns when the run turns, or turned, stalled if nothing more is logged. It is zero if it cannot.
func (a *Analysis) StallsAt() time.Time {
	a.catchUp()
	return a.monitor.StallsAt()
}

func (a *Analysis) summary(assessment hfw.Assessment) Summary {
	run := a.run
	return Summary{
		ID: run.ID, Name: run.Name, DAGFile: run.DAGFile, SubmitDir: run.SubmitDir, SubmitHost: run.SubmitHost,
		User: run.User, Status: run.Status(), Health: assessment.Health, Reason: assessment.Reason,
		Jobs: run.Counts(), Attempts: a.attempts, LastEvent: moment(run.LastEvent),
		History: append([]hfw.Period{}, assessment.History...),
	}
}

func (a *Analysis) executions(marks []hfw.Marks) []Execution {
	executions := make([]Execution, len(a.run.Executions))
	for i, e := range a.run.Executions {
		executions[i] = Execution{
			StartedAt: moment(e.Start), EndedAt: moment(e.End), Status: e.Status,
			FlaggedAt: moment(marks[i].Flagged), FlagReason: marks[i].FlagReason + a.causeAtFlag[i],
			HFWAt: moment(marks[i].HFW), DoomedAt: moment(marks[i].Doomed),
		}
	}
	return executions
}

func moment(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
