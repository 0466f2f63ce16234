package diagnosis

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"stampede/internal/fix"
	"stampede/internal/problem"
	"stampede/internal/text/words"
	"stampede/rootcause"
	"stampede/workflow"
	"strconv"
	"strings"
)

// byHand says what a person must change, where, and what to run afterwards. The rule's own advice is its core, so that
// a site's rules are heard.
func (v adviser) byHand(p *proposal, g *group) {
	first := g.victims[0]
	answer, description := first.Answer, first.Attempt.Description
	subjects, files := subjectsOf(g), fix.Files(p.SubmitFiles)
	p.Action, p.Then, p.Task = fix.ByHand, fix.ThenRelease, changeOf(answer)
	switch g.problem {
	case problem.ProgramError, problem.Crash:
		p.Task += " " + whereToBegin(g)
	case problem.MissingSoftware:
		if p.Then = fix.ThenSubmit; len(subjects) > 0 {
			p.Task = "The jobs lack " + words.List(subjects) + ". " + p.Task
		}
	case problem.WrongHardware:
		p.Then = fix.ThenSubmit
	case problem.CannotExecute:
		if program := description.Command("executable"); program != "" && first.Hold != nil && !answer.Hidden {
			p.Task = "HTCondor cannot start " + words.Clip(program, longestQuote) + ". " + p.Task
		} else if first.Hold == nil || answer.Hidden { // the executable ran, and it is something that it calls
			p.Task += " " + whereToBegin(g)
		}
	case problem.MissingInput, problem.MissingOutput:
		if len(subjects) > 0 {
			p.Task = "The trouble is with " + words.List(shortNames(subjects)) + ". " + p.Task
		}
		if answer.Fault == problem.Job {
			p.Then, p.Task = fix.ThenSubmit, p.Task+" Edit "+files+"."
		}
	case problem.OutOfTime:
		p.Then = fix.ThenSubmit
		moreTime(p, first, files)
	case problem.OutOfMemory, problem.OutOfDisk, problem.NeverStarts:
		if answer.Fault != problem.SubmitSide {
			p.Then = fix.ThenSubmit
		}
	case problem.CannotSubmit:
		if first.Attempt.Stage == workflow.StageSubmit && answer.Repeats {
			p.Task, p.Look = correction(cmp.Or(first.Example.ErrorFile, submitFileOf(first.Attempt.Job)), first.Example.ErrorLine,
				cmp.Or(first.Example.ErrorText, first.Attempt.Reason, "HTCondor refuses it")), v.check()
		}
	case problem.ScriptError:
		p.Task = scriptOf(first) + p.Task
	case problem.Evicted:
		p.Then, p.Task, p.Lines = fix.ThenSubmit, checkpointTask(files), []string{checkpointLine}
	case problem.LostStart:
		p.Then, p.Task = fix.ThenSubmit, "The starts are lost wherever they go, so check what the jobs bring: the image, the files and the "+
			"requests in "+files+". If those are right, show the reason to the pool's help desk."
	}
	switch queued := len(p.Queued) > 0; {
	case p.Restart || slices.ContainsFunc(p.Queued, isHeld):
	case queued && p.Then == fix.ThenRelease:
		p.Note = "Until then the jobs fail and start again."
	case !queued: // retries are under way
		p.Task, p.Restart = "Read the error before more retries are spent. "+p.Task, true
	}
}

var sequel = regexp.MustCompile(`,? (and|then) (run condor_release|release( or resubmit)? the job|submit (it )?again)\.$`)

// changeOf is a rule's advice without what comes after the change, which depends on where the jobs are now.
func changeOf(answer problem.Answer) string { return sequel.ReplaceAllString(answer.Advice, ".") }

// shortNames leaves URLs and images whole.
func shortNames(subjects []string) []string {
	names := make([]string, len(subjects))
	for i, subject := range subjects {
		if names[i] = subject; filepath.IsAbs(subject) {
			names[i] = filepath.Base(subject)
		}
	}
	return distinct(names)
}

func whereToBegin(g *group) string {
	example := g.victims[0].Example
	job := example.Node
	if example.Item != "" {
		job += " (" + words.Clip(example.Item, 60) + ")"
	}
	task := "Begin with " + job
	if example.ErrorFile != "" {
		task += " and " + filepath.Base(example.ErrorFile)
	}
	if g.cause.Kind == rootcause.KindJobName {
		return task + ": " + g.victims[0].Attempt.Job.Name + " fails wherever it runs."
	}
	return task + "."
}

func scriptOf(one victim) string {
	scripts := cmp.Or(one.Attempt.Job.Scripts, &workflow.Scripts{})
	stage, script := "POST", scripts.Post
	if one.Attempt.Stage == workflow.StagePre {
		stage, script = "PRE", scripts.Pre
	}
	return fmt.Sprintf("The %s fails for %s. ", strings.TrimSpace(stage+" script "+script), one.Attempt.Job.Node)
}

const checkpointLine = "checkpoint_exit_code = 85"

func checkpointTask(files string) string {
	return "The jobs are evicted before they can finish. Split the work into shorter jobs, or have the program save its " +
		"state and exit 85 now and then, with checkpoint_exit_code in " + files + "."
}

// flavours are CERN's names for time limits, from 20 minutes to a week.
var flavours = []string{"espresso", "microcentury", "longlunch", "workday", "tomorrow", "testmatch", "nextweek"}

// moreTime is for a limit that no edit raises in every pool. The submit file may show how this pool names it.
func moreTime(p *proposal, one victim, files string) {
	value := func(command string) string {
		return strings.ToLower(strings.Trim(one.Attempt.Description.Command(command), `"`))
	}
	seconds, _ := strconv.Atoi(value("maxruntime"))
	var ownRule string
	switch flavour := slices.Index(flavours, value("jobflavour")); {
	case one.Answer.Fault != problem.Job:
		return
	case one.Hold != nil && one.Hold.By == workflow.ActorJobRule:
		ownRule = "periodic_hold"
	case one.Attempt.Removal != nil && one.Attempt.Removal.By == workflow.ActorJobRule:
		ownRule = "periodic_remove"
	case seconds > 0:
		p.Lines = []string{fmt.Sprint("+MaxRuntime = ", fix.Limit{Unit: fix.Seconds, From: int64(seconds)}.Sized().To)}
	case flavour >= 0 && flavour+1 < len(flavours):
		p.Lines = []string{fmt.Sprintf("+JobFlavour = %q", flavours[flavour+1])}
	case value("jobdurationcategory") == "medium":
		p.Lines = []string{`+JobDurationCategory = "Long"`}
	}
	switch {
	case ownRule != "":
		p.Task = fmt.Sprintf("Allow more time in the %s line of %s, or split the work into shorter jobs.", ownRule, files)
	case len(p.Lines) > 0:
		p.Task = fmt.Sprintf("Put %s in %s, or split the work into shorter jobs.", p.Lines[0], files)
	default:
		p.Task = strings.TrimSpace(p.Task + " " + one.Answer.Hint)
	}
	if limit := one.Answer.TimeLimit(); limit > 0 {
		p.Task = "The jobs need more than " + words.Duration(limit) + ". " + p.Task
	}
}
