package kickstart

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// Integrity sums up a job's work on the checksums of one kind of file.
type Integrity struct {
	Type              string // "check" or "compute"
	FileType          string // "input" or "output"
	Succeeded, Failed int
	Seconds           float64
}

// Payload is something that a task has printed for the monitor to pass on.
type Payload struct {
	Event string
	Time  time.Time // zero if it gives none
	Items [][]Field
}

// Field is a key with its value: a string as it is, anything else as JSON.
type Field struct{ Key, Value string }

const payloadStart, payloadEnd = "@@@MONITORING_PAYLOAD - START@@@", "@@@MONITORING_PAYLOAD - END@@@"

func (out *Output) addIntegrity(more Integrity) {
	const mostKinds = 16 // there are four
	i := slices.IndexFunc(out.Integrity, func(sum Integrity) bool {
		return sum.Type == more.Type &&
			sum.FileType == more.FileType
	})
	if i >= 0 {
		sum := &out.Integrity[i]
		sum.Succeeded, sum.Failed, sum.Seconds = sum.Succeeded+more.Succeeded, sum.Failed+more.Failed,
			sum.Seconds+more.Seconds
	} else if len(out.Integrity) < mostKinds {
		out.Integrity = append(out.Integrity, more)
	}
}

func (sum *Integrity) set(key, value string) {
	switch key {
	case "event":
		sum.Type = value
	case "file_type":
		sum.FileType = value
	case "succeeded", "count":
		sum.Succeeded = max(sum.Succeeded, int(decimal(value)))
	case "failed":
		sum.Failed = int(decimal(value))
	case "duration":
		sum.Seconds = decimal(value)
	}
}

func (out *Output) readIntegritySummary(text string) {
	sum := Integrity{Type: "check", FileType: "input"}
	scanYAML(text, true, func(path []string, value string) { sum.set(path[len(path)-1], value) })
	out.addIntegrity(sum)
}

// readMonitoring counts a record's checksums, and takes the payloads out of its streams.
func (out *Output) readMonitoring(record *Record) {
	for _, file := range record.Files {
		if file.ChecksumSeconds != "" {
			out.addIntegrity(Integrity{Type: "compute", FileType: "output", Succeeded: 1,
				Seconds: decimal(file.ChecksumSeconds)})
		}
	}
	for _, stream := range []*string{&record.Stdout, &record.Stderr} {
		*stream = cutPayloads(*stream, func(payload Payload) {
			if payload.Event != "int.metric" {
				record.Payloads = append(record.Payloads, payload)
				return
			}
			for _, item := range payload.Items {
				var sum Integrity
				for _, field := range item {
					sum.set(field.Key, field.Value)
				}
				out.addIntegrity(sum)
			}
		})
	}
}

// cutPayloads returns a stream without its payloads. One that cannot be read stays in it.
func cutPayloads(stream string, visit func(Payload)) string {
	var kept strings.Builder
	for {
		before, rest, _ := strings.Cut(stream, payloadStart)
		text, rest, found := strings.Cut(rest, payloadEnd)
		if !found {
			return kept.String() + stream
		}
		if payload, ok := parsePayload(text); ok {
			visit(payload)
			kept.WriteString(before)
		} else {
			kept.WriteString(stream[:len(stream)-len(rest)])
		}
		stream = rest
	}
}

func parsePayload(text string) (Payload, bool) {
	var wire struct {
		Event   string                       `json:"monitoring_event"`
		Seconds json.Number                  `json:"ts"`
		Items   []map[string]json.RawMessage `json:"payload"`
	}
	if json.Unmarshal([]byte(text), &wire) != nil {
		return Payload{}, false
	}
	payload := Payload{Event: cmp.Or(wire.Event, "monitoring.additional")}
	const latest = 1e11 // beyond it lie milliseconds, and years that cannot be written
	if seconds := decimal(wire.Seconds.String()); seconds > 0 && seconds < latest {
		payload.Time = time.Unix(int64(seconds), 0).UTC()
	}
	for _, item := range wire.Items {
		var fields []Field
		for _, key := range slices.Sorted(maps.Keys(item)) {
			var value string
			if json.Unmarshal(item[key], &value) != nil {
				value = string(item[key])
			}
			fields = append(fields, Field{key, value})
		}
		payload.Items = append(payload.Items, fields)
	}
	return payload, true
}
