package diagnosis

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"stampede/hfw"
	"stampede/internal/fix"
	"stampede/internal/problem"
	"stampede/internal/stuck"
	"stampede/internal/text/words"
	"stampede/rootcause"
	"stampede/workflow"
	"strings"
)

// mostTimes is how often a job may meet a passing fault before that is taken to be lasting.
const mostTimes = 3

// cure returns the fix for a group whose hosts are not to be excluded, if it needs one.
func (v adviser) cure(g *group) []proposal {
	if g.limit != "" {
		return v.raise(g)
	}
	p := proposal{Fix: Fix{Problem: g.problem, Targets: v.targets(g.victims)}, cause: g.cause}
	p.Restart = v.needsRestart(p.Targets)
	held := slices.ContainsFunc(p.Queued, isHeld)
	looping := slices.ContainsFunc(g.victims, func(one victim) bool { return one.isQueued() && one.times > mostTimes })
	healthy := v.report.Health == hfw.Healthy
	switch lasting := v.isLasting(g); {
	case g.problem == problem.ByPerson && !held && !p.Restart:
		return nil
	case g.problem == problem.ByPerson:
		v.leaveToPerson(&p, g)
	case blamesHosts(g.cause) && (looping || held && !g.passing) && v.excludeSuspects(&p, g.cause):
	case g.held && (held || looping):
		v.cureHold(&p, g, looping)
	case lasting && (p.Restart || !healthy), looping && !healthy && !blamesHosts(g.cause):
		v.byHand(&p, g)
	case p.Restart:
		v.restart(&p, g)
	case healthy && (g.cause.Kind == rootcause.KindScattered || g.held):
		return nil
	case v.run.Source == workflow.FromEventLog && len(p.Queued)+len(p.Failed) == 0:
		p.Action, p.Task = fix.Wait, "Let it run: the jobs have been submitted again."
	default:
		p.Action, p.Task = fix.Wait, waitingTask(g.cause)
	}
	return []proposal{p}
}

// needsFixing are the causes that no retry, restart or other host cures.
var needsFixing = []rootcause.Kind{rootcause.KindSetup, rootcause.KindJobName, rootcause.KindJob, rootcause.KindHeld}

// hostProblems are those that a job can meet on one host and not on the next.
var hostProblems = []problem.Problem{problem.MissingSoftware, problem.WrongHardware, problem.OutOfDisk, problem.LostStart, problem.Evicted}

// isLasting reports whether another try is bound to fail alike.
func (v adviser) isLasting(g *group) bool {
	answer := g.victims[0].Answer
	if answer.Repeats && (answer.Fault == problem.Job || answer.Fault == problem.SubmitSide) && !blamesHosts(g.cause) {
		return true
	}
	return slices.Contains(needsFixing, g.cause.Kind) && !v.hadBadLuck(g)
}

// hadBadLuck reports whether the jobs met what a host can do to them, too seldom to show that it follows them, while
// their siblings passed.
func (v adviser) hadBadLuck(g *group) bool {
	return slices.Contains(hostProblems, g.problem) && g.cause.Kind != rootcause.KindJobName &&
		!slices.ContainsFunc(g.victims, func(one victim) bool {
			job, fault := one.Attempt.Job, one.Answer.Fault
			return fault == problem.Job || fault == problem.SubmitSide || v.uses.of(job.Name).passed == 0 ||
				len(job.Attempts) > mostTimes || hostsOf(job) > 1 && one.Answer.Repeats
		})
}

func hostsOf(job *workflow.Job) int {
	var hosts []string
	for _, attempt := range job.Attempts {
		for _, start := range attempt.Starts() {
			hosts = append(hosts, start.Host)
		}
	}
	return len(distinct(hosts))
}

