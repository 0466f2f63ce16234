package watch

import (
	"context"
	"slices"
	"stampede/internal/fix"
	"stampede/internal/remedy"
	"stampede/internal/text/words"
	"stampede/workflow"
	"time"
)

// resubmitPace is the least time between a run's submissions. It gathers failures into few copies.
const resubmitPace = 10 * time.Second

// resubmitter is the restarter of plain jobs: it submits again those that failed of what has since been cured.
type resubmitter struct {
	*subject
	*resubmitState
	enabled    bool
	limit      int
	exclusions *excluder
	mender     *mender
	refused    map[*workflow.Attempt]bool // failures that no copy can be made for
}

// resubmitState is what a resubmitter stores.
type resubmitState struct {
	Resubmitted map[string][]int `json:"resubmitted"` // by job, the attempts that it was submitted again after
}

func (*resubmitter) review(bool) {}

// cured returns the failed jobs that would pass now, and why the first would.
func (r *resubmitter) cured() (jobs []*workflow.Job, why string) {
	failed, _ := remedy.Unsuccessful(r.Root)
	for _, job := range failed {
		last, reason := remedy.LastAttempt(job), r.mender.cured[keyOfJob(job)]
		if reason == "" && r.exclusions.endedWhereExcluded(last) {
			reason = "they failed where the run is now kept off"
		}
		before := slices.DeleteFunc(slices.Clone(r.Resubmitted[job.Node]), func(id int) bool { return id == last.ID })
		switch {
		case reason == "" || r.refused[last] || last.RemovedBy == workflow.ByUser:
		case len(before) >= r.limit:
			r.sayOnce("not submitting some jobs again: the limit of %s is reached", words.Count(r.limit, "restart"))
		default:
			if jobs = append(jobs, job); why == "" {
				why = reason
			}
		}
	}
	return jobs, why
}

func (r *resubmitter) act(ctx context.Context, now time.Time) (resubmitted bool, err error) {
	if !r.enabled || r.report.Attempts.Failed == 0 || r.Root.Status() == workflow.Removed {
		return false, nil
	}
	jobs, why := r.cured()
	if len(jobs) == 0 {
		return false, nil
	}
	if age := now.Sub(r.Root.Attempts[len(r.Root.Attempts)-1].Opened); age >= 0 && age < resubmitPace && !r.once && !r.dryRun {
		return r.Root.Status().Ended(), nil
	}
	plan := r.PlanResubmission(jobs)
	for _, gap := range plan.Gaps {
		r.mender.unmended = true
		r.sayOnce("not submitting again %s", gap)
		for _, node := range gap.Nodes {
			r.refused[remedy.LastAttempt(r.Root.Job(node))] = true
		}
	}
	for _, c := range plan.Copies {
		for _, job := range c.Jobs {
			if last := remedy.LastAttempt(job); r.dryRun {
				r.refused[last] = true
			} else if !slices.Contains(r.Resubmitted[job.Node], last.ID) {
				r.Resubmitted[job.Node] = append(r.Resubmitted[job.Node], last.ID)
			}
		}
		if r.dryRun {
			r.say("would submit %s again: %s", words.GroupedCount(len(c.Jobs), "failed job"), why)
		}
	}
	if err := r.commit(); err != nil || r.dryRun || len(plan.Copies) == 0 {
		return false, err
	}
	err = plan.Apply(ctx, func() (*workflow.Run, error) { return r.Look(ctx) }, func(c remedy.Copy) {
		r.say("submitted %s again, from %s: %s", words.GroupedCount(len(c.Jobs), "failed job"), c.Path, why)
		var again []fix.Job
		for _, job := range c.Jobs {
			r.refused[remedy.LastAttempt(job)] = true // even if the logs are slow to show the new one
			again = append(again, fix.Job{Workflow: r.Root.ID, Node: job.Node})
		}
		r.mender.did("submitting the failed jobs again", fix.Fix{}, again)
	})
	return err == nil, err
}
