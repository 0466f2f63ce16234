package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"stampede/internal/alert"
	"stampede/internal/fix"
	"stampede/internal/remedy"
	"stampede/internal/remedy/local"
	"stampede/internal/text/words"
	"stampede/workflow"
	"strings"
	"time"
)

const (
	// Jobs meet a problem in waves, so the queue is changed at most this often, for all that have by then.
	batchPace = 3 * time.Second
	cpuPace   = 30 * time.Second // at which overdue jobs are looked at; slots report no more often

	// The first failures on a bad host look like the job's own, so a person is called only for what stands this long.
	patience = 30 * time.Second

	mostReleases = 3                // of one job for one problem
	firstBackOff = 30 * time.Second // before a release on the mere hope that a fault has passed
	backOffRise  = 4                // from one release of a job to the next
)

// mender carries out the report's fixes, but for the exclusion and the restart, which have parts of their own.
type mender struct {
	*subject
	*journal
	enabled    bool
	host       local.Host
	bounds     Bounds
	tracker    *alert.Tracker
	exclusions *excluder

	cured           map[string]string    // failed jobs that would pass now, each with why
	raises          map[string]raised    // by submit command and files
	standing, stood map[string]time.Time // since when each fix has been left undone, in this turn and the last
	ahead           offer
	nextBatch       time.Time
	nextCPU         time.Time
	reviewed        string
	putOff          bool // its turn, until the next batch
	over            bool
	unmended        bool // a fix was left to a person
}

func (m *mender) act(ctx context.Context, now time.Time) (resubmitted bool, err error) {
	status := m.Root.Status()
	if m.putOff = now.Before(m.nextBatch) && !status.Ended(); !m.enabled || m.putOff {
		return false, nil
	}
	m.cured, m.stood, m.standing = map[string]string{}, m.standing, map[string]time.Time{}
	var failures []error
	for _, f := range m.report.Advice.Fixes {
		switch {
		case remedy.Finished(m.Root):
		case f.Action == fix.Wait || status == workflow.Removed || m.Root.Halted():
			m.leave(f, now)
		default:
			failures = append(failures, m.apply(ctx, f, now))
		}
	}
	m.askAhead(ctx, now)
	return false, errors.Join(failures...)
}

// isOwed reports whether a turn that was put off is due.
func (m *mender) isOwed(now time.Time) bool { return m.putOff && now.After(m.nextBatch) }

func (m *mender) apply(ctx context.Context, f fix.Fix, now time.Time) error {
	if f.Check == fix.NoCPU {
		return m.vacate(ctx, f, now)
	}
	confirmed, found := m.host.Confirm(ctx, f)
	if !confirmed.Automatic || len(confirmed.Queued) < len(f.Queued) {
		m.leave(f, now)
	}
	switch f = confirmed; {
	case !f.Automatic:
	case f.Action == fix.Raise:
		return m.raise(ctx, f, now)
	case f.Action == fix.Release:
		return m.release(ctx, f, cmp.Or(found, f.Cause), now)
	case f.Action == fix.Exclude && m.exclusions.keepsOff(placesOf(f)):
		why := "the run is kept off " + words.List(remedy.PlaceNames(placesOf(f)))
		m.cure(f, why)
		return m.release(ctx, f, why, now)
	case f.Action == fix.Restart && m.Root.Status().Ended():
		m.cure(f, strings.TrimSuffix(f.Cause, "."))
	}
	return nil
}

func placesOf(f fix.Fix) []string {
	places := slices.Clone(f.Hosts)
	for _, site := range f.Sites {
		places = append(places, remedy.PlaceOf(site))
	}
	return places
}

// cure tells the part that restarts of failed jobs that would pass now.
func (m *mender) cure(f fix.Fix, why string) {
	for _, job := range f.Failed {
		if f.Restart && !(f.Action == fix.Exclude && m.exclusions.unreachable[job.Node]) {
			m.cured[keyOf(job)] = why
		}
	}
}

