package compat

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"stampede/diagnosis"
	"stampede/ingest/netlogger"
	"stampede/internal/cli/modelfile"
	"stampede/internal/submitdir/source"
	"stampede/workflow"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden report, after a change of the analysis")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// releases returns the folder of each release.
func releases(t *testing.T) []string {
	dirs, _ := filepath.Glob(inCheckout(t, "testdata", "release-*"))
	if len(dirs) == 0 {
		t.Fatal("no release in testdata")
	}
	return dirs
}

func eachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	for _, dir := range releases(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			scratch := t.TempDir() // opening an archive may migrate it
			must(t, os.CopyFS(scratch, os.DirFS(dir)))
			test(t, scratch)
		})
	}
}

// reportOn returns the JSON report on a release's BP file, by that release's model.
func reportOn(t *testing.T, dir string) []byte {
	model, err := modelfile.Read(filepath.Join(dir, modelFile))
	must(t, err)
	var reports []*diagnosis.Report
	must(t, source.Each(t.Context(), []string{filepath.Join(dir, bpFile)}, source.Options{}, func(run *workflow.Run) error {
		reports = append(reports, diagnosis.New(run, diagnosis.Options{Model: model}).Report(run.LastEvent))
		return nil
	}))
	text, err := json.MarshalIndent(map[string]any{"workflows": reports}, "", "  ")
	must(t, err)
	return append(text, '\n')
}

func TestAReleasedArchiveHoldsEveryEventOfItsBPFile(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		text := read(t, dir, bpFile)
		want := parseBP(t, text)
		if len(want) == 0 || len(want) != strings.Count(text, "\n") {
			t.Fatalf("read %d events", len(want))
		}
		byWorkflow := func(events []netlogger.Event) map[string][]string {
			lines := map[string][]string{}
			for _, e := range events {
				lines[e.Workflow] = append(lines[e.Workflow], describe(e))
			}
			return lines
		}
		if diff := cmp.Diff(byWorkflow(want), byWorkflow(inArchive(t, dir))); diff != "" {
			t.Error(diff)
		}
	})
}

func TestReportsKeepEveryReleasedField(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		released, err := os.ReadFile(filepath.Join(dir, reportFile))
		must(t, err)
		current := fieldTypes(t, reportOn(t, dir))
		for path, kind := range fieldTypes(t, released) {
			if current[path] != kind {
				t.Errorf("%s was a %s, and is now %q", path, kind, current[path])
			}
		}
	})
}

// fieldTypes maps the path of each value that is not null to its type.
func fieldTypes(t *testing.T, text []byte) map[string]string {
	types := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case nil:
			return
		case map[string]any:
			for key, field := range value {
				walk(path+"."+key, field)
			}
		case []any:
			for _, item := range value {
				walk(path+"[]", item)
			}
		}
		types[path] = fmt.Sprintf("%T", value)
	}
	var document any
	must(t, json.Unmarshal(text, &document))
	walk("", document)
	return types
}

func TestTheReportEqualsItsGoldenCopy(t *testing.T) {
	const golden = "testdata/report.json"
	got := reportOn(t, inCheckout(t, "testdata", "release-1"))
	if *update {
		must(t, os.WriteFile(golden, got, 0o644))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("if the change is meant, run this test with -update:\n%s", diff)
	}
}
