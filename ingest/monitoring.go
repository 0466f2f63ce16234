package ingest

import (
	"cmp"
	"stampede/ingest/netlogger"
	"stampede/internal/events"
	"stampede/internal/pegasus/kickstart"
	"strconv"
	"strings"
)

// reportPayloads passes on what a task has printed for the monitor. Its own keys may not pose as the event's.
func (r *run) reportPayloads(a *attempt, payloads []kickstart.Payload) {
	for _, payload := range payloads {
		for _, item := range payload.Items {
			pairs := []string{"sched.id", a.schedID, "monitoring_event", tidy(payload.Event)}
			for _, field := range item {
				if key := fieldKey(field.Key); key != "" {
					pairs = append(pairs, key, tidyValue(key, field.Value))
				}
			}
			r.emitFor(a, events.TaskMonitoring, cmp.Or(payload.Time, r.now), pairs...)
		}
	}
}

// fieldKey spells a job's own key as one that both wire forms can carry, or returns "" if it is taken.
func fieldKey(key string) string {
	key = strings.Map(func(c rune) rune {
		if c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '-' {
			return c
		}
		return '_'
	}, key)
	switch key {
	case "ts", "event", "level", "escaped", "log_pos", "log_ts", "xwf_id", "root_xwf_id", "job_id", "job_inst_id", "sched_id",
		"monitoring_event":
		return ""
	}
	return key
}

// tidyValue is tidy for a value that may be a secret by its key alone.
func tidyValue(key, value string) string {
	if probe := key + "=x"; tidy(probe) != probe {
		return "***"
	}
	return tidy(value)
}

// tidyPlanned masks the secrets in an event of the planner's.
func tidyPlanned(e *netlogger.Event) {
	for i := range e.Attrs {
		if a := &e.Attrs[i]; a.Key == "argv" {
			a.Value = tidy(a.Value)
		} else if a.Key == "value" {
			a.Value = tidyValue(e.Get("key"), a.Value)
		} else {
			a.Value = storable(a.Value)
		}
	}
}

func (r *run) reportIntegrity(a *attempt, o *output) {
	for _, sum := range o.Integrity {
		r.emitFor(a, events.IntegrityMetric, r.now, "type", sum.Type, "file_type", sum.FileType,
			"count", strconv.Itoa(sum.Succeeded+sum.Failed), "duration", decimal(sum.Seconds))
	}
	if failed := o.integrityErrors(); failed > 0 {
		r.emitFor(a, events.Tag, r.now, "name", "int.error", "count", strconv.Itoa(failed))
	}
}

func (o *output) integrityErrors() (failed int) {
	for _, sum := range o.Integrity {
		failed += sum.Failed
	}
	return failed
}

// compositeFields are what a composite event takes from the Kickstart records.
func (o *output) compositeFields() []string {
	var cpu kickstart.CPU
	if len(o.Records) > 0 {
		cpu = o.Records[0].CPU
	}
	return []string{"int_error_count", strconv.Itoa(o.integrityErrors()),
		"cpu_count", cpu.Count, "cpu_speed", cpu.Speed, "cpu_vendor", cpu.Vendor, "cpu_model", cpu.Model}
}
