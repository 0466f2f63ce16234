package remedy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"stampede/internal/condor/schedd"
	"stampede/internal/condor/submit"
	"stampede/internal/submitdir"
	"stampede/internal/text/secret"
	"stampede/workflow"
	"strings"
)

// Resubmission is a plan to submit some of a run's plain jobs again, from copies of their submit files.
type Resubmission struct {
	Copies []Copy
	Gaps   []Gap

	workflow *Workflow
}

// Copy is a submit file that queues some of the items of another.
type Copy struct {
	Path, Dir string // Dir is where it is submitted
	Jobs      []*workflow.Job

	text     string
	attempts []int // that each job had had
}

// Command submits it.
func (c Copy) Command() []string { return []string{"condor_submit", c.Path} }

// LastAttempt returns nil for a job that has had none.
func LastAttempt(job *workflow.Job) *workflow.Attempt {
	if len(job.Attempts) == 0 {
		return nil
	}
	return job.Attempts[len(job.Attempts)-1]
}

// Unsuccessful returns the plain jobs that have left the queue without passing. One that was removed while it was
// held has failed too.
func Unsuccessful(run *workflow.Run) (failed, removed []*workflow.Job) {
	for _, job := range run.Jobs {
		switch last := LastAttempt(job); {
		case last == nil || last.Outcome == "" || last.Outcome == workflow.Success:
		case last.Stage == workflow.StageHeld || last.Outcome == workflow.Failure && last.RemovedBy != workflow.ByUser:
			failed = append(failed, job)
		default:
			removed = append(removed, job)
		}
	}
	return failed, removed
}

// PlanResubmission changes nothing. The copies are of the files as they are now, with any edit.
func (w *Workflow) PlanResubmission(jobs []*workflow.Job) *Resubmission {
	r, missed := &Resubmission{workflow: w}, &runFiles{}
	byFile := map[string][]*workflow.Job{}
	for _, job := range jobs {
		path := submit.OriginalPath(job.SubmitFile)
		byFile[path] = append(byFile[path], job)
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		c, err := w.copyFor(path, byFile[path])
		if err == nil {
			r.Copies = append(r.Copies, c)
			continue
		}
		for _, job := range byFile[path] {
			missed.miss(job.Node, err.Error()+"; submit them again by hand")
		}
	}
	r.Gaps = missed.gaps
	return r
}

func (w *Workflow) copyFor(name string, jobs []*workflow.Job) (c Copy, err error) {
	if name == "" {
		return c, errors.New("no submit file names their log")
	}
	path := resolve(w.Dir(), name)
	c = Copy{Jobs: jobs, Dir: w.submittedIn(path)}
	files := map[string]*submit.File{}
	read := func(path string) *submit.File {
		if files[path] == nil {
			files[path] = w.readWhole(path, c.Dir)
		}
		return files[path]
	}
	var indexes []int
	for _, job := range jobs {
		i, err := indexOf(job, read(resolve(w.Dir(), job.SubmitFile)), read(path))
		if err != nil {
			return c, fmt.Errorf("%s %w", name, err)
		}
		indexes, c.attempts = append(indexes, i), append(c.attempts, len(job.Attempts))
	}
	c.text, err = read(path).Only(indexes)
	for n := 1; c.Path == "" || exists(c.Path); n++ {
		c.Path = submit.CopyPath(path, n)
	}
	return c, err
}

// indexOf finds a job in its original submit file, by way of the file that it last came from.
func indexOf(job *workflow.Job, from, original *submit.File) (int, error) {
	same := func(j submit.Job) bool {
		item, _ := j.Original()
		return secret.Mask(item) == job.Item
	}
	last := LastAttempt(job)
	_, proc := splitID(last.SchedID)
	queued, found := procIn(from, proc, last.Description.Command("executable"))
	if found {
		queued, found = procIn(original, queued.OriginalProc(), last.Description.Command("executable"))
	}
	if !found || !same(queued) {
		return 0, errors.New("no longer queues what it did, or the log does not show which items they were")
	}
	if command := queued.FromCommandLine(); command != "" {
		return 0, fmt.Errorf("has a macro in %s that must have come from the command line", command)
	}
	return queued.Index(), nil
}

// procIn returns a file's job by its proc. Of several clusters, only one may have that proc and program.
func procIn(file *submit.File, proc int, program string) (job submit.Job, found bool) {
	for cluster := range file.Clusters() {
		candidate, has := file.JobIn(cluster, proc)
		if !has {
			continue
		}
		if own, _ := candidate.Value("executable", nil); file.Clusters() > 1 && filepath.Base(own) != filepath.Base(program) {
			continue
		}
		if found {
			return job, false
		}
		job, found = candidate, true
	}
	return job, found
}

func anyCluster(name string) (string, bool) {
	return "*", strings.EqualFold(name, "cluster") || strings.EqualFold(name, "clusterid")
}

func (w *Workflow) readWhole(path, dir string) *submit.File {
	read := func(path string) (string, error) { return w.owner.Read(resolve(dir, path), submit.MaxText) }
	text, _ := read(path) // one that cannot be read queues nothing
	return submit.Read(path, text, submit.Options{Read: read, Glob: submitdir.GlobIn(dir)})
}

// submittedIn returns the folder from which a file's log leads to one that is there: its own, or one above it.
func (w *Workflow) submittedIn(path string) string {
	for dir := filepath.Dir(path); strings.HasPrefix(dir+"/", w.Dir()+"/"); dir = filepath.Dir(dir) {
		if first, found := w.readWhole(path, dir).Job(0); found {
			log, _ := first.Value("log", anyCluster)
			in, _ := first.Value("initialdir", anyCluster)
			also, _ := first.Value("initial_dir", anyCluster)
			if !filepath.IsAbs(log) {
				log = filepath.Join(cmp.Or(in, also), log)
			}
			if logs, _ := submitdir.GlobIn(dir)(log); len(logs) > 0 {
				return dir
			}
		}
	}
	return filepath.Dir(path)
}

// Apply writes and submits the copies, and calls submitted after each. look reads what is new in the logs, which tell
// whether someone has been quicker. So after a kill, planning and applying again submits nothing twice.
func (r *Resubmission) Apply(ctx context.Context, look func() (*workflow.Run, error), submitted func(Copy)) error {
	claim, err := r.workflow.claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	if _, err := look(); err != nil {
		return err
	}
	for _, c := range r.Copies {
		if !slices.EqualFunc(c.Jobs, c.attempts, func(job *workflow.Job, n int) bool { return len(job.Attempts) == n }) {
			return errors.New("some of the jobs have meanwhile been submitted again")
		}
		file, err := os.OpenFile(c.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) // the original may hold a secret
		if err != nil {
			return err
		}
		_, err = file.WriteString(c.text)
		if err = errors.Join(err, file.Close()); err == nil {
			_, err = schedd.Call(context.WithoutCancel(ctx), c.Dir, c.Command()[0], c.Command()[1:]...)
		}
		if err != nil {
			return errors.Join(err, os.Remove(c.Path))
		}
		submitted(c)
	}
	return nil
}
