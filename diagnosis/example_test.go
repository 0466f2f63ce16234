package diagnosis_test

import (
	"context"
	"fmt"
	"log"
	"stampede/diagnosis"
	"stampede/ingest"
	"stampede/ingest/netlogger"
	"stampede/workflow"
	"time"
)

func ExampleAnalysis_Report() {
	logs, err := ingest.Find("../testdata/dagman-logs/two-black-holes")
	if err != nil {
		log.Fatal(err)
	}
	reader, err := ingest.Open(logs[0], ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var set workflow.Set
	fold := func(batch []netlogger.Event) error {
		for _, event := range batch {
			set.Apply(&event)
		}
		return nil
	}
	if err := reader.Finish(context.Background(), fold); err != nil {
		log.Fatal(err)
	}

	report := diagnosis.New(set.Roots()[0], diagnosis.Options{}).Report(time.Now())
	fmt.Println(report.Health, report.Advice.Action, report.Advice.Exclusion.Hosts)
	// Output: doomed exclude_hosts [node06.pool.test node08.pool.test]
}
