package ingest

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"stampede/internal/condor"
	"stampede/internal/condor/dag"
	"stampede/internal/condor/dagmanlog"
	"stampede/internal/condor/eventlog"
	"stampede/internal/pegasus/braindump"
	"stampede/internal/runfs"
	"stampede/internal/tail"
	"strings"
	"time"
)

// Finder finds DAGMan's logs in a tree again and again. A folder that has not changed costs one stat.
type Finder struct {
	top    folder
	roots  []string       // as the folders stood at their latest listings
	family map[string]kin // by log
}

type folder struct {
	path      string
	modified  time.Time
	listAgain time.Time // not before, so that a huge and busy folder is not listed all the time
	logs      []string
	below     []*folder
}

// kin is how a log is related to others.
type kin struct {
	id, rootID string   // Pegasus's
	children   []string // the logs of its SUBDAG nodes
}

// NewFinder returns a Finder of the workflows at or under path.
func NewFinder(path string) *Finder {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return &Finder{top: folder{path: path}}
}

// Logs returns the logs of the root workflows that are there now, sorted. It passes over folders that it may not read.
func (f *Finder) Logs() ([]string, error) {
	info, err := os.Stat(f.top.path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return singleLog(f.top.path)
	}
	if f.top.refresh() {
		f.roots = f.rootsAmong(f.top.appendLogs(nil))
		slices.Sort(f.roots)
	}
	return slices.Clone(f.roots), nil
}

func singleLog(path string) ([]string, error) {
	if _, err := os.Stat(path + condor.LogSuffix); err == nil {
		return []string{path + condor.LogSuffix}, nil
	}
	if strings.HasSuffix(path, condor.LogSuffix) || isLog(path, eventlog.Begins) || isLog(path, isDAGManLine) {
		return []string{path}, nil
	}
	return nil, fmt.Errorf("%s is not a dagman.out, a DAG file with its dagman.out beside it, or an HTCondor job event log", path)
}

// refresh lists again the folders that have changed, from this one down, and reports whether there were any.
func (d *folder) refresh() (changed bool) {
	info, err := os.Stat(d.path)
	if err != nil {
		changed = len(d.logs)+len(d.below) > 0
		*d = folder{path: d.path}
		return changed
	}
	if changed = !d.modified.Equal(info.ModTime()) && time.Now().After(d.listAgain); changed {
		d.list(info.ModTime())
	}
	for _, below := range d.below {
		changed = below.refresh() || changed
	}
	return changed
}

func (d *folder) appendLogs(logs []string) []string {
	logs = append(logs, d.logs...)
	for _, below := range d.below {
		logs = below.appendLogs(logs)
	}
	return logs
}

func (d *folder) list(modified time.Time) {
	const restPerEntry, clockGrain = 100 * time.Microsecond, 2 * time.Second
	known := make(map[string]*folder, len(d.below))
	for _, below := range d.below {
		known[below.path] = below
	}
	entries, _ := os.ReadDir(d.path) // a shared tree has other people's folders
	*d = folder{path: d.path, modified: modified, listAgain: time.Now().Add(time.Duration(len(entries)) * restPerEntry)}
	if time.Since(modified).Abs() < clockGrain {
		d.modified = time.Time{} // it may change again within the same tick
	}
	isPegasus := false
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() && name != ".git":
			path := filepath.Join(d.path, name)
			d.below = append(d.below, cmp.Or(known[path], &folder{path: path}))
		case strings.HasSuffix(name, condor.LogSuffix) && entry.Type()&^fs.ModeSymlink == 0:
			d.logs = append(d.logs, filepath.Join(d.path, name))
		case slices.Contains(braindump.Names, name):
			isPegasus = true
		}
	}
	if isPegasus && len(d.logs) > 0 {
		d.below = nil // they hold job files, and sub-workflows that their parent leads to
	}
}

// rootsAmong drops the logs that belong to sub-workflows of the others.
func (f *Finder) rootsAmong(logs []string) []string {
	if len(logs) < 2 {
		return logs
	}
	family, claimed := make(map[string]kin, len(logs)), map[string]bool{}
	for _, log := range logs {
		k, known := f.family[log]
		if !known {
			k = kinOf(log)
		}
		family[log], claimed[k.id] = k, k.id != ""
		for _, child := range k.children {
			claimed[child] = child != log
		}
	}
	f.family = family
	return slices.DeleteFunc(logs, func(log string) bool {
		k := family[log]
		return claimed[log] || k.rootID != k.id && claimed[k.rootID]
	})
}

func kinOf(log string) (k kin) {
	log, owner, _ := runfs.Locate(log) // if that fails, so do the reads
	if dump := readBraindump(log, owner); dump != nil {
		return kin{id: dump["wf_uuid"], rootID: dump["root_wf_uuid"]}
	}
	p := places{logPath: log, dir: filepath.Dir(log), workDir: filepath.Dir(log), owner: owner}
	head, _, _ := owner.ReadAt(log, 0, logEndToSniff/2)
	for text := range strings.Lines(head) {
		if line := dagmanlog.Parse(tail.Clean(text)); line.Kind == dagmanlog.NodeLog {
			p.noteNodeLog(line.Text)
		} else if line.Kind == dagmanlog.UseDAGDir {
			p.usesDAGDir = true
		} else if line.Kind == dagmanlog.Parsing {
			p.noteDAGArgument(line.Text)
			break
		}
	}
	if graph, err := dag.Parse(p.dagPath(), p.readDAGFile); err == nil {
		for _, n := range graph.Nodes {
			if n.Role == "subdag" {
				k.children = append(k.children, p.locate(inDir(n.Dir, n.File))+condor.LogSuffix)
			}
		}
	}
	return k
}
