package ingest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"stampede/internal/condor/dag"
	"stampede/internal/condor/dagmanlog"
	"stampede/internal/condor/eventlog"
	"stampede/internal/pegasus/braindump"
	"stampede/internal/runfs"
	"stampede/internal/tail"
	"strings"
	"time"
)

// Find returns the logs of the root workflows at or under a path. The path may be a log, a DAG file, a submit
// directory or a tree of them. Job event logs are returned only where there is no dagman.out at all.
func Find(path string) ([]string, error) {
	finder := NewFinder(path)
	logs, err := finder.Logs()
	if err != nil || len(logs) > 0 {
		return logs, err
	}
	entries, err := os.ReadDir(finder.path)
	for _, entry := range entries {
		if log := filepath.Join(finder.path, entry.Name()); !strings.HasSuffix(log, ".dagman.log") &&
			isLog(log, eventlog.Begins) {
			logs = append(logs, log)
		}
	}
	isOwnLog := func(log string) bool { return !strings.HasSuffix(log, nodeLogSuffix) }
	if ofDAGs := slices.DeleteFunc(slices.Clone(logs), isOwnLog); len(ofDAGs) > 0 {
		return ofDAGs, nil // the others repeat them
	}
	if err == nil && len(logs) == 0 {
		err = fmt.Errorf("no workflow in %s: looked for *%s in it and below, and for an HTCondor job event log in it; "+
			"name the folder in which condor_submit_dag or pegasus-run was run", path, logSuffix)
	}
	return logs, err
}

// isLog reports whether one of a file's first lines passes a test.
func isLog(path string, test func(line string) bool) bool {
	owner, _ := runfs.OwnerOf(path) // if that fails, so does the read
	head, _, _ := owner.ReadAt(path, 0, 4096)
	for line := range strings.Lines(head) {
		if test(tail.Clean(line)) {
			return true
		}
	}
	return false
}

func isDAGManLine(line string) bool { return dagmanlog.Parse(line).Kind != dagmanlog.Other }

// Finder finds DAGMan's logs in a tree again and again. A folder that has not changed costs one stat.
type Finder struct {
	path    string
	folders map[string]*folder
	family  map[string]kin // by log
}

type folder struct {
	modified     time.Time
	listAgain    time.Time // not before, so that a huge and busy folder is not listed all the time
	logs, others []string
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
	return &Finder{path: path}
}

// Logs returns the logs of the root workflows that are there now, sorted. It passes over folders that it may not read.
func (f *Finder) Logs() ([]string, error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return f.singleLog()
	}
	previous := f.folders
	f.folders = make(map[string]*folder, len(previous))
	logs := f.roots(f.walk(f.path, previous, nil))
	slices.Sort(logs)
	return logs, nil
}

func (f *Finder) singleLog() ([]string, error) {
	if _, err := os.Stat(f.path + logSuffix); err == nil {
		return []string{f.path + logSuffix}, nil
	}
	if strings.HasSuffix(f.path, logSuffix) || isLog(f.path, eventlog.Begins) || isLog(f.path, isDAGManLine) {
		return []string{f.path}, nil
	}
	return nil, fmt.Errorf("%s is not a dagman.out, a DAG file with its dagman.out beside it, or an HTCondor job event log", f.path)
}

func (f *Finder) walk(dir string, previous map[string]*folder, logs []string) []string {
	info, err := os.Stat(dir)
	if err != nil {
		return logs
	}
	known := previous[dir]
	if known == nil || !known.modified.Equal(info.ModTime()) && time.Now().After(known.listAgain) {
		known = list(dir, info.ModTime())
	}
	f.folders[dir] = known
	logs = append(logs, known.logs...)
	for _, below := range known.others {
		logs = f.walk(below, previous, logs)
	}
	return logs
}

func list(dir string, modified time.Time) *folder {
	const restPerEntry, clockGrain = 100 * time.Microsecond, 2 * time.Second
	entries, _ := os.ReadDir(dir) // a shared tree has other people's folders
	listing := &folder{modified: modified, listAgain: time.Now().Add(time.Duration(len(entries)) * restPerEntry)}
	if time.Since(modified).Abs() < clockGrain {
		listing.modified = time.Time{} // it may change again within the same tick
	}
	isPegasus := false
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() && name != ".git":
			listing.others = append(listing.others, filepath.Join(dir, name))
		case strings.HasSuffix(name, logSuffix) && entry.Type()&^fs.ModeSymlink == 0:
			listing.logs = append(listing.logs, filepath.Join(dir, name))
		case slices.Contains(braindump.Names, name):
			isPegasus = true
		}
	}
	if isPegasus && len(listing.logs) > 0 {
		listing.others = nil // they hold job files, and sub-workflows that their parent leads to
	}
	return listing
}

// roots drops the logs that belong to sub-workflows of the others.
func (f *Finder) roots(logs []string) []string {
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
				k.children = append(k.children, p.locate(inDir(n.Dir, n.File))+logSuffix)
			}
		}
	}
	return k
}
