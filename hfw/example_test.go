package hfw_test

import (
	"context"
	"fmt"
	"log"
	"stampede/hfw"
	"stampede/ingest"
	"stampede/ingest/netlogger"
	"stampede/workflow"
	"time"
)

func ExampleMonitor() {
	reader, err := ingest.Open("../testdata/dagman-logs/two-black-holes/broadband.dag.dagman.out", ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var runs workflow.Set
	if err := reader.Finish(context.Background(), func(events []netlogger.Event) error {
		for i := range events {
			runs.Apply(&events[i])
		}
		return nil
	}); err != nil {
		log.Fatal(err)
	}

	root := runs.Roots()[0]
	monitor := hfw.NewMonitor(root, hfw.Default())
	for step := range workflow.NewCursor(root).Steps {
		monitor.Observe(step)
	}
	fmt.Println(monitor.Assess(time.Now()).Health)
	// Output: doomed
}
