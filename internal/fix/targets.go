package fix

import "time"

// Targets are what a fix acts on. The lists are whole, so they are not in the JSON.
type Targets struct {
	Run Run

	// Queued jobs have met the problem and are still in the queue: held, or waiting or running to meet it again.
	Queued []Job
	// Partial means that other jobs of the run are held with the same codes, so that only IDs tell these from them.
	Partial bool
	// Siblings are in the queue and have not met the problem. They are listed only if enough of them will.
	Siblings []Job
	// Factories are clusters whose present and future jobs are all to be edited.
	Factories []int
	// Failed jobs have no try left.
	Failed []Job
	// SubmitFiles are where the setting belongs. Each is joined to its DAG's directory.
	SubmitFiles []string
	// NoCopy means that stampede restart would refuse the jobs, since their submit file does not say all that they were.
	NoCopy bool
}

// Run is what commands need to know of the run.
type Run struct {
	Path    string // by which stampede's commands name it and no other; empty if it is unknown
	DAGMen  []int  // the clusters of its DAGMan and those of its sub-workflows, while they are in the queue
	Live    bool   // jobs are at work, which a restart must not lose
	Version string // HTCondor's, or empty

	Overrides Overrides
}

// Job is one job of a run.
type Job struct {
	Workflow, Node string // as in workflow.Run.ID and workflow.Job.Node
	ID             string // cluster.proc of its latest attempt; empty if it was never submitted
	SubmitFile     string // as in Targets

	Held          bool
	Code, Subcode int       // of its latest hold
	Times         int       // how often this attempt has met the problem
	Since         time.Time // when it last did
	Needs         string    // the file, URL or credential that it lacks, as the log names it
}
