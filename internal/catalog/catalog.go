// Package catalog is what the routes and pages read: the Source that supplies it, and the filters, order and paging
// that both share, so that a page and its route always agree.
package catalog

import (
	"context"
	"errors"
	"stampede/diagnosis"
	"stampede/internal/tally"
	"stampede/rootcause"
	"stampede/workflow"
	"time"
)

// ErrNotFound is wrapped by the error for a workflow, job, tree node or host that does not exist.
var ErrNotFound = errors.New("not found")

// Source supplies analysed workflows. It is safe for concurrent use, and callers only read what they get.
type Source interface {
	// Workflows returns every root workflow, in any order.
	Workflows(ctx context.Context) ([]Workflow, error)
	// Report returns the latest report of a root workflow or a sub-workflow.
	Report(ctx context.Context, id string) (*Analysed, error)
	// Inspect calls read with a root workflow or a sub-workflow, which nothing changes or reads meanwhile.
	Inspect(ctx context.Context, id string, read func(Loaded) error) error
	// Hosts returns every host's record across workflows, in any order.
	Hosts(ctx context.Context) ([]Host, error)
	// HostWorkflows returns one host's record in each root workflow that used it, in any order.
	HostWorkflows(ctx context.Context, name string) ([]HostWorkflow, error)
	// Alerts returns alerts, newest first.
	Alerts(ctx context.Context, query AlertQuery) ([]Alert, error)
	// Freshness says how current the rest is. It fails if the archive cannot be read.
	Freshness(ctx context.Context) (Freshness, error)
}

// Workflow is a root workflow in a list.
type Workflow struct {
	diagnosis.Summary
	Unreadable int `json:"unreadable_records"`
}

// Analysed is a report and its place in its family.
type Analysed struct {
	Report    *diagnosis.Report
	Ancestors []*diagnosis.Report // from the root down; none for a root
}

// Loaded is a run in memory.
type Loaded struct {
	Run     *workflow.Run
	CauseOf func(*workflow.Attempt) rootcause.Kind
	Tallies *tally.Set // one for each family, zero at first, kept as long as the family is in memory
}

// Freshness is how far the analyses have got.
type Freshness struct {
	CheckedAt time.Time // when the archive was last asked for news; zero before the first time
	Pending   int       // workflows whose news is not analysed yet
}

// Host is an execute host's record across workflows.
type Host struct {
	Name        string            `json:"name"`
	Site        string            `json:"site"`
	Workflows   int               `json:"workflows" doc:"Root workflows that ran a job on it"`
	Attempts    int               `json:"attempts"`
	Failures    int               `json:"failures"`
	Verdict     rootcause.Verdict `json:"verdict" enum:"ok,slow,suspect,exclude"`
	Evidence    string            `json:"evidence" doc:"Why the verdict is not ok"`
	State       string            `json:"state" doc:"Its place in the life cycle: working, inspection or excluded"`
	Since       *time.Time        `json:"since" doc:"When it entered that state"`
	Until       *time.Time        `json:"until" doc:"When an excluded host returns for inspection"`
	Confirmed   int               `json:"confirmed" doc:"Inspections that found it at fault"`
	FalseAlarms int               `json:"false_alarms" doc:"Inspections that cleared it"`
}

// HostWorkflow is a host's record in one root workflow.
type HostWorkflow struct {
	ID        string            `json:"id"`
	Name      string            `json:"name"`
	LastEvent *time.Time        `json:"last_event_at"`
	Attempts  int               `json:"attempts"`
	Failures  int               `json:"failures"`
	Verdict   rootcause.Verdict `json:"verdict" enum:"ok,slow,suspect,exclude"`
	Evidence  string            `json:"evidence"`
}

// Alert is a change of a workflow's health or of a host's state.
type Alert struct {
	ID           int64     `json:"id"`
	At           time.Time `json:"at"`
	Kind         string    `json:"kind"`
	WorkflowID   string    `json:"workflow_id"`
	WorkflowName string    `json:"workflow_name"`
	Host         string    `json:"host"`
	From         string    `json:"from"`
	To           string    `json:"to"`
	Summary      string    `json:"summary"`
}

// AlertQuery selects alerts. A zero field selects all.
type AlertQuery struct {
	WorkflowID, Host string
	Before           int64 // only those with a lower ID
	Limit            int
}
