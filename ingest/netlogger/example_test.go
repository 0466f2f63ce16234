package netlogger_test

import (
	"fmt"
	"log"
	"stampede/ingest/netlogger"
)

func ExampleParseBP() {
	event, err := netlogger.ParseBP(`ts=2023-03-04T06:24:20.000000Z event=stampede.inv.end xwf.id=w1 job.id=mAdd_ID7 exitcode=256`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(event.Name, event.Get("job.id"))
	fmt.Println(string(event.AppendJSON(nil)))
	// Output:
	// stampede.inv.end mAdd_ID7
	// {"event":"stampede.inv.end","ts":1677911060,"xwf_id":"w1","job_id":"mAdd_ID7","exitcode":256}
}
