package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"stampede/diagnosis"
	"stampede/hfw"
	"stampede/internal/alert"
	"stampede/internal/remedy"
	"stampede/internal/text/words"
	"stampede/workflow"
	"time"
)

// restarter submits the run again from its rescue DAG, when it cannot succeed and that would cure it.
type restarter struct {
	*subject
	*restartState
	enabled, drain bool
	limit          int
	tracker        *alert.Tracker
	exclusions     *excluder
	mender         *mender
	nextCheck      time.Time // of a doomed run, for an early restart
}

// restartState is what a restarter stores.
type restartState struct {
	Restarts []restartRecord `json:"restarts"`
}

func (r *restarter) act(ctx context.Context, now time.Time) (resubmitted bool, err error) {
	if !r.enabled || !r.restartIsDue() {
		return false, nil
	}
	if err := r.exclusions.exclude(ctx, now, true); err != nil {
		return false, err
	}
	return r.restart(ctx)
}

// restartRecord is one restart. It is stored before each step, so that the watcher's halt or removal of DAGMan and
// the user's own are never mistaken for each other.
type restartRecord struct {
	Executions int              `json:"executions"` // that the run had had
	Succeeded  int              `json:"succeeded"`  // attempts until then
	Excluded   []string         `json:"excluded"`
	Raised     map[string]int64 `json:"raised"`
	Draining   bool             `json:"draining"`
	Removing   bool             `json:"removing"`
	Submitted  bool             `json:"submitted"`
	Reviewed   bool             `json:"reviewed"`
}

const haltedByOwner = "its owner has halted it"

func removedByPerson(tries []*workflow.Attempt) bool {
	return tries[len(tries)-1].RemovedBy == workflow.ByUser
}

// current returns the restart of the latest execution, if one has begun.
func (r *restarter) current() *restartRecord {
	if n := len(r.Restarts); n > 0 && r.Restarts[n-1].Executions == len(r.Root.Executions) {
		return &r.Restarts[n-1]
	}
	return nil
}

// restartIsDue applies the guards that need no look at the files or the queue.
func (r *restarter) restartIsDue() bool {
	status := r.Root.Status()
	if begun := r.current(); begun != nil {
		switch {
		case begun.Submitted || remedy.Finished(r.Root):
		case !begun.Removing && r.Root.Stopped() == workflow.StopRemoved:
			r.sayOnce("not restarting: %v", remedy.ErrRemoved)
		case !begun.Draining && r.Halted(r.Root):
			r.sayOnce("not restarting: %s", haltedByOwner)
		default:
			return true
		}
		return false
	}
	if !remedy.HasFailed(r.Root) && (status.Ended() || r.report.Health != hfw.Doomed) {
		return false
	}
	if !status.Ended() && (r.tracker.Inspecting() || time.Now().Before(r.nextCheck)) {
		return false // a verdict that is about to come could cost a second restart
	}
	r.nextCheck = time.Now().Add(idleReport)
	var obstacle string
	switch {
	case r.Halted(r.Root):
		obstacle = haltedByOwner
	case r.report.Advice.Action == diagnosis.StopAndFix && len(r.mender.cured) == 0:
		obstacle = "a restart does not cure this cause"
	case len(r.Restarts) >= r.limit:
		obstacle = "the limit of " + words.Count(r.limit, "restart") + " is reached"
	case slices.ContainsFunc(lastFailures(r.Root), removedByPerson):
		obstacle = "a person has removed some of its jobs, which would run again"
	case r.Root.Stopped() != "":
		obstacle = "the run was stopped on purpose"
	}
	if obstacle != "" {
		r.sayOnce("not restarting: %s", obstacle)
	}
	return obstacle == ""
}

