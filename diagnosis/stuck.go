package diagnosis

import (
	"fmt"
	"slices"
	"stampede/hfw"
	"stampede/internal/private"
	"stampede/internal/problem"
	"stampede/internal/stuck"
	"stampede/rootcause"
	"time"
)

// Stuck are the jobs of a live run whose work is not getting done.
type Stuck struct {
	Total int        `json:"total"`
	Jobs  []StuckJob `json:"jobs" doc:"The first 50"`

	// Findings have all the jobs, for Stampede's own use. An unexported field would keep programs from comparing reports.
	Findings []stuck.Finding `json:"-"`
}

// StuckJob is one of them.
type StuckJob struct {
	Workflow string    `json:"workflow_id"`
	Node     string    `json:"job"`
	Name     string    `json:"job_name"`
	CondorID string    `json:"condor_id" doc:"Its cluster and proc in HTCondor's queue"`
	State    string    `json:"state" enum:"idle,running,held,looping,deferred"`
	Host     string    `json:"host" doc:"Where it runs, or was last"`
	Since    time.Time `json:"since"`
	Starts   int       `json:"bad_starts" doc:"How many of its starts have ended badly in a row"`
}

// listedStuck is how many stuck jobs a report names.
const listedStuck = 50

// ChangesAfter returns when the report is worth making again if nothing more is logged, or zero. See [hfw.Monitor.ChangesAfter].
func (a *Analysis) ChangesAfter(now time.Time) time.Time {
	a.catchUp()
	return a.monitor.ChangesAfter(now)
}

// addStuck adds the stuck jobs to a report, with the causes that have no failure behind them. Those lead, unless
// failures have doomed the run or keep more jobs from their end.
func (a *Analysis) addStuck(r *Report, now time.Time) {
	findings := private.Of(a.monitor).Findings(now)
	r.Stuck, a.overdue = Stuck{Jobs: []StuckJob{}, Findings: findings}, private.Of(a.monitor).Stragglers(now)
	r.Stuck.list()
	var leading, trailing []rootcause.Cause
	failing := 0 // jobs that are held or in a loop
	for _, f := range findings {
		switch {
		case f.State == stuck.Paused: // a pause is logged, and has its cause at once
		case f.Problem == "":
			failing += len(f.Jobs)
		case f.Problem == problem.Unknown, len(f.Jobs) > 0 && (r.Health == hfw.Doomed || len(f.Jobs) < failing):
			trailing = append(trailing, causeOfStuck(f))
		default:
			leading = append(leading, causeOfStuck(f))
		}
		if f.Host != "" {
			r.Hosts = suspect(r.Hosts, f)
		}
	}
	if len(leading)+len(trailing) > 0 {
		standing := slices.IndexFunc(r.Causes, func(c rootcause.Cause) bool { return !c.Stands || c.Kind == rootcause.KindScattered })
		if standing < 0 {
			standing = len(r.Causes)
		}
		r.Causes = slices.Concat(leading, r.Causes[:standing], trailing, r.Causes[standing:])
	}
}

func (s *Stuck) list() {
	type key struct{ run, node, id string }
	listed := map[key]bool{} // a job in a loop may also be held
	for _, f := range s.Findings {
		for _, j := range f.Jobs {
			job := j.Attempt.Job
			if k := (key{job.Run.ID, job.Node, j.Attempt.SchedID}); !listed[k] {
				if listed[k] = true; len(s.Jobs) < listedStuck {
					s.Jobs = append(s.Jobs, StuckJob{Workflow: job.Run.ID, Node: job.Node, Name: job.Name, CondorID: j.Attempt.SchedID,
						State: string(f.State), Host: j.Host, Since: j.Since, Starts: j.Starts})
				}
			}
		}
	}
	s.Total = len(listed)
}

var kindsOfStuck = map[problem.Problem]rootcause.Kind{problem.NeverStarts: rootcause.KindDelay, problem.Hung: rootcause.KindJob,
	problem.ScriptError: rootcause.KindJob, problem.CannotSubmit: rootcause.KindSetup, problem.DAGManStopped: rootcause.KindSetup,
	problem.ByPerson: rootcause.KindUser, problem.Unknown: rootcause.KindScattered}

func causeOfStuck(f stuck.Finding) rootcause.Cause {
	c := rootcause.Cause{Kind: kindsOfStuck[f.Problem], Summary: f.Summary, JobNames: []string{}, Hosts: []string{}, First: &f.Since,
		ID: string(f.Problem) + ":" + f.Program + ":" + f.Host, Problem: f.Problem, Stands: true, Sites: []string{}, Errors: []rootcause.Signature{}}
	if f.Run != nil {
		c.ID += f.Run.ID
	}
	if f.Program != "" {
		c.JobNames = []string{f.Program}
	}
	if f.Host != "" {
		c.Kind, c.Hosts = rootcause.KindHost, []string{f.Host}
	}
	return c
}

// suspect returns the hosts with the one on which a finding's jobs hang as a suspect, unless its verdict is that or worse.
func suspect(hosts []rootcause.Host, f stuck.Finding) []rootcause.Host {
	isClear := func(h rootcause.Host) bool { return h.Verdict == rootcause.OK || h.Verdict == rootcause.Slow }
	i := slices.IndexFunc(hosts, func(h rootcause.Host) bool { return h.Name == f.Host && isClear(h) })
	if i < 0 {
		return hosts
	}
	host, first := hosts[i], slices.IndexFunc(hosts, isClear)
	host.Verdict, host.Evidence = rootcause.Suspect, fmt.Sprintf("All %d %s jobs that hang are here, and none has passed here.", len(f.Jobs), f.Program)
	return slices.Concat(hosts[:first], []rootcause.Host{host}, hosts[first:i], hosts[i+1:])
}
