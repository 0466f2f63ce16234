package archive_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"stampede/archive"
	"stampede/ingest/netlogger"
	"stampede/workflow"
)

// Store an event twice, then fold what the archive holds into a run.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "archive")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	a, err := archive.Open(ctx, "sqlite:///"+dir+"/archive.db")
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()

	start, _ := netlogger.ParseBP("ts=2024-05-01T12:00:00Z event=stampede.xwf.start xwf.id=montage log_pos=0:1")
	if err := a.Store(ctx, []netlogger.Event{start, start}); err != nil {
		log.Fatal(err)
	}

	var runs workflow.Set
	_, err = a.Events(ctx, "montage", 0, func(e *netlogger.Event) error {
		runs.Apply(e)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(runs.Run("montage").Executions), "execution,", runs.Run("montage").Status())
	// Output: 1 execution, starting
}
