package diagnosis

import (
	"stampede/jobtree"
	"stampede/workflow"
)

const (
	// alwaysCurrent is the number of attempts up to which a tree is cheap enough to fit for every report.
	alwaysCurrent = 2000
	// refitGrowth: past that, it is fitted again when the attempts have grown by one part in this many.
	refitGrowth = 10
)

// trees fits trees to the first so many ended attempts. How many depends on the steps alone; the fitting waits until a
// report needs it.
type trees struct {
	attempts      []*workflow.Attempt
	due, flagged  int
	latest, early fitted
}

type fitted struct {
	attempts int
	tree     *jobtree.Tree
}

func (t *trees) add(attempt *workflow.Attempt) {
	t.attempts = append(t.attempts, attempt)
	if n := len(t.attempts); n <= alwaysCurrent || (n-t.due)*refitGrowth >= t.due {
		t.due = n
	}
}

func (t *trees) flag() { t.flagged = len(t.attempts) }

func (t *trees) current(ended bool) *jobtree.Tree {
	if ended {
		return t.latest.of(t.attempts)
	}
	return t.latest.of(t.attempts[:t.due])
}

func (t *trees) atFlag() *jobtree.Tree { return t.early.of(t.attempts[:t.flagged]) }

func (f *fitted) of(attempts []*workflow.Attempt) *jobtree.Tree {
	if len(attempts) == 0 {
		return nil
	}
	if f.attempts != len(attempts) {
		*f = fitted{len(attempts), jobtree.Fit(attempts)}
	}
	return f.tree
}
