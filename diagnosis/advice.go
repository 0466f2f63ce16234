package diagnosis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"stampede/hfw"
	"stampede/internal/fix"
	"stampede/internal/problem"
	"stampede/rootcause"
	"stampede/workflow"
	"strings"
)

// mostFixes bounds a report's list. Those that are left off come up once the first have been applied.
const mostFixes = 12

// adviser works out the advice of one report.
type adviser struct {
	*Analysis
	report    *Report
	exclusion *Exclusion
	target    fix.Run
}

// proposal is a fix with the cause that it comes from.
type proposal struct {
	Fix
	cause rootcause.Cause
	stuck bool // it comes from a finding that work is stuck
}

func (a *Analysis) advise(report *Report) Advice {
	v := adviser{Analysis: a, report: report, exclusion: exclusionOf(report.Findings, a.overrides), target: targetOf(a.run, report)}
	v.target.Overrides = maps.Clone(a.overrides)
	advice := Advice{Action: None, Summary: "Nothing to do: let it run.", Commands: []string{}, SubmitLines: []string{},
		Exclusion: v.exclusion, Fixes: v.fixes()}
	switch {
	case len(advice.Fixes) > 0:
		first := advice.Fixes[0]
		advice.Action, advice.Summary, advice.Cause = v.actionOf(first), first.Summary, first.Cause
		advice.Commands, advice.SubmitLines = first.Commands, first.SubmitLines
		if advice.Action == ExcludeHosts && advice.Exclusion == nil {
			advice.Exclusion = (&Exclusion{Hosts: first.Hosts, Sites: first.Sites}).written(len(first.Hosts), len(report.Hosts), a.overrides)
		}
	case report.Status == workflow.Succeeded:
		advice.Summary, advice.SubmitLines = v.afterSuccess()
		advice.Cause = a.leadingCause(report.Findings, report.Health).Summary
	case report.Health != hfw.Healthy:
		advice.Action, advice.Summary = Wait, noCureYet
	case len(a.alerts) > 0:
		advice.Action, advice.Summary = Wait, whileAlerted[a.alerts[0].Problem]
	}
	return v.qualified(advice)
}

const noCureYet = "Let it run: it still has retries, and no cure is clear yet."

func (v adviser) fixes() []Fix {
	var proposals []proposal
	if v.run.Halted() && (v.run.Stopped() == workflow.StopHalted || v.report.Health != hfw.Healthy) {
		proposals = append(proposals, v.whenHalted())
	}
	if v.report.Status != workflow.Succeeded || v.isResumable() {
		proposals = append(proposals, v.inOrder(v.proposals())...)
		proposals = slices.Concat(proposals, v.forestall(proposals), v.stragglers())
	}
	proposals = append(proposals, v.forUndoneParts()...)
	proposals = proposals[:min(len(proposals), mostFixes)]
	reconcile(proposals)
	fixes := make([]Fix, len(proposals))
	for i, p := range proposals {
		p.Run, p.Cause, p.Problem = v.target, p.cause.Summary, cmp.Or(p.Problem, p.cause.Problem, problem.Unknown)
		if v.run.Stopped() != "" || v.run.Halted() || v.report.Status == workflow.Removed { // nothing overrides a person
			p.Automatic, p.Check = false, ""
		}
		v.withoutRefusedRestart(&p)
		fixes[i] = p.Written()
	}
	return fixes
}

func (v adviser) proposals() []proposal {
	groups, bare := v.standing()
	var proposals []proposal
	if p, found := v.exclude(groups); found {
		proposals = append(proposals, p)
	}
	for _, g := range groups {
		if !g.onBadHosts {
			proposals = append(proposals, v.cure(g)...)
		}
	}
	proposals = mergeRaises(proposals)
	for _, finding := range v.report.Stuck.Findings {
		proposals = append(proposals, v.unstick(finding, proposals)...)
	}
	for _, cause := range bare {
		if p, found := v.cureOfRun(cause, proposals); found {
			proposals = append(proposals, p)
		}
	}
	acts := func(p proposal) bool { return p.Action != fix.Wait }
	if p, found := v.lastResort(); found && !slices.ContainsFunc(proposals, acts) {
		proposals = append([]proposal{p}, proposals...)
	}
	return proposals
}

// inOrder puts first why nothing moves, then the leading cause, and last what needs no act.
func (v adviser) inOrder(proposals []proposal) []proposal {
	standing := v.report.Findings
	standing.Causes = slices.DeleteFunc(slices.Clone(standing.Causes), func(c rootcause.Cause) bool { return !c.Stands })
	leading := v.leadingCause(standing, v.report.Health)
	rank := func(p proposal) int {
		switch {
		case p.Action == fix.Wait && p.Problem != problem.ByPerson:
			return 3
		case v.report.Health == hfw.Stalled && (len(p.Queued) > 0 || p.stuck):
			return 0
		case p.cause.ID == leading.ID:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(proposals, func(a, b proposal) int { return rank(a) - rank(b) })
	return proposals
}

// reconcile keeps the fixes from undoing each other. A restart takes up every failed job, so there is none while the
// first problem waits for a person. A constraint on hold codes must not catch the jobs of another fix.
func reconcile(proposals []proposal) {
	owners := map[[2]int]int{}
	for i := range proposals {
		p := &proposals[i]
		if i > 0 && p.Restart && p.Action != fix.ByHand && proposals[0].Restart && proposals[0].Action == fix.ByHand {
			if p.Restart = false; p.Action == fix.Restart {
				p.Action, p.Automatic, p.Task = fix.Wait, false, "The restart after the first fix takes up these jobs too."
			}
		}
		for _, job := range p.Queued {
			codes := [2]int{job.Code, job.Subcode}
			if owner, taken := owners[codes]; job.Held && !taken {
				owners[codes] = i
			} else if job.Held && owner != i {
				p.Partial, proposals[owner].Partial = true, true
			}
		}
	}
}

func (v adviser) actionOf(f Fix) Action {
	switch {
	case f.Action == fix.Exclude:
		return ExcludeHosts
	case f.Action == fix.Restart:
		return Resubmit
	case f.Action == fix.Wait && v.report.Status.Ended():
		return None
	case f.Action == fix.Wait, f.Unsure, v.report.Health == hfw.Healthy && !slices.ContainsFunc(f.Queued, isHeld):
		return Wait
	}
	return StopAndFix
}

func isHeld(job fix.Job) bool { return job.Held }

func (v adviser) afterSuccess() (summary string, lines []string) {
	sentences, lines := v.uses.waste(v.overrides)
	if v.exclusion != nil {
		sentences = append([]string{fmt.Sprintf("Keep the next one off %s, and tell the pool's administrator.",
			v.exclusion.names())}, sentences...)
	}
	if len(sentences) == 0 {
		return "Nothing to do.", lines
	}
	return "Nothing to do for this run. " + strings.Join(sentences, " "), lines
}