func (v adviser) cureHold(p *proposal, g *group, looping bool) {
	answer, subjects := g.victims[0].Answer, subjectsOf(g)
	switch {
	case g.problem == problem.MissingInput && answer.Fault == problem.SubmitSide && len(subjects) > 0:
		p.Action, p.Check = fix.Release, fix.FileExists
		p.Task = fmt.Sprintf("Put %s in place. Once a job's file is there, run condor_release for it; stampede mend looks "+
			"and does so. If a name is wrong, correct transfer_input_files in %s, %s.", fix.Files(subjects), fix.Files(p.SubmitFiles), v.startAfresh(p))
	case g.problem == problem.Credential:
		p.Action, p.Check = fix.Release, fix.CredentialFresh
		p.Task, p.Note = changeOf(answer), "A condor_release before that only repeats the hold."
	case answer.ReleaseHelps && !looping && g.cause.Kind != rootcause.KindJobName:
		p.Action, p.Automatic = fix.Release, true
		p.Task = fmt.Sprintf("Release %s: the fault may have passed.", fix.The(len(p.Queued), "held job"))
		if blamesHosts(g.cause) && blamed(g.cause) != "" {
			p.Note = "The holds point to " + blamed(g.cause) + ": exclude that if they come again."
		}
	default:
		v.byHand(p, g)
	}
}

// startAfresh says how queued jobs come to read their submit file again. The restart of a DAG removes them itself.
func (v adviser) startAfresh(p *proposal) string {
	if v.run.Source != workflow.FromEventLog {
		return "and run stampede restart, which removes the held jobs and submits them afresh"
	}
	if v.hasNoCopy(p.Targets) {
		return "remove the held jobs with " + p.Removal() + ", and submit them again"
	}
	return "remove the held jobs with " + p.Removal() + ", and run stampede restart"
}

func subjectsOf(g *group) []string {
	subjects := make([]string, len(g.victims))
	for i, one := range g.victims {
		subjects[i] = one.Answer.Subject
	}
	return distinct(subjects)
}

// leaveToPerson gives no command for a hold, since a program that runs the advice would override someone.
func (v adviser) leaveToPerson(p *proposal, g *group) {
	if p.Restart && len(p.Queued) == 0 {
		p.Action, p.Task = fix.Restart, restartWhenReady
		return
	}
	who := "A person"
	if hold := g.victims[0].Hold; hold != nil && hold.User != "" {
		who = "The user " + words.Clip(hold.User, 40)
	}
	p.Action, p.Restart = fix.Wait, false
	p.Task = fmt.Sprintf("%s held %s on purpose. They stay held until that person runs condor_release.", who, words.GroupedCount(len(p.Queued), "job"))
}

const restartWhenReady = "Restart when you are ready; finished jobs are kept."

func (v adviser) restart(p *proposal, g *group) {
	p.Action = fix.Restart
	switch g.cause.Kind {
	case rootcause.KindOutage:
		p.Task = "Once the outage is over, restart; finished jobs are kept."
		if p.Automatic = g.cause.Last != nil && v.lastSuccess.After(*g.cause.Last); p.Automatic {
			p.Task = "Jobs have passed since the outage, so restart; finished jobs are kept."
		}
	case rootcause.KindDelay:
		p.Task = "Look for what expires while a job waits, such as a token or a lease, or keep fewer jobs " +
			"in the queue (-maxidle). Then restart; finished jobs are kept."
	case rootcause.KindHost, rootcause.KindJobNameOnHosts:
		p.Task, p.Automatic = "Restart; finished jobs are kept."+suspicion(g.cause), v.hadBadLuck(g)
	default:
		if p.Automatic = v.hadBadLuck(g); p.Automatic {
			p.Task = "Restart: other jobs passed, so these may well pass on another host. Finished jobs are kept."
			break
		}
		p.Task = fmt.Sprintf("No pattern explains the failures. Read the errors, then restart, with a higher %s if they "+
			"look passing; finished jobs are kept.", v.retryCommand())
	}
	p.Automatic = p.Automatic && !removedByPerson(g.victims)
}

func (v adviser) retryCommand() string {
	if v.run.Source == workflow.FromEventLog {
		return "max_retries"
	}
	return "RETRY"
}

func waitingTask(cause rootcause.Cause) string {
	switch cause.Kind {
	case rootcause.KindOutage:
		return "Check the storage and services that all jobs share. If the outage ends soon, retries will absorb it."
	case rootcause.KindDelay:
		return "Let it run, and look for what expires while a job waits, such as a token or a lease."
	case rootcause.KindHost, rootcause.KindJobNameOnHosts:
		return "Let it run." + suspicion(cause)
	}
	return noCureYet
}

