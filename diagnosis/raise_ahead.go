package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"stampede/internal/fix"
	"stampede/internal/growth"
	"stampede/internal/problem"
	"stampede/internal/text/words"
	"stampede/rootcause"
	"stampede/workflow"
)

// forestall returns a raise for the waiting jobs of each program whose running ones are about to run out of memory,
// unless another fix has them in hand. It leaves the running jobs alone.
func (v adviser) forestall(others []proposal) (proposals []proposal) {
	alerted, seen := map[string]int{}, map[string]bool{}
	for _, alert := range v.alerts {
		if alert.Problem == problem.OutOfMemory {
			alerted[alert.Attempt.Job.Name]++
		}
	}
	for _, alert := range v.alerts {
		name := alert.Attempt.Job.Name
		short := alerted[name] + alert.SiblingsDied
		if !alert.Sure || seen[name] || float64(short) < shareForSiblings*float64(short+v.uses.of(name).passed) ||
			alert.Reading.RequestMB>>mostRaises >= alert.FirstRequestMB { // a leak with no end is not to be fed for ever
			continue
		}
		seen[name] = true
		p := v.raiseAhead(alert, alerted[name])
		inHand := slices.ContainsFunc(others, func(o proposal) bool {
			return o.Limit != nil && o.Limit.Command == p.Limit.Command && o.Automatic && len(o.Siblings) >= len(p.Siblings) &&
				len(distinct(slices.Concat(o.SubmitFiles, p.SubmitFiles))) == len(o.SubmitFiles)
		})
		if len(p.SubmitFiles)+len(p.Siblings)+len(p.Factories) > 0 && !inHand {
			proposals = append(proposals, p)
		}
	}
	return proposals
}

func (v adviser) raiseAhead(alert growth.Alert, alerted int) proposal {
	job, limit := alert.Attempt.Job, fix.LimitOf("request_memory")
	limit.From, limit.Reached, limit.Foreseen = int64(alert.Reading.RequestMB), int64(alert.Reading.UsedMB), true
	p := proposal{Fix: Fix{Problem: problem.OutOfMemory, Action: fix.Raise, Limit: new(limit.Sized()), Automatic: true}}
	of := ofProgram(job.Name)
	p.cause = rootcause.Cause{Summary: fmt.Sprintf("%s%s %s about to run out of memory. The nearest is %s: %s.",
		words.GroupedCount(alerted, "running job"), of, map[bool]string{true: "is", false: "are"}[alerted == 1], job.Node, alert.Reason)}
	if p.Factories = v.factoriesOf([]fix.Job{jobOf(alert.Attempt)}); len(p.Factories) > 0 {
		p.SubmitFiles = []string{submitFileOf(job)}
	}
	for _, run := range v.run.Family() {
		for _, sibling := range run.Jobs {
			if sibling.Name == job.Name {
				addWaiting(&p.Targets, sibling, alert.Reading.RequestMB)
			}
		}
	}
	p.SubmitFiles = distinct(p.SubmitFiles)
	p.Limit.Others = v.mostAsked(p.Limit, p.SubmitFiles)
	return p
}

// addWaiting adds a job that has yet to be submitted, or is queued, has never started and asks for no more than requestMB.
func addWaiting(t *fix.Targets, job *workflow.Job, requestMB int32) {
	waits := job.State == workflow.JobWaiting
	for _, attempt := range job.Attempts {
		if hasYetToStart(attempt) && cmp.Or(attempt.Description, &workflow.Description{}).Request.MemoryMB <= requestMB {
			t.Siblings, waits = append(t.Siblings, jobOf(attempt)), true
		}
	}
	if waits {
		t.SubmitFiles = append(t.SubmitFiles, submitFileOf(job))
	}
}
