// Package events names the Stampede events, so that writers and readers cannot disagree on a spelling.
// docs/events.md gives the fields of each.
package events

// The events that Pegasus defines.
const (
	Plan            = "stampede.wf.plan"
	StaticStart     = "stampede.static.start"
	StaticEnd       = "stampede.static.end"
	StaticMetaStart = "stampede.static.meta.start"
	StaticMetaEnd   = "stampede.static.meta.end"
	TaskInfo        = "stampede.task.info"
	TaskEdge        = "stampede.task.edge"
	TaskMeta        = "stampede.task.meta"
	TaskMonitoring  = "stampede.task.monitoring"
	JobInfo         = "stampede.job.info"
	JobEdge         = "stampede.job.edge"
	MapTaskJob      = "stampede.wf.map.task_job"
	MapFile         = "stampede.wf.map.file"
	MapSubworkflow  = "stampede.xwf.map.subwf_job"
	WorkflowMeta    = "stampede.xwf.meta"
	ReplicaMeta     = "stampede.rc.meta"
	ReplicaPath     = "stampede.rc.pfn"
	WorkflowStart   = "stampede.xwf.start"
	WorkflowEnd     = "stampede.xwf.end"

	PreStart          = "stampede.job_inst.pre.start"
	PreTerm           = "stampede.job_inst.pre.term"
	PreEnd            = "stampede.job_inst.pre.end"
	SubmitStart       = "stampede.job_inst.submit.start"
	SubmitEnd         = "stampede.job_inst.submit.end"
	GridSubmitStart   = "stampede.job_inst.grid.submit.start"
	GridSubmitEnd     = "stampede.job_inst.grid.submit.end"
	GlobusSubmitStart = "stampede.job_inst.globus.submit.start"
	GlobusSubmitEnd   = "stampede.job_inst.globus.submit.end"
	MainStart         = "stampede.job_inst.main.start"
	MainTerm          = "stampede.job_inst.main.term"
	MainEnd           = "stampede.job_inst.main.end"
	HeldStart         = "stampede.job_inst.held.start"
	HeldEnd           = "stampede.job_inst.held.end"
	AbortInfo         = "stampede.job_inst.abort.info"
	ImageInfo         = "stampede.job_inst.image.info"
	RemoteError       = "stampede.job_inst.remote_error"
	PostStart         = "stampede.job_inst.post.start"
	PostTerm          = "stampede.job_inst.post.term"
	PostEnd           = "stampede.job_inst.post.end"
	HostInfo          = "stampede.job_inst.host.info"
	Composite         = "stampede.job_inst.composite"
	Tag               = "stampede.job_inst.tag"
	InvocationStart   = "stampede.inv.start"
	InvocationEnd     = "stampede.inv.end"
	IntegrityMetric   = "stampede.int.metric"
)

// The events in which an analysis server says what it has found. They are never archived.
const (
	AnalysisHealth = "stampede.analysis.health"
	AnalysisCause  = "stampede.analysis.cause"
	AnalysisHost   = "stampede.analysis.host"
)

// The events that Stampede adds, for what Pegasus's lose or leave to guesswork.
const (
	WorkflowNodes    = "stampede.xwf.nodes"
	WorkflowStopping = "stampede.xwf.stopping"
	WorkflowError    = "stampede.xwf.error"
	WorkflowWarning  = "stampede.xwf.warning"
	WorkflowMoved    = "stampede.xwf.moved"
	JobState         = "stampede.job.state"
	Interruption     = "stampede.job_inst.interruption"
	Result           = "stampede.job_inst.result"
	Notice           = "stampede.job_inst.notice"
	StartNews        = "stampede.job_inst.start.info"
	Memory           = "stampede.job_inst.memory"
	ScriptDeferred   = "stampede.job_inst.deferred"
	DAGMan           = "stampede.xwf.dagman"
	Factory          = "stampede.xwf.factory"
)

// CommandPrefix begins the name of each field that holds a command of a submit file.
const CommandPrefix = "sub_"

// Two such fields hold no command, but tell of the file.
const (
	Overrides  = "overrides"  // the attributes that it may set by their own names, as in +Requirements
	Incomplete = "incomplete" // it does not say all that a plain job was
)
