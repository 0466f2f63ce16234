package hfw

import (
	"cmp"
	"fmt"
	"stampede/workflow"
)

// canSave reports whether a node can end its DAG well although another has failed: the FINAL node's outcome is the
// DAG's, and ABORT-DAG-ON can return 0.
func canSave(job *workflow.Job) bool {
	return job.Role == workflow.Final || abortsWell(job)
}

func abortsWell(job *workflow.Job) bool {
	return job.AbortOn != nil && *cmp.Or(job.AbortReturn, job.AbortOn) == 0
}

// watchForDoom looks for what settles a run's fate. UNLESS-EXIT and a node's own POST script need no rule here,
// since it goes by DAGMan's verdict on the node.
func (m *Monitor) watchForDoom(step workflow.Step) {
	d := m.dagOf(step.Run)
	switch step.Kind {
	case workflow.SetupFailed:
		m.lose(d, "The DAG cannot be run: "+sentence(step.Detail.Message), true)
	case workflow.AttemptEnded:
		d.aborts = d.aborts || step.Job.AbortOn != nil && abortsWell(step.Job) && triggersAbort(step.Attempt)
	case workflow.JobChanged:
		m.watchNode(m.nodeOf(step.Job), step.State)
	case workflow.ExecutionStopping:
		m.watchStop(d, step.Detail)
	case workflow.ExecutionEnded:
		m.watchEnd(d, step.Detail.Status)
	}
}

func triggersAbort(a *workflow.Attempt) bool {
	// The exit code that counts is the POST script's, which is 0 if the attempt succeeded and else may not be known.
	if a.Job.HasPost {
		return (a.Outcome == workflow.Success) == (*a.Job.AbortOn == 0)
	}
	return a.ExitCode != nil && *a.ExitCode == *a.Job.AbortOn
}

func (m *Monitor) watchNode(n *node, state workflow.JobState) {
	if m.setbackSubject != nil && m.setbackSubject.owner == n && state == workflow.JobDone {
		m.setback, m.setbackSubject = "", nil // its POST script forgave the sub-workflow
	}
	if d := n.dag; len(d.failed) > 0 && !d.aborts && m.doom == "" {
		m.lose(d, "", d.saviours == 0 && !d.finalPassed(n))
	}
}

// finalPassed reports whether n is a FINAL node that has ended the DAG well.
func (d *dag) finalPassed(n *node) bool {
	d.saved = d.saved || n.job.Role == workflow.Final && n.state == workflow.JobDone
	return d.saved
}

func (m *Monitor) watchStop(d *dag, stop *workflow.Detail) {
	switch {
	case stop.Stop == workflow.StopRemoved && d.owner == nil && d.saviours == 0:
		m.doom = cmp.Or(m.doom, removedReason)
	case stop.Stop == workflow.StopAborted && !d.aborts:
		m.lose(d, "A node's exit code has aborted the DAG (ABORT-DAG-ON).", d.saviours == 0)
	}
}

const removedReason = "The workflow was removed before it could finish."

func (m *Monitor) watchEnd(d *dag, status workflow.Status) {
	if d.owner != nil {
		switch {
		case status == workflow.Failed:
			m.lose(d, "", true)
		case m.setbackSubject == d:
			m.setback, m.setbackSubject = "", nil
		}
		return
	}
	switch m.status = status; {
	case status == workflow.Succeeded:
		m.doom = ""
	case status == workflow.Removed:
		m.doom = cmp.Or(m.doom, removedReason)
	default:
		m.lose(d, "", true)
	}
}

// lose records that a DAG will fail, for certain or unless one of its nodes saves it, and works out what that means
// for the root. Without a reason, the DAG's failed nodes are the reason.
func (m *Monitor) lose(d *dag, reason string, certain bool) {
	if m.doom != "" || d.lives > 1 {
		return // while it can be run again, the forecast judges it
	}
	unless := ""
	if !certain {
		unless = "its FINAL node or an ABORT-DAG-ON rule"
	}
	for owner := d.owner; owner != nil; owner = owner.dag.owner {
		switch {
		case owner.job.Role == workflow.Service:
			return
		case owner.job.HasPost:
			unless = "the POST script of " + owner.job.Node
		case owner.dag.saviours > 0:
			unless = "a FINAL node or an ABORT-DAG-ON rule"
		}
	}
	switch {
	case unless == "":
		m.doom, m.doomSubject = cmp.Or(reason, m.describeFailed(d)), nil
		if reason == "" {
			m.doomSubject = d
		}
	case m.setback == "":
		m.setbackSubject = d
		m.setback = fmt.Sprintf("%s Only %s can still make the run succeed.", cmp.Or(reason, m.describeFailed(d)), unless)
	}
}
