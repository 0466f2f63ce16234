package compat

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"stampede/archive"
	"stampede/ingest"
	"stampede/ingest/netlogger"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// livePack holds logs/, what a release made of them in whole/, and what it left when it was stopped in stopped/*/.
const livePack = "live.tar.zst"

// The files in a folder to which monitord has delivered.
const (
	archiveFile = "archive.db"
	bpFile      = "events.bp"
	rotatedFile = "events.bp.1"
	journalFile = "state/positions.jsonl"
)

func unpackLive(t *testing.T, release string) string {
	stream, err := zstd.NewReader(strings.NewReader(read(t, release, livePack)))
	must(t, err)
	defer stream.Close()
	tar := exec.Command("tar", "-x", "--no-same-owner", "-f", "-")
	tar.Dir, tar.Stdin = t.TempDir(), stream
	output(t, tar)
	return tar.Dir
}

// journalIn returns where a release keeps the positions of a folder's BP file. The name depends on that file's path.
func journalIn(dir string) string {
	sum := sha256.Sum256([]byte(filepath.Join(dir, bpFile)))
	return filepath.Join(dir, "state", fmt.Sprintf("positions-%x.jsonl", sum[:8]))
}

// monitord prepares a delivery to the archive and the BP file of a folder.
func monitord(t *testing.T, into string, arguments ...string) *exec.Cmd {
	return program(t, append([]string{"monitord", "--tz", "UTC", "--state", filepath.Join(into, "state"),
		"--dest", filepath.Join(into, bpFile), "--dest", "sqlite:///" + filepath.Join(into, archiveFile)}, arguments...)...)
}

// place is what tells one event from every other.
type place struct {
	workflow string
	position netlogger.Position
}

func placeOf(e netlogger.Event) place { return place{e.Workflow, e.Position} }

func describe(e netlogger.Event) string { return strings.TrimSpace(string(e.AppendBP(nil))) }

func parseBP(t *testing.T, text string) (events []netlogger.Event) {
	for reader := netlogger.NewReader(strings.NewReader(text)); ; {
		e, err := reader.Read()
		if err == io.EOF {
			return events
		}
		must(t, err)
		events = append(events, e)
	}
}

// inFiles returns the events in a folder's BP files, without the half line that a crash leaves.
func inFiles(t *testing.T, dir string) []netlogger.Event {
	rotated, _ := os.ReadFile(filepath.Join(dir, rotatedFile)) // most have none
	text := string(rotated) + read(t, dir, bpFile)
	return parseBP(t, text[:strings.LastIndex(text, "\n")+1])
}

// inArchive returns the events in a folder's archive. It opens a copy, since opening may migrate or recover it.
func inArchive(t *testing.T, dir string) (events []netlogger.Event) {
	scratch := t.TempDir()
	must(t, os.CopyFS(scratch, os.DirFS(dir)))
	store, err := archive.Open(t.Context(), "sqlite:///"+filepath.Join(scratch, archiveFile))
	must(t, err)
	defer store.Close()
	roots, err := store.Changes(t.Context(), 0)
	must(t, err)
	for _, root := range roots {
		_, err := store.Events(t.Context(), root.ID, 0, func(e *netlogger.Event) error {
			kept := *e
			kept.Attrs = slices.Clone(e.Attrs)
			events = append(events, kept)
			return nil
		})
		must(t, err)
	}
	return events
}

func byPlace(events []netlogger.Event) map[place]netlogger.Event {
	found := map[place]netlogger.Event{}
	for _, e := range events {
		found[placeOf(e)] = e
	}
	return found
}

// misnumbered lists the released events whose places are empty, or taken by others.
func misnumbered(released, events []netlogger.Event) (faults []string) {
	found := byPlace(events)
	for _, e := range released {
		if now := found[placeOf(e)]; now.Name != e.Name || now.Get("job.id") != e.Get("job.id") {
			faults = append(faults, fmt.Sprintf("%q of job %q is in the place of %s", now.Name, now.Get("job.id"), describe(e)))
		}
	}
	return faults
}

// misresumed lists what is wrong with a destination that held before, and holds after. today is an unbroken delivery of
// the same logs. It may have events that the release did not make; those are owed only from where the release stopped,
// and not if it stopped on the log's last line, since a run that has ended is not read again.
func misresumed(before, after, today []netlogger.Event) (faults []string) {
	owed, allowed, stopped := byPlace(before), byPlace(today), map[string]netlogger.Position{}
	maps.Copy(allowed, owed)
	for _, e := range before {
		stopped[e.Workflow] = e.Position
	}
	lastLine := map[string]int64{}
	for _, e := range today {
		lastLine[e.Workflow] = e.Position.Offset
	}
	for _, e := range today {
		if at := stopped[e.Workflow]; e.Position.Compare(at) > 0 && at.Offset < lastLine[e.Workflow] {
			owed[placeOf(e)] = e
		}
	}
	for _, e := range after {
		if want, ok := allowed[placeOf(e)]; !ok {
			faults = append(faults, "doubled or stray: "+describe(e))
		} else if describe(e) != describe(want) {
			faults = append(faults, "changed: "+describe(e)+"\nfrom:    "+describe(want))
		}
		delete(allowed, placeOf(e))
		delete(owed, placeOf(e))
	}
	for _, e := range owed {
		faults = append(faults, "lost: "+describe(e))
	}
	return faults
}

