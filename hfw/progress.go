package hfw

import (
	"stampede/workflow"
	"time"
)

// progress is the work that is left: each node's tries, and the attempts in the queue.
type progress struct {
	dags     map[*workflow.Run]*dag
	open     map[*workflow.Attempt]*attempt
	retrying map[*node]struct{} // they have failed, and have tries to go

	queued         int           // open attempts, without those that only watch over others
	untimed        int           // running attempts of programs whose length is not known
	longestTrained time.Duration // of the programs that have started, by the model
}

// dag is the root or a sub-workflow.
type dag struct {
	run    *workflow.Run
	owner  *node // the node that runs it; nil for the root
	nodes  []*node
	lives  int // how often it can yet be run, this time included, by retries of the nodes above it
	failed []*node
	worst  *program // with the most failed nodes
	// blocked counts the nodes that wait for a failed one.
	blocked int
	// saviours counts the nodes that may still end the DAG well after another has failed.
	saviours int
	aborts   bool // a node has ended with the code that aborts the DAG with status 0
	saved    bool // its FINAL node has succeeded
}

// node is a job as far as the steps so far tell.
type node struct {
	job       *workflow.Job
	dag       *dag
	program   *program // nil if the node is no evidence about programs
	tries     int      // left, with the current or coming one
	running   int      // attempts on a host
	failures  int      // tries that have failed
	failedTry int      // the latest of them
	state     workflow.JobState
	blocked   bool
	streak    streak
}

// attempt is one that has not ended.
type attempt struct {
	node    *node
	host    string
	started time.Time // zero unless it is on a host
	hold    *workflow.Hold
	untimed bool
}

// assumedTries stands in where the logs do not give a node's RETRY. Three is common in real DAGs.
const assumedTries = 3

func triesOf(retries int) int {
	if retries == workflow.UnknownRetries {
		return assumedTries
	}
	return retries + 1
}

func newProgress() progress {
	return progress{dags: map[*workflow.Run]*dag{}, open: map[*workflow.Attempt]*attempt{}, retrying: map[*node]struct{}{}}
}

// follow brings the progress and the evidence up to the step.
func (m *Monitor) follow(step workflow.Step) {
	switch step.Kind {
	case workflow.SubWorkflowStarted:
		m.dagOf(step.Detail.Child).owner = m.nodeOf(step.Job)
	case workflow.ExecutionStarted:
		m.startDAG(m.dagOf(step.Run))
	case workflow.ExecutionEnded:
		m.withdraw(m.dagOf(step.Run))
	case workflow.JobChanged:
		m.judge(m.nodeOf(step.Job), step)
	case workflow.AttemptOpened:
		m.open[step.Attempt] = &attempt{node: m.nodeOf(step.Job)}
		m.submitted++
		if !supervises(step.Job) {
			m.queued++
		}
	default:
		if a := m.open[step.Attempt]; a != nil {
			m.followAttempt(a, step)
		}
	}
}

func (m *Monitor) followAttempt(a *attempt, step workflow.Step) {
	started := a.started
	m.edit(a.node, func() {
		if !started.IsZero() {
			a.started = time.Time{}
			a.node.running--
		}
		if step.Kind == workflow.AttemptStarted {
			a.started, a.host = step.At, step.Host
			a.node.running++
			if a.node.program != nil {
				m.recordsOf(a.node.program, a.host)
			}
		}
	})
	m.timeAttempt(a)
	if a.hold != nil {
		a.hold = nil
		m.holds.count--
	}
	switch step.Kind {
	case workflow.AttemptHeld:
		a.hold = step.Detail.Hold
		m.holds.count++
		m.weighHold(a)
	case workflow.AttemptEnded:
		delete(m.open, step.Attempt)
		if !supervises(step.Job) {
			m.queued--
		}
		m.weigh(a.node, step.Attempt, started)
	}
}

func (m *Monitor) dagOf(run *workflow.Run) *dag {
	d := m.dags[run]
	if d == nil {
		d = &dag{run: run, lives: 1}
		m.dags[run] = d
	}
	return d
}

