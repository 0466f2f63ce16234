package hosts

import (
	"slices"
	"stampede/internal/alert"
	"stampede/internal/remedy/lifecycle"
	"stampede/internal/server/store"
	"stampede/rootcause"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// update stores the named hosts' new records, and forgets those that no workflow in the archive has used. It returns
// how many had a record.
func update(tx *gorm.DB, m *alert.Messages, names []string, records map[string]*store.Host, cases map[string]hostCase,
	now time.Time) (known int, _ error) {
	var stored, rows []store.HostRow
	if err := tx.Clauses(clause.Locking{Strength: "UPDATE"}).Find(&stored, "name IN ?", names).Error; err != nil {
		return 0, err
	}
	last := make(map[string]store.HostRow, len(stored))
	for _, row := range stored {
		last[row.Name] = row
	}
	var unused []string
	for _, name := range names {
		if record := records[name]; record != nil {
			rows = append(rows, advance(m, last[name], *record, cases[name].live, now))
		} else {
			unused = append(unused, name)
		}
	}
	if len(unused) > 0 {
		if err := tx.Delete(&store.HostRow{}, "name IN ?", unused).Error; err != nil {
			return 0, err
		}
	}
	return len(stored), store.Upsert(tx, rows...)
}

// advance moves a host through its life cycle. History is judged at its own time, and nobody is told of it.
func advance(m *alert.Messages, last store.HostRow, h store.Host, live bool, now time.Time) store.HostRow {
	cycle, at := last.Cycle, now.UTC()
	if !live && !last.Live {
		at = slices.MaxFunc([]time.Time{cycle.Since, h.LastSeen}, time.Time.Compare)
	}
	if last.Name == "" {
		cycle = *lifecycle.New(h.Name, at)
	} else if cycle.Since.IsZero() { // release 1 had no time for a host that only ran local jobs
		cycle.Since = h.LastSeen
	}
	m.ObserveHost(&cycle, rootcause.Host{Name: h.Name, Site: h.Site, Verdict: h.Verdict, Attempts: h.Attempts,
		Failures: h.Failures, Evidence: h.Evidence}, last.Record.Verdict, live, at)
	h.State, h.Since, h.Confirmed, h.FalseAlarms = cycle.State, cycle.Since, cycle.Confirmed, cycle.FalseAlarms
	if !cycle.Until.IsZero() {
		h.Until = &cycle.Until
	}
	row := store.HostRow{Name: h.Name, Severity: slices.Index(store.Verdicts, h.Verdict), Failures: h.Failures, State: h.State,
		Search: store.Searchable(h.Name, h.Site), Live: live || last.Live, Record: h, Cycle: cycle}
	switch {
	case row.Live && h.State == lifecycle.Excluded:
		row.DueAt = store.InstantOf(cycle.Until)
	case row.Live && h.State == lifecycle.Inspection:
		row.DueAt = store.InstantOf(now.Add(inspectionInterval))
	}
	return row
}
