package hosts

import (
	"slices"
	"stampede/diagnosis"
	"stampede/internal/alert"
	"stampede/internal/remedy/lifecycle"
	"stampede/internal/server/store"
	"stampede/rootcause"
	"stampede/workflow"
	"testing"
	"time"
)

func TestOnlyChangedHostsAreWritten(t *testing.T) {
	var usage Usage
	changes := func(hosts ...rootcause.Host) ([]store.UsageRow, []string) {
		return usage.Changes(&workflow.Run{ID: "w"}, &diagnosis.Report{Findings: rootcause.Findings{Hosts: hosts}}, nil)
	}
	upper, lower := rootcause.Host{Name: "A", Attempts: 3, Failures: 2}, rootcause.Host{Name: "a", Attempts: 4, Failures: 1}
	if changed, _ := changes(upper, lower); len(changed) != 1 || changed[0].Attempts != 7 || changed[0].Failures != 3 {
		t.Errorf("two spellings in one run give %+v", changed)
	}
	if changed, gone := changes(upper, lower); len(changed)+len(gone) > 0 {
		t.Errorf("the same report changes %+v and drops %q", changed, gone)
	}
	if _, gone := changes(); !slices.Equal(gone, []string{"a"}) {
		t.Errorf("%q are gone", gone)
	}
}

func TestHistoryMovesAHostAtItsOwnTimeAndTellsNobody(t *testing.T) {
	now := time.Now()
	h := store.Host{Name: "n1", Verdict: rootcause.Suspect, Attempts: 3, Failures: 3, LastSeen: now.Add(-time.Hour)}
	for live, since := range map[bool]time.Time{true: now, false: h.LastSeen} {
		var m alert.Messages
		row := advance(&m, store.HostRow{}, h, live, now)
		if row.State != lifecycle.Inspection || !row.Record.Since.Equal(since) || len(m.Alerts) > 0 != live || row.DueAt != 0 != live {
			t.Errorf("live %v: %+v, with %+v", live, row, m)
		}
	}
}

func TestOnlyHostsThatWereKnownEarnARest(t *testing.T) {
	for known, want := range map[int]time.Duration{0: 2 * time.Millisecond, 4999: 10 * time.Second, 9999: 20 * time.Second} {
		if got := (&Judge{judged: 9999, known: known}).restAfter(time.Second); got != want {
			t.Errorf("with %d of 9,999 known it rests %v, want %v", known, got, want)
		}
	}
}
