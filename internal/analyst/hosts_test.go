package analyst

import (
	"fmt"
	"slices"
	"stampede/diagnosis"
	"stampede/internal/lifecycle"
	"stampede/rootcause"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gorm.io/gorm"
)

const blackHole = "node06.pool.test"

func TestAHostsRecordAddsUpItsWorkflows(t *testing.T) {
	s, all := open(t, newDatabase(t), Options{}), history(t, blackHoles)
	feed(t, s, slices.Concat(all.named("a"), all.named("b")), 6)
	hosts := all.analysed().Report(time.Now()).Hosts
	for _, want := range hosts {
		got := must(s.Host(t.Context(), want.Name))
		if got.Attempts != 2*want.Attempts || got.Failures != 2*want.Failures || got.Verdict != want.Verdict ||
			got.Workflows != 2 || len(got.Runs) != 2 || got.Runs[1].Failures != want.Failures {
			t.Errorf("the record is %+v, want twice %+v", got, want)
		}
	}
	var names []string
	for q := (HostQuery{Limit: 1, State: []lifecycle.State{lifecycle.Excluded}}); len(names) == 0 || q.Cursor != ""; {
		page := must(s.Hosts(t.Context(), q))
		names, q.Cursor = append(names, page.Items[0].Name), page.Next
	}
	if slices.Sort(names); !slices.Equal(names, []string{blackHole, "node08.pool.test"}) {
		t.Errorf("%q are excluded", names)
	}
}

func TestAVerdictForgetsOldRuns(t *testing.T) {
	s := open(t, newDatabase(t), Options{})
	feed(t, s, slices.Concat(history(t, blackHoles), live(t, scattered)), 1)
	if got := must(s.Host(t.Context(), blackHole)); got.Verdict != rootcause.OK || got.Accusers != 1 {
		t.Errorf("a week after its failures, the host is %+v", got.Host)
	}
}

func TestAnExclusionRunsOut(t *testing.T) {
	s := open(t, newDatabase(t), Options{})
	feed(t, s, live(t, blackHoles), 3)
	check(t, s.judgeHosts(t.Context(), must(s.Host(t.Context(), blackHole)).Until.Add(time.Second), false))
	wantChain(t, alertsOf(t, s, AlertQuery{Host: blackHole}), "working", "inspection")
	if got := must(s.Host(t.Context(), blackHole)); got.State != lifecycle.Inspection || got.Confirmed != 1 {
		t.Errorf("the host is %+v", got.Host)
	}
}

func TestAccusedHostsAreJudgedAheadOfTheRest(t *testing.T) {
	s, all := open(t, newDatabase(t), Options{}), history(t, blackHoles)
	check(t, s.Store(t.Context(), all))
	s.serve(t.Context(), &request{root: all.id()})
	check(t, s.judgeHosts(t.Context(), time.Now(), false))
	if got := must(s.Totals(t.Context())).HostsByVerdict; got[rootcause.Exclude] != 2 || got[rootcause.OK] != 0 {
		t.Errorf("the hosts judged are %v", got)
	}
}

func TestEvidenceIsPooledAcrossWorkflows(t *testing.T) {
	odd := "bad\x00\xff" + strings.Repeat("é", 5000)
	for _, c := range []struct {
		workflows, failuresElsewhere int
		want                         rootcause.Verdict
	}{{6, 0, rootcause.Suspect}, {2, 0, rootcause.OK}, {6, 30, rootcause.OK}} {
		s, all := open(t, newDatabase(t), Options{}), history(t, scattered)
		for i := range c.workflows {
			id := fmt.Sprint(i)
			feed(t, s, all[:1].named(id), 1)
			report := &diagnosis.Report{Findings: rootcause.Findings{Hosts: []rootcause.Host{
				{Name: odd, Attempts: 1, Failures: 1, Verdict: rootcause.OK},
				{Name: "other", Attempts: 100, Failures: c.failuresElsewhere, Verdict: rootcause.OK}}}}
			check(t, s.cache.use(t.Context(), id, func(f *family) error {
				changed, _ := f.hostChanges(report)
				return s.write(t.Context(), func(tx *gorm.DB) error { return saveUsage(tx, id, changed, nil, false) })
			}))
		}
		check(t, s.catchUp(t.Context()))
		if got := must(s.Host(t.Context(), odd)); got.Verdict != c.want {
			t.Errorf("%+v: the verdict is %s (%s)", c, got.Verdict, got.Evidence)
		}
	}
}

func TestACopyKeepsAlertsAndHostsAndTellsNothingAgain(t *testing.T) {
	fromURL, toURL, all := "sqlite:///"+t.TempDir()+"/from.db", newDatabase(t), live(t, blackHoles)
	all = all[:len(all)-1]
	from, to := open(t, fromURL, Options{}), open(t, toURL, Options{})
	feed(t, from, all, 4)
	check(t, to.Store(t.Context(), all))
	for range 2 {
		check(t, Copy(t.Context(), from.db, to.db))
		check(t, to.catchUp(t.Context()))
	}
	wantReport(t, to, all.analysed().Report(time.Now()))
	state := func(s *Service) []any {
		return []any{must(s.Alerts(t.Context(), AlertQuery{})), must(s.Hosts(t.Context(), HostQuery{}))}
	}
	if diff := cmp.Diff(state(from), state(to)); diff != "" {
		t.Errorf("-source +copy:\n%s", diff)
	}
}
