// Package web draws a report as a page, with the verdict, the hosts to exclude, the partition tree, causes and charts.
//
// The page is the one that stampede-api serves, as a single file that loads nothing and can be mailed. Text from logs
// stays text in it, and the same reports always give the same bytes.
package web

import (
	"io"
	"stampede/diagnosis"
	"stampede/internal/view/pagedata"
	"stampede/internal/view/pages"
	"stampede/workflow"
)

// Workflow is a run and the report on it.
type Workflow struct {
	Run    *workflow.Run
	Report *diagnosis.Report
}

// WriteReport writes one HTML document that shows the workflows in turn, after an index if there are several.
func WriteReport(w io.Writer, workflows ...Workflow) error {
	var saved pagedata.Saved
	for _, each := range workflows {
		saved.Add(each.Run, each.Report, nil)
	}
	links, page := saved.Page()
	return pages.Render(w, links, page)
}
