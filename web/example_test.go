package web_test

import (
	"context"
	"fmt"
	"log"
	"regexp"
	"stampede/diagnosis"
	"stampede/ingest"
	"stampede/web"
	"stampede/workflow"
	"strings"
	"time"
)

func ExampleWriteReport() {
	const dagmanOut = "../testdata/dagman-logs/two-black-holes/broadband.dag.dagman.out"
	var runs workflow.Set
	if err := ingest.Load(context.Background(), dagmanOut, ingest.Options{}, &runs); err != nil {
		log.Fatal(err)
	}
	run := runs.Roots()[0]

	var page strings.Builder
	report := diagnosis.New(run, diagnosis.Options{}).Report(time.Now())
	if err := web.WriteReport(&page, web.Workflow{Run: run, Report: report}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile(`<h2>(.*)</h2>`).FindStringSubmatch(page.String())[1])
	// Output: This run failed.
}
