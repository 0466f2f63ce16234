package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"stampede/diagnosis"
	"stampede/ingest"
	"stampede/internal/condor"
	"stampede/internal/fix"
	"stampede/internal/follow"
	"stampede/internal/private"
	"stampede/internal/remedy"
	"stampede/internal/submitdir"
	"stampede/workflow"
	"strings"
)

// Target is one workflow, with its logs as far as they have been read.
type Target struct {
	*remedy.Workflow
	*follow.Run
}

// Open finds the one run at a path: a root workflow, or else plain jobs. It need not have started.
func Open(path string, reading ingest.Options, judging diagnosis.Options) (*Target, error) {
	logs, err := runsAt(path)
	if err != nil {
		return nil, err
	}
	if len(logs) != 1 {
		return nil, fmt.Errorf("%s holds %d workflows; name one by its log or its folder, such as %s", path, len(logs), logs[0])
	}
	t := &Target{}
	if isDAGLog(logs[0]) {
		t.Workflow, err = remedy.Open(logs[0])
	} else {
		t.Workflow, err = remedy.OpenPlain(logs[0], func() *workflow.Run { return t.Root })
	}
	if err != nil {
		return nil, err
	}
	t.Run = follow.NewRun(t.Log, reading, judging)
	t.Plain = t.IsPlain()
	return t, nil
}

func isDAGLog(log string) bool { return strings.HasSuffix(log, condor.LogSuffix) }

// runsAt prefers what has been submitted to what may be, and a DAG to plain jobs.
func runsAt(path string) ([]string, error) {
	found, err := submitdir.NewRunFinder(path).Find()
	if dag := strings.TrimSuffix(path, condor.LogSuffix); len(found) == 0 && isComingDAG(dag) {
		return []string{dag + condor.LogSuffix}, nil
	}
	for _, logs := range [][]string{
		slices.DeleteFunc(slices.Clone(found), func(log string) bool { return !isDAGLog(log) }),
		comingLogs(path, condor.SubmissionSuffix), found, comingLogs(path, ".dag"),
	} {
		if len(logs) > 0 {
			return logs, nil
		}
	}
	if len(submitdir.SubmitFilesIn(path)) > 0 {
		return []string{path}, nil
	}
	return nil, err
}

// isComingDAG reports whether a path is that of a DAG file, which DAGMan may not have opened yet.
func isComingDAG(path string) bool {
	info, err := os.Stat(path)
	_, unsubmitted := os.Stat(path + condor.SubmissionSuffix)
	return err == nil && info.Mode().IsRegular() && (unsubmitted == nil || filepath.Ext(path) == ".dag")
}

// comingLogs returns the logs that the DAGs in a directory will write, going by the files whose names end so.
func comingLogs(dir, suffix string) (logs []string) {
	entries, _ := os.ReadDir(dir) // the caller has an error that says more
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			logs = append(logs, filepath.Join(dir, strings.TrimSuffix(entry.Name(), condor.SubmissionSuffix)+condor.LogSuffix))
		}
	}
	return logs
}

// Starts yields where each start of the run was.
func (t *Target) Starts(yield func(workflow.Place) bool) {
	if t.Root == nil {
		return
	}
	for _, run := range t.Root.Family() {
		for _, attempt := range run.Attempts {
			if !yield(workflow.Place{Host: attempt.Host}) {
				return
			}
			for _, start := range attempt.Starts() {
				if !yield(*start.Place) {
					return
				}
			}
		}
	}
}

// Hosts returns the hosts on which the run has started a job, in lower case. They are the pool as far as this run
// can use it, which may be much less than what the collector lists.
func (t *Target) Hosts() map[string]bool {
	hosts := map[string]bool{}
	for place := range t.Starts {
		if place.Host != "" && !strings.EqualFold(place.Host, t.Root.SubmitHost) {
			hosts[strings.ToLower(place.Host)] = true
		}
	}
	return hosts
}

// overrides returns the attributes that the run's submit files set by their own names. Before it has begun, any may set its requirements so.
func (t *Target) overrides() fix.Overrides {
	if t.Root == nil {
		return fix.Overrides{"requirements": true}
	}
	return private.Of(t.Analysis).Overrides()
}

// ExclusionLines returns what to paste into a submit file of the run, to keep its jobs off the places.
func (t *Target) ExclusionLines(places []string) []string {
	return t.overrides().Exclusion(remedy.SplitPlaces(places))
}

// PlanRestart plans a restart that reads the logs through t.
func (t *Target) PlanRestart(ctx context.Context, drain bool) (*remedy.Restart, error) {
	return t.Workflow.PlanRestart(ctx, drain, func() (*workflow.Run, error) { return t.Look(ctx) })
}
