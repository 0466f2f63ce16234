package submit

import (
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Job is one job that a file queues.
type Job struct {
	// Cluster counts the file's clusters from 0. There are several only if the executable changes between statements.
	Cluster, Proc   int
	Item            string // its row as the user wrote it, or ""
	ItemIndex, Step int
	Queue           *Queue

	file *File
}

// Jobs returns how many jobs the file queues. If it is not sure, there may be others, and numbers may be off.
func (f *File) Jobs() (n int, sure bool) { return f.jobs, !f.unsure }

// Job returns the file's i-th job, from 0.
func (f *File) Job(i int) (Job, bool) {
	if i < 0 || i >= f.jobs {
		return Job{}, false
	}
	q := &f.Queues[sort.Search(len(f.Queues), func(k int) bool { return f.Queues[k].first > i })-1]
	i -= q.first
	it := q.items[i/q.Count]
	return Job{Cluster: q.cluster, Proc: q.proc + i, Item: it.row, ItemIndex: it.index, Step: i % q.Count, Queue: q, file: f}, true
}

// Clusters returns how many clusters the file's jobs make.
func (f *File) Clusters() int {
	last, found := f.Job(f.jobs - 1)
	if !found {
		return 0
	}
	return last.Cluster + 1
}

// JobIn returns the job of a proc in one of the file's clusters, which count from 0.
func (f *File) JobIn(cluster, proc int) (Job, bool) {
	first := sort.Search(len(f.Queues), func(k int) bool { return f.Queues[k].cluster >= cluster })
	if first == len(f.Queues) || proc < 0 {
		return Job{}, false
	}
	if job, found := f.Job(f.Queues[first].first + proc); found && job.Cluster == cluster {
		return job, true
	}
	return Job{}, false
}

// Procs returns how many jobs one of the file's clusters has.
func (f *File) Procs(cluster int) int {
	return sort.Search(f.jobs, func(proc int) bool { _, found := f.JobIn(cluster, proc); return !found })
}

// Index returns the job's number among all of its file's, as Job takes it.
func (j Job) Index() int { return j.Queue.first + j.Proc - j.Queue.proc }

// Description returns the commands in force at the file's i-th queue statement, even if its jobs are not known.
func (f *File) Description(i int) *Description { return f.description(&f.Queues[i]) }

func (f *File) description(q *Queue) *Description {
	return &Description{commands: f.all.commands[:q.commands], index: f.all.index}
}

// Command returns the command that is in force for the job, or nil.
func (j Job) Command(name string) *Command { return j.file.description(j.Queue).Command(name) }

// Value returns a command's value for the job, on one line, or "" if it is not set. outside, which may be nil, gives
// such macros as $(Cluster). The value is not sure if it has a macro that nobody defines, which is dropped as
// HTCondor drops it, or something like $ENV(HOME) or $$(Name), which stays as it is.
func (j Job) Value(name string, outside Macros) (value string, sure bool) {
	x := expansion{description: j.file.description(j.Queue), builtIn: j.number, outside: func(name string) (string, bool) {
		if value, known := j.Var(name); known {
			return value, true
		}
		for _, macros := range [...]Macros{outside, j.file.macros} {
			if macros != nil {
				if value, known := macros(name); known {
					return value, true
				}
			}
		}
		return "", false
	}}
	value, _ = x.lookUp(name)
	value = x.line(value)
	return value, !x.unsure
}

// unitSeparator divides a row's fields, if the row has one, in place of commas and blanks.
const unitSeparator = "\x1f"

// Var returns the value of one of the queue statement's variables. The last takes the rest of the row.
func (j Job) Var(name string) (string, bool) {
	field := slices.IndexFunc(j.Queue.Vars, func(v string) bool { return strings.EqualFold(v, name) })
	if field < 0 {
		return "", false
	}
	separators, rest := ", \t", j.Item
	if strings.Contains(rest, unitSeparator) {
		separators = unitSeparator
	}
	for i := 0; i < len(j.Queue.Vars)-1; i++ {
		end := strings.IndexAny(rest, separators)
		switch {
		case end < 0 && i < field:
			return "", true
		case end < 0:
			return rest, true
		case i == field:
			return strings.TrimSpace(rest[:end]), true
		}
		rest = strings.TrimLeft(rest[end+1:], " \t")
	}
	return rest, true
}

// number gives the macros by which HTCondor numbers jobs.
func (j Job) number(name string) (string, bool) {
	switch strings.ToLower(name) {
	case "process", "procid":
		return strconv.Itoa(j.Proc), true
	case "step":
		return strconv.Itoa(j.Step), true
	case "itemindex", "row":
		return strconv.Itoa(j.ItemIndex), true
	case "item":
		return "", true
	}
	return "", false
}
