package ingest_test

import (
	"context"
	"fmt"
	"log"
	"stampede/ingest"
	"stampede/ingest/netlogger"
	"stampede/workflow"
)

// Replay a submit directory into the model of a run. To follow a run instead, call Read until Done.
func Example() {
	logs, err := ingest.Find("../testdata/dagman-logs/two-black-holes")
	if err != nil {
		log.Fatal(err)
	}
	reader, err := ingest.Open(logs[0], ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var runs workflow.Set
	err = reader.Finish(context.Background(), func(batch []netlogger.Event) error {
		for i := range batch {
			runs.Apply(&batch[i])
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	run := runs.Roots()[0]
	fmt.Println(run.Name, run.Status(), "with", run.Counts().Total, "jobs")
	// Output: broadband failed with 88 jobs
}
