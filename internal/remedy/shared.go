package remedy

import (
	"path/filepath"
	"slices"
	"stampede/internal/fix"
	"stampede/internal/submitdir"
	"strings"
)

// mayLowerOthers reports whether a raise in a file could cut the limit of jobs that are not this run's. own is what
// the file's text gives this run's nodes.
func (s *runFiles) mayLowerOthers(file *submitFile, text string, limit fix.Limit, own []ownLimit) bool {
	// There is no telling what a command line gives, or which DAGs use a file that lies elsewhere.
	if slices.ContainsFunc(own, ownLimit.isGiven) && (s.IsPlain() || !s.holds(file.path)) {
		return true
	}
	theirs := s.neighbours().byPath[file.path]
	return theirs != nil && slices.ContainsFunc(s.limitsIn(theirs, text, limit), func(l ownLimit) bool {
		return l.set && (!l.number || l.amount > limit.To)
	})
}

// neighbours returns the files of the other DAGs in the run's folder and in the folders just below it.
func (s *runFiles) neighbours() *runFiles {
	if s.others != nil {
		return s.others
	}
	s.others = &runFiles{Workflow: s.Workflow, byPath: map[string]*submitFile{}, firstDAGs: slices.Clone(s.firstDAGs)}
	for _, pattern := range []string{"*.dag", "*/*.dag"} {
		names, _ := submitdir.GlobIn(s.Dir())(pattern)
		for _, name := range names {
			// One that cannot be read cannot be run.
			_ = s.others.visit(launch{dir: s.Dir(), dags: []string{name}, useDAGDir: true}, "", 0)
		}
	}
	return s.others
}

// holds reports whether a path with no links in it lies in the run's folder.
func (w *Workflow) holds(path string) bool {
	home, err := filepath.EvalSymlinks(w.Dir())
	return err == nil && strings.HasPrefix(path, home+"/")
}
