package pages

import (
	"crypto/sha256"
	"fmt"
	"html/template"
	"stampede/diagnosis"
	"stampede/internal/manual"
	"stampede/internal/problem"
	"stampede/internal/text/words"
	"stampede/internal/view/chart"
	"stampede/internal/view/pagedata"
	"stampede/internal/view/standing"
	"stampede/rootcause"
	"stampede/workflow"
	"strings"
	"time"
)

var wording = template.FuncMap{
	"number": words.Number, "count": words.GroupedCount, "share": words.Share, "percent": words.Percent,
	"duration": words.Duration, "moment": words.ReadableMoment, "clip": words.Clip,
	"failureBar": chart.FailureBar, "progress": chart.Progress, "strip": chart.Strip, "heading": chart.Heading,
	"badge": pagedata.Badge, "standing": pagedata.Standing, "headline": headline, "causeTitle": causeTitle, "sentence": sentence,
	"words": pagedata.Spaced, "join": strings.Join, "folder": folder, "lastLine": lastLine, "scoreBar": chart.ScoreBar,
	"chance": standing.Chance, "endTimes": endTimes,
	"add":     func(a, b int) int { return a + b },
	"list":    func(items ...any) []any { return items },
	"between": func(from, to time.Time) string { return words.Duration(to.Sub(from)) },
	"seconds": func(s float64) string { return words.Duration(time.Duration(s * float64(time.Second))) },
	"some":    some, "gist": gist, "timeLeft": standing.TimeLeft, "problemTitle": problemTitle, "isChatter": standing.IsChatter, "withCode": withCode,
	"entry":   func(p rootcause.Problem) manual.Entry { entry, _ := manual.EntryOf(p); return entry },
	"shortID": func(id string) string { return words.ClipBytes(id, 8, "") }, // tells apart runs of one name and folder
	"key": func(text string) string {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:12]
	},
}

// endTimes words a run's likely end and its range. It returns nil while those are unknown.
func endTimes(s diagnosis.Summary) *struct{ Likely, Early, Late string } {
	likely, early, late := standing.EndTimes(&s, time.UTC)
	if likely == "" {
		return nil
	}
	return &struct{ Likely, Early, Late string }{likely, early, late}
}

// sentence gives text a full stop. It gives no capital, since the first word may be a name from the logs.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, ".") + "."
}

// some names the first few of a list, and counts the rest.
func some(names []string) string {
	const most = 5
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:most], ", ") + " and " + words.Number(len(names)-most) + " more"
}

// folder is the end of a directory's path, which tells apart runs of the same name.
func folder(dir string) string {
	parts := strings.Split(dir, "/")
	return strings.Join(parts[max(len(parts)-2, 0):], "/")
}

// lastLine is where a program usually says why it died.
func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// headline answers "will it finish?".
func headline(run diagnosis.Summary, advice diagnosis.Advice) string {
	if pagedata.Standing(run) == "running" && len(advice.Fixes) > 0 {
		return "Some jobs are heading for trouble."
	}
	if chance := run.Outlook.Chance; pagedata.Standing(run) == "at_risk" && chance != nil && *chance > 0.5 {
		return "This run was flagged, and has fared better since."
	}
	return map[string]string{
		"doomed":     "This run can no longer succeed.",
		"at_risk":    "This run is likely to fail.",
		"stalled":    "This run has stalled.",
		"retrying":   "Some jobs have failed, and are being retried.",
		"running":    "This run is on course.",
		"standstill": "Nothing is running.",
		"undone":     "This run has left work undone.",
		"starting":   "This run is starting.",
		"succeeded":  "This run succeeded.",
		"failed":     "This run failed.",
		"removed":    "This run was removed.",
	}[pagedata.Standing(run)]
}

// gist is the one sentence that a list has room for.
func gist(run diagnosis.Summary, cause string) string {
	switch {
	case cause == "", run.Undone > 0:
		return run.Reason
	case run.Status == workflow.Succeeded:
		return "Along the way: " + cause
	}
	return cause
}

func causeTitle(kind any) string {
	return map[rootcause.Kind]string{
		rootcause.KindHost:           "Bad hosts",
		rootcause.KindJobName:        "A broken program",
		rootcause.KindJobNameOnHosts: "A program on certain hosts",
		rootcause.KindJob:            "Single jobs",
		rootcause.KindOutage:         "An outage",
		rootcause.KindDelay:          "Long waits in the queue",
		rootcause.KindHeld:           "Holds",
		rootcause.KindSetup:          "The set-up",
		rootcause.KindUser:           "A person's action",
		rootcause.KindScattered:      "No pattern",
	}[rootcause.Kind(fmt.Sprint(kind))]
}

func problemTitle(p rootcause.Problem) string {
	if title, special := map[rootcause.Problem]string{problem.ByPerson: "Stopped by a person", problem.Unknown: "Cause unknown",
		problem.DAGManStopped: "DAGMan stopped", problem.BadDAG: "Bad DAG file", "": "Cause unknown"}[p]; special {
		return title
	}
	name := []rune(pagedata.Spaced(p))
	return strings.ToUpper(string(name[:1])) + string(name[1:])
}

// withCode marks up what the manual has between backquotes.
func withCode(text string) template.HTML {
	pieces := strings.Split(template.HTMLEscapeString(text), "`")
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = "<code>" + pieces[i] + "</code>"
	}
	return template.HTML(strings.Join(pieces, ""))
}
