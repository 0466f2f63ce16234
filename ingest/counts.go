package ingest

import (
	"fmt"
	"stampede/internal/condor/dag"
	"stampede/internal/condor/dagmanlog"
	"stampede/internal/events"
	"strings"
)

// restoreDone settles which nodes a submission begins with as done.
func (r *run) restoreDone(count int) {
	if r.recovers {
		return
	}
	clear(r.queued)
	clear(r.eventCounts) // NOOP nodes get the same job IDs in every submission
	var rescued map[string]bool
	if text, err := r.owner.Read(r.rescueFile, maxDAGFile); err == nil {
		rescued = dag.ParseRescue(text).Done
	}
	for _, n := range r.order {
		n.procs = nil
		done := n.state == stateDone && count > 0
		if rescued != nil {
			done = rescued[n.name]
		}
		if done || n.declared != nil && n.declared.Done {
			r.setState(n, stateDone)
		} else if n.state == stateDone {
			r.setState(n, stateWaiting)
		}
		r.out.fail(r.out.flushIfFull())
	}
	if unnamed := max(count-r.done, 0); unnamed != r.doneUnnamed {
		r.doneUnnamed = unnamed
		r.reportNodes()
	}
}

func (r *run) reportNodes() {
	r.emit(events.WorkflowNodes, "total", nonZero(r.total), "done_unnamed", nonZero(r.doneUnnamed))
}

// readTable checks our count against DAGMan's, which shows when its wording has changed under us.
func (r *run) readTable(row string) {
	r.row = strings.Clone(row) // or an idle run would hold on to the whole piece that was read
	done, ok := dagmanlog.Column(r.header, row, "Done")
	if !ok || !r.started || r.repeats != nil || done <= r.done+r.doneUnnamed {
		return
	}
	if !r.lagNoted && !r.recovers {
		r.lagNoted = true
		r.warnOfLag("done", done, r.done+r.doneUnnamed)
	}
	if r.lagNoted {
		r.doneUnnamed = done - r.done
		r.reportNodes()
	}
}

// checkFailures is readTable's check for failed nodes, which are settled only at the end.
func (r *run) checkFailures() {
	counted, _ := dagmanlog.Column(r.header, r.row, "Failed")
	if known := r.failedNodes(); known < counted {
		r.warnOfLag("failed", counted, known)
	}
}

func (r *run) failedNodes() (count int) {
	for _, n := range r.order {
		if n.state == stateFailed {
			count++
		}
	}
	return count
}

func (r *run) warnOfLag(state string, counted, known int) {
	r.warn(r.logPath, r.line, fmt.Sprintf("DAGMan counts %d nodes %s here, but the lines above account for %d. "+
		"Lines are missing or in a wording that Stampede does not recognise.", counted, state, known))
}
