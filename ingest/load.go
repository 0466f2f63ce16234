package ingest

import (
	"context"
	"stampede/ingest/netlogger"
	"stampede/workflow"
)

// Load reads a log that will not grow, and those of its sub-workflows, into a set that does not hold them yet. The
// runs are those that applying a Reader's events would give. It is faster, since it makes only the events they need.
func Load(ctx context.Context, log string, options Options, set *workflow.Set) error {
	reader, err := Open(log, options)
	if err != nil {
		return err
	}
	reader.out.modelOnly = true
	batches := make(chan []netlogger.Event, 1) // one is applied while the next is being parsed
	go func() {
		defer close(batches)
		err = reader.Finish(ctx, func(batch []netlogger.Event) error {
			batches <- batch
			return nil
		})
	}()
	for batch := range batches {
		for i := range batch {
			set.Apply(&batch[i])
		}
	}
	return err
}
