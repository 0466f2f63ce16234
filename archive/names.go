package archive

import "strings"

// maxNames bounds the row IDs that a writer remembers, to some 200 MB. A workflow of 500,000 jobs fits; beyond that,
// IDs are looked up as they are needed.
const maxNames = 2_500_000

// maxWorkflows bounds the workflows of which a writer remembers anything.
const maxWorkflows = 10_000

// names remembers the row IDs of one workflow.
type names struct {
	workflowID, rootID int64
	revision           Revision // of the stream, when these were last true
	complete           bool     // every row is here, so a name that is missing is new
	ended              bool     // DAGMan has left

	jobs, tasks, files map[string]int64
	attempts           map[attemptKey]int64
	hosts              map[hostKey]int64
}

type attemptKey struct{ job, sequence int64 }

type hostKey struct{ site, name, ip string }

func (n *names) size() int {
	return len(n.jobs) + len(n.tasks) + len(n.files) + len(n.attempts) + len(n.hosts)
}

func (a *Archive) forgetExcess() {
	total := 0
	for id, known := range a.known {
		if known.ended {
			delete(a.known, id)
		} else {
			total += known.size()
		}
	}
	if total > maxNames || len(a.known) > maxWorkflows {
		clear(a.known)
	}
}

func remember[K comparable](ids *map[K]int64, key K, id int64) {
	if *ids == nil {
		*ids = map[K]int64{}
	}
	(*ids)[key] = id
}

// lookUp returns the ID that a query selects, or 0. It spares the query when the answer must be 0.
func (p *projection) lookUp(query string, args ...any) int64 {
	if p.complete {
		return 0
	}
	return p.number(query, args...)
}

func (p *projection) number(query string, args ...any) int64 {
	if p.err != nil {
		return 0
	}
	var n int64
	n, p.err = p.Number(query, args...)
	return n
}

// newID numbers a row. The first column of the table is its ID.
func (p *projection) newID(t *table) int64 {
	last, ok := p.lastIDs[t]
	if !ok {
		last = p.number("SELECT MAX(" + t.columns[0].name + ") FROM " + t.name)
	}
	p.lastIDs[t] = last + 1
	return last + 1
}

// job returns the ID of a job, adding one that no event has described.
func (p *projection) job(name string) int64 {
	id := p.jobs[name]
	if id == 0 {
		if id = p.lookUp("SELECT job_id FROM job WHERE wf_id = ? AND exec_job_id = ?", p.workflowID, name); id == 0 {
			id = p.newID(jobTable)
			p.jobRow(id, name)
		}
		remember(&p.jobs, strings.Clone(name), id)
	}
	return id
}

func (p *projection) jobRow(id int64, name string) row {
	return p.archive.pending.open(jobTable, id, p.workflowID, name)
}

// task returns the ID of a task, or 0 if no event has described it.
func (p *projection) task(name string) int64 {
	id := p.tasks[name]
	if id == 0 {
		if id = p.lookUp("SELECT task_id FROM task WHERE wf_id = ? AND abs_task_id = ?", p.workflowID, name); id != 0 {
			remember(&p.tasks, strings.Clone(name), id)
		}
	}
	return id
}

func (p *projection) taskRow(id int64, name string) row {
	return p.archive.pending.open(taskTable, id, p.workflowID, name)
}

// file returns the ID of a logical file, adding it if need be.
func (p *projection) file(name string) int64 {
	id := p.files[name]
	if id != 0 {
		return id
	}
	if p.Adopted { // Pegasus's table allows a name once, so its workflows share the row, and must see it at once
		if id = p.lookUp("SELECT lfn_id FROM rc_lfn WHERE lfn = ?", name); id == 0 {
			id = p.number("INSERT INTO rc_lfn (lfn) VALUES (?) RETURNING lfn_id", name)
		}
	} else if id = p.lookUp("SELECT lfn_id FROM rc_lfn WHERE wf_id = ? AND lfn = ?", p.workflowID, name); id == 0 {
		id = p.newID(fileTable)
		p.archive.pending.add(fileTable, id, p.workflowID, name)
	}
	remember(&p.files, strings.Clone(name), id)
	return id
}

// attempt returns the ID of an attempt, adding it if need be.
func (p *projection) attempt(key attemptKey) int64 {
	id := p.attempts[key]
	if id == 0 {
		id = p.lookUp("SELECT job_instance_id FROM job_instance WHERE job_id = ? AND job_submit_seq = ?", key.job, key.sequence)
		if id == 0 {
			id = p.newID(attemptTable)
			p.attemptRow(id, key)
		}
		remember(&p.attempts, key, id)
	}
	return id
}

func (p *projection) attemptRow(id int64, key attemptKey) row {
	if r, ok := p.archive.pending.find(attemptTable, id); ok {
		return r
	}
	return p.archive.pending.open(attemptTable, id, key.job, key.sequence)
}
