// Package jobtree fits a regression tree that predicts whether an attempt will fail, from its job name, job type,
// user, site, host and queue delay.
//
// It grows the trees that R's rpart grows with its defaults. A tree describes the failures; it is no test of a host,
// since among many hosts it finds a split in pure noise.
package jobtree

// Tree is a fitted tree.
type Tree struct {
	Attempts int   `json:"attempts" doc:"How many ended attempts it was fitted to"`
	Root     *Node `json:"root"`
}

// Node is a set of attempts. Node i has the children 2i and 2i+1, of which the first fails less.
type Node struct {
	ID        int        `json:"id"`
	Attempts  int        `json:"attempts"`
	Failures  int        `json:"failures"`
	Condition *Condition `json:"condition" doc:"What leads here from the parent; null at the root"`
	Children  []*Node    `json:"children" doc:"None or two"`
	Sentence  string     `json:"sentence" doc:"The path to this node and its counts, in words"`
}

// Condition is one side of a split.
type Condition struct {
	Variable string   `json:"variable" enum:"job_name,job_type,user,site,host,delay"`
	Levels   []string `json:"levels" doc:"The values on this side, sorted; empty for delay"`
	Below    *float64 `json:"below" doc:"Seconds of delay"`
	AtLeast  *float64 `json:"at_least" doc:"Seconds of delay"`
}
