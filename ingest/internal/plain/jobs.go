package plain

import (
	"stampede/ingest/internal/jobfiles"
	"stampede/ingest/internal/queue"
	"stampede/ingest/internal/stream"
	"stampede/internal/condor"
	"stampede/internal/condor/eventlog"
	"stampede/internal/events"
	"stampede/internal/text/jobname"
)

// job is an item from condor_submit, however often it is submitted, or all the procs that name one DAG node.
type job struct {
	queue.Job
	submit      *jobfiles.Submit
	identity    identity
	file        string // that it was last submitted from
	execution   int    // in which it was
	order       int    // among the run's jobs
	isNode      bool
	awaitsRetry bool // it has failed, and the log cannot say whether it will be tried again

	heldByHTCondor   bool // at its latest hold
	wasRemoved       bool // by a person, at its latest end
	redoes, redoneBy *job // the same work, submitted again while it was in the queue
}

// proc is a job's ID, with what was last logged of it.
type proc struct {
	job       *job
	submitted int64
	second    int64  // of its latest record
	codes     uint64 // of the records in that second
	log       *log   // that had them

	isSetAside bool // its job was submitted again while it was held
}

// jobs tells which job a record is about, and what becomes of each.
type jobs struct {
	run         *stream.Stream
	queue       *queue.Queue
	submissions submissions
	procs       map[condor.JobID]*proc
	byName      map[string]*job
	byIdentity  map[identity]*job
	factories   map[int32]*factory
	leavesNodes bool           // to their DAG
	replaced    *queue.Attempt // by the proc that is being submitted

	execution int
	current   []*job // submitted in it
	standing  []*job // items that failed in earlier ones
}

func newJobs(run *stream.Stream, q *queue.Queue) jobs {
	return jobs{run: run, queue: q, submissions: submissions{run: run, byCluster: map[int32]*submission{}},
		procs: map[condor.JobID]*proc{}, byName: map[string]*job{}, byIdentity: map[identity]*job{}, factories: map[int32]*factory{}}
}

// isSubmission reports whether a record is the first news of something that condor_submit has queued.
func (js *jobs) isSubmission(r *record) bool {
	if r.Node != "" || r.Code != eventlog.Submit && r.Code != eventlog.FactoryBegan {
		return false
	}
	p := js.procs[r.ID]
	return p == nil || p.submitted != r.at.Unix()
}

// procOf returns a record's proc, and whether this is its first. It returns nil if the record is not this run's, or
// has been read from another log.
func (js *jobs) procOf(l *log, r *record) (p *proc, isFirst bool) {
	second, code := r.at.Unix(), uint64(1)<<(r.Code%64)
	if p = js.procs[r.ID]; p == nil || p.comesBack(r) || r.Code == eventlog.Submit && p.submitted != second && js.queue.Queued[r.ID] == nil {
		p, isFirst = &proc{submitted: second}, true // a pool that is set up afresh counts from 1 again
		js.procs[r.ID] = p
	} else if p.job == nil || l != p.log && (second < p.second || second == p.second && p.codes&code != 0) ||
		r.Code == eventlog.Submit && p.submitted == second {
		return nil, false
	}
	if isFirst && r.Node != "" && js.leavesNodes {
		return nil, false
	}
	if second != p.second {
		p.codes = 0
	}
	p.second, p.codes, p.log = second, p.codes|code, l
	return p, isFirst
}

// of returns a record's job.
func (js *jobs) of(p *proc, l *log, r *record) *job {
	switch {
	case r.Node != "":
		if p.job = js.byName[r.Node]; p.job == nil {
			p.job = js.add(r.Node)
			p.job.isNode, p.job.JobName, p.job.submit = true, jobname.FromNode(p.job.Name), noSubmitFile
			js.run.Emit(events.JobInfo, "job.id", p.job.Name, "type", "1", "type_desc", p.job.Type, "job_name", p.job.JobName)
		}
		if js.enter(p.job); r.Code == eventlog.Submit && p.job.awaitsRetry {
			p.job.Try, p.job.awaitsRetry = p.job.Try+1, false
		}
	case p.job == nil:
		p.job = js.submitted(l, r)
	}
	return p.job
}

// submitted returns the job of a new proc, which may have been submitted before.
func (js *jobs) submitted(l *log, r *record) *job {
	s := js.submissions.of(l, r)
	d := s.describe(l, r.ID)
	var j *job
	if r.Code == eventlog.Submit { // of a submission that is lost, too little is known
		j = js.earlier(s, d, l)
	} else {
		d.identity, d.item = identity{}, ""
	}
	js.noteMade(r.ID.Cluster, j == nil)
	if j == nil {
		j = js.add(js.unusedName(r.ID))
		if earlier := js.byIdentity[d.identity]; d.repeats(earlier) {
			j.redoes, earlier.redoneBy = earlier, j
		}
	} else if j.State == queue.Done {
		js.queue.Done--
	}
	j.State, j.RetriesLeft, j.wasRemoved, j.redoneBy = queue.Waiting, 0, false, nil // nothing will try it again
	j.JobName, j.submit, j.Dir, j.Vars, j.file, j.Incomplete = d.name, d.submit, d.dir, d.vars, d.file, d.incomplete
	if j.identity = d.identity; d.identity != (identity{}) {
		js.byIdentity[d.identity] = j
	}
	js.enter(j)
	js.run.Emit(events.JobInfo, "job.id", j.Name, "type", "1", "type_desc", j.Type, "max_retries", "0", "job_name", j.JobName,
		"submit_file", js.run.Relative(d.file), "item", d.item)
	return j
}

func (js *jobs) unusedName(id condor.JobID) string {
	if js.byName[id.String()] == nil {
		return id.String()
	}
	return id.String() + "@" + js.run.Now.UTC().Format("20060102T150405")
}

func (js *jobs) add(name string) *job {
	j := &job{order: len(js.queue.Jobs)}
	js.queue.Add(&j.Job, name)
	js.byName[j.Name], j.Type = j, "compute"
	return j
}

func (js *jobs) enter(j *job) {
	if j.execution != js.execution {
		j.execution, js.current = js.execution, append(js.current, j)
	}
}

// judge ends a job's try.
func (js *jobs) judge(j *job, exit condor.Exit) {
	j.CloseTry()
	switch j.awaitsRetry = exit.Failed() && j.RetriesLeft == queue.UnknownRetries; {
	case j.awaitsRetry:
		js.queue.SetState(&j.Job, queue.Waiting)
	case exit.Failed():
		js.queue.SetState(&j.Job, queue.Failed)
	default:
		js.queue.SetState(&j.Job, queue.Done)
	}
}

func (js *jobs) idle() bool { return len(js.queue.Queued) == 0 && len(js.factories) == 0 }