// startDAG enters the nodes that the DAG file declares. Any other is entered at its first step, since Run.Jobs
// would otherwise tell of jobs before the log does.
func (m *Monitor) startDAG(d *dag) {
	m.withdraw(d)
	*d = dag{run: d.run, owner: d.owner, lives: 1}
	if d.owner != nil {
		d.lives = min(max(d.owner.tries, 1)*d.owner.dag.lives, mostTries)
	}
	for _, job := range d.run.Jobs {
		if job.Retries != workflow.UnknownRetries || job.Role != "" || job.AbortOn != nil {
			m.nodeOf(job)
		}
	}
}

// withdraw takes an ended DAG's nodes out of the work that is left.
func (m *Monitor) withdraw(d *dag) {
	for _, n := range d.nodes {
		if n != nil {
			n.count(-1)
			n.program = nil
			delete(m.retrying, n)
		}
	}
}

func (m *Monitor) nodeOf(job *workflow.Job) *node {
	d := m.dagOf(job.Run)
	d.nodes = grown(d.nodes, job.Index)
	if n := d.nodes[job.Index]; n != nil {
		return n
	}
	n := &node{job: job, dag: d, tries: triesOf(job.Retries), state: workflow.JobWaiting}
	if done := m.done[job.Run]; job.Index < len(done) && done[job.Index] {
		n.state = workflow.JobDone
	}
	if !job.Noop && !supervises(job) {
		n.program = m.programOf(job.Name)
	}
	d.nodes[job.Index] = n
	n.count(1)
	return n
}

// supervises reports whether a node runs beside the work, or has a sub-workflow's attempts to speak for it.
func supervises(job *workflow.Job) bool {
	return job.Role == workflow.SubDAG || job.Role == workflow.Service || job.Role == workflow.Provisioner
}

func grown[T any](list []T, index int) []T {
	if index < len(list) {
		return list
	}
	return append(list, make([]T, index+1-len(list))...)
}

// judge takes DAGMan's verdict on a node.
func (m *Monitor) judge(n *node, step workflow.Step) {
	if step.State == workflow.JobFailed && n.state != workflow.JobFailed && n.job.Role != workflow.Service {
		n.dag.failed = append(n.dag.failed, n)
		m.block(n)
		if p := n.program; p != nil {
			if p.lost++; n.dag.worst == nil || p.lost > n.dag.worst.lost {
				n.dag.worst = p
			}
		}
	}
	m.edit(n, func() { n.state, n.tries = step.State, triesOf(int(step.RetriesLeft)) })
	done := grown(m.done[step.Run], n.job.Index)
	m.done[step.Run], done[n.job.Index] = done, step.State == workflow.JobDone
	if n.state == workflow.JobWaiting && n.failures > 0 {
		m.retrying[n] = struct{}{}
	} else {
		delete(m.retrying, n)
	}
}

// block marks the descendants of a failed node.
func (m *Monitor) block(failed *node) {
	for queue := []*workflow.Job{failed.job}; len(queue) > 0; queue = queue[1:] {
		for _, child := range queue[0].Children {
			if n := m.nodeOf(child); !n.blocked && n.state == workflow.JobWaiting {
				m.edit(n, func() { n.blocked = true })
				n.dag.blocked++
				queue = append(queue, child)
			}
		}
	}
}

// edit keeps the running counts true across a change to a node.
func (*Monitor) edit(n *node, change func()) {
	n.count(-1)
	change()
	n.count(1)
}

func (n *node) count(delta int) {
	if n.state == workflow.JobWaiting && !n.blocked && canSave(n.job) {
		n.dag.saviours += delta
	}
	if n.program == nil || n.state == workflow.JobDone {
		return
	}
	p, tries := n.program, n.triesInAll()
	switch {
	case tries == 0:
	case n.running > 0 && n.failures > 0:
		p.runningRetries += delta
	case n.running > 0:
		p.runningFirst += delta
	case n.failures > 0:
		p.retrying[tries] += int32(delta)
	default:
		p.untried[tries] += int32(delta)
	}
	if tries > 0 {
		p.unfinished += delta
	}
}

// triesInAll adds the tries that the node gets back when its sub-workflow is run again.
func (n *node) triesInAll() int {
	tries := min(n.tries, mostTries)
	if n.state == workflow.JobFailed {
		tries = 0
	}
	return min(tries+(n.dag.lives-1)*min(triesOf(n.job.Retries), mostTries), mostTries)
}
