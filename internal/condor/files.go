package condor

// DAGMan names its files after the DAG file, with these endings.
const (
	LogSuffix        = ".dagman.out"
	NodeLogSuffix    = ".nodes.log"  // the job event log that it reads
	SubmissionSuffix = ".condor.sub" // its own submit file
)
