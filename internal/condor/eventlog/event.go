// Package eventlog reads HTCondor's job event log, the one file that names the host of every start.
//
// A log in text, JSON or XML gives the same events. Damage costs only the record that it is in.
package eventlog

import (
	"stampede/internal/condor"
	"stampede/internal/condor/stamp"
	"strings"
)

// Code is HTCondor's number for a kind of event.
type Code int

// The events that we use. Any other has its code, ID and stamp alone.
const (
	Submit          Code = 0
	Execute         Code = 1
	ExecutableError Code = 2
	Checkpoint      Code = 3
	Evicted         Code = 4
	Terminated      Code = 5
	ImageSize       Code = 6
	ShadowException Code = 7
	Aborted         Code = 9
	Suspended       Code = 10
	Unsuspended     Code = 11
	Held            Code = 12
	Released        Code = 13
	PostTerminated  Code = 16
	RemoteError     Code = 21
	Disconnected    Code = 22
	Reconnected     Code = 23
	ReconnectFailed Code = 24
	JobAd           Code = 28
	FactoryBegan    Code = 35
	FactoryEnded    Code = 36
	FactoryPaused   Code = 37
	FactoryResumed  Code = 38
	FileTransfer    Code = 40
)

// OfFactory reports whether such an event is about a whole cluster, and so about no job.
func (c Code) OfFactory() bool { return c >= FactoryBegan && c <= FactoryResumed }

// Event is one record.
type Event struct {
	Code Code
	ID   condor.JobID

	Checkpointed bool     // Evicted, Checkpoint
	Requeued     bool     // Evicted: the program ended, with ExitCode or Signal, and will run again
	Warning      bool     // RemoteError: the job goes on
	Transfer     Transfer // FileTransfer

	Stamp stamp.Stamp

	Node string // Submit, FactoryBegan, PostTerminated: the DAG node
	// Host is the execute host, in any event that names it, but the submit host in Submit and FactoryBegan.
	Host, Address string
	Reason        string // may have several lines
	HoldCode      int    // also an eviction's code, and a remote error's
	HoldSubcode   int
	ExitCode      int
	Signal        int

	Usage   *Usage   // Execute, Checkpoint, Evicted, Terminated, ImageSize; nil if the record has none
	Details *Details // nil in most events
}

// Transfer is a step in moving a job's files.
type Transfer uint8

// The steps, as HTCondor numbers them.
const (
	InputQueued Transfer = iota + 1
	InputStarted
	InputFinished
	OutputQueued
	OutputStarted
	OutputFinished
)

// Details is what few events say.
type Details struct {
	Batch              string // Submit, FactoryBegan: JobBatchName
	Copy               string // Submit, FactoryBegan: the mark of Stampede's copy of a submit file, if it came from one
	Site, ResourceName string // Execute, JobAd: the machine's GLIDEIN_Site and GLIDEIN_ResourceName
	Trigger            Code   // JobAd: the event that it follows. Before a job's next start, the site is the last one's.

	Jobs, Items int    // FactoryEnded: how many were made, from how many
	Completion  string // FactoryEnded: "Complete", "Incomplete", "Paused" or "Error"
	PauseCode   int    // FactoryPaused
}

func (e *Event) details() *Details {
	if e.Details == nil {
		e.Details = &Details{}
	}
	return e.Details
}

// The attributes of a machine that name its site.
const (
	SiteAttribute     = "GLIDEIN_Site"
	ResourceAttribute = "GLIDEIN_ResourceName"
)

// Site returns the finest name that the event gives the job's site, and the attribute by which requirements can
// name it. Both are empty if it gives none.
func (e *Event) Site() (name, attribute string) {
	switch d := e.Details; {
	case d != nil && d.ResourceName != "":
		return d.ResourceName, ResourceAttribute
	case d != nil && d.Site != "":
		return d.Site, SiteAttribute
	}
	return "", ""
}

// Actor is who held, released or removed a job.
type Actor uint8

// The actors.
const (
	ByOther Actor = iota // HTCondor itself or a machine, or the event does not say
	ByPerson
	ByDAGMan
	ByJobRule  // such as periodic_remove
	ByPoolRule // such as SYSTEM_PERIODIC_HOLD
)

// By returns who held, released or removed the job, or paused the factory, and a person's account if it is given.
func (e *Event) By() (actor Actor, user string) {
	const userRequest, jobPolicy, submittedOnHold, systemPolicy = 1, 3, 15, 26
	_, user, byUser := strings.Cut(e.Reason, "(by user ")
	user, _, _ = strings.Cut(user, ")")
	switch {
	case e.Code == Aborted && (strings.HasPrefix(e.Reason, "DAG ") || strings.Contains(e.Reason, "Node Error:") ||
		strings.HasPrefix(e.Reason, "Startup Error: DAGMan") || strings.Contains(e.Reason, "OtherJobRemoveRequirements")):
		return ByDAGMan, ""
	case byUser, e.HoldCode == userRequest, e.HoldCode == submittedOnHold:
		return ByPerson, user
	case e.HoldCode == systemPolicy, strings.Contains(e.Reason, "SYSTEM_PERIODIC_"):
		return ByPoolRule, ""
	case e.HoldCode == jobPolicy, strings.HasPrefix(e.Reason, "The job attribute "):
		return ByJobRule, ""
	}
	return ByOther, ""
}
