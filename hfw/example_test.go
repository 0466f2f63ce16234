package hfw_test

import (
	"context"
	"fmt"
	"log"
	"stampede/hfw"
	"stampede/ingest"
	"stampede/workflow"
)

func ExampleMonitor() {
	const dagmanOut = "../testdata/dagman-logs/pegasus-broken-program/montage-0.dag.dagman.out"
	var runs workflow.Set
	if err := ingest.Load(context.Background(), dagmanOut, ingest.Options{}, &runs); err != nil {
		log.Fatal(err)
	}
	run := runs.Roots()[0]

	monitor := hfw.NewMonitor(run, hfw.Default())
	for step := range workflow.NewCursor(run).Steps {
		if monitor.Observe(step); monitor.Flagged() {
			fmt.Println(monitor.Assess(step.At).Health, run.LastEvent.Sub(step.At), "before the end")
			break
		}
	}
	// Output: at_risk 34s before the end
}
