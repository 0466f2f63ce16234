package condor

// DAGMan names its files after the DAG file, with these endings.
const (
	LogSuffix        = ".dagman.out"
	NodeLogSuffix    = ".nodes.log"  // the job event log that it reads
	SubmissionSuffix = ".condor.sub" // its own submit file
)

// CopyNote begins the line that Stampede's copy of a submit file adds to the log of each of its jobs. The copy's mark follows.
const CopyNote = "Submitted again by Stampede, from copy "
