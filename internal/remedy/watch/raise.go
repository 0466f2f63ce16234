package watch

import (
	"context"
	"fmt"
	"slices"
	"stampede/internal/fix"
	"stampede/internal/remedy"
	"stampede/internal/text/words"
	"time"
)

const (
	mostRaises = 4               // of one job's limit, each at least half as much again
	offerPace  = 5 * time.Minute // at which a pool that has nothing larger is asked again
)

// Bounds are the most that a raise may ask for.
type Bounds struct {
	MemoryMB, DiskKB int64
	Time             time.Duration
}

func (b Bounds) of(limit *fix.Limit) (most int64, flag string) {
	switch limit.Unit {
	case fix.MB:
		return b.MemoryMB, "--max-memory"
	case fix.KB:
		return b.DiskKB, "--max-disk"
	}
	return int64(b.Time.Seconds()), "--max-time"
}

// raised is how far the raise of one limit has got.
type raised struct {
	wanted, to int64           // by the report, and within the bounds
	bound      string          // what kept it lower, if anything did
	asked      time.Time       // when the pool was
	inFiles    bool            // every submit file has it
	dealtWith  map[string]bool // files, siblings and factories
}

// bounded returns how far a limit can be raised. It asks the pool only when the report wants another amount.
func (m *mender) bounded(ctx context.Context, f fix.Fix, r raised, now time.Time) (raised, error) {
	if r.wanted == f.Limit.To && (r.to > f.Limit.From || now.Sub(r.asked) < offerPace) {
		return r, nil
	}
	r = raised{wanted: f.Limit.To, to: f.Limit.To, asked: now, dealtWith: map[string]bool{}}
	if most, flag := m.bounds.of(f.Limit); most < r.to {
		r.to, r.bound = most, fmt.Sprintf("%s is %s", flag, f.Limit.Words(most))
	}
	switch most, bounded, err := m.offered(ctx, f, now); {
	case err != nil && !m.dryRun:
		return r, fmt.Errorf("asking what the machines offer, which --no-pool leaves out: %w", err)
	case bounded && most == 0:
		r.to, r.bound = 0, "no machine suits these jobs now"
	case bounded && most < r.to:
		r.to, r.bound = most, "the largest machine that suits them has "+f.Limit.Words(most)
	}
	return r, nil
}

func (m *mender) raise(ctx context.Context, f fix.Fix, now time.Time) error {
	key := fmt.Sprint(f.Limit.Command, f.Limit.Foreseen, f.SubmitFiles[:min(1, len(f.SubmitFiles))])
	r, err := m.bounded(ctx, f, m.raises[key], now)
	if err != nil {
		return err
	}
	defer func() { m.raises[key] = r }()
	if r.to <= f.Limit.From {
		m.askPerson(f, fmt.Sprintf("They need more than their %s of %s, but %s.", f.Limit.Command, f.Limit.Words(f.Limit.From), r.bound), now)
		return nil
	}
	f = f.RaisedTo(r.to)
	due, spent := m.due(f, mostRaises, now)
	if len(spent) > 0 {
		m.askPerson(f, fmt.Sprintf("After %d raises each, %s still ran out. Look for a leak or an endless loop.", mostRaises, named(spent)), now)
	}
	others := othersOf(f)
	if len(due)+len(f.Failed) == 0 && len(spent) > 0 {
		others = nil
	}
	if len(due) > 0 || slices.ContainsFunc(others, func(other string) bool { return !r.dealtWith[other] }) {
		if f.Queued = due; m.dryRun {
			m.pretendRaise(f, &r, now)
		} else if err := m.change(ctx, f, due, now, func(q *remedy.Queue, own []fix.Job) error { return m.raiseIn(ctx, q, f, own, &r) }); err != nil {
			return err
		}
	}
	if r.inFiles {
		m.cure(f, f.Limit.Command+" is raised")
	} else if f.Restart && len(r.dealtWith) > 0 {
		m.askPerson(f, "Give them "+f.Limit.Line(r.to)+" where their value is set, and run stampede restart.", now)
	}
	return nil
}

// othersOf names what a raise is for beside the jobs that ran out.
func othersOf(f fix.Fix) []string {
	others := slices.Concat(f.SubmitFiles, idsOf(f.Siblings))
	for _, cluster := range f.Factories {
		others = append(others, fmt.Sprint(cluster))
	}
	return others
}

func (r *raised) cover(f fix.Fix) {
	for _, other := range othersOf(f) {
		r.dealtWith[other] = true
	}
}

func (r *raised) words(f fix.Fix) string {
	text := fmt.Sprintf("%s from %s to %s", f.Limit.Command, f.Limit.Words(f.Limit.From), f.Limit.Words(r.to))
	if r.bound != "" {
		text += " (" + r.bound + ")"
	}
	return text
}

func (m *mender) pretendRaise(f fix.Fix, r *raised, now time.Time) {
	release := ", and release those that are held"
	if f.Limit.Foreseen {
		release = ""
	}
	m.say("would raise %s in %s and %s%s: %s",
		r.words(f), fix.Files(f.SubmitFiles), words.Count(len(f.Queued)+len(f.Siblings), "queued job"), release, f.Cause)
	m.finish(f, f.Queued, now)
	r.cover(f)
	r.inFiles = len(f.SubmitFiles) > 0
}

// raiseIn edits the files and the queue, and then releases the held jobs that have more than they ran out of.
func (m *mender) raiseIn(ctx context.Context, q *remedy.Queue, f fix.Fix, own []fix.Job, r *raised) error {
	plan, err := q.PlanRaise(f)
	if err != nil {
		return err
	}
	m.Edits, m.Raised[f.Limit.Command] = append(m.Edits, plan.Edits...), max(m.Raised[f.Limit.Command], r.to)
	if err := m.commit(); err != nil {
		return err
	}
	if err := plan.Apply(ctx); err != nil {
		return err
	}
	if !plan.Empty() {
		m.say("raised %s in %s: %s", r.words(f), plan.Size(), f.Cause)
	}
	if len(plan.Files) > 0 {
		m.sayOnce("edited %s; stampede mend --undo takes the raise out", fix.Files(plan.Files))
	}
	if outside := plan.Outside(); len(outside) > 0 {
		m.sayOnce("the raise is in %s, outside the run's folder, so other runs that use it get it too", words.List(outside))
	}
	if len(plan.Open) > 0 {
		m.sayOnce("the raise in %s overrides VARS, even a higher value in a DAG elsewhere that uses the file", words.List(plan.Open))
	}
	if plan.Uneven() {
		m.Uneven[f.Limit.Command] = true
	}
	for _, gap := range plan.Gaps {
		m.sayOnce("the raise does not reach %s", gap)
	}
	r.cover(f)
	r.inFiles = len(f.SubmitFiles) > 0 && len(plan.Gaps) == 0
	queued := q.ByID()
	own = slices.DeleteFunc(own, func(job fix.Job) bool { return queued[job.ID].Limits[f.Limit.Attribute] == "" }) // the limit is the pool's
	m.did(fmt.Sprintf("raising %s to %s", f.Limit.Command, f.Limit.Words(r.to)), f, own)
	if err := m.commit(); err != nil { // once they are released, a watcher that follows a killed one has nothing to go by
		return err
	}
	ids, err := q.Release(ctx, heldAsLogged(q, own))
	if len(ids) > 0 {
		m.say("released %s", named(withIDs(own, ids)))
	}
	return err
}
