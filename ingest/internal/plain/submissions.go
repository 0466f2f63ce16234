package plain

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"stampede/ingest/internal/stream"
	"stampede/internal/condor/eventlog"
	"stampede/internal/submitdir"
	"strconv"
	"strings"
)

// submission is one cluster, and what is known of where it came from.
type submission struct {
	cluster  int32
	batch    string
	file     *submitFile // nil if none names its log
	hasItems bool        // the file still queues what it did then
	part     int         // which of the file's clusters it is, from 0

	isReplaced bool // some of its held jobs have been submitted again

	repeats   []*job // that its next procs in the log repeatsIn submit again
	repeatsIn *log
}

// submissions matches clusters to submit files. A log names none but Stampede's own copies, but a submit file names its log.
type submissions struct {
	run       *stream.Stream
	inProject []string
	byCluster map[int32]*submission

	byDir map[string][]string
	files map[[2]string]*submitFile // by path and folder of submission
}

// mostCandidates bounds the files that one cluster is tried against, where a script has written one for each job.
const mostCandidates = 50

// forget drops the files that have been read, which may be edited before the next submission.
func (ss *submissions) forget() { ss.byDir, ss.files = nil, nil }

// of returns the submission of a record's cluster.
func (ss *submissions) of(l *log, r *record) *submission {
	s := ss.byCluster[r.ID.Cluster]
	if s != nil {
		return s
	}
	s = &submission{cluster: r.ID.Cluster}
	mark := ""
	if ss.byCluster[s.cluster] = s; r.Details != nil {
		s.batch, mark = strings.Clone(r.Details.Batch), r.Details.Copy
	}
	var fitting []*submitFile
	for _, f := range ss.candidates(l) {
		if f.mark == mark && f.mayLogTo(l.path) {
			fitting = append(fitting, f)
		}
	}
	best, procs := -1, 0
	for _, f := range fitting {
		isUnchanged := !f.modified.After(r.at.Add(clockSlack))
		_, sure := f.Jobs()
		part := ss.partOf(s.cluster, f)
		fit := f.fit(l, r, part)
		hasItems := sure && fit > 0 && !l.isEditAfter(r, f.listed, ss.run.Owner)
		if hasItems && r.Code == eventlog.Submit && r.ID.Proc == 0 && f.sharesLog(part) && (len(fitting) > 1 || !isUnchanged || f.matches()) {
			if procs == 0 {
				procs = l.procsOf(s.cluster)
			}
			hasItems = procs == f.Procs(part)
		}
		// Of files that fit alike, the latest that was there at the time is the likeliest.
		score := 2 * fit
		if hasItems {
			score += 8
		}
		if isUnchanged {
			score++
		}
		if score > best || score == best && isUnchanged && f.modified.After(s.file.modified) {
			best, s.file, s.hasItems, s.part = score, f, hasItems, part
		}
	}
	return s
}

// partOf returns which of a file's clusters this one would be. One condor_submit numbers them in a row.
func (ss *submissions) partOf(cluster int32, f *submitFile) int {
	if before := ss.byCluster[cluster-1]; before != nil && before.file != nil && before.file.path == f.path && before.part+1 < f.Clusters() {
		return before.part + 1
	}
	return 0
}

// candidates returns the submit files near a log.
func (ss *submissions) candidates(l *log) (files []*submitFile) {
	if ss.files == nil {
		ss.byDir, ss.files = map[string][]string{}, map[[2]string]*submitFile{}
		for _, path := range ss.inProject {
			ss.byDir[filepath.Dir(path)] = append(ss.byDir[filepath.Dir(path)], path)
		}
	}
	try := func(paths []string, dir string) {
		if len(paths) > mostCandidates { // only one that is named like the log
			paths = []string{filepath.Join(filepath.Dir(paths[0]), stem(l.path)+filepath.Ext(paths[0]))}
		}
		for _, path := range paths {
			key := [2]string{path, dir}
			if ss.files[key] == nil {
				ss.files[key] = readSubmitFile(ss.run, path, dir)
			}
			if !slices.Contains(files, ss.files[key]) {
				files = append(files, ss.files[key])
			}
		}
	}
	inRun := ss.run.Dir + "/"
	for dir, up := filepath.Dir(l.path), 0; dir != "/" && (up <= submitdir.FoldersAbove || strings.HasPrefix(dir+"/", inRun)); dir, up = filepath.Dir(dir), up+1 {
		paths, listed := ss.byDir[dir]
		if !listed && (ss.inProject == nil || !strings.HasPrefix(dir+"/", inRun)) {
			if len(files) > 0 {
				break
			}
			paths = submitdir.SubmitFilesIn(dir)
			ss.byDir[dir] = paths
		}
		try(paths, dir)
	}
	if len(ss.inProject) <= mostCandidates { // as after condor_submit submit/job.sub
		try(ss.inProject, ss.run.Dir)
	} else {
		try(ss.byDir[filepath.Dir(l.path)], ss.run.Dir)
	}
	return files
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

var anyMacro = regexp.MustCompile(`\$+\w*\([^)]*\)+`)

// mayLogTo reports whether the file's log could be this one, for some values of its macros.
func (f *submitFile) mayLogTo(log string) bool {
	for i := range min(len(f.Queues), mostCandidates) {
		d := f.Description(i)
		path := strings.Trim(d.Get("log", func(string) (string, bool) { return "", false }), `"`)
		if path == "" {
			continue
		}
		pattern := strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(anyMacro.ReplaceAllString(path, "*"))
		isHere := !filepath.IsAbs(path) && d.Raw("initialdir")+d.Raw("initial_dir") == "" && !strings.Contains(filepath.Dir(pattern), "*")
		if isHere && filepath.Join(f.dir, filepath.Dir(pattern)) != filepath.Dir(log) {
			continue
		}
		if matches, _ := filepath.Match(filepath.Base(pattern), filepath.Base(log)); matches {
			return true
		}
	}
	return len(f.Queues) > mostCandidates
}

// fit counts the signs that a record's proc is the file's job of that number: its log, its batch name, its error file.
func (f *submitFile) fit(l *log, r *record, part int) (signs int) {
	item, found := f.JobIn(part, max(int(r.ID.Proc), 0))
	macros := ofCluster(strconv.Itoa(int(r.ID.Cluster)))
	if !found || !f.logsTo(item, macros, l.path) {
		return 0
	}
	if batch, _ := item.Value("batch_name", macros); batch != "" && r.Details != nil && strings.Trim(batch, `"`) == r.Details.Batch {
		signs++
	}
	path, _ := f.pathOf(item, "error", macros)
	if _, err := os.Stat(path); err == nil {
		signs++
	}
	return signs + 1
}

// sharesLog reports whether all the jobs of one of the file's clusters write to one log, which can then tell how many they were.
func (f *submitFile) sharesLog(part int) bool {
	first, _ := f.JobIn(part, 0)
	last, _ := f.JobIn(part, f.Procs(part)-1)
	a, _ := f.pathOf(first, "log", ofCluster(""))
	b, _ := f.pathOf(last, "log", ofCluster(""))
	return a == b
}

// matches reports whether the file's items are whatever files there are now.
func (f *submitFile) matches() bool {
	for i := range f.Queues {
		if f.Queues[i].Matched {
			return true
		}
	}
	return false
}
