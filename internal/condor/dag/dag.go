// Package dag reads DAG files, with their splices and includes, and rescue files.
//
// A line that cannot be read is reported and the rest is still used, since DAGMan may have accepted the file.
package dag

// Limits, set far above real use.
const (
	MaxDepth    = 32         // of splices and includes
	MaxFiles    = 100_000    // read for one DAG
	MaxNodes    = 10_000_000 // of one DAG
	MaxEdges    = 20_000_000 // of one DAG
	MaxText     = 1 << 30    // bytes, counting a file each time it is spliced or included
	MaxCommands = 20_000_000 // on nodes, counting ALL_NODES once for each
)

// DAG is a workflow's graph.
type DAG struct {
	Nodes    []*Node
	Edges    []Edge
	Problems []Problem

	byName map[string]*Node
}

// Node returns the node that DAGMan's log calls by that name, or nil.
func (d *DAG) Node(name string) *Node { return d.byName[name] }

// Edge says that Child waits for Parent.
type Edge struct{ Parent, Child *Node }

// Problem is a line or a file that could not be read.
type Problem struct {
	File    string
	Line    int
	Message string
}

// Node is one node.
type Node struct {
	Name   string // with its splices' names, joined by +
	Role   string // "subdag", "final", "service", "provisioner" or ""
	File   string // its submit file, or the DAG file of a sub-DAG
	Inline string // its submit description, if that is in the DAG file
	Dir    string // that File and the job's own paths are relative to
	Noop   bool
	Done   bool

	Pre, Post string // commands
	Vars      []Var

	Retries                          int
	UnlessExit, AbortOn, AbortReturn *int
}

// Var is a macro that the DAG sets for a node's submit file.
type Var struct{ Name, Value string }
