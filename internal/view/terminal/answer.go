package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"stampede/diagnosis"
	"stampede/internal/problem"
	"stampede/internal/text/words"
	"stampede/internal/view/standing"
	"stampede/rootcause"
	"strings"
)

// mostPasted is the most rows that the commands of one fix, or its lines for a submit file, may take.
const mostPasted = 16

// answer says what is wrong and what to do.
func (s *reportScreen) answer(problems []standing.Problem) {
	r := s.report
	if !standing.Troubled(&r.Summary) && len(r.Advice.Fixes) == 0 {
		s.qualify()
		s.calm(problems)
		return
	}
	s.shown = problems[:min(len(problems), s.problems)]
	if len(problems) == 0 {
		s.shown = []standing.Problem{{}}
	}
	if len(s.shown[0].Causes) == 0 && s.shown[0].Foreseen() == "" {
		s.section()
		s.say("Problem", cmp.Or(r.Reason, "The logs do not say what went wrong."))
	} else {
		s.qualify()
	}
	for i, p := range s.shown {
		label := "Fix"
		if len(p.Causes) > 0 {
			s.section()
			s.problem(p, i == 0)
		} else if p.Foreseen() != "" {
			s.section()
			s.say("Coming", p.Foreseen())
		} else if i > 0 {
			s.section()
			label = "Also"
		}
		if i == 0 {
			s.here()
		}
		s.label = label
		each(&s.screen, p.Fixes, s.errors, func(f diagnosis.Fix) { s.fix(f, p) })
		if s.label = ""; i == 0 && len(r.Advice.Fixes) == 0 {
			s.say("Next", r.Advice.Summary)
		}
	}
	s.section()
	s.label = "Also"
	each(&s.screen, problems[min(len(problems), s.problems):], s.items, func(p standing.Problem) { s.wrap("", "  ", inShort(p, s.quote/2)) })
	s.label = ""
	s.alerts()
}

// qualify leads with the reason, where the status and the health alone would mislead.
func (s *reportScreen) qualify() {
	if r := s.report; r.Undone > 0 || r.NothingRunningSince != nil {
		s.section()
		s.say("State", r.Reason)
	}
}

// inShort names a problem and quotes its error, in so many characters at most.
func inShort(p standing.Problem, quote int) string {
	name := nameOf(p.Name())
	if len(p.Causes) > 0 && len(p.Causes[0].Sites)+len(p.Causes[0].Hosts) > 0 {
		if cause := p.Causes[0]; len(cause.Hosts) == 0 {
			name += " at " + words.Count(len(cause.Sites), "site")
		} else {
			name += " on " + words.Count(len(cause.Hosts), "host")
		}
	}
	text := p.Example().ErrorText
	if standing.IsChatter(rootcause.Signature{Ending: p.Example().Ending, Example: p.Example()}) {
		text = p.Example().Ending
	}
	return strings.TrimSuffix(name+": "+words.Clip(text, quote), ": ")
}

func nameOf(p rootcause.Problem) string {
	switch p {
	case problem.ByPerson:
		return "stopped by a person"
	case problem.Unknown:
		return "cause unknown"
	}
	return spoken(p)
}

// calm is the answer for a run that needs nothing now.
func (s *reportScreen) calm(problems []standing.Problem) {
	advice := s.report.Advice
	s.section()
	if len(problems) > 0 && problems[0].Causes[0].Kind != rootcause.KindScattered {
		s.shown = problems[:1]
		s.problem(problems[0], true)
	} else if len(problems) > 0 {
		s.say("So far", problems[0].Causes[0].Summary)
	}
	s.alerts()
	s.here()
	s.say("Next", advice.Summary)
	lines := advice.SubmitLines
	if advice.Exclusion != nil && advice.Exclusion.Requirements != "" {
		lines = append(slices.Clip(lines), strings.Split(advice.Exclusion.Requirements, "\n")...)
	}
	s.submitLines(lines, advice.Summary)
}

func (s *reportScreen) here() {
	s.label = "Checked"
	for _, note := range s.notes[:min(len(s.notes), s.items)] {
		s.say("", words.Clip(note, s.quote))
	}
	s.label = ""
}

func (s *reportScreen) problem(p standing.Problem, first bool) {
	if s.label = "Also"; first {
		s.label = "Problem"
	}
	var hints []string
	causes := p.Causes[:min(len(p.Causes), s.errors)]
	for _, cause := range causes {
		text := cause.Summary
		isAdvised := func(f diagnosis.Fix) bool { return strings.Contains(f.Summary, cause.Hint) }
		if !slices.Contains(hints, cause.Hint) && !slices.ContainsFunc(p.Fixes, isAdvised) {
			text, hints = text+" "+cause.Hint, append(hints, cause.Hint)
		}
		s.say("", words.Clip(text, 2*s.quote))
	}
	if rest := len(p.Causes) - len(causes); rest > 0 {
		s.say("", fmt.Sprintf("And %d more like it.", rest))
	}
	s.errorsOf(p.Causes)
}

func (s *reportScreen) fix(f diagnosis.Fix, p standing.Problem) {
	s.say("", words.Clip(standing.WithoutQuote(f.Brief(), p.Example().ErrorText), 2*s.quote))
	s.paste(f.Commands)
	s.submitLines(f.SubmitLines, f.Summary)
	if mend := f.MendCommand(); mend != "" && !slices.Contains(s.lines, pasted(mend)) {
		s.say("", "Or let Stampede do it:")
		s.paste([]string{mend})
	}
}

func (s *reportScreen) submitLines(lines []string, said string) {
	if slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(said, line) }) {
		s.say("", "For the submit file, just before its queue line:")
		s.paste(lines)
	}
}

// paste prints all the lines or none, since a part of them could do harm.
func (s *reportScreen) paste(lines []string) {
	if rowsOf(lines) > mostPasted {
		s.say("", "What to paste is too long to show; --json has it under advice.")
		return
	}
	for _, line := range lines {
		s.add(pasted(line))
	}
}

func pasted(line string) string { return strings.Repeat(" ", indent+2) + line }