// leave says once what is for a person to do, and alerts them unless it is only to wait.
func (m *mender) leave(f fix.Fix, now time.Time) {
	key := fmt.Sprint(f.Problem, f.Action)
	m.standing[key] = cmp.Or(m.stood[key], now)
	switch {
	case f.Action == fix.Wait && m.once:
		m.say("nothing to mend (%s): %s", f.Problem, f.Summary)
	case f.Action == fix.Wait:
	case m.once || m.Root.Status().Ended() || now.Sub(m.standing[key]) >= patience:
		m.askPerson(f, f.Summary, now)
	}
}

func (m *mender) askPerson(f fix.Fix, task string, now time.Time) {
	m.unmended = true
	key := fmt.Sprint(f.Problem, f.Action, f.Automatic, len(m.Root.Executions), f.SubmitFiles[:min(1, len(f.SubmitFiles))])
	if m.Told[key] && !m.once {
		return
	}
	m.say("left to you (%s): %s", f.Problem, strings.TrimSpace(f.Cause+" "+task))
	if !m.Told[key] {
		m.tracker.NeedsPerson(m.report, string(f.Problem), f.Cause, task, now)
	}
	m.Told[key] = true
}

// due returns the jobs that have met the problem since they were last dealt with, and those that have had their tries.
func (m *mender) due(f fix.Fix, most int, now time.Time) (due, spent []fix.Job) {
	for _, job := range f.Queued {
		switch t := m.triesOf(f, job, now); {
		case t.Done:
		case t.Count >= most && !t.Begun:
			spent = append(spent, job)
		default:
			due = append(due, job)
		}
	}
	return due, spent
}

// change journals what is about to be tried on the jobs, and has act do it. act gets only those that the queue shows to
// be this run's, and must be harmless if it is done twice, as it is after a kill.
func (m *mender) change(ctx context.Context, f fix.Fix, jobs []fix.Job, now time.Time, act func(*remedy.Queue, []fix.Job) error) error {
	m.nextBatch = time.Now().Add(batchPace)
	err := m.Change(ctx, func(q *remedy.Queue) error {
		if m.Halted(m.Root) {
			m.sayOnce("not mending: %s", haltedByOwner)
			return errHalted
		}
		if !q.Found() && !m.Root.Status().Ended() {
			m.unmended = true
			m.sayOnce("no job in this queue belongs to the run; if it has not just ended, run this on its submit host")
		}
		queued := q.ByID()
		own := slices.DeleteFunc(slices.Clone(jobs), func(job fix.Job) bool { return queued[job.ID].Cluster == 0 })
		for _, job := range own {
			if t := m.triesOf(f, job, now); !t.Begun && (job.Held || f.Action == fix.Vacate) {
				t.Begun, t.Count = true, t.Count+1
			}
		}
		if err := m.commit(); err != nil {
			return err
		}
		return act(q, own)
	})
	if errors.Is(err, errHalted) {
		m.nextBatch = time.Now().Add(retryAfter)
		return nil
	} else if err == nil {
		m.finish(f, jobs, now)
	}
	return err
}

var errHalted = errors.New(haltedByOwner)

func (m *mender) finish(f fix.Fix, jobs []fix.Job, now time.Time) {
	for _, job := range jobs {
		m.triesOf(f, job, now).Done = true
	}
}

