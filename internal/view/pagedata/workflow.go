package pagedata

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"stampede/diagnosis"
	"stampede/internal/alert"
	"stampede/internal/view/chart"
	"stampede/internal/view/histogram"
	"stampede/internal/view/rows"
	"stampede/jobtree"
	"stampede/rootcause"
	"stampede/workflow"
	"time"
)

// mostRows bounds each table of a workflow's page. The routes have the rest.
const mostRows = 25

// Crumb names a workflow in the path to a page.
type Crumb struct{ ID, Name string }

// Trail returns a run's ancestors, from the root down, and then the run.
func Trail(run *workflow.Run) []Crumb {
	if run == nil {
		return nil
	}
	return append(Trail(run.Parent), Crumb{run.ID, run.Name})
}

// WorkflowView fills the template "workflow".
type WorkflowView struct {
	*diagnosis.Report
	Now       time.Time // zero in a saved file
	Alerts    []alert.Alert
	Dismissed bool
	FindingsView

	Anchor     string // begins each id, so that one document can hold several workflows
	Ancestors  []Crumb
	ToExclude  Capped[hostView]
	ToWatch    Capped[hostView] // suspect or slow
	Problems   Capped[problemView]
	StuckList  string // the address
	BySite     Capped[siteView]
	ByCause    Capped[causeView]
	Uses       Capped[useView]
	Starts     []startsView
	JobLists   map[string]string // the address behind each count of jobs, by state
	Ended      Listed
	Errors     Capped[errorView]
	Children   Capped[*diagnosis.Report] // trouble first
	Latest     *treeView
	AtFlag     *treeView
	Timeline   template.HTML
	Durations  template.HTML
	Grid       grid
	HostsInAll int
	IsPlain    bool // its DAGFile is then its first event log
}

// Capped is the start of a list, and how many items were left out.
type Capped[T any] struct {
	Rows []T
	More int
}

func capped[T any](all []T, limit int) Capped[T] {
	shown := min(len(all), limit)
	return Capped[T]{all[:shown], len(all) - shown}
}

// NewWorkflow prepares a workflow's page. The view keeps nothing of the run or the counts.
func NewWorkflow(links Links, report *diagnosis.Report, run *workflow.Run, counts *histogram.Counts) *WorkflowView {
	var toExclude, toWatch []rootcause.Host
	for _, host := range report.Hosts {
		switch host.Verdict {
		case rootcause.Exclude:
			toExclude = append(toExclude, host)
		case rootcause.Suspect, rootcause.Slow:
			toWatch = append(toWatch, host)
		}
	}
	var flags []time.Time
	for _, execution := range report.Executions {
		if execution.FlaggedAt != nil {
			flags = append(flags, *execution.FlaggedAt)
		}
	}
	children := slices.Clone(report.SubWorkflows)
	slices.SortStableFunc(children, func(a, b *diagnosis.Report) int { return cmp.Compare(calmness(a), calmness(b)) })
	lists := lister{links, run, counts}
	v := &WorkflowView{
		Report: report, Ancestors: Trail(run.Parent), HostsInAll: len(report.Hosts), IsPlain: run.Source == workflow.FromEventLog,
		ToExclude: lists.hosts(toExclude), ToWatch: lists.hosts(toWatch), BySite: lists.sites(report.Sites),
		Problems: lists.problems(report), ByCause: viewsOf(report.Causes, mostRows, lists.cause),
		StuckList: links.Attempts(run.ID, rows.AttemptFilter{Stuck: true}), Uses: newUses(counts.Uses), Starts: newStarts(report, run),
		Ended: lists.attempts(counts.Ended.Failed, counts.Ended.Total(), rows.AttemptFilter{Counted: true}), JobLists: map[string]string{},
		Errors: lists.errors(report.Signatures, "", mostRows), Children: capped(children, 4*mostRows),
		Timeline: chart.Timeline(counts.Timeline, flags), Durations: chart.Durations(counts.Durations),
		Grid: newGrid(report.Hosts, counts),
	}
	for state, reported := range map[string]int{"": report.Jobs.Total, "done": report.Jobs.Succeeded, "failed": report.Jobs.Failed,
		"active": report.Jobs.Running, rows.Held: report.Jobs.Held, rows.Retrying: report.Jobs.Retrying} {
		v.JobLists[state] = lists.jobs(state, reported)
	}
	if links.Saved {
		sum := sha256.Sum256([]byte(report.ID))
		v.Anchor = fmt.Sprintf("w%x-", base64.StdEncoding.EncodeToString(sum[:3]))
	}
	excluded := map[string]bool{}
	for _, host := range toExclude {
		excluded[host.Name] = true
	}
	v.Latest = v.tree(links, run, report.Tree, "", excluded)
	v.AtFlag = v.tree(links, run, report.TreeAtFlag, "at_flag", excluded)
	return v
}

func calmness(report *diagnosis.Report) int {
	return slices.Index([]string{"alarm", "trouble", "live", "calm"}, Badge(Standing(report.Summary)).Tone)
}

// treeView is a tree as a drawing and in words.
type treeView struct {
	*jobtree.Tree
	Drawing template.HTML
	Nodes   []nodeView
}

// nodeView is what a node opens in a saved file, which has no server to list its attempts.
type nodeView struct {
	*jobtree.Node
	Anchor   string
	Failures []rows.Attempt // the first few
}

func (v *WorkflowView) tree(links Links, run *workflow.Run, tree *jobtree.Tree, which string, excluded map[string]bool) *treeView {
	if tree == nil || tree.Root == nil {
		return nil
	}
	view := &treeView{Tree: tree}
	link := func(node int) string { return links.Node(v.ID, tree, node) }
	if links.Saved {
		anchor := func(node int) string { return fmt.Sprint(v.Anchor, which, "node-", node) }
		link = func(node int) string { return "#" + anchor(node) }
		failed, _ := rows.Select(run, nil, rows.AttemptFilter{Outcome: string(workflow.Failure), First: tree.Attempts}) // it has no condition
		for queue := []*jobtree.Node{tree.Root}; len(queue) > 0; queue = append(queue[1:], queue[0].Children...) {
			const samples = 10
			node := queue[0]
			failed.InNode(tree, node.ID)
			failures, _ := failed.List(rows.Window{Limit: samples}) // only a cursor can be wrong
			view.Nodes = append(view.Nodes, nodeView{node, anchor(node.ID), failures.Rows})
		}
	}
	view.Drawing = chart.Tree{Root: tree.Root, Excluded: excluded, Link: link}.Draw()
	return view
}
