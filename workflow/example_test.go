package workflow_test

import (
	"context"
	"fmt"
	"log"
	"stampede/ingest"
	"stampede/workflow"
)

func ExampleSet() {
	const dagmanOut = "../testdata/dagman-logs/scattered-failures/broadband.dag.dagman.out"
	var runs workflow.Set
	if err := ingest.Load(context.Background(), dagmanOut, ingest.Options{}, &runs); err != nil {
		log.Fatal(err)
	}
	for _, run := range runs.Roots() {
		fmt.Println(run.Name, run.Status(), run.Counts().Total, "jobs,", len(run.Attempts), "attempts")
	}
	// Output: broadband succeeded 108 jobs, 115 attempts
}
