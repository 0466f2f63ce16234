package plain

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"stampede/ingest/internal/field"
	"stampede/ingest/internal/jobfiles"
	"stampede/internal/condor"
	"stampede/internal/condor/dag"
	"stampede/internal/condor/submit"
	"stampede/internal/text/jobname"
	"strconv"
	"strings"
)

var noSubmitFile = jobfiles.ParseSubmit("")

// description is what is known of one proc as it is submitted.
type description struct {
	name, item string
	identity   identity
	byCluster  bool // its work differs from one submission to the next, as where the cluster is a seed
	incomplete bool // its submit file does not say all that it was, so no copy can queue it again
	submit     *jobfiles.Submit
	file, dir  string
	vars       []dag.Var
}

func (s *submission) describe(l *log, id condor.JobID) description {
	f := s.file
	if f == nil {
		return description{name: cmp.Or(field.Tidy(s.batch), nameFromLog(l.path)), submit: noSubmitFile}
	}
	d := description{file: f.path, dir: f.dir}
	item, found := f.JobIn(s.part, int(id.Proc))
	if found && s.hasItems && f.logsTo(item, ofCluster(strconv.Itoa(int(id.Cluster))), l.path) {
		d.submit, d.identity = f.submitOf(item.Queue), f.identityOf(item)
		d.byCluster = usesCluster(item)
		d.item, _ = item.Original()
		d.item = field.Tidy(d.item)
		for _, name := range f.itemMacros(item.Queue) {
			value, _ := jobfiles.ItemMacro(item, name)
			d.vars = append(d.vars, dag.Var{Name: name, Value: value})
		}
	} else {
		d.submit = f.submitOf(&f.Queues[0])
	}
	if d.incomplete = len(f.Problems) > 0 || !found && f.Clusters() <= 1; found && !d.incomplete {
		listed, _ := item.Original()
		d.incomplete = f.needsCommandLine(item) || listed != "" && d.item == ""
	}
	program := d.submit.Get("executable", func(string) (string, bool) { return "", false })
	d.name = field.Tidy(cmp.Or(telling(program), telling(submit.OriginalPath(f.path)), s.batch, plainStem(program), stem(f.path)))
	return d
}

// logsTo reports whether an item's log is the given one. A path that is written in full may have moved since.
func (f *submitFile) logsTo(item submit.Job, macros submit.Macros, log string) bool {
	path, sure := f.pathOf(item, "log", macros)
	return path == log || !sure || !strings.HasPrefix(path, f.dir+"/") && filepath.Base(path) == filepath.Base(log)
}

// commonNames say nothing of what a job does.
var commonNames = strings.Fields("job jobs run submit batch condor wrapper script main log logfile " +
	"sh bash env python python3 rscript java perl matlab singularity apptainer")

// telling returns a file's name without its extension, if that says what the jobs do.
func telling(path string) string {
	name := plainStem(path)
	if slices.Contains(commonNames, strings.ToLower(name)) {
		return ""
	}
	return name
}

func plainStem(path string) string {
	if path = strings.Trim(path, `"`); path == "" || strings.Contains(filepath.Base(path), "$") {
		return ""
	}
	return stem(path)
}

// jobNumbers are a cluster's or a proc's, with the letter that may mark them, as in c12.p0.
var jobNumbers = regexp.MustCompile(`(^|[._-])[cp]?[0-9]+`)

// nameFromLog names jobs for their log without its numbers: fit for fit_12_0.log.
func nameFromLog(log string) string {
	name := strings.Trim(jobNumbers.ReplaceAllString(stem(log), ""), "._-0123456789")
	if name == "" || strings.EqualFold(name, "log") {
		return jobname.Nameless
	}
	return strings.Clone(name)
}

// findOutputBeside gives a job that no submit file describes the files that are named like its log.
func (j *job) findOutputBeside(l *log, id condor.JobID) {
	if j.identity != (identity{}) || j.isNode || len(j.Vars) > 0 {
		return
	}
	dir, name := filepath.Dir(l.path), stem(l.path)
	for _, command := range [][]string{{"error", "err", "stderr"}, {"output", "out", "stdout"}} {
		if written := j.submit.Get(command[0], func(string) (string, bool) { return "", false }); j.file != "" &&
			!strings.Contains(clusterOrProc.ReplaceAllString(written, ""), "$") {
			continue // the submit file names it without the item
		}
		for _, word := range command {
			for _, folder := range []string{dir, filepath.Join(dir, "..", word)} {
				path := filepath.Join(folder, name+"."+word)
				if _, err := os.Stat(path); err == nil && path != l.path {
					// With its cluster in its name, it is this attempt's alone.
					own := strings.Replace(name, strconv.Itoa(int(id.Cluster)), "$(Cluster)", 1)
					j.Vars = append(j.Vars, dag.Var{Name: command[0], Value: filepath.Join(folder, own+"."+word)})
				}
			}
		}
	}
}

var clusterOrProc = regexp.MustCompile(`(?i)\$\((cluster|clusterid|process|procid)\)`)
