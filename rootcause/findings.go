// Package rootcause says what is to blame for a run's failures: hosts, programs, an outage, or nothing in particular.
//
// Every accusation carries its counts, and a host is judged only against other hosts that ran the same kind of job.
// The findings are a pure function of the steps observed.
package rootcause

import "time"

// Findings are all that is known about the causes of a run's failures. No list is nil.
type Findings struct {
	Causes     []Cause     `json:"causes" doc:"By failures explained, scattered last"`
	Hosts      []Host      `json:"hosts" doc:"Worst first"`
	Signatures []Signature `json:"signatures" doc:"Commonest first"`
	LostWork   *LostWork   `json:"lost_work" doc:"Null if no interruption threw work away"`
}

// Kind is what a group of failures follows.
type Kind string

// The kinds of cause.
const (
	KindHost           Kind = "host"
	KindJobName        Kind = "job_name"
	KindJobNameOnHosts Kind = "job_name_on_hosts"
	KindJob            Kind = "job"
	KindOutage         Kind = "outage"
	KindDelay          Kind = "delay"
	KindHeld           Kind = "held"
	KindSetup          Kind = "setup"
	KindUser           Kind = "user"
	KindScattered      Kind = "scattered"
)

// Cause explains some of the failures.
type Cause struct {
	Kind     Kind       `json:"kind" enum:"host,job_name,job_name_on_hosts,job,outage,delay,held,setup,user,scattered"`
	Summary  string     `json:"summary" doc:"One sentence, with the counts that it rests on"`
	Failures int        `json:"failures"`
	JobNames []string   `json:"job_names"`
	Hosts    []string   `json:"hosts"`
	First    *time.Time `json:"first_seen"`
	Last     *time.Time `json:"last_seen"`
	Example  *Example   `json:"example"`
}

// Example is one failure, to stand for many.
type Example struct {
	Workflow  string `json:"workflow_id"`
	Node      string `json:"job"`
	Host      string `json:"host"`
	Ending    string `json:"ending" doc:"Such as \"exit 127\" or \"signal 11 (SIGSEGV)\""`
	ErrorText string `json:"error_text"`
	ErrorFile string `json:"error_file"`
}

// Verdict is what the evidence says of a host.
type Verdict string

// The verdicts.
const (
	OK      Verdict = "ok"
	Slow    Verdict = "slow"
	Suspect Verdict = "suspect"
	Exclude Verdict = "exclude"
)

// Host is one execute host's record in a run.
type Host struct {
	Name     string   `json:"name"`
	Site     string   `json:"site"`
	Attempts int      `json:"attempts"`
	Failures int      `json:"failures"`
	Verdict  Verdict  `json:"verdict" enum:"ok,slow,suspect,exclude"`
	Slowdown *float64 `json:"slowdown" doc:"Its jobs' run times over the usual ones"`
	Evidence string   `json:"evidence" doc:"Why the verdict is not ok"`
}

// Signature is a group of failures that look alike.
type Signature struct {
	Ending    string    `json:"ending"`
	Pattern   string    `json:"pattern" doc:"The error line or hold reason, with its numbers and paths masked"`
	Failures  int       `json:"failures"`
	JobNames  []string  `json:"job_names"`
	HostCount int       `json:"host_count"`
	First     time.Time `json:"first_seen"`
	Last      time.Time `json:"last_seen"`
	CoreHours float64   `json:"wasted_core_hours"`
	Example   Example   `json:"example"`
}

// LostWork is what evictions and other interruptions threw away.
type LostWork struct {
	Interruptions      int     `json:"interruptions"`
	CoreHours          float64 `json:"wasted_core_hours"`
	MeanSecondsBetween float64 `json:"mean_seconds_between"`
	CheckpointCost     float64 `json:"checkpoint_cost_seconds" doc:"Assumed"`
	CheckpointEvery    float64 `json:"checkpoint_every_seconds"`
	Summary            string  `json:"summary"`
}
