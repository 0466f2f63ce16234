package web_test

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"stampede/diagnosis"
	"stampede/ingest"
	"stampede/ingest/netlogger"
	"stampede/internal/dev/recorded"
	"stampede/web"
	"stampede/workflow"
	"strings"
	"testing"
)

// diagnose reads the one workflow in a submit directory.
func diagnose(dir string) web.Workflow {
	logs, err := ingest.Find(dir)
	if err != nil {
		log.Fatal(err)
	}
	reader, err := ingest.Open(logs[0], ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var set workflow.Set
	err = reader.Finish(context.Background(), func(events []netlogger.Event) error {
		for i := range events {
			set.Apply(&events[i])
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	run := set.Roots()[0]
	return web.Workflow{Run: run, Report: diagnosis.New(run, diagnosis.Options{}).Report(run.LastEvent)}
}

func write(t *testing.T, workflows ...web.Workflow) string {
	t.Helper()
	var page strings.Builder
	if err := web.WriteReport(&page, workflows...); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestEveryRecordedRunInOneFileThatStandsAlone(t *testing.T) {
	runs, err := os.ReadDir(filepath.Join(recorded.Dir(t), "runs"))
	if err != nil {
		t.Fatal(err)
	}
	var workflows []web.Workflow
	for _, run := range runs {
		workflows = append(workflows, diagnose(recorded.Run(t, run.Name())))
	}
	page := write(t, workflows...)
	if got := strings.Count(page, "<article"); got != len(runs) {
		t.Errorf("the file shows %d workflows of %d", got, len(runs))
	}
	ids := map[string]bool{}
	for _, match := range regexp.MustCompile(` id="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if ids[match[1]] {
			t.Errorf("the id %q is used twice", match[1])
		}
		ids[match[1]] = true
	}
	for _, match := range regexp.MustCompile(` (?:href|src)="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if id, inside := strings.CutPrefix(match[1], "#"); !(inside && ids[id]) && match[1] != "data:," {
			t.Errorf("%q is not in the file", match[1])
		}
	}
	for _, slip := range []string{"NaN", "+Inf", "%!", "ZgotmplZ", "&lt;nil&gt;"} {
		if strings.Contains(page, slip) {
			t.Errorf("the file has %q in it", slip)
		}
	}
	if write(t, workflows...) != page {
		t.Error("the same reports gave another file")
	}
}

func TestOnlyADAGHasADAGFile(t *testing.T) {
	for dir, want := range map[string]string{"../testdata/dagman-logs/held-for-memory": "Event log", recorded.Run(t, "broadband-33"): "DAG file"} {
		if page := write(t, diagnose(dir)); !strings.Contains(page, "<dt>"+want+"</dt>") {
			t.Errorf("the page of %s names no %s", dir, want)
		}
	}
}
