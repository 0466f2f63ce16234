package workflow

import "time"

// StepKind says what a step records.
type StepKind uint8

// The kinds of step, with the fields that each sets beside At and Run.
const (
	ExecutionStarted   StepKind = iota + 1 // every node that is not done waits again, with all its retries
	ExecutionStopping                      // Detail.How is "removed", "aborted", "halted" or "resumed"
	ExecutionEnded                         // Detail.How is the Status; attempts still open were cancelled just before
	SetupFailed                            // Detail: the DAG cannot be run
	JobChanged                             // Job, State, RetriesLeft
	AttemptOpened                          // Job, Attempt, RetriesLeft
	AttemptStarted                         // Job, Attempt, Host, Delay; again after an interruption or a release
	AttemptInterrupted                     // Job, Attempt, Host, Detail
	AttemptHeld                            // Job, Attempt, Detail.Hold
	AttemptReleased                        // Job, Attempt
	AttemptEnded                           // Job, Attempt, Host; a JobChanged follows once DAGMan has judged the node
	SubworkflowStarted                     // Job, Attempt, Detail.Child
)

// Step is one change in a run. It holds what was known at that time.
type Step struct {
	At          time.Time // log time, which never goes back
	Kind        StepKind
	RetriesLeft int32 // tries after the current or coming one, or Unknown
	Run         *Run
	Job         *Job
	Attempt     *Attempt
	Host        string
	Delay       time.Duration
	State       JobState
	Detail      *Detail
}

// Detail holds what only the rarer steps need.
type Detail struct {
	How     string // for an interruption: "evicted", "exception" or "disconnected"
	Message string
	File    string
	Line    int
	Lost    time.Duration // work thrown away
	Hold    *Hold
	Child   *Run
}

// history is a list that grows without copying, since a large run has millions of steps.
type history struct {
	pages  [][]Step
	length int
}

const stepsPerPage = 1024

func (h *history) add(step Step) {
	if h.length%stepsPerPage == 0 {
		var page []Step // the first grows by itself, which keeps small runs small
		if h.length > 0 {
			page = make([]Step, 0, stepsPerPage)
		}
		h.pages = append(h.pages, page)
	}
	last := &h.pages[len(h.pages)-1]
	*last = append(*last, step)
	h.length++
}

func (h *history) at(i int) *Step { return &h.pages[i/stepsPerPage][i%stepsPerPage] }
