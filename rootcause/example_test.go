package rootcause_test

import (
	"fmt"
	"stampede/internal/simulate"
	"stampede/rootcause"
	"stampede/workflow"
)

func ExampleTracker() {
	// A real run comes from applying its events to a workflow.Set.
	run, _ := simulate.Fold(simulate.Config{Jobs: 200, Retries: 3, Hosts: 8, Slots: 3, Fault: simulate.BlackHoles, BadHosts: 1})

	tracker := rootcause.NewTracker(rootcause.Options{})
	for step := range workflow.NewCursor(run).Steps {
		tracker.Observe(step)
	}
	findings := tracker.Findings()
	fmt.Println(findings.Causes[0].Kind, findings.Hosts[0].Verdict, findings.Signatures[0].Status)
	// Output: host exclude exit 127
}
