package compat

import (
	"database/sql"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"stampede/archive"
	"stampede/internal/dev/recorded"
	"strings"
	"testing"
)

// The files of a release that hold one of each thing that its programs store.
const modelFile, reportFile = "model.json", "report.json"

var sampleFiles = []string{archiveFile, bpFile, modelFile, reportFile}

// recordSamples writes them into a folder.
func recordSamples(t *testing.T, into string) {
	logs, dir := t.TempDir(), t.TempDir()
	for _, run := range []string{"held-for-memory", "plain-jobs", "pegasus-broken-program", "two-black-holes"} {
		copyOfDemo(t, run, logs)
	}
	makeLive(t, filepath.Join(logs, "two-black-holes", "broadband.dag"))
	output(t, monitord(t, dir, "--replay", logs))
	serveOnce(t, "sqlite:///"+filepath.Join(dir, archiveFile))

	growing, err := recorded.UnpackGrowth()
	must(t, err)
	model := filepath.Join(dir, modelFile)
	output(t, program(t, "stampede", "train", "--tz", "UTC", "--output", model, "--history-size", "40", "--generations", "0",
		filepath.Join(recorded.Dir(t), "runs"), growing))
	write(t, filepath.Join(dir, reportFile), string(reportOn(t, dir)))
	for _, name := range sampleFiles {
		write(t, filepath.Join(into, name), read(t, dir, name))
	}
}

// serveOnce leaves in an archive what only a server or a person puts there: reports, an alert, findings, a dismissal and a token.
func serveOnce(t *testing.T, store string) {
	s, server := serve(t, "--archive", store, "--analyzer", `name=sample: cat >/dev/null; echo '{"summary": "A sample."}'`)
	s.first("/api/v1/alerts", "alerts", "id")
	id := s.first("/api/v1/workflows?status=failed", "workflows", "id")
	eventually(t, "the analyzer has spoken", func() bool {
		return strings.Contains(s.get("/api/v1/workflows/"+id+"/findings").body, "A sample.")
	})
	response, err := http.PostForm(s.url+"/workflows/"+id, url.Values{"dismissed": {"true"}})
	must(t, err)
	must(t, response.Body.Close())
	s.first("/api/v1/workflows?dismissed=true", "workflows", "id")
	must(t, server.Process.Signal(os.Interrupt))
	must(t, server.Wait())
	output(t, program(t, "stampede", "token", "issue", "sample", "--archive", store))
}

func TestOpeningAReleasedArchiveLosesNoRow(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		path := filepath.Join(dir, archiveFile)
		db, err := sql.Open("sqlite", path)
		must(t, err)
		var names string
		must(t, db.QueryRow("SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'").Scan(&names))
		must(t, db.Close())
		tables := strings.Fields(names)
		before := countRows(t, dir, tables)
		store, err := archive.Open(t.Context(), "sqlite:///"+path)
		must(t, err)
		must(t, store.Close())
		for table, n := range countRows(t, dir, tables) {
			if n < before[table] {
				t.Errorf("%s had %d rows, and has %d", table, before[table], n)
			}
		}
	})
}
