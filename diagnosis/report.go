// Package diagnosis joins the forecast, the tree and the causes into one report on a run, with advice.
//
// A report depends on the run's events, the model, the rules and the time passed in, and on nothing else. What it says about a
// moment rests only on what was logged by then.
package diagnosis

import (
	"stampede/hfw"
	"stampede/internal/fix"
	"stampede/jobtree"
	"stampede/rootcause"
	"stampede/workflow"
	"time"
)

// Report is the answer for one workflow. No list is nil. Reports of one Analysis share parts, so only read them.
type Report struct {
	Summary
	Executions []Execution `json:"executions"`
	rootcause.Findings
	Tree         *jobtree.Tree      `json:"tree"`
	TreeAtFlag   *jobtree.Tree      `json:"tree_at_flag"`
	JobsAtRisk   JobsAtRisk         `json:"jobs_at_risk"`
	Stuck        Stuck              `json:"stuck"`
	Advice       Advice             `json:"advice"`
	SubWorkflows []*Report          `json:"sub_workflows"`
	Warnings     []workflow.Warning `json:"warnings"`
	Unreadable   int                `json:"unreadable_records"`
	Model        string             `json:"model" doc:"The name of the model that was used"`
	Rules        string             `json:"rules" doc:"The name of the rules that were added to the built-in ones, if any"`
}

// Summary is the part of a report that a list of workflows shows.
type Summary struct {
	ID         string          `json:"id"`
	Name       string          `json:"name"`
	DAGFile    string          `json:"dag_file"`
	SubmitDir  string          `json:"submit_dir"`
	SubmitHost string          `json:"submit_host"`
	User       string          `json:"user"`
	Status     workflow.Status `json:"status" enum:"starting,running,succeeded,failed,removed"`
	Health     hfw.Health      `json:"health" enum:"healthy,at_risk,doomed,stalled"`
	Reason     string          `json:"reason" doc:"Why it has that health, in a sentence"`
	Jobs       workflow.Counts `json:"jobs"`
	Attempts   AttemptCounts   `json:"attempts" doc:"Ended attempts, with those of sub-workflows"`
	StartedAt  *time.Time      `json:"started_at"`
	EndedAt    *time.Time      `json:"ended_at"`
	FlaggedAt  *time.Time      `json:"flagged_at" doc:"Of the latest execution"`
	LastEvent  *time.Time      `json:"last_event_at"`
	Outlook    Outlook         `json:"outlook"`
	History    []hfw.Period    `json:"history" doc:"Its class over time, one entry for each change"`

	Undone              int        `json:"jobs_undone" doc:"Of a run that succeeded only because a FINAL node passed: the jobs that failed or never ran, with those of sub-workflows"`
	NothingRunningSince *time.Time `json:"nothing_running_since" doc:"Of a healthy run in which no job runs, while some are held or have been idle unusually long"`
}

// AttemptCounts are attempts by outcome.
type AttemptCounts struct {
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Cancelled int `json:"cancelled"`
}

// Execution is one submission of the run.
type Execution struct {
	StartedAt  *time.Time      `json:"started_at"`
	EndedAt    *time.Time      `json:"ended_at"`
	Status     workflow.Status `json:"status" enum:"starting,running,succeeded,failed,removed"`
	FlaggedAt  *time.Time      `json:"flagged_at" doc:"When it first became at_risk or doomed; kept if it recovers"`
	FlagReason string          `json:"flag_reason"`
	HFWAt      *time.Time      `json:"hfw_at"`
	DoomedAt   *time.Time      `json:"doomed_at"`
}

// JobsAtRisk are the queued and running jobs that are likely to fail.
type JobsAtRisk struct {
	Total   int         `json:"total"`
	Alerted int         `json:"alerted" doc:"Of those, the running jobs that are about to meet a limit. They come first, the soonest first"`
	Jobs    []JobAtRisk `json:"jobs" doc:"The 50 most at risk"`
}

// JobAtRisk is one of them.
type JobAtRisk struct {
	Workflow    string  `json:"workflow_id"`
	Node        string  `json:"job"`
	Name        string  `json:"job_name"`
	Host        string  `json:"host"`
	Risk        float64 `json:"risk"`
	RetriesLeft *int    `json:"retries_left"`
	Reason      string  `json:"reason"`

	Problem     rootcause.Problem `json:"problem" doc:"out_of_memory or out_of_time if it is about to meet that limit, else empty"`
	LimitAt     *time.Time        `json:"limit_at" doc:"When it is expected to meet it"`
	SecondsLeft *int              `json:"seconds_left" doc:"Until then, from the time of the report"`
}

// Action is what to do next.
type Action string

// The actions.
const (
	None         Action = "none"
	Wait         Action = "wait"
	ExcludeHosts Action = "exclude_hosts"
	StopAndFix   Action = "stop_and_fix"
	Resubmit     Action = "resubmit"
)

// Advice is the next step.
type Advice struct {
	Action      Action     `json:"action" enum:"none,wait,exclude_hosts,stop_and_fix,resubmit"`
	Summary     string     `json:"summary"`
	Cause       string     `json:"cause_summary" doc:"Of the cause that it deals with; empty if there is none"`
	Commands    []string   `json:"commands" doc:"To run in a shell, in order"`
	SubmitLines []string   `json:"submit_lines" doc:"For next time: those of the first fix, or what a run that succeeded should ask for"`
	Exclusion   *Exclusion `json:"exclusion"`
	Fixes       []Fix      `json:"fixes" doc:"One for each problem that still stands. The other fields follow from the first"`
}

// Fix is the cure for one problem. The fields that its JSON has are promised; the others are for Stampede's own use.
type Fix = fix.Fix

// Exclusion is text to paste that keeps jobs off the bad hosts and sites.
type Exclusion struct {
	Hosts          []string   `json:"hosts"`
	Sites          []fix.Site `json:"sites"`
	PoolShare      float64    `json:"pool_share" doc:"Their share of the hosts that the run has used"`
	Requirements   string     `json:"requirements" doc:"To put just before a submit file's queue statement, where it adds to the file's requirements. It is one line, or five if the run's files may set +Requirements"`
	PegasusProfile string     `json:"pegasus_profile" doc:"A line for pegasus.properties, if the workflow has no requirements profile; else join its expression to that with &&"`
	SiteList       string     `json:"site_list" doc:"The names, separated by commas"`
}
