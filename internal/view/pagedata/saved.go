package pagedata

import (
	"stampede/diagnosis"
	"stampede/internal/analyzer"
	"stampede/internal/text/words"
	"stampede/internal/view/histogram"
	"stampede/workflow"
)

// Saved gathers the workflows of a page that is one file, with no server behind it.
type Saved struct{ views []*WorkflowView }

// Add appends a workflow, with what any analyzers have found in it.
func (s *Saved) Add(run *workflow.Run, report *diagnosis.Report, results []analyzer.Result) {
	view := NewWorkflow(Links{Saved: true}, report, run, new(histogram.Set).Of(run))
	view.AddFindings(Links{Saved: true}, run, results)
	s.views = append(s.views, view)
}

// Page returns what pages.Render takes.
func (s *Saved) Page() (Links, Page) {
	title := words.GroupedCount(len(s.views), "workflow")
	if len(s.views) == 1 {
		title = s.views[0].Name
	}
	return Links{Saved: true}, Page{Template: "saved", View: s.views, Title: title}
}
