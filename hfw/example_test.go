package hfw_test

import (
	"fmt"
	"stampede/hfw"
	"stampede/internal/simulate"
	"stampede/workflow"
)

func ExampleMonitor() {
	// A real run comes from the packages ingest and workflow.
	run, _ := simulate.Fold(simulate.Config{Jobs: 600, Retries: 3, Hosts: 20, Slots: 1, Fault: simulate.BrokenProgram})

	monitor := hfw.NewMonitor(run, hfw.Default())
	for step := range workflow.NewCursor(run).Steps {
		if monitor.Observe(step); monitor.Flagged() {
			assessment := monitor.Assess(step.At)
			fmt.Println(assessment.Health)
			break
		}
	}
	// Output: at_risk
}