func (r *restarter) restart(ctx context.Context) (restarted bool, err error) {
	why := "carrying on with the restart that was begun"
	if r.current() == nil {
		var good bool
		if why, good = r.prospects(); !good {
			if why != "" {
				r.sayOnce("not restarting: %s", why)
			}
			return false, nil
		}
	}
	record := restartRecord{Executions: len(r.Root.Executions), Succeeded: r.report.Attempts.Succeeded, Excluded: r.exclusions.inForce,
		Raised: maps.Clone(r.mender.Raised)}
	plan, drains, weighed, err := r.planRestart(ctx)
	switch begun := r.current(); {
	case (begun == nil || !begun.Draining) && r.Halted(r.Root): // a busy schedd leaves time for that since the last look
		r.sayOnce("not restarting: %s", haltedByOwner)
		return false, nil
	case plan == nil && err == nil:
		r.sayOnce("not restarting yet: %s", weighed)
		return false, nil
	case r.dryRun: // which needs no HTCondor
		record.Submitted, record.Reviewed = true, true
		r.Restarts = append(r.Restarts, record)
		if r.say("would restart: %s", why); err == nil && !drains && plan.DAGMan != "" {
			r.say("removing DAGMan would lose %s", plan.Running)
		}
		return false, nil
	case err != nil:
		return false, err
	case plan.HeldByPerson:
		r.sayOnce("not restarting: a person has held it or some of its jobs")
		return false, nil
	}
	if plan.DAGMan != "" && plan.DAGMan != r.Root.Executions[record.Executions-1].DAGManID ||
		len(r.Root.Executions) > record.Executions {
		return true, nil // someone has been quicker
	}
	if r.current() == nil {
		r.Restarts = append(r.Restarts, record)
	}
	r.current().Draining = drains
	if err := r.commit(); err != nil {
		return false, err
	}
	if r.say("restarting (%d of at most %d): %s", len(r.Restarts), r.limit, why); weighed != "" {
		r.say("%s", weighed)
	}
	plan.AfterRemoval = func(lost remedy.Work) { r.say("removed DAGMan, which lost %s", lost) }
	plan.BeforeRemoval = func() error {
		if !drains && r.Halted(r.Root) {
			return errors.New(haltedByOwner + " meanwhile")
		}
		r.current().Removing = true
		return r.commit()
	}
	if err := plan.Apply(ctx); errors.Is(err, remedy.ErrSucceeded) || errors.Is(err, remedy.ErrRemoved) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	last := &r.Restarts[len(r.Restarts)-1]
	last.Submitted, last.Succeeded = true, r.Report(time.Now()).Attempts.Succeeded
	if !last.Removing {
		r.say("no running work was lost")
	}
	for key := range r.mender.cured {
		r.mender.Helped[key] = true
	}
	r.say("submitted again from the rescue DAG")
	return true, nil
}

// planRestart returns the plan that costs least and why, or with no plan and no error, why to wait.
func (r *restarter) planRestart(ctx context.Context) (plan *remedy.Restart, drains bool, why string, err error) {
	if begun := r.current(); !r.drain && (begun == nil || !begun.Draining) {
		if plan, err = r.PlanRestart(ctx, false); err != nil || begun != nil && begun.Removing {
			return plan, false, "", err
		}
		var c course
		switch c, why = weigh(r.Root, plan.Running); c {
		case removeThem:
			if !r.mender.enabled || len(plan.Running) == 0 { // mending keeps all running work
				return plan, false, why, nil
			}
			why = "letting the running jobs end first"
		case leaveThem:
			return nil, false, why, nil
		}
	}
	if plan, err = r.PlanRestart(ctx, true); errors.Is(err, remedy.ErrCannotDrain) {
		return nil, false, remedy.ErrCannotDrain.Error(), nil
	}
	return plan, true, why, err
}

// review says whether a restart helped, once the execution that it began has ended.
func (r *restarter) review(ended bool) {
	for i := range r.Restarts {
		past := &r.Restarts[i]
		if since := len(r.Root.Executions) - past.Executions; past.Reviewed || since == 0 || since == 1 && !ended {
			continue
		}
		past.Reviewed = true
		switch gained := r.report.Attempts.Succeeded - past.Succeeded; {
		case remedy.Finished(r.Root):
			r.say("restart %d helped: the run has succeeded", i+1)
		case gained > 0:
			r.say("restart %d helped in part: %d more jobs succeeded", i+1, gained)
		default:
			r.say("restart %d did not help: no more jobs succeeded", i+1)
		}
	}
}
