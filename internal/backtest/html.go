package backtest

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"stampede/internal/growth"
	"stampede/internal/text/words"
	"stampede/internal/view/chart"
	"stampede/internal/view/pagedata"
	"stampede/internal/view/pages"
	"time"
)

// WriteHTML writes the overall result as one self-contained page.
func (r *Result) WriteHTML(w io.Writer) error {
	type method struct {
		Confusion
		Name                  string
		Efficiency, Stability float64
		Ours                  bool // and no baseline
	}
	type score struct {
		Name                 string
		Precision, Recall, F float64
	}
	view := struct {
		Runs               int
		Methods            []method
		Scores             []score
		Warnings, Tradeoff template.HTML
		Outlook            *outlookView
		Growth             growth.Record
	}{Growth: r.Growth, Runs: len(r.Runs), Warnings: warningPlot(r.Runs), Outlook: r.Overall.Outlook.view()}
	var points []chart.Point
	for _, s := range r.Overall.Warnings {
		m := method{s.Confusion, s.Method, cmp.Or(s.Efficiency, &Spread{}).Median, cmp.Or(s.Stability, &Spread{}).Mean, s.Method == ours}
		view.Methods = append(view.Methods, m)
		points = append(points, chart.Point{X: m.Stability, Y: m.Efficiency, Hollow: !m.Ours,
			Title: fmt.Sprintf("%s: efficiency %s, stability %s", m.Name, words.Percent(m.Efficiency), words.Percent(m.Stability)),
			Label: m.Name + ", " + words.GroupedCount(m.FalsePositives, "false alarm")})
	}
	view.Tradeoff = chart.Scatter(points, chart.ShareAxis("stability"), chart.ShareAxis("efficiency"), false)
	for _, s := range r.Overall.Jobs {
		if s.Precision != nil && s.Recall != nil {
			view.Scores = append(view.Scores, score{"jobs after the flag: " + s.Method, *s.Precision, *s.Recall, *s.F1})
		}
	}
	return pages.Render(w, pagedata.Links{Saved: true}, pagedata.Page{Template: "backtest", View: view, Title: "Backtest"})
}

// outlookView is the outlook's part of the page.
type outlookView struct {
	Plot            template.HTML
	Rows            [][]string
	Brier, Coverage string
}

func (s OutlookScore) view() *outlookView {
	if s.Moments == 0 {
		return nil
	}
	var points []chart.Point
	for _, method := range s.Chances[:2] {
		for _, band := range method.Reliability {
			if band.Moments > 0 {
				points = append(points, chart.Point{X: *band.Said, Y: *band.Succeeded, Hollow: method.Method != ours,
					Title: fmt.Sprintf("%s said %s at %s, and %s succeeded", method.Method, words.Percent(*band.Said),
						words.GroupedCount(band.Moments, "moment"), words.Percent(*band.Succeeded))})
			}
		}
	}
	return &outlookView{chart.Scatter(points, chart.ShareAxis("chance given"), chart.ShareAxis("share that succeeded"), true),
		s.tabulated(), s.brier(), s.coverage()}
}

func warningPlot(runs []Run) template.HTML {
	var points []chart.Point
	var longest time.Duration
	for _, run := range runs {
		name, flagged := run.ID, run.SecondsAhead != nil
		if run.SubmitDir != "" {
			name = filepath.Base(run.SubmitDir)
		}
		took, warning := duration(run.Seconds), duration(*cmp.Or(run.SecondsAhead, new(0.0)))
		title := fmt.Sprintf("%s: flagged %s before the end of %s", name, words.Duration(warning), words.Duration(took))
		switch {
		case !run.Failed && !flagged:
			continue
		case !run.Failed:
			title += ", and succeeded"
		case !flagged:
			title = name + ": failed with no warning"
		}
		longest = max(longest, took)
		points = append(points, chart.Point{X: took.Seconds(), Y: warning.Seconds(), Title: title, Hollow: !run.Failed})
	}
	if len(points) == 0 {
		return ""
	}
	return chart.Scatter(points, chart.TimeAxis("run time", longest), chart.TimeAxis("warning time", longest), true)
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