func reportFaults(t *testing.T, what string, faults []string) {
	t.Helper()
	if len(faults) > 0 {
		t.Errorf("%s: %d faults, among them\n%s", what, len(faults), strings.Join(faults[:min(len(faults), 5)], "\n"))
	}
}

// A destination remembers only its last position, so an event that a line gains must come after the line's released ones.
func TestEveryReleasedEventKeepsItsPosition(t *testing.T) {
	for _, release := range releases(t) {
		pack := unpackLive(t, release)
		today := parseBP(t, output(t, program(t, "monitord", "--replay", "--tz", "UTC", "--dest", "-", filepath.Join(pack, "logs"))))
		reportFaults(t, filepath.Base(release), misnumbered(inFiles(t, filepath.Join(pack, "whole")), today))
	}
}

func TestMonitordCarriesOnFromWhereAReleaseStopped(t *testing.T) {
	for _, release := range releases(t) {
		pack, unbroken := unpackLive(t, release), t.TempDir()
		tree := filepath.Join(pack, "logs")
		dags, err := ingest.Find(tree)
		must(t, err)
		output(t, monitord(t, unbroken, "--replay", tree))
		released, today := inFiles(t, filepath.Join(pack, "whole")), inFiles(t, unbroken)
		least, most := countRows(t, filepath.Join(pack, "whole"), growingTables), countRows(t, unbroken, growingTables)
		stops, err := os.ReadDir(filepath.Join(pack, "stopped"))
		must(t, err)
		for _, stop := range stops {
			t.Run(filepath.Base(release)+"/"+stop.Name(), func(t *testing.T) {
				left, dir := filepath.Join(pack, "stopped", stop.Name()), t.TempDir()
				must(t, os.CopyFS(dir, os.DirFS(left)))
				must(t, os.Rename(filepath.Join(dir, journalFile), journalIn(dir)))
				output(t, monitord(t, dir, dags...))
				output(t, monitord(t, dir, "--replay", tree)) // for the jobs with no DAG, whose folder it would follow for ever

				for name, eventsIn := range map[string]func(*testing.T, string) []netlogger.Event{"archive": inArchive, "BP file": inFiles} {
					before, after := eventsIn(t, left), eventsIn(t, dir)
					// The release read these logs in another folder.
					after = slices.DeleteFunc(after, func(e netlogger.Event) bool { return e.Name == "stampede.xwf.moved" })
					if len(before) == 0 || len(before) >= len(released) {
						t.Errorf("%s: the release stopped after %d of %d events", name, len(before), len(released))
					}
					reportFaults(t, name, append(misresumed(before, after, today), misnumbered(released, after)...))
				}
				for table, n := range countRows(t, dir, growingTables) {
					if n < least[table] || n > most[table] {
						t.Errorf("%s has %d rows; an unbroken delivery gave %d in the release, and gives %d", table, n, least[table], most[table])
					}
				}
			})
		}
	}
}

// growingTables are those of Pegasus's that grow as a run goes on.
var growingTables = []string{"workflow", "workflowstate", "job", "job_edge", "task", "job_instance", "jobstate", "invocation"}

func countRows(t *testing.T, dir string, tables []string) map[string]int {
	db, err := sql.Open("sqlite", filepath.Join(dir, archiveFile))
	must(t, err)
	defer db.Close()
	counts := map[string]int{}
	for _, table := range tables {
		var n int
		must(t, db.QueryRow("SELECT count(*) FROM "+table).Scan(&n))
		counts[table] = n
	}
	return counts
}

func TestALineMayGainEventsOnlyAfterItsReleasedOnes(t *testing.T) {
	// Each word is an event: its line's offset, its index and its name.
	events := func(words string) (all []netlogger.Event) {
		for word := range strings.FieldsSeq(words) {
			all = append(all, netlogger.Event{Name: word[2:], Position: netlogger.Position{Offset: int64(word[0]), Index: int(word[1])}})
		}
		return all
	}
	released, before := events("11a 21b 22c 31d"), events("11a 21b")
	for _, c := range []struct{ today, after, fault string }{
		{"11a 21b 22c 31d", "11a 21b 22c 31d", ""},
		{"11a 12x 21b 22c 23y 31d", "11a 21b 22c 23y 31d", ""},
		{"11a 12x 21b 22c 23y 31d", "11a 21b 12x 22c 23y 31d", ""},
		{"11a 12x 21b 22c 23y 31d", "11a 21b 22c 31d", "lost"},
		{"11a 21b 22c 31d", "11a 21b 31d", "lost"},
		{"11a 21b 22c 31d", "11a 21b 21b 22c 31d", "doubled"},
		{"11a 21b 22c 31d", "11a 21z 22c 31d", "changed"},
		{"11a 21y 22b 23c 31d", "11a 21b 22b 23c 31d", "in the place of"},
	} {
		after := events(c.after)
		faults := strings.Join(append(misresumed(before, after, events(c.today)), misnumbered(released, after)...), "\n")
		if !strings.Contains(faults, c.fault) || c.fault == "" && faults != "" {
			t.Errorf("%+v: %q", c, faults)
		}
	}
}
