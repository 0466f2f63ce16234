package diagnosis

import (
	"maps"
	"slices"
	"stampede/internal/events"
	"stampede/internal/fix"
	"stampede/workflow"
	"strings"
)

// What is printed must work as pasted, however a run's submit files are written.

func (a *Analysis) noteOverrides(step workflow.Step) {
	if step.Kind != workflow.AttemptStarted && step.Kind != workflow.AttemptEnded {
		return
	}
	for attribute := range strings.FieldsSeq(step.Attempt.Description.Command(events.Overrides)) {
		a.overrides[attribute] = true
	}
}

// Overrides returns the attributes that the run's submit files may set by their own names.
func (a details) Overrides() fix.Overrides {
	a.catchUp()
	return maps.Clone(a.overrides)
}

// withoutRefusedRestart leaves it to a person to submit plain jobs of which stampede restart can make no copy.
func (v adviser) withoutRefusedRestart(p *proposal) {
	if v.run.Source != workflow.FromEventLog || !p.Submits() || !v.hasNoCopy(p.Targets) {
		return
	}
	p.NoCopy = true
	p.Automatic = p.Automatic && (p.Action == fix.Exclude || len(p.Queued)+len(p.Siblings)+len(p.Factories) > 0)
}

// hasNoCopy reports whether that is so of all the jobs. A fix that names none takes up all that have not passed.
func (v adviser) hasNoCopy(t fix.Targets) bool {
	var jobs []*workflow.Job
	for _, target := range slices.Concat(t.Queued, t.Failed) {
		jobs = append(jobs, v.run.Job(target.Node))
	}
	if len(jobs) == 0 {
		jobs = slices.DeleteFunc(slices.Clone(v.run.Jobs), func(job *workflow.Job) bool { return job.State == workflow.JobDone })
	}
	return len(jobs) > 0 && !slices.ContainsFunc(jobs, func(job *workflow.Job) bool {
		n := len(job.Attempts)
		return n == 0 || job.SubmitFile != "" && job.Attempts[n-1].Description.Command(events.Incomplete) == ""
	})
}
