package main

import (
	"context"
	"errors"
	"stampede/diagnosis"
	"stampede/internal/cli"
	"stampede/internal/remedy"
	"stampede/internal/remedy/watch"
	"stampede/internal/text/words"
	"stampede/internal/view/standing"
	"stampede/workflow"
	"time"
)

type restartCommand struct {
	Drain  bool `help:"Let the jobs in the queue end first."`
	DryRun bool `help:"Show what would be done, and change nothing."`
	targetFlags
}

func (*restartCommand) Help() string {
	return `Finished jobs are not run again, and failed ones get all their retries back. A restart cures no broken program.
Of plain jobs it submits again those that failed, from a copy of the submit file, and leaves the others to run.
Run it as the workflow's owner, on the submit host.

Examples:

    stampede restart --dry-run run0001
    stampede exclude --apply run0001 && stampede restart --drain run0001`
}

func (c *restartCommand) Run(ctx context.Context) error {
	target, err := c.open()
	if err != nil {
		return err
	}
	if !c.DryRun {
		if err := target.CheckOwner(); err != nil {
			return err
		}
	}
	if target.IsPlain() {
		return c.resubmit(ctx, target)
	}
	plan, err := target.PlanRestart(ctx, c.Drain)
	if err != nil {
		return err
	}
	report := target.Report(time.Now())
	if report.Undone > 0 {
		printPlain("%s", report.Reason)
	} else {
		printPlain("%s", standing.Sentence(&report.Summary))
	}
	if report.Advice.Action == diagnosis.StopAndFix {
		printPlain("If you have not done so yet: %s", report.Advice.Fixes[0].Summary)
	}
	if run, err := target.Look(ctx); err == nil && target.Halted(run) {
		printPlain("It was halted on purpose; a restart lifts the halt.")
	}
	switch {
	case plan.DAGMan == "":
	case c.Drain:
		printPlain("To do: halt DAGMan (job %s) and wait for the %s in the queue.", plan.DAGMan, words.Count(plan.QueuedJobs, "job"))
	default:
		printPlain("To do: remove DAGMan (job %s), which loses %s.", plan.DAGMan, plan.Running)
	}
	printPlain("To do: in %s, run %s", words.Shell(plan.Dir), words.Shell(plan.Command...))
	if c.DryRun {
		printPlain("Nothing was changed.")
		return nil
	}
	plan.AfterRemoval = func(lost remedy.Work) { printPlain("Removed DAGMan, which lost %s.", lost) }
	if err := plan.Apply(ctx); errors.Is(err, remedy.ErrSucceeded) {
		printPlain("The workflow has succeeded meanwhile, so it needs no restart.")
		return nil
	} else if err != nil {
		return err
	}
	printPlain("Submitted again from the rescue DAG.")
	return nil
}

// resubmit takes up jobs that a person removed only if there are no others, so that it never does so unasked.
func (c *restartCommand) resubmit(ctx context.Context, target *watch.Target) error {
	run, err := target.Look(ctx)
	if err != nil {
		return err
	}
	if run.Status() == workflow.Succeeded {
		return remedy.ErrSucceeded
	}
	report := target.Report(time.Now())
	printPlain("%s", standing.Sentence(&report.Summary))
	jobs, removed := remedy.Unsuccessful(run)
	switch {
	case len(jobs)+len(removed) == 0:
		return errors.New("no job has failed; one that is held is still in the queue, so release it, or remove it first")
	case len(jobs) == 0:
		jobs = removed
	case len(removed) > 0:
		printPlain("Left out: %s. A restart takes those up once no job stands failed.", words.GroupedCount(len(removed), "removed job"))
	}
	if report.Advice.Action == diagnosis.StopAndFix {
		printPlain("If you have not done so yet: %s", report.Advice.Summary)
	}
	plan := target.PlanResubmission(jobs)
	for _, again := range plan.Copies {
		printPlain("To do: write a submit file for %s, and in %s, run %s", words.GroupedCount(len(again.Jobs), "job"),
			words.Shell(again.Dir), words.Shell(again.Command()...))
	}
	for _, gap := range plan.Gaps {
		printPlain("Not reached: %s.", gap)
	}
	if c.DryRun {
		printPlain("Nothing was changed.")
		return nil
	}
	err = plan.Apply(ctx, func() (*workflow.Run, error) { return target.Look(ctx) }, func(again remedy.Copy) {
		printPlain("Submitted %s again.", words.GroupedCount(len(again.Jobs), "job"))
	})
	if err == nil && len(plan.Gaps) > 0 {
		return cli.ErrTrouble
	}
	return err
}
