package rootcause

import (
	"net/netip"
	"stampede/workflow"
	"strings"
	"time"
)

// A trial is one stay of an attempt on a host: the unit of all the statistics.
type trial struct {
	start, end         int64   // log times, in Unix milliseconds
	delay, ran         float32 // seconds; delay is negative if unknown
	job                *workflow.Job
	ended, interrupted int32 // the steps, or 0
	firstHost, host    int32 // as known at the start and at the end; none if no host can be to blame
	stratum, unit      int32
	status             int32 // of a failure
	result             result
}

const none = -1

type result uint8

const (
	running result = iota
	passed
	failed
	cutShort // it was doing well when its workflow was stopped
	void     // it says nothing: evicted, or held for a reason that is no failure
)

// A stratum holds the trials that can be compared: one job name in one execution, since people mend things between.
type stratum struct {
	name      string
	execution int
}

// A unit is the work that retries repeat: one proc of one node in one execution.
type unit struct {
	job       *workflow.Job
	proc      string
	execution int
}

type hostRecord struct {
	name, site         string
	siteKnown          int32 // the step
	attempts, failures int
	renamed            bool // an attempt that started here ended under another name, so this is only an address
	tripwire
}

// A failure is a failed attempt or a hold.
type failure struct {
	attempt  *workflow.Attempt
	at       time.Time
	trial    int32 // or none
	host     string
	hold     *workflow.Hold
	released bool
	kind     Kind // if it is plain without statistics
	echo     bool // it only follows from other failures
}

// ledger is the record of trials and failures.
type ledger struct {
	now       mark
	tripped   bool
	trials    []trial // in order of start
	failures  []failure
	exhausted []int32 // failures after which the node had no try left
	hosts     []hostRecord
	strata    index[stratum]
	statuses  index[string]
	hostIndex index[string]
	unitCount int32

	units       map[unit]int32 // those that have not passed
	open        map[*workflow.Attempt]int32
	failureOf   map[*workflow.Attempt]int32 // the latest
	lastFailure map[*workflow.Job]*workflow.Attempt
	wrappers    map[*workflow.Attempt]bool // they ran a sub-workflow
	seen        map[[2]int32]int           // ended trials by stratum and status; none stands for all
}

func newLedger() ledger {
	return ledger{units: map[unit]int32{}, open: map[*workflow.Attempt]int32{}, failureOf: map[*workflow.Attempt]int32{},
		lastFailure: map[*workflow.Job]*workflow.Attempt{}, wrappers: map[*workflow.Attempt]bool{}, seen: map[[2]int32]int{}}
}

// index numbers keys in the order in which they come.
type index[K comparable] struct {
	keys    []K
	numbers map[K]int32
}

func (x *index[K]) number(key K) int32 {
	n, known := x.numbers[key]
	if !known {
		if x.numbers == nil {
			x.numbers = map[K]int32{}
		}
		n = int32(len(x.keys))
		x.numbers[key], x.keys = n, append(x.keys, key)
	}
	return n
}

func (l *ledger) hostNamed(name string) *hostRecord {
	n := l.hostIndex.number(name)
	if int(n) == len(l.hosts) {
		l.hosts = append(l.hosts, hostRecord{name: name})
	}
	return &l.hosts[n]
}

// answerable returns the number of the host if it can be to blame for the job's fate. The submit host cannot: the jobs
// that run there have no other place to go.
func (l *ledger) answerable(host string, job *workflow.Job) int32 {
	if host == "" || host == "localhost" || strings.EqualFold(host, job.Run.SubmitHost) {
		return none
	}
	if host[0] == '1' || host[0] == ':' {
		if address, err := netip.ParseAddr(host); err == nil && address.IsLoopback() {
			return none
		}
	}
	l.hostNamed(host)
	return l.hostIndex.number(host)
}

func unitOf(attempt *workflow.Attempt) unit {
	_, proc, _ := strings.Cut(attempt.SchedID, ".")
	return unit{attempt.Job, proc, attempt.Execution}
}

// begin opens a trial, and returns its number.
func (l *ledger) begin(attempt *workflow.Attempt, host string, delay float32) int32 {
	key := unitOf(attempt)
	unit, known := l.units[key]
	if !known {
		unit, l.units[key] = l.unitCount, l.unitCount
		l.unitCount++
	}
	number := l.answerable(host, attempt.Job)
	l.trials = append(l.trials, trial{start: l.now.at.UnixMilli(), delay: delay, job: attempt.Job, firstHost: number,
		host: number, stratum: l.strata.number(stratum{attempt.Job.Name, attempt.Execution}), unit: unit})
	l.open[attempt] = int32(len(l.trials) - 1)
	return l.open[attempt]
}

// settle ends the attempt's open trial and returns its number, or none if it has none.
func (l *ledger) settle(attempt *workflow.Attempt, how result, status string) int32 {
	number, open := l.open[attempt]
	if !open {
		return none
	}
	delete(l.open, attempt)
	t := &l.trials[number]
	t.result, t.ended, t.end = how, l.now.step, l.now.at.UnixMilli()
	t.ran = float32(t.end-t.start) / 1000
	if how != passed && how != failed {
		return number
	}
	l.now.ended++
	l.seen[[2]int32{t.stratum, none}]++
	if how == failed {
		t.status = l.statuses.number(status)
		l.seen[[2]int32{t.stratum, t.status}]++
	}
	switch {
	case t.host == none:
	case how == passed:
		l.hosts[t.host].pass()
	default:
		chance := float64(l.seen[[2]int32{t.stratum, t.status}]) / float64(l.seen[[2]int32{t.stratum, none}]+1)
		l.tripped = l.hosts[t.host].fail(chance, len(l.hosts)) || l.tripped
	}
	return number
}
