package remedy

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"stampede/internal/condor/schedd"
	"stampede/internal/condor/submit"
	"stampede/internal/fix"
	"stampede/internal/text/words"
	"strconv"
)

// Edit is a change to one attribute of some queued jobs. It is stored before it is made, for an undo.
type Edit struct {
	Attribute string   `json:"attribute"`
	From      string   `json:"from"`
	To        string   `json:"to"`
	IDs       []string `json:"ids"` // of jobs, or of one factory
}

// Raise is a planned raise of a limit, or the undoing of all raises.
type Raise struct {
	Files []string
	Edits []Edit // factories first, since their edits overwrite their jobs'
	Gaps  []Gap
	// Open are those of the Files that take the value from VARS. A DAG that we cannot see may give them a higher one.
	Open []string

	queue    *Queue
	rewrites []rewrite
}

// Size says in words how much the change touches.
func (r *Raise) Size() string {
	jobs := 0
	for _, edit := range r.Edits {
		jobs += len(edit.IDs)
	}
	return reach(len(r.Files), jobs)
}

// reach names the files and the jobs that a change touches, or only those of which there are any.
func reach(files, jobs int) string {
	switch {
	case files == 0 && jobs > 0:
		return words.Count(jobs, "queued job")
	case jobs == 0 && files > 0:
		return words.Count(files, "submit file")
	}
	return words.Count(files, "submit file") + " and " + words.Count(jobs, "queued job")
}

// Uneven reports whether one line in a submit file would lower the limit of some jobs.
func (r *Raise) Uneven() bool {
	return slices.ContainsFunc(r.Gaps, func(g Gap) bool { return g.Reason == unevenGap || g.Reason == sharedGap })
}

// Outside returns the edited files that do not lie in the run's folder, and so may serve other runs.
func (r *Raise) Outside() []string {
	return slices.DeleteFunc(slices.Clone(r.Files), r.queue.workflow.holds)
}

// Empty reports whether it changes nothing.
func (r *Raise) Empty() bool { return len(r.Files)+len(r.Edits) == 0 }

func (r *Raise) rewrite(file *submitFile, edited string) {
	if edited != file.text {
		r.rewrites, r.Files = append(r.rewrites, rewrite{file.path, file.text, edited}), append(r.Files, file.path)
	}
}

func (r *Raise) edit(job schedd.Job, attribute, to string) {
	edit := Edit{attribute, job.Limits[attribute], to, []string{job.ID()}}
	i := slices.IndexFunc(r.Edits, func(e Edit) bool {
		_, proc := splitID(e.IDs[0])
		return e.Attribute == attribute && e.From == edit.From && e.To == to && proc >= 0
	})
	switch {
	case job.IsFactory():
		r.Edits = slices.Insert(r.Edits, 0, edit)
	case i < 0:
		r.Edits = append(r.Edits, edit)
	default:
		r.Edits[i].IDs = append(r.Edits[i].IDs, job.ID())
	}
}

// Amount returns a job's limit, if that is a plain number.
func Amount(job schedd.Job, attribute string) (int64, bool) {
	amount, err := strconv.ParseInt(job.Limits[attribute], 10, 64)
	return amount, err == nil
}

// PlanRaise works out what a fix changes in the files and the queue. It lowers nothing, so it replaces an expression
// only for a job that has run out under it.
func (q *Queue) PlanRaise(f fix.Fix) (*Raise, error) {
	r, limit, to := &Raise{queue: q}, *f.Limit, fmt.Sprint(f.Limit.To)
	if err := r.planFiles(f); err != nil {
		return nil, err
	}
	ranOut, listed := map[string]bool{}, map[string]bool{}
	for _, job := range f.Queued {
		ranOut[job.ID] = true
	}
	for _, job := range f.Siblings {
		listed[job.ID] = true
	}
	fits := func(job schedd.Job) bool {
		amount, number := Amount(job, limit.Attribute)
		return number && amount <= limit.To || !number && ranOut[job.ID()] && job.Limits[limit.Attribute] != ""
	}
	factories := slices.DeleteFunc(slices.Clone(f.Factories), func(cluster int) bool {
		return slices.ContainsFunc(q.Jobs, func(job schedd.Job) bool { return job.Cluster == cluster && !job.Leaving() && !fits(job) })
	})
	for _, job := range q.Jobs {
		wanted := ranOut[job.ID()] || listed[job.ID()] || slices.Contains(factories, job.Cluster)
		if wanted && !job.Leaving() && fits(job) && job.Limits[limit.Attribute] != to {
			r.edit(job, limit.Attribute, to)
		}
	}
	return r, nil
}

func (r *Raise) planFiles(f fix.Fix) error {
	s, err := r.queue.workflow.readFiles()
	if err != nil {
		return err
	}
	s.gaps = nil // those are an exclusion's
	seen := map[*submitFile]bool{}
	for _, name := range f.SubmitFiles {
		resolved, _ := filepath.EvalSymlinks(s.locate(s.Dir(), submit.OriginalPath(name)))
		if file := s.byPath[resolved]; file == nil {
			s.miss(name, unreadGap)
		} else if !seen[file] {
			edited, gap := s.raiseFile(file, *f.Limit)
			if r.rewrite(file, edited); gap != "" {
				s.miss(name, gap)
			} else if edited != file.text && slices.ContainsFunc(s.limitsIn(file, file.text, *f.Limit), ownLimit.isGiven) {
				r.Open = append(r.Open, file.path)
			}
			seen[file] = true
		}
	}
	for _, job := range slices.Concat(f.Queued, f.Failed) {
		if job.SubmitFile == "" && !s.IsPlain() {
			s.miss(job.Node, unreadGap)
		}
	}
	r.Gaps = s.gaps
	return nil
}

// Apply makes the change, within Workflow.Change. If it is cut short, planning and applying again carries on.
func (r *Raise) Apply(ctx context.Context) error {
	if err := r.queue.workflow.rewriteAll(r.rewrites); err != nil {
		return err
	}
	var refusals []error
	for _, edit := range r.Edits {
		if cluster, proc := splitID(edit.IDs[0]); proc < 0 {
			refusals = append(refusals, schedd.SetFactory(ctx, cluster, edit.Attribute, edit.To))
		} else {
			refusals = append(refusals, schedd.Set(ctx, edit.IDs, edit.Attribute, edit.To))
		}
	}
	refusal := errors.Join(refusals...)
	if refusal == nil {
		return nil
	}
	if err := r.queue.Refresh(ctx); err != nil { // condor_qedit also fails for jobs that have just ended
		return errors.Join(refusal, err)
	}
	jobs := r.queue.ByID()
	for _, edit := range r.Edits {
		for _, id := range edit.IDs {
			if job, queued := jobs[id]; queued && job.Limits[edit.Attribute] != edit.To {
				return refusal
			}
		}
	}
	return nil
}
