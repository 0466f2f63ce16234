package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"stampede/diagnosis"
	"stampede/internal/analyzer"
	"stampede/internal/remedy/local"
	"stampede/internal/text/words"
	"stampede/internal/view/pagedata"
	"stampede/internal/view/pages"
	"stampede/internal/view/rows"
	"stampede/internal/view/standing"
	"stampede/internal/view/terminal"
	"stampede/web"
	"stampede/workflow"
	"time"
)

// poolPatience is how long a screen waits for the pool.
const poolPatience = 3 * time.Second

// diagnosed is what has been found of the runs, as much of it as the chosen output needs.
type diagnosed struct {
	*diagnoseCommand
	runs    []diagnosedRun
	jobs    []rows.TroubledJob
	stories []rows.Story
	trouble bool
}

type diagnosedRun struct {
	web.Workflow
	results []analyzer.Result
}

func (d *diagnosed) add(run *workflow.Run, analysis *diagnosis.Analysis, report *diagnosis.Report) {
	d.trouble = d.trouble || standing.Troubled(&report.Summary)
	switch {
	case d.Jobs:
		d.jobs = append(d.jobs, rows.Troubled(run, report, analysis.FailuresOf)...)
	case d.Job != "":
		d.stories = append(d.stories, rows.Stories(run, d.Job, report, analysis)...)
	}
	if d.HTML == "" && !d.checksHere(run) {
		run = nil // a tree's runs need not fit in memory together
	}
	d.runs = append(d.runs, diagnosedRun{Workflow: web.Workflow{Run: run, Report: report}})
}

func (d *diagnosed) write(ctx context.Context) error {
	reports := make([]*diagnosis.Report, len(d.runs))
	var findings []analyzer.WorkflowFindings // one for each report, or none
	for i, w := range d.runs {
		if reports[i] = w.Report; w.results != nil {
			findings = append(findings, analyzer.WorkflowFindings{WorkflowID: w.Report.ID, Analyzers: w.results})
		}
	}
	zone := cmp.Or(d.TZ.Location, time.Local)
	switch {
	case d.HTML != "":
		var saved pagedata.Saved
		for _, w := range d.runs {
			saved.Add(w.Run, w.Report, w.results)
		}
		links, page := saved.Page()
		return d.HTML.save(0o600, func(w io.Writer) error { return pages.Render(w, links, page) }) // it quotes job output
	case d.Job != "" && len(d.stories) == 0:
		return fmt.Errorf("no job has the name, ID or item %q; --jobs lists those in trouble", d.Job)
	case d.Job != "" && d.JSON:
		return writeJSON("jobs", d.stories)
	case d.Job != "":
		return writeEach(d.stories, func(story rows.Story) error { return terminal.WriteStory(os.Stdout, story, zone) })
	case d.Jobs && d.JSON:
		return writeJSON("jobs", d.jobs)
	case d.Jobs:
		return terminal.WriteJobs(os.Stdout, d.jobs, len(d.runs) > 1)
	case d.JSON && findings != nil:
		return printJSON(map[string]any{"workflows": reports, "findings": findings})
	case d.JSON:
		return writeJSON("workflows", reports)
	case len(d.runs) > max(1, len(d.Paths)) && !d.Long: // runs that were named one by one get their screens
		dir := ""
		if d.Archive == "" {
			dir, _ = os.Getwd() // without it, runs are named by their IDs
		}
		if err := terminal.WriteOverview(os.Stdout, reports, dir); err != nil || findings == nil {
			return err
		}
		return terminal.WriteFindingsOverview(os.Stdout, reports, findings, dir)
	}
	slices.SortStableFunc(d.runs, func(a, b diagnosedRun) int { return terminal.TroubledFirst(a.Report, b.Report) })
	return writeEach(d.runs, func(w diagnosedRun) error {
		report, notes := checkHere(ctx, w.Run, *w.Report)
		d.trouble = d.trouble || standing.Troubled(&report.Summary)
		return terminal.Write(os.Stdout, report, notes, zone, w.results...)
	})
}

// checksHere reports whether this machine may know more of a run than its logs say.
func (c *diagnoseCommand) checksHere(run *workflow.Run) bool {
	return !run.Status().Ended() && !c.NoPool && c.AsOf.at.IsZero() && c.Archive == "" && !c.JSON && !c.Jobs && c.Job == ""
}

// checkHere returns the report with its fixes as they stand on this machine, and what was found. A nil run gets no check.
func checkHere(ctx context.Context, run *workflow.Run, report diagnosis.Report) (*diagnosis.Report, []string) {
	if run == nil {
		return &report, nil
	}
	ctx, cancel := context.WithTimeout(ctx, poolPatience)
	defer cancel()
	found := local.Check(ctx, run, &report, true)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		late := fmt.Sprintf("The pool did not answer within %s, so what it knows of these jobs may be missing here.", words.Span(poolPatience))
		found.Notes = slices.Insert(found.Notes, 0, late)
	}
	return found.Beside(report), found.Notes
}

func writeEach[T any](items []T, write func(T) error) error {
	for i, item := range items {
		if i > 0 {
			fmt.Print("\n\n")
		}
		if err := write(item); err != nil {
			return err
		}
	}
	return nil
}

func writeJSON[T any](key string, items []T) error {
	return printJSON(map[string][]T{key: append([]T{}, items...)})
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
