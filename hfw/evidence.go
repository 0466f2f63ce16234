package hfw

import (
	"stampede/workflow"
	"syscall"
	"time"
)

// evidence is the running counts of an execution's ended attempts.
type evidence struct {
	submitted int
	tally
	retries                  tally
	spell                    int     // failed retries that no success has made up for
	successTime, failureTime float64 // seconds

	programs []*program // in the order of their first mention, so that products come out the same every time
	byName   map[string]*program
	hosts    map[string]*tally
	pairs    map[pair]*tally
	endings  map[ending]int // failures by how they ended
	recent   []verdict      // the latest, oldest first
	stuck    []*node        // they have failed alike on several hosts
}

// recentVerdicts is how many make up the present: enough to span several hosts and job names.
const recentVerdicts = 24

// mostTries caps the tries that are told apart. More make no difference but to a program that always fails.
const mostTries = 12

type tally struct{ successes, failures int }

func (t tally) ended() int { return t.successes + t.failures }

func (t *tally) add(failed bool) {
	if failed {
		t.failures++
	} else {
		t.successes++
	}
}

// program is the jobs of one name.
type program struct {
	name string
	tally
	first, retries tally
	hostsTried     int
	hosts          int // on which it has failed
	nodes          int // that have failed
	deepest        int // the most failures of one node

	ending      ending    // of its failures, by majority vote
	votes       int       // that ending's lead
	firstFailed time.Time // when its first failure had started

	// Its unfinished nodes. Those that are not on a host are counted by the tries that they have left.
	unfinished, runningFirst, runningRetries int
	untried, retrying                        [mostTries + 1]int32
}

type pair struct {
	program *program
	host    string
}

// ending is how a failure looks without its text.
type ending struct {
	stage                  workflow.Stage
	exitCode, signal, hold int
}

func endingOf(a *workflow.Attempt) ending {
	if a.Stage == workflow.StageHeld && a.Hold != nil {
		return ending{stage: a.Stage, hold: a.Hold.Code}
	}
	e := ending{stage: a.Stage, signal: a.Signal}
	if a.ExitCode != nil {
		e.exitCode = *a.ExitCode
	}
	return e
}

// crashed reports whether the program died of a fault in itself. Logs give Linux's numbers, and these are the same
// on every system; a shell adds 128.
func (e ending) crashed() bool {
	const shellOffset = 128
	switch syscall.Signal(max(e.signal, e.exitCode-shellOffset)) {
	case syscall.SIGILL, syscall.SIGABRT, syscall.SIGFPE, syscall.SIGSEGV:
		return true
	}
	return false
}

// streak is one node's latest failures that ended alike.
type streak struct {
	ending  ending
	host    string
	length  int
	repeats int // those after the first that cannot be put down to the same host
}

type verdict struct {
	program *program
	host    string
	started time.Time
	failed  bool
	ending  ending
	depth   int // its node's failures so far
}

func newEvidence() evidence {
	return evidence{byName: map[string]*program{}, hosts: map[string]*tally{}, pairs: map[pair]*tally{},
		endings: map[ending]int{}}
}

func (e *evidence) programOf(name string) *program {
	p := e.byName[name]
	if p == nil {
		p = &program{name: name}
		e.byName[name], e.programs = p, append(e.programs, p)
	}
	return p
}

// recordsOf returns the tallies of a host, and of a program on it.
func (e *evidence) recordsOf(p *program, host string) (all, here *tally) {
	if e.hosts[host] == nil {
		e.hosts[host] = &tally{}
	}
	if e.pairs[pair{p, host}] == nil {
		e.pairs[pair{p, host}] = &tally{}
		p.hostsTried++
	}
	return e.hosts[host], e.pairs[pair{p, host}]
}

// loopRetries or more on a node whose script or exit code decides when to stop mean that its RETRY is a loop.
const loopRetries = 10

// isLap reports whether a failure only asks for another turn of a loop.
func isLap(a *workflow.Attempt) bool {
	return a.Job.Retries >= loopRetries && (a.Stage == workflow.StagePost || a.Job.UnlessExit != nil)
}

// weigh adds an ended attempt to the evidence.
func (m *Monitor) weigh(n *node, a *workflow.Attempt, started time.Time) {
	p, failed := n.program, a.Outcome == workflow.Failure
	if p == nil || a.Outcome == workflow.Cancelled || failed && isLap(a) {
		m.submitted--
		return
	}
	if started.IsZero() {
		started = a.Opened
	}
	v := verdict{program: p, host: a.Host, started: started, failed: failed}
	m.tally.add(failed)
	p.tally.add(failed)
	if n.failures > 0 {
		m.retries.add(failed)
		p.retries.add(failed)
	} else {
		p.first.add(failed)
	}
	host, here := m.recordsOf(p, a.Host)
	host.add(failed)
	here.add(failed)
	if failed {
		v.ending, v.depth = endingOf(a), n.failures+1
		m.failureTime += a.Ended.Sub(a.Opened).Seconds()
		if here.failures == 1 && a.Host != "" {
			p.hosts++
		}
		m.weighFailure(n, v)
	} else {
		m.successTime += a.Duration.Seconds()
		m.spell = max(m.spell-1, 0)
	}
	m.recent = append(m.recent[max(len(m.recent)+1-recentVerdicts, 0):], v)
}

func (m *Monitor) weighFailure(n *node, v verdict) {
	p := n.program
	m.edit(n, func() { n.failures++ })
	m.endings[v.ending]++
	if n.failures == 1 {
		p.nodes++
	} else {
		m.spell++
	}
	p.deepest = max(p.deepest, n.failures)
	if p.votes == 0 {
		p.ending, p.firstFailed = v.ending, v.started
	}
	if p.ending == v.ending {
		p.votes++
	} else {
		p.votes--
	}
	if n.streak.length == 0 || n.streak.ending != v.ending {
		n.streak = streak{ending: v.ending}
	}
	if n.streak.length > 0 && v.ending.stage != workflow.StageHeld && (v.host == "" || v.host != n.streak.host) {
		m.repeat(n)
	}
	n.streak.host = v.host
	n.streak.length++
}

// weighHold counts a retry that is held like the try before it, without waiting for its removal.
func (m *Monitor) weighHold(a *attempt) {
	n := a.node
	if n.streak.ending == (ending{stage: workflow.StageHeld, hold: a.hold.Code}) && n.streak.repeats < n.streak.length &&
		(a.host == "" || a.host != n.streak.host) {
		m.repeat(n)
	}
}

// mostStuck bounds the nodes that are examined one by one. Where there are more, their program's rates tell.
const mostStuck = 16

func (m *Monitor) repeat(n *node) {
	if n.streak.repeats++; n.streak.repeats == 1 {
		m.stuck = append(m.stuck[max(len(m.stuck)+1-mostStuck, 0):], n)
	}
}
