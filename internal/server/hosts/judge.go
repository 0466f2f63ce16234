// Package hosts adds up each execute host's record across workflows, judges it, and moves it through its life cycle.
//
// A run's changes are queued in the transaction that stores its report, so none is lost, and none counts twice.
package hosts

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"stampede/internal/alert"
	"stampede/internal/database"
	"stampede/internal/fault"
	"stampede/internal/server/store"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

const (
	// Interval is how long changes to hosts gather. Many runs share a host, which is then judged once for all.
	Interval = 500 * time.Millisecond
	// inspectionInterval is how often a host under inspection is looked at when it has no new evidence.
	inspectionInterval = 10 * time.Minute
	// Adding up a host costs as much as the workflows that used it. Hosts that nobody accuses get one part in this
	// many of the time.
	routineShare = 20
	// changesPerPass bounds the memory of one pass over the queue.
	changesPerPass = 100_000
)

// Judge keeps the hosts' records up to date. It is safe for concurrent use, but only one goroutine may call Tick.
type Judge struct {
	DB  *store.DB
	Log *slog.Logger

	judging    sync.Mutex
	changed    atomic.Bool // by this server, since it last judged them all
	routineDue time.Time
	// The hosts that the last pass judged, and those of them that had a record.
	judged, known int
}

// Changed says that this server has queued changes.
func (j *Judge) Changed() { j.changed.Store(true) }

// Tick judges the accused hosts every time, and the others as often as their cost allows.
func (j *Judge) Tick(ctx context.Context) error {
	const longestRest = time.Minute
	const idleInterval = 5 * time.Second // for what a prune, a dead server or time has left to do
	began := time.Now()
	if !j.changed.Load() && began.Sub(j.routineDue) < idleInterval {
		return nil
	}
	all := began.After(j.routineDue)
	j.changed.Store(!all)
	if err := j.Pass(ctx, began, all); err != nil {
		j.Changed() // or the next call would rest, and that would pass for a recovery
		return err
	}
	if all {
		j.routineDue = began.Add(min(j.restAfter(time.Since(began)), longestRest))
	}
	return nil
}

// restAfter leaves out the time for new hosts. That is spent once, and would hold back a large run's other hosts.
func (j *Judge) restAfter(took time.Duration) time.Duration {
	j.judging.Lock()
	defer j.judging.Unlock()
	return routineShare * took / time.Duration(j.judged+1) * time.Duration(j.known+1)
}

// Pass brings up to date the hosts whose time has come or that have new evidence: all, or only the accused.
// It does nothing if another server is at it.
func (j *Judge) Pass(ctx context.Context, now time.Time, all bool) error {
	j.judging.Lock()
	defer j.judging.Unlock()
	j.judged, j.known = 0, 0
	return j.DB.UnlessLocked(ctx, "hosts", func(ctx context.Context) error {
		cases, err := j.hostCases(ctx, now, all)
		if err != nil {
			return err
		}
		for names := range slices.Chunk(slices.Sorted(maps.Keys(cases)), store.RowsPerStatement) {
			if err := j.judgeApart(ctx, names, cases, now); err != nil {
				return err
			}
		}
		return nil
	})
}

// hostCase is why a host is to be judged.
type hostCase struct {
	changes []int64
	live    bool
}

func (j *Judge) hostCases(ctx context.Context, now time.Time, all bool) (map[string]hostCase, error) {
	var changes []store.HostChangeRow
	var due []string
	queue := j.DB.Read(ctx).Order("id").Limit(changesPerPass)
	if !all {
		queue = queue.Where("host IN (SELECT host FROM analysis_host_change WHERE accused)")
	}
	err := errors.Join(queue.Find(&changes).Error,
		j.DB.Read(ctx).Model(&store.HostRow{}).Where("due_at > 0 AND due_at <= ?", store.InstantOf(now)).Pluck("name", &due).Error)
	cases := map[string]hostCase{}
	for _, name := range due {
		cases[name] = hostCase{live: true}
	}
	for _, change := range changes {
		c := cases[change.Host]
		cases[change.Host] = hostCase{append(c.changes, change.ID), c.live || change.Live}
	}
	return cases, err
}

// judgeApart is judgeNamed, but a host that makes it panic is passed over until it has new evidence.
func (j *Judge) judgeApart(ctx context.Context, names []string, cases map[string]hostCase, now time.Time) error {
	err := fault.Catch("judging "+names[0], func() error { return j.judgeNamed(ctx, names, cases, now) })
	if !errors.Is(err, fault.ErrCaught) {
		return err
	}
	if half := len(names) / 2; half > 0 {
		return errors.Join(j.judgeApart(ctx, names[:half], cases, now), j.judgeApart(ctx, names[half:], cases, now))
	}
	j.Log.Error("a host could not be judged", "error", err)
	return j.DB.Write(ctx,
		func(tx *gorm.DB) error { return claimChanges(tx, cases[names[0]].changes) },
		func(tx *gorm.DB) error { return tx.Model(&store.HostRow{Name: names[0]}).Update("due_at", 0).Error })
}

func (j *Judge) judgeNamed(ctx context.Context, names []string, cases map[string]hostCase, now time.Time) error {
	records, err := hostRecords(j.DB.Read(ctx), names)
	if err != nil {
		return err
	}
	var changes []int64
	for _, name := range names {
		changes = append(changes, cases[name].changes...)
	}
	var m alert.Messages
	err = j.DB.Write(ctx,
		func(tx *gorm.DB) error { return claimChanges(tx, changes) },
		func(tx *gorm.DB) error {
			known, err := update(tx, &m, names, records, cases, now)
			j.judged, j.known = j.judged+len(names), j.known+known
			return err
		},
		func(tx *gorm.DB) error { return j.DB.Raise(tx, m) })
	j.DB.Wake(m)
	return err
}

// claimChanges takes changes off the queue. If any is gone, this server has lost its lock, and its records are old.
func claimChanges(tx *gorm.DB, changes []int64) error {
	for ids := range slices.Chunk(changes, store.RowsPerStatement) {
		if result := tx.Delete(&store.HostChangeRow{}, "id IN ?", ids); result.Error != nil {
			return result.Error
		} else if result.RowsAffected != int64(len(ids)) {
			return database.ErrLocked
		}
	}
	return nil
}
