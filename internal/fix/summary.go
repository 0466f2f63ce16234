package fix

import (
	"fmt"
	"path/filepath"
	"stampede/internal/text/words"
	"strings"
)

// Wording is what a fix says that does not follow from its other fields.
type Wording struct {
	Task  string   // whole sentences that say what to change, unless the action is Raise or Exclude
	Note  string   // whole sentences to end with
	Look  []string // commands that change nothing, and show more
	Lines []string // for the submit file
	Then  Sequel   // of a ByHand
	// Unsure means that nothing may be wrong, so that the one command is stampede mend, which looks first.
	Unsure bool
}

// Sequel is what the queued jobs need once a person has made the change.
type Sequel uint8

// The sequels.
const (
	Nothing     Sequel = iota
	ThenRelease        // the change reaches a queued job
	ThenSubmit         // it is in the submit file, which a queued job does not read again
)

// Brief is the summary without the measured use, for where the cause has just given it.
func (f Fix) Brief() string {
	if f.Action != Raise || f.Cause == "" {
		return f.Summary
	}
	limit := *f.Limit
	limit.Reached, limit.Passed, f.Limit = 0, 0, &limit
	return f.summary()
}

func (f Fix) summary() string {
	var sentences []string
	switch f.Action {
	case Raise:
		sentences = f.raiseSentences()
	case Exclude:
		sentences = []string{f.excludeSentence()}
	case ByHand, Release:
		sentences = []string{f.Task, f.sequelSentence()}
	default:
		sentences = []string{f.Task}
	}
	if f.NoCopy {
		sentences = append(sentences, f.noCopySentence())
	}
	return strings.Join(strings.Fields(strings.Join(append(sentences, f.Note), " ")), " ")
}

func (f Fix) noCopySentence() string {
	if len(f.SubmitFiles) == 0 {
		return "Submit those jobs again yourself: stampede restart finds no submit file that queues them."
	}
	return "Submit those jobs again yourself: stampede restart cannot until " + Files(f.SubmitFiles) +
		" queues them as it did, with any macros that were given to condor_submit."
}

func (f Fix) raiseSentences() []string {
	l := f.Limit
	task := fmt.Sprintf("Raise %s from %s to %s", l.Command, l.Words(l.From), l.Words(l.To))
	inFileOnly := len(f.Queued)+len(f.Siblings)+len(f.Factories) == 0
	switch {
	case inFileOnly && l.Foreseen:
		task += " in " + Files(f.SubmitFiles) + ", for the jobs still to come"
	case inFileOnly:
		task += " in " + Files(f.SubmitFiles)
	case len(f.Factories) > 0:
		task += " for the whole cluster, so that the jobs still to be made get it too"
	case l.Foreseen:
		task += " for " + The(len(f.Siblings), "job") + " still waiting"
	case len(f.Siblings) > 0:
		task += fmt.Sprintf(" for %s that ran out and the %s still waiting", The(len(f.Queued)+len(f.Failed), "job"),
			words.Number(len(f.Siblings)))
	default:
		task += " for " + The(len(f.Queued)+len(f.Failed), "job") + " that ran out"
	}
	if steps := f.nextSteps(); steps != "" {
		task += ", then " + steps
	}
	var evidence []string
	if l.Foreseen {
		evidence = append(evidence, "running jobs are growing into theirs, and are left to run")
	} else if l.Reached > l.From {
		evidence = append(evidence, "use had reached "+l.Words(l.Reached)+" when it was cut short")
	}
	if l.Passed > 0 {
		evidence = append(evidence, "jobs that passed took up to "+l.Words(l.Passed))
	}
	if l.Raises > 0 {
		evidence = append(evidence, "it has been raised "+times(l.Raises)+" already")
	}
	sentences := []string{task + "."}
	if text := strings.Join(evidence, "; "); text != "" {
		sentences = append(sentences, strings.ToUpper(text[:1])+text[1:]+".")
	}
	switch {
	case l.Others > l.To:
		return append(sentences, fmt.Sprintf("Other jobs of %s ask for up to %s, so change it only where these get their value.",
			Files(f.SubmitFiles), l.Words(l.Others)))
	case inFileOnly:
		return sentences
	}
	return append(sentences, "Change "+Files(f.SubmitFiles)+" too.")
}

func (f Fix) excludeSentence() string {
	names := append([]string{}, f.Hosts...)
	for _, site := range f.Sites {
		names = append(names, "the site "+site.Name)
	}
	if steps := f.nextSteps(); steps != "" {
		return "Exclude " + words.List(names) + ", then " + steps + "."
	}
	return "Exclude " + words.List(names) + " now, before more jobs are lost there; the run need not stop."
}

func (f Fix) sequelSentence() string {
	switch steps := f.nextSteps(); {
	case f.Then == ThenSubmit && len(f.Queued) > 0:
		return "Queued jobs do not read the submit file again, so then submit them afresh; finished jobs are kept."
	case steps != "" && (f.Action == ByHand || f.Check == CredentialFresh):
		return "Then " + steps + "."
	}
	return ""
}

// nextSteps says what follows the change.
func (f Fix) nextSteps() string {
	var steps []string
	if held := len(f.toRelease()); held > 0 {
		steps = append(steps, "release "+The(held, "held job"))
	}
	if f.Restart {
		steps = append(steps, "restart; finished jobs are kept")
	}
	return strings.Join(steps, " and ")
}

// The returns "the job" or "the 2 jobs".
func The(n int, noun string) string {
	if n == 1 {
		return "the " + noun
	}
	return "the " + words.GroupedCount(n, noun)
}

func times(n int) string {
	if n <= 2 {
		return [...]string{1: "once", 2: "twice"}[n]
	}
	return words.Count(n, "time")
}

// Files names submit files in a sentence.
func Files(paths []string) string {
	if len(paths) == 0 {
		return "the submit file"
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	return words.List(names)
}