func idsOf(jobs []fix.Job) (ids []string) {
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

func withIDs(jobs []fix.Job, ids []string) []fix.Job {
	picked := map[string]bool{}
	for _, id := range ids {
		picked[id] = true
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(job fix.Job) bool { return !picked[job.ID] })
}

func named(jobs []fix.Job) string {
	return fmt.Sprintf("%s (%s)", words.GroupedCount(len(jobs), "job"), words.List(idsOf(jobs)))
}

// heldAsLogged returns the IDs of the jobs that are still held for the reason that the logs give.
func heldAsLogged(q *remedy.Queue, jobs []fix.Job) []string {
	queued := q.ByID()
	return idsOf(slices.DeleteFunc(slices.Clone(jobs), func(job fix.Job) bool {
		return !job.Held || job.Code != 0 && queued[job.ID].HoldCode != job.Code
	}))
}

// backOff is how long a job stays held before a release. Nothing is gained by waiting once the cure is known to be in place.
func (m *mender) backOff(f fix.Fix, releases int) time.Duration {
	if f.Check != "" || f.Action != fix.Release || m.once {
		releases--
	}
	wait := time.Duration(0)
	for ; releases >= 0; releases-- {
		wait = max(firstBackOff, wait*backOffRise)
	}
	return wait
}

func (m *mender) release(ctx context.Context, f fix.Fix, why string, now time.Time) error {
	f.Queued = slices.DeleteFunc(slices.Clone(f.Queued), func(job fix.Job) bool { return !job.Held })
	due, spent := m.due(f, mostReleases, now)
	if len(spent) > 0 {
		m.askPerson(f, fmt.Sprintf("After %d releases each, %s held again. Read the hold reason.", mostReleases, words.CountIs(len(spent), "job")), now)
	}
	waiting := len(due)
	due = slices.DeleteFunc(due, func(job fix.Job) bool {
		t := m.triesOf(f, job, now)
		return !t.Begun && now.Sub(t.Seen) < m.backOff(f, t.Count)
	})
	if waiting -= len(due); waiting > 0 && m.once {
		m.say("not releasing %s again so soon after the last release; try again later", words.Count(waiting, "job"))
	}
	switch {
	case len(due) == 0:
		return nil
	case m.dryRun:
		m.say("would release %s: %s", named(due), why)
		m.finish(f, due, now)
		return nil
	}
	return m.change(ctx, f, due, now, func(q *remedy.Queue, own []fix.Job) error {
		ids, err := q.Release(ctx, heldAsLogged(q, own))
		if released := withIDs(own, ids); len(released) > 0 {
			m.say("released %s: %s", named(released), why)
			m.did("releasing the jobs held for "+string(f.Problem), f, released)
		}
		return err
	})
}

// vacate gives a hung job one fresh start. A start that began after the intent was stored is not the one that hung.
func (m *mender) vacate(ctx context.Context, f fix.Fix, now time.Time) error {
	due, spent := m.due(f, 1, now)
	if len(spent) > 0 {
		m.askPerson(f, fmt.Sprintf("After a fresh start, %s hung again. See what the program waits for, with condor_tail or condor_ssh_to_job.",
			words.CountIs(len(spent), "job")), now)
	}
	if len(due) == 0 || now.Before(m.nextCPU) {
		return nil
	}
	m.nextCPU, f.Queued = now.Add(cpuPace), due
	f, found := m.host.Confirm(ctx, f)
	found = strings.TrimSpace(f.Cause + " " + found)
	switch {
	case !f.Automatic:
		m.sayOnce("leaving overdue jobs to run, since nothing shows that they have stopped computing")
		return nil
	case m.dryRun:
		m.say("would vacate %s: %s", named(f.Queued), found)
		m.finish(f, f.Queued, now)
		return nil
	}
	return m.change(ctx, f, f.Queued, now, func(q *remedy.Queue, own []fix.Job) error {
		queued := q.ByID()
		ids, err := q.Vacate(ctx, idsOf(slices.DeleteFunc(slices.Clone(own), func(job fix.Job) bool {
			return queued[job.ID].Started > m.triesOf(f, job, now).Seen.Unix()
		})))
		if vacated := withIDs(own, ids); len(vacated) > 0 {
			m.say("vacated %s, to start afresh: %s", named(vacated), found)
			m.did("vacating the hung jobs", f, vacated)
		}
		return err
	})
}
