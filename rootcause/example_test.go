package rootcause_test

import (
	"context"
	"fmt"
	"log"
	"stampede/ingest"
	"stampede/rootcause"
	"stampede/workflow"
)

func ExampleTracker() {
	const dagmanOut = "../testdata/dagman-logs/two-black-holes/broadband.dag.dagman.out"
	var runs workflow.Set
	if err := ingest.Load(context.Background(), dagmanOut, ingest.Options{}, &runs); err != nil {
		log.Fatal(err)
	}

	tracker := rootcause.NewTracker(rootcause.Options{})
	for step := range workflow.NewCursor(runs.Roots()[0]).Steps {
		tracker.Observe(step)
	}
	cause := tracker.Findings().Causes[0]
	fmt.Println(cause.Kind, cause.Hosts)
	// Output: host [node06.pool.test node08.pool.test]
}
