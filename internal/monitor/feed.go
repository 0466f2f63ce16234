package monitor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"stampede/ingest"
	"stampede/ingest/netlogger"
	"stampede/internal/events"
)

// feed is one root workflow's way from its log to the courier.
type feed struct {
	reader  *ingest.Reader
	courier *courier
	root    string
	sent    map[string]netlogger.Position // by workflow
}

// openFeed returns nil if the destination holds the whole run already.
func openFeed(ctx context.Context, log string, c *courier, progress func(offset int64)) (*feed, error) {
	reader, err := ingest.Open(log, ingest.Options{Zone: c.options.Zone, Progress: progress})
	if err != nil {
		return nil, err
	}
	f := &feed{reader: reader, courier: c, sent: map[string]netlogger.Position{}}
	if id := reader.ID(); id != "" {
		if f.sent[id], err = c.position(ctx, id); err != nil || reader.EndsAt(f.sent[id]) {
			return nil, err
		}
	}
	return f, nil
}

// contain turns a panic over one run's files into that run's error, so that the others go on.
func contain(log string, read func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%s met a fault in Stampede; please report it: %v\n%s", log, fault, debug.Stack())
		}
	}()
	return read()
}

var errPruned = errors.New("the destination no longer has what it was sent")

// checkKept returns errPruned if the destination has lost what it was sent of the root.
func (f *feed) checkKept(ctx context.Context) error {
	position, err := f.courier.position(ctx, f.root)
	if err == nil && position.Compare(f.sent[f.root]) < 0 {
		return errPruned
	}
	return err
}

// forward sends the events that the destination lacks.
func (f *feed) forward(ctx context.Context, batch []netlogger.Event) error {
	var workflow string
	var sent netlogger.Position
	var err error
	batch = slices.DeleteFunc(batch, func(e netlogger.Event) bool {
		if e.Workflow != workflow && err == nil {
			var known bool
			if sent, known = f.sent[e.Workflow]; !known {
				sent, err = f.courier.position(ctx, e.Workflow)
			}
			workflow, f.root, f.sent[e.Workflow] = e.Workflow, e.Root, sent
		}
		isNew := e.Position.Compare(sent) > 0
		if isNew && e.Name == events.WorkflowWarning && e.Get("unreadable") != "" {
			f.courier.options.logger().Warn("a record was skipped", "workflow", e.Workflow, "file", e.Get("file"),
				"line", e.Get("line"), "reason", e.Get("message"))
		}
		return !isNew
	})
	if err != nil {
		return err
	}
	maps.Insert(f.sent, stretchEnds(batch))
	return f.courier.send(batch)
}
