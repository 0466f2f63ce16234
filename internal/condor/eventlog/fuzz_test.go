package eventlog

import (
	"strings"
	"testing"
)

// FuzzFeed checks that no damage to a log costs the record that follows it.
func FuzzFeed(f *testing.F) {
	f.Add("001 (012.000.000) 03/04 06:24:19 Job executing on host: <10.0.0.1:9618?CCBID=x%3falias%3db&alias=n1>\n\tSlotName: slot1@g@n1\n...")
	f.Add("005 (1.0.0) 2024-03-04 06:24:19 Job terminated.\n\t(1) Normal termination (return value 2)\n\t(0) Abnormal termination (signal 9)\n")
	f.Add("012 (1.0.0) 2024-03-04T06:24:19Z Job was held.\n\tError from slot1@n1: no\n\tCode 13 Subcode 2\n...\n000 (1.0) 3/4 06:24:19\n DAG Node: a")
	f.Fuzz(func(t *testing.T, damage string) {
		var p Parser
		for line := range strings.SplitSeq(damage, "\n") {
			if e, done, _ := p.Feed(line); done && (e.Stamp.Wall.IsZero() || strings.Contains(e.Host, "@")) {
				t.Fatalf("incomplete event %+v", e)
			}
			if host := HostInReason(line); !strings.Contains(line, host) {
				t.Fatalf("host %q is not in %q", host, line)
			}
		}
		p.Feed("001 (7.0.0) 2024-03-04 06:24:19 Job executing on host: <10.0.0.1:9618?alias=n7>")
		if e, done, err := p.Feed("..."); !done || err != nil || e.Host != "n7" || e.ID.Cluster != 7 {
			t.Fatalf("the next record is %+v, %v, %v", e, done, err)
		}
	})
}
