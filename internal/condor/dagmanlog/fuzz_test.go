package dagmanlog

import (
	"stampede/internal/condor/stamp"
	"strings"
	"testing"
	"time"
)

// FuzzParse checks that a line about a node names one that is in it, and that any run of stamps gives instants that
// can be written out.
func FuzzParse(f *testing.F) {
	for _, stamped := range []string{"03/04/24 06:24:19 ", "12/31 23:59:59.123 (D_ALWAYS) ", "1709533459 ",
		"2024-03-04T06:24:19+01:00 "} {
		for _, w := range wordings {
			f.Add(stamped + w.prefix + "node a (1.0.0) failed with status 2 (retry #1 of 3)...")
		}
		f.Add(stamped + "Event: ULOG_EXECUTE for HTCondor Node a (1.0.0) {01/01 00:00:01} [recovery mode]\n" +
			stamped + "Node a job proc (1.0.0) failed with signal 9.\n" + stamped + "**** pid 1 EXITING WITH STATUS 1")
	}
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, log string) {
		clock := stamp.Clock{Zone: zone, NotAfter: time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)}
		for text := range strings.SplitSeq(log, "\n") {
			line := Parse(text)
			switch line.Kind {
			case PreStarted, PreEnded, PreSkipped, Submitting, Event, ProcEnded, PostStarted, PostEnded, Retrying, ListedNode:
				if line.Node == "" || !strings.Contains(text, line.Node) {
					t.Fatalf("%q is about node %q", text, line.Node)
				}
			}
			if line.Exit.Code != 0 && line.Exit.Signal != 0 {
				t.Fatalf("%q ended in two ways: %+v", text, line.Exit)
			}
			if line.Stamp.Wall.IsZero() {
				continue
			}
			if at := clock.Advance(line.Stamp); at.Year() < 1900 || at.Year() > 9999 {
				t.Fatalf("%q is at %v", text, at)
			}
			if !line.EventStamp.Wall.IsZero() && clock.Recent(line.EventStamp).IsZero() {
				t.Fatalf("%q has lost its event's time", text)
			}
		}
	})
}
