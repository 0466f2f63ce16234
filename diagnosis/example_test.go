package diagnosis_test

import (
	"context"
	"fmt"
	"log"
	"stampede/diagnosis"
	"stampede/ingest"
	"stampede/workflow"
	"time"
)

func ExampleAnalysis_Report() {
	const dagmanOut = "../testdata/dagman-logs/two-black-holes/broadband.dag.dagman.out"
	var runs workflow.Set
	if err := ingest.Load(context.Background(), dagmanOut, ingest.Options{}, &runs); err != nil {
		log.Fatal(err)
	}

	report := diagnosis.New(runs.Roots()[0], diagnosis.Options{}).Report(time.Now())
	fmt.Println(report.Health, report.Advice.Action, report.Advice.Exclusion.Hosts)
	// Output: doomed exclude_hosts [node06.pool.test node08.pool.test]
}
