package workflow_test

import (
	"context"
	"fmt"
	"log"
	"stampede/ingest"
	"stampede/ingest/netlogger"
	"stampede/workflow"
)

func ExampleSet() {
	reader, err := ingest.Open("../testdata/dagman-logs/scattered-failures/broadband.dag.dagman.out", ingest.Options{})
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
	for _, run := range set.Roots() {
		fmt.Println(run.Name, run.Status(), run.Counts().Total, "jobs,", len(run.Attempts), "attempts")
	}
	// Output: broadband succeeded 108 jobs, 115 attempts
}
