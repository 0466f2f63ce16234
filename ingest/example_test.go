package ingest_test

import (
	"context"
	"fmt"
	"log"
	"stampede/ingest"
	"stampede/ingest/netlogger"
	"stampede/workflow"
)

func ExampleLoad() {
	logs, err := ingest.Find("../testdata/dagman-logs/two-black-holes")
	if err != nil {
		log.Fatal(err)
	}
	var runs workflow.Set
	if err := ingest.Load(context.Background(), logs[0], ingest.Options{}, &runs); err != nil {
		log.Fatal(err)
	}
	run := runs.Roots()[0]
	fmt.Println(run.Name, run.Status(), "with", run.Counts().Total, "jobs")
	// Output: broadband failed with 88 jobs
}

// To follow a live run, call Read now and then until Done.
func ExampleReader_Read() {
	logs, err := ingest.Find("../testdata/dagman-logs/two-black-holes")
	if err != nil {
		log.Fatal(err)
	}
	reader, err := ingest.Open(logs[0], ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = reader.Read(context.Background(), func(batch []netlogger.Event) error {
		for _, event := range batch {
			if event.Name == "stampede.xwf.end" {
				fmt.Println("DAGMan left with status", event.Get("status"))
			}
		}
		return nil
	})
	fmt.Println(reader.Done(), err)
	// Output:
	// DAGMan left with status 1
	// true <nil>
}
