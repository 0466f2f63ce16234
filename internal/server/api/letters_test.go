package api

import (
	"stampede/internal/server/store"
	"stampede/rootcause"
	"strings"
	"testing"
	"time"
)

func TestEachSiteGetsItsOwnLetter(t *testing.T) {
	failed := time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)
	got := letters([]store.Host{
		{Name: "a.east.test", Verdict: rootcause.Exclude, LastFailure: &failed, LastSeen: failed.AddDate(1, 0, 0)},
		{Name: "b.west.test", Verdict: rootcause.Suspect},
		{Name: "c.east.test", Verdict: rootcause.Slow},
		{Name: "d.east.test", Verdict: rootcause.OK},
	})
	if len(got) != 2 || strings.Count(got[0].Text, "east.test") != 2 || strings.Contains(got[0].Text, "west") ||
		!strings.Contains(got[0].Text, "2025") || strings.Contains(got[0].Text, "2026") {
		t.Errorf("the letters are %q", got)
	}
}

func TestALetterLeavesOutFailuresThatAreNotTheHosts(t *testing.T) {
	host := store.Host{Name: "a.test", Verdict: rootcause.Exclude, Attempts: 77, Failures: 55, Evidence: "in fit, 9 of 9 starts failed here"}
	for _, text := range []string{letters([]store.Host{host})[0].Text, hostLetter(&store.HostDetail{Host: host})} {
		if !strings.Contains(text, "9 of 9") || strings.Contains(text, "55") || strings.Contains(text, "77") {
			t.Errorf("the letter is %q", text)
		}
	}
}
