package alert

import (
	"stampede/diagnosis"
	"stampede/hfw"
	"stampede/rootcause"
	"stampede/workflow"
	"testing"
	"time"
)

var noon = time.Date(2025, 3, 4, 12, 0, 0, 0, time.UTC)

// reportOf is of a run that took on its health at its last event.
func reportOf(status workflow.Status, health hfw.Health, lastEvent time.Time) *diagnosis.Report {
	started := lastEvent.Add(-time.Hour)
	r := &diagnosis.Report{Executions: []diagnosis.Execution{{StartedAt: &started}}}
	r.ID, r.Status, r.Health, r.LastEvent = "w", status, health, &lastEvent
	return r
}

func TestOnlyALiveRunIsToldOfAndOnlyOnce(t *testing.T) {
	for name, c := range map[string]struct {
		status          workflow.Status
		silence, outage time.Duration
		alerts          int
		putOff          bool
	}{
		"just written":         {status: workflow.Running, alerts: 1},
		"perhaps being loaded": {status: workflow.Running, silence: time.Minute, putOff: true},
		"history":              {status: workflow.Failed, silence: 2 * time.Hour},
		"failed in an outage":  {status: workflow.Failed, silence: 2 * time.Hour, outage: 3 * time.Hour, alerts: 1},
		"too old to tell":      {status: workflow.Failed, silence: 2 * oldestTold, outage: 3 * oldestTold},
	} {
		p := Policy{Started: noon, Outage: &Outage{}}
		if c.outage > 0 {
			p.Outage.Extend(noon.Add(-c.outage), noon)
		}
		report := reportOf(c.status, hfw.Doomed, noon.Add(-c.silence))
		d := p.Decide(report, Told{}, true, noon)
		if len(d.Alerts) != c.alerts || d.PutOff.IsZero() == c.putOff {
			t.Errorf("%s: %+v", name, d)
		}
		if again := p.Decide(report, d.Told, false, noon.Add(loadedAfter)); len(again.Alerts) > 0 != c.putOff {
			t.Errorf("%s, a moment later: %+v", name, again)
		}
	}
}

func TestATrackerTellsEachChangeOnceAndKeepsHistoryQuiet(t *testing.T) {
	for status, want := range map[workflow.Status]int{workflow.Running: 2, workflow.Failed: 0} {
		var tracker Tracker
		report := reportOf(status, hfw.Doomed, noon)
		report.Hosts = []rootcause.Host{{Name: "n1", Verdict: rootcause.Suspect, Attempts: 3, Failures: 3}, {Name: "n2", Verdict: rootcause.OK}}
		first, second := tracker.Observe(report, "wait", noon), tracker.Observe(report, "wait", noon)
		if len(first) != 2 || first[0].Advice != "wait" || len(second) > 0 || len(tracker.Alerts) != want || !tracker.Inspecting() {
			t.Errorf("%s: %+v, then %+v, with %d to send", status, first, second, len(tracker.Alerts))
		}
	}
}

func TestEachCauseOfOneKindIsAnnouncedOnce(t *testing.T) {
	p, report := Policy{Started: noon, Outage: &Outage{}}, reportOf(workflow.Running, hfw.Healthy, noon)
	var told Told
	for _, id := range []string{"memory", "input"} {
		report.Causes = append(report.Causes, rootcause.Cause{Kind: rootcause.KindHeld, ID: id})
		for _, want := range []int{1, 0} {
			d := p.Decide(report, told, true, noon)
			if told = d.Told; len(d.Events) != want {
				t.Errorf("%s: %d events, want %d", id, len(d.Events), want)
			}
		}
	}
	if told.Causes = "held"; len(p.Decide(report, told, true, noon).Events) > 0 {
		t.Error("what release 1 had announced is announced again")
	}
}