func suspicion(cause rootcause.Cause) string {
	places := cause.Sites
	if len(places) == 0 {
		places = cause.Hosts
	}
	if len(places) == 0 {
		return ""
	}
	return " The evidence points to " + words.List(places) + ", but is too thin for an exclusion."
}

// cureOfRun is the fix for a cause that has no failed job behind it.
func (v adviser) cureOfRun(cause rootcause.Cause, others []proposal) (p proposal, found bool) {
	p = proposal{Fix: Fix{Action: fix.ByHand, Restart: v.report.Status.Ended() || v.report.Health == hfw.Doomed}, cause: cause}
	restarts := slices.ContainsFunc(others, func(other proposal) bool { return other.Restart })
	switch example := cmp.Or(cause.Example, &rootcause.Example{}); {
	case !p.Restart, slices.ContainsFunc(v.report.Stuck.Findings, func(f stuck.Finding) bool { return f.Summary == cause.Summary }):
		return p, false
	case cause.Kind == rootcause.KindUser && (restarts || v.run.Halted()):
		return p, false
	case cause.Kind == rootcause.KindUser:
		p.Action, p.Task = fix.Restart, restartWhenReady
	case example.ErrorText != "" && cause.Kind == rootcause.KindSetup:
		p.Task, p.Look = correction(cmp.Or(example.ErrorFile, v.run.DAGFile), example.ErrorLine, example.ErrorText), v.check()
	case v.run.Source == workflow.FromEventLog:
		return p, false
	default:
		p.Task = fmt.Sprintf("Read the end of %s.dagman.out, and correct what it names.", filepath.Base(cmp.Or(v.run.DAGFile, "the DAG's")))
	}
	return p, true
}

// lastResort is for a run that cannot succeed as it is, though no cause says what to change.
func (v adviser) lastResort() (p proposal, found bool) {
	p.Action, p.Restart, p.Problem = fix.Restart, true, problem.Unknown
	p.Task = "The logs do not say what to change. Read the errors, then restart; finished jobs are kept."
	return p, (v.report.Status.Ended() || v.report.Health == hfw.Doomed) && !v.run.Halted()
}

// whenHalted gives no command, since a program that runs the advice would override a person.
func (v adviser) whenHalted() proposal {
	p := proposal{Fix: Fix{Problem: problem.ByPerson, Action: fix.Wait}, cause: firstOf(v.report.Causes, func(c rootcause.Cause) bool {
		return c.Stands && c.Kind == rootcause.KindUser
	})}
	p.Task = "It is halted on purpose: its queued jobs run to their end, and no more are submitted. To go on, run " +
		"htcondor dag resume, or before HTCondor 24.8 delete the halt file."
	if v.report.Status.Ended() {
		p.Task = "It was halted on purpose, and stays stopped until its owner wants it to go on. Then stampede restart " +
			"takes it up from its rescue DAG."
	}
	if slices.ContainsFunc(v.report.Causes, func(c rootcause.Cause) bool {
		return c.Stands && (slices.Contains(needsFixing, c.Kind) || v.exclusion.covers(c))
	}) {
		p.Note = "Deal with the cause of its failures first."
	}
	return p
}

// check is the command that finds what else is wrong in a DAG's files.
func (v adviser) check() []string {
	if v.run.DAGFile == "" || v.run.SubmitDir == "" || v.run.Source == workflow.FromEventLog {
		return nil
	}
	return []string{"stampede check " + words.Shell(filepath.Join(cmp.Or(v.run.DAGDir, v.run.SubmitDir), filepath.Base(v.run.DAGFile)))}
}

// longestQuote bounds, in characters, a log's text within a sentence.
const longestQuote = 160

func correction(file string, line int, reason string) string {
	where := cmp.Or(file, "the submit file")
	if where = filepath.Base(where); line > 0 {
		where = fmt.Sprintf("line %d of %s", line, where)
	}
	return fmt.Sprintf("Correct %s: %s.", where, strings.TrimRight(words.Clip(reason, longestQuote), ". \n"))
}
