package ingest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"stampede/internal/condor"
	"stampede/internal/condor/dag"
	"stampede/internal/condor/dagmanlog"
	"stampede/internal/events"
	"strconv"
	"strings"
)

// execution is the state of one DAGMan process.
type execution struct {
	dagmanID       string
	started, ended bool
	resumed        bool // HTCondor restarted the same DAGMan job
	recovers       bool // it will read the events of its predecessor again
	stopping       string
	rescueFile     string
	total          int
	problem        string // the latest error message
	header, row    string // of the latest status table
	lagNoted       bool
	superseded     *bool // by a later submission; found out when first needed

	repeats   map[condor.JobID]int32 // events met so far in a recovery; nil outside one
	repeating bool                   // the lines now passing follow from a repeated event

	submitting *attempt
	holding    *attempt // whose hold reason may be on the next line
	undecided  []*node  // whose fate only the next lines can tell
}

// dagmanWillRestart is the exit status with which DAGMan asks to be started again.
const dagmanWillRestart = 3

func (r *run) handle(line dagmanlog.Line) {
	if r.holding != nil {
		r.reportHold(line)
	}
	switch line.Kind {
	case dagmanlog.Other, dagmanlog.WritingRescue, dagmanlog.HoldReason:
	case dagmanlog.Malformed:
		r.skip(r.logPath, r.line, "This line was not understood: expected "+line.Text)
	case dagmanlog.StartingUp:
		r.startUp(strings.Clone(line.Text))
	case dagmanlog.NodeLog:
		r.noteNodeLog(line.Text)
	case dagmanlog.Parsing:
		r.start(line.Text)
	case dagmanlog.Problem:
		r.problem = line.Text
	case dagmanlog.ParseFailed:
		r.reportSetupError(line.Text)
	case dagmanlog.UsingRescue:
		r.rescueFile = filepath.Join(r.dir, filepath.Base(line.Text))
	case dagmanlog.LockFound:
		r.recovers = true
	case dagmanlog.RecoveryBegins:
		r.repeats = map[condor.JobID]int32{}
	case dagmanlog.RecoveryEnds:
		r.repeats, r.repeating = nil, false
	case dagmanlog.TableHeader:
		r.decide()
		r.header = line.Text
	case dagmanlog.TableRow:
		r.readTable(line.Text)
	case dagmanlog.Exiting:
		r.exit(line.Number)
	default:
		r.start("")
		r.handleRunning(line)
	}
}

func (r *run) handleRunning(line dagmanlog.Line) {
	switch line.Kind {
	case dagmanlog.NodeTotal:
		r.total = line.Number
		r.reportNodes()
	case dagmanlog.Precompleted:
		r.restoreDone(line.Number)
	case dagmanlog.Removed:
		r.stop("removed", "Received SIGUSR1")
	case dagmanlog.Aborted:
		r.stop("aborted", "A node returned its ABORT-DAG-ON value")
	case dagmanlog.Halted:
		r.stop("halted", "")
	case dagmanlog.Resumed:
		r.stop("resumed", "")
		r.stopping = ""
	default:
		r.handleNode(line)
	}
}

func (r *run) startUp(dagmanID string) {
	r.decide()
	interrupted := r.restarts > 0 && !r.ended
	resumed := interrupted && dagmanID == r.dagmanID
	if r.started && !r.ended { // Pegasus's tools want an end for every start
		r.emit(events.WorkflowEnd, "restart_count", strconv.Itoa(r.restarts-1), "status", "2", "lost", "1", "resumes", flag(resumed))
	}
	r.execution = execution{dagmanID: dagmanID, resumed: resumed, recovers: resumed}
}

// start announces the execution, at its "Parsing" line or else at the first that shows it to be running.
func (r *run) start(dagArgument string) {
	if r.started && !r.ended {
		return
	}
	r.started, r.ended = true, false
	if r.bare == nil {
		r.describe(dagArgument)
	}
	r.emit(events.WorkflowStart, "restart_count", strconv.Itoa(r.restarts), "sched.id", r.dagmanID, "resumed", flag(r.resumed))
	if r.restarts++; r.resumed {
		return
	}
	for _, n := range r.order {
		if n.try, n.retriesLeft = 0, n.retryLimit(); n.state != stateDone {
			n.state = stateWaiting
		}
	}
}

// restoreDone settles which nodes a submission begins with as done.
func (r *run) restoreDone(count int) {
	if r.recovers {
		return
	}
	clear(r.queued)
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
	r.row = row
	done, ok := dagmanlog.Column(r.header, row, "Done")
	if !ok || !r.started || r.repeats != nil || done <= r.done+r.doneUnnamed {
		return
	}
	if !r.lagNoted && !r.recovers {
		r.lagNoted = true
		r.warn(r.logPath, r.line, fmt.Sprintf("DAGMan counts %d nodes done here, but the lines above account for %d. "+
			"Lines are missing or in a wording that Stampede does not recognise.", done, r.done+r.doneUnnamed))
	}
	if r.lagNoted {
		r.doneUnnamed = done - r.done
		r.reportNodes()
	}
}

func (r *run) stop(how, reason string) {
	if r.stopping != how {
		r.stopping = how
		r.emit(events.WorkflowStopping, "how", how, "reason", reason)
	}
}

var placeInDAG = regexp.MustCompile(`^(\S+) \(line (\d+)\): *`)

func (r *run) reportSetupError(file string) {
	r.start("")
	message, line := cmp.Or(r.problem, "DAGMan could not parse the DAG"), ""
	if place := placeInDAG.FindStringSubmatch(message); place != nil {
		message, file, line = message[len(place[0]):], place[1], place[2]
	}
	r.emit(events.WorkflowError, "message", tidy(message), "file", file, "line", line)
	r.problem = ""
}

func (r *run) exit(status int) {
	r.start("")
	r.decide()
	if status == 1 && r.total == 0 && r.problem != "" {
		r.reportSetupError("")
	}
	r.catchUpWithChildren() // so that a root's end is the last of its family's events
	reason := ""
	if r.stopping == "removed" {
		reason = "Received SIGUSR1"
	}
	resumes := status == dagmanWillRestart && r.stopping != "aborted"
	r.emit(events.WorkflowEnd, "restart_count", strconv.Itoa(r.restarts-1), "status", strconv.Itoa(status), "reason", reason,
		"resumes", flag(resumes), "by_abort", flag(r.stopping == "aborted"))
	r.started, r.ended = false, !resumes
	clear(r.jobLogs) // the next submission empties them
	clear(r.submitFiles)
}
