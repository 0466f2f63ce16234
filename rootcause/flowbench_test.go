//go:build flowbench

package rootcause_test

import (
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"stampede/hfw"
	"stampede/internal/events"
	"stampede/rootcause"
	"stampede/workflow"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
)

var (
	flowBench = flag.String("flowbench", "", "the folder with the Flow-Bench tables that docs/blame.md describes")
	split     = flag.String("split", "test", "the runs to score")
)

func readTable(t *testing.T, name string) (rows []map[string]string) {
	file, err := os.Open(filepath.Join(*flowBench, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			t.Fatal(err)
		}
	}
	records, err := csv.NewReader(text).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func runOf(id string, jobs []map[string]string) *workflow.Run {
	s := newStory()
	for _, job := range jobs {
		s.node = job["job"]
		s.log(events.JobInfo, "job_name", job["transformation"], "type_desc", job["type"])
		s.start(job["job"], job["host"])
		s.log(events.Result, "outcome", "succeeded", "dur", job["runtime_s"])
	}
	s.log(events.WorkflowEnd, "status", "0")
	run := s.set.Run("w")
	run.ID = id
	return run
}

// TestFlowBench trains a model on the training runs, and ranks the hosts that ran compute jobs by their slowdown.
func TestFlowBench(t *testing.T) {
	labels := readTable(t, "runs.csv")
	for application, baseline := range map[string]float64{"1000-genome": 0.86, "montage": 0.68, "predict-future-sales": 0.72} {
		jobs := map[string][]map[string]string{}
		for _, job := range readTable(t, application+".csv.gz") {
			jobs[job["run"]] = append(jobs[job["run"]], job)
		}
		var lessons []hfw.Lesson
		for _, label := range labels {
			if label["workflow"] == application && label["split"] == "train" {
				lesson, _ := hfw.Study(runOf(label["run"], jobs[label["run"]]))
				lessons = append(lessons, lesson)
			}
		}
		model, err := hfw.Train(lessons, hfw.TrainOptions{FalseAlarmCost: 1, HistorySize: len(lessons), Background: hfw.Default().History()})
		if err != nil {
			t.Fatal(err)
		}
		var slowdowns []float64
		var throttled []bool
		var bad, named, right, normal, normalNamed int
		for _, label := range labels {
			if label["workflow"] != application || label["split"] != *split {
				continue
			}
			own, namedBefore := jobs[label["run"]], named
			run := runOf(label["run"], own)
			tracker := rootcause.NewTracker(rootcause.Options{RunTimes: model.RunTimes(hfw.Application(run))})
			for step := range workflow.NewCursor(run).Steps {
				tracker.Observe(step)
			}
			for _, host := range tracker.Findings().Hosts {
				if slices.ContainsFunc(own, func(job map[string]string) bool { return job["host"] == host.Name && job["type"] == "compute" }) {
					isBad, isNamed := slices.Contains(strings.Fields(label["degraded_hosts"]), host.Name), host.Verdict == rootcause.Slow
					slowdowns, throttled = append(slowdowns, *cmp.Or(host.Slowdown, new(0.0))), append(throttled, isBad)
					bad, named, right = bad+one(isBad), named+one(isNamed), right+one(isBad && isNamed)
				}
			}
			normal += one(label["condition"] == "normal")
			normalNamed += one(label["condition"] == "normal" && named > namedBefore)
		}
		stat.SortWeightedLabeled(slowdowns, throttled, nil)
		hits, falseAlarms, _ := stat.ROC(nil, slowdowns, throttled, nil)
		area := integrate.Trapezoidal(falseAlarms, hits)
		t.Logf("%s: host ROC-AUC %.3f; %d called slow, %d of the %d throttled; some in %d of %d normal runs",
			application, area, named, right, bad, normalNamed, normal)
		if area < baseline {
			t.Errorf("%s is below the baseline of %.2f", application, baseline)
		}
	}
}
