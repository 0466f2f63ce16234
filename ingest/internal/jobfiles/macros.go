package jobfiles

import (
	"cmp"
	"slices"
	"stampede/internal/condor"
	"stampede/internal/condor/dag"
	"stampede/internal/condor/submit"
	"stampede/internal/submitdir"
	"strconv"
	"strings"
)

// Job is what decides a job's files, beside its submit description.
type Job struct {
	Name string
	Dir  string // that its paths are relative to
	Vars []dag.Var
	Try  int // from 0
	// Incomplete says that the submit file of a plain job does not say all that it was.
	Incomplete bool

	items             *submit.File // of the try in progress, once one has been asked for
	rotations         int          // outputs that Pegasus's POST script has set aside
	rotationsForeseen int          // by the prefetcher
}

// Proc is one proc of a job, with the description that it was submitted from.
type Proc struct {
	Job    *Job
	Submit *Submit
	ID     condor.JobID
}

// variation is how far a value differs between a job's attempts.
type variation int

const (
	constant variation = iota
	byTry              // but a later submission counts from 0 again
	byCluster
)

// expand returns a command's value for an attempt.
func (p Proc) expand(command string) (value string, varies variation) {
	value = p.Submit.Get(command, func(name string) (string, bool) {
		value, by, known := p.jobMacro(name)
		if varies = max(varies, by); !known {
			return p.itemMacro(name)
		}
		return value, true
	})
	return value, varies
}

// jobMacro returns the value of a macro that condor_submit or DAGMan sets.
func (p Proc) jobMacro(name string) (value string, varies variation, known bool) {
	value, known = p.Job.variable(name)
	switch strings.ToLower(name) {
	case "cluster", "clusterid":
		return strconv.Itoa(int(p.ID.Cluster)), byCluster, true
	case "process", "procid":
		return strconv.Itoa(int(p.ID.Proc)), constant, true
	case "retry":
		return strconv.Itoa(p.Job.Try), byTry, true
	case "job", "node_name", "dag_node_name":
		if !known {
			return p.Job.Name, constant, true
		}
	}
	return value, constant, known
}

func (j *Job) variable(name string) (string, bool) {
	for _, v := range slices.Backward(j.Vars) {
		if strings.EqualFold(v.Name, name) {
			return v.Value, true
		}
	}
	return "", false
}

// Value returns a command's value for a proc, without its quotes.
func (p Proc) Value(command string) string {
	value, _ := p.expand(command)
	return strings.Trim(value, `"`)
}

// Path returns where a path in an attempt's submit file leads.
func (f *Files) Path(p Proc, path string) string {
	if path == "" || path == "/dev/null" {
		return ""
	}
	if path[0] != '/' {
		path = submitdir.InDir(cmp.Or(p.Value("initialdir"), p.Value("initial_dir")), path)
	}
	return f.run.Locate(submitdir.InDir(p.Job.Dir, path))
}

// OutputFiles returns the files that take an attempt's two streams, and whether a retry would overwrite the second.
func (f *Files) OutputFiles(p Proc) (stdout, stderr string, shared bool) {
	stderr, varies := p.expand("error")
	return f.Path(p, p.Value("output")), f.Path(p, strings.Trim(stderr, `"`)), varies != byCluster
}
