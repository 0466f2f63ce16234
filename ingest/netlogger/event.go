// Package netlogger defines the event that every part of Stampede exchanges, and its two wire forms: NetLogger
// Best Practices (BP) lines and Pegasus's JSON.
//
// An event written in either form reads back equal, whatever bytes its values hold (JSON needs them to be UTF-8).
// Streams written by Pegasus, from 3.1 on, read as well.
package netlogger

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Event is one thing that happened in a workflow.
type Event struct {
	Name     string    // such as "stampede.job_inst.main.end"
	Time     time.Time // when it happened (ts)
	Error    bool      // level=Error
	Workflow string    // xwf.id
	Root     string    // root.xwf.id; empty in streams that do not repeat it
	Position Position  // zero in streams that Stampede did not write
	Logged   time.Time // the time of the log line at Position, which analysis goes by
	Attrs    []Attr    // every other field, in order
}

// Attr is one field of an event.
type Attr struct{ Key, Value string }

// Position orders the events of one workflow. It stays the same however often the log is read.
type Position struct {
	Offset int64 // of the line in dagman.out
	Index  int   // among that line's events, from 1
}

// IsZero reports whether the position is unknown.
func (p Position) IsZero() bool { return p == Position{} }

// Compare returns -1, 0 or 1 as p comes before, at or after q.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Offset, q.Offset), cmp.Compare(p.Index, q.Index))
}

func (p Position) appendText(b []byte) []byte {
	b = strconv.AppendInt(b, p.Offset, 10)
	return strconv.AppendInt(append(b, ':'), int64(p.Index), 10)
}

func parsePosition(text string) (Position, error) {
	offsetText, indexText, _ := strings.Cut(text, ":")
	offset, offsetErr := strconv.ParseUint(offsetText, 10, 63)
	index, indexErr := strconv.ParseUint(indexText, 10, 31)
	if offsetErr != nil || indexErr != nil {
		return Position{}, fmt.Errorf("%s %.40q is not OFFSET:INDEX", keyPosition, text)
	}
	return Position{int64(offset), int(index)}, nil
}

// Get returns the value of a field, or "" if it is absent. Pegasus's words for a missing value, None and null,
// count as absent, except as the name of a job.
func (e *Event) Get(key string) string {
	for i := range e.Attrs {
		if a := &e.Attrs[i]; a.Key == key {
			if (a.Value == "None" || a.Value == "null") && !strings.HasSuffix(key, "job.id") && key != "job_name" {
				return ""
			}
			return a.Value
		}
	}
	return ""
}

// Int returns a field as a whole number, and whether it is one.
func (e *Event) Int(key string) (int, bool) {
	text := e.Get(key)
	if text == "" {
		return 0, false
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, false
	}
	return n, true
}

// Float returns a field as a finite number, and whether it is one.
func (e *Event) Float(key string) (float64, bool) {
	text := e.Get(key)
	if text == "" {
		return 0, false
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || f-f != 0 {
		return 0, false
	}
	return f, true
}

// Keys of the fields that have a place of their own in Event.
const (
	keyTime     = "ts"
	keyName     = "event"
	keyLevel    = "level"
	keyWorkflow = "xwf.id"
	keyRoot     = "root.xwf.id"
	keyPosition = "log_pos"
	keyLogged   = "log_ts"
)

// namePrefix starts every event name, except in a planner's static.bp.
const namePrefix = "stampede."

// set files a decoded field in its place.
func (e *Event) set(key, value string) (err error) {
	switch key {
	case keyTime:
		e.Time, err = parseTime(value)
	case keyLogged:
		e.Logged, err = parseTime(value)
	case keyPosition:
		e.Position, err = parsePosition(value)
	case keyName:
		if e.Name = value; value != "" && !strings.HasPrefix(value, namePrefix) {
			e.Name = namePrefix + value
		}
	case keyLevel:
		e.Error = strings.EqualFold(value, "Error")
	case keyWorkflow:
		e.Workflow = value
	case keyRoot:
		e.Root = value
	default:
		e.Attrs = append(e.Attrs, Attr{key, value})
	}
	return err
}

// The years 0 to 9999, outside which RFC 3339 has no spelling. Pegasus's planner stamps events around 1970, and its
// monitor sends those before it as negative seconds.
const firstEpoch, lastEpoch = -62167219200, 253402300799

func parseTime(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil && t.Unix() >= firstEpoch && t.Unix() <= lastEpoch {
		return t.UTC().Truncate(time.Microsecond), nil
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= firstEpoch && seconds <= lastEpoch {
		return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC(), nil
	}
	return time.Time{}, fmt.Errorf("time %.40q is neither RFC 3339, with its zone, nor epoch seconds", text)
}
