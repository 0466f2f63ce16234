package analyst

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"stampede/ingest/netlogger"
	"stampede/internal/alert"
	"stampede/internal/lifecycle"
	"stampede/rootcause"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

const (
	// hostsInterval is how long changes to hosts gather. Many runs share a host, which is then judged once for all.
	hostsInterval = 500 * time.Millisecond
	// inspectionInterval is how often a host under inspection is looked at when it has no new evidence.
	inspectionInterval = 10 * time.Minute
	// changesPerPass bounds the memory and the transaction of one pass over the queue.
	changesPerPass = 2000
)

// verdicts are in the order of the list of hosts.
var verdicts = []rootcause.Verdict{rootcause.Exclude, rootcause.Suspect, rootcause.Slow, rootcause.OK}

// judgeHosts brings up to date the record of each host that has new evidence or whose time has come, unless another
// server is at it.
func (s *Service) judgeHosts(ctx context.Context) error {
	s.judging.Lock()
	defer s.judging.Unlock()
	err := s.locks.hold(ctx, "hosts", func(ctx context.Context) error {
		for {
			if more, err := s.judgeSomeHosts(ctx, time.Now()); err != nil || !more {
				return err
			}
		}
	})
	if errors.Is(err, errLocked) {
		return nil
	}
	return err
}

func (s *Service) judgeSomeHosts(ctx context.Context, now time.Time) (more bool, err error) {
	var changes []hostChangeRow
	var due []string
	if err := errors.Join(
		s.db.Read(ctx).Order("id").Limit(changesPerPass).Find(&changes).Error,
		s.db.Read(ctx).Model(&hostRow{}).Where("due_at > 0 AND due_at <= ?", instantOf(now)).Limit(changesPerPass).
			Pluck("name", &due).Error,
	); err != nil || len(changes)+len(due) == 0 {
		return false, err
	}
	live := map[string]bool{}
	for _, name := range due {
		live[name] = true
	}
	for _, change := range changes {
		live[change.Host] = live[change.Host] || change.Live
	}
	names := slices.Sorted(maps.Keys(live))
	records, err := hostRecords(s.db.Read(ctx), names)
	if err != nil {
		return false, err
	}
	var j judgement
	err = s.write(ctx, func(tx *gorm.DB) error {
		return inTurn(
			func() error { return claimChanges(tx, changes) },
			func() error { return j.judge(tx, names, records, live, now) },
			func() error { return s.raise(tx, j.alerts, j.events) })
	})
	s.wakeOutlets(len(j.alerts) + len(j.events))
	return len(changes) == changesPerPass, err
}

// claimChanges takes changes off the queue. If any is gone, this server has lost its lock, and its records are old.
func claimChanges(tx *gorm.DB, changes []hostChangeRow) error {
	if len(changes) == 0 {
		return nil
	}
	result := tx.Delete(&changes)
	if result.Error == nil && result.RowsAffected != int64(len(changes)) {
		return errLocked
	}
	return result.Error
}

// judgement gathers what there is to tell of hosts.
type judgement struct {
	alerts []alert.Alert
	events []netlogger.Event
}

// judge stores the named hosts' new records, and forgets those that no workflow in the archive has used.
func (j *judgement) judge(tx *gorm.DB, names []string, records map[string]*Host, live map[string]bool, now time.Time) error {
	var stored, rows []hostRow
	if err := tx.Clauses(clause.Locking{Strength: "UPDATE"}).Find(&stored, "name IN ?", names).Error; err != nil {
		return err
	}
	last := make(map[string]hostRow, len(stored))
	for _, row := range stored {
		last[row.Name] = row
	}
	var unused []string
	for _, name := range names {
		if record := records[name]; record != nil {
			rows = append(rows, j.advance(last[name], *record, live[name], now))
		} else {
			unused = append(unused, name)
		}
	}
	if len(unused) > 0 {
		if err := tx.Delete(&hostRow{}, "name IN ?", unused).Error; err != nil {
			return err
		}
	}
	return upsert(tx, rows...)
}

// advance moves a host through its life cycle. History is judged at its own time, and nobody is told of it.
func (j *judgement) advance(last hostRow, h Host, live bool, now time.Time) hostRow {
	cycle, at := last.Cycle, now.UTC()
	if !live && !last.Live {
		at = later(h.LastSeen, cycle.Since)
	}
	if last.Name == "" {
		cycle = *lifecycle.New(h.Name, at)
	}
	change, moved := cycle.Observe(at, lifecycle.Evidence{
		Verdict: h.Verdict, Attempts: h.Attempts, Failures: h.Failures, Reason: h.Evidence})
	h.State, h.Since, h.Confirmed, h.FalseAlarms = cycle.State, cycle.Since, cycle.Confirmed, cycle.FalseAlarms
	if !cycle.Until.IsZero() {
		h.Until = &cycle.Until
	}
	if live && moved {
		j.alerts = append(j.alerts, alert.ForHost(change, nil))
	}
	if live && (moved || h.Verdict != cmp.Or(last.Record.Verdict, rootcause.OK)) {
		j.events = append(j.events, hostEvent(&h, at))
	}
	row := hostRow{Name: h.Name, Severity: slices.Index(verdicts, h.Verdict), Failures: h.Failures, State: h.State,
		Search: searchable(h.Name, h.Site), Live: live || last.Live, Record: h, Cycle: cycle}
	switch {
	case row.Live && h.State == lifecycle.Excluded:
		row.DueAt = instantOf(cycle.Until)
	case row.Live && h.State == lifecycle.Inspection:
		row.DueAt = instantOf(now.Add(inspectionInterval))
	}
	return row
}
