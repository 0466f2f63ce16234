package netlogger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// dottedKeys restores the dots that the JSON form turns into underscores. Stampede's own fields have no dots.
var dottedKeys = func() map[string]string {
	keys := map[string]string{}
	for key := range strings.FieldsSeq(`xwf.id root.xwf.id parent.xwf.id subwf.id dax.label dax.version dax.index
		dax.file dag.file.name submit.hostname submit.dir planner.version pegasus.version wf.ts wf.user task.id
		parent.task.id child.task.id job.id parent.job.id child.job.id lfn.id job_inst.id js.id sched.id inv.id
		local.dur stdin.file stdout.file stderr.file stdout.text stderr.text cluster.start cluster.dur`) {
		keys[strings.ReplaceAll(key, ".", "_")] = key
	}
	return keys
}()

// numericKeys are the fields that Pegasus sends as JSON numbers.
var numericKeys = map[string]bool{
	"job_inst.id": true, "js.id": true, "inv.id": true, "status": true, "restart_count": true, "local.dur": true,
	"start_time": true, "dur": true, "remote_cpu_time": true, "avg_cpu": true, "maxrss": true, "exitcode": true,
	"cluster.start": true, "cluster.dur": true, "count": true, "duration": true, "int_error_count": true,
}

// AppendJSON appends the event to b in the form that Pegasus publishes on AMQP: one flat object, with underscores
// for the dots in its keys and times in epoch seconds.
func (e *Event) AppendJSON(b []byte) []byte {
	b = appendJSONString(append(b, `{"event":`...), e.Name)
	field := func(key, value string, number bool) {
		b = append(appendJSONString(append(b, ','), strings.ReplaceAll(key, ".", "_")), ':')
		if number {
			b = append(b, value...)
		} else {
			b = appendJSONString(b, value)
		}
	}
	if !e.Time.IsZero() {
		field(keyTime, epoch(e.Time), true)
	}
	if e.Error {
		field(keyLevel, e.level(), false)
	}
	if e.Workflow != "" {
		field(keyWorkflow, e.Workflow, false)
	}
	for _, a := range e.Attrs {
		field(a.Key, a.Value, numericKeys[a.Key] && isJSONNumber(a.Value))
	}
	if e.Root != "" {
		field(keyRoot, e.Root, false)
	}
	if !e.Position.IsZero() {
		field(keyPosition, string(e.Position.appendText(nil)), false)
	}
	if !e.Logged.IsZero() {
		field(keyLogged, epoch(e.Logged), true)
	}
	return append(b, '}')
}

func isJSONNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && json.Valid([]byte(text))
}

func epoch(t time.Time) string {
	return strconv.FormatFloat(float64(t.UnixMicro())/1e6, 'f', -1, 64)
}

func appendJSONString(b []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(b, quoted...)
}

// ParseJSON reads an event in Pegasus's JSON form. A nested value becomes its JSON text, and a null is dropped.
func ParseJSON(data []byte) (Event, error) {
	if !json.Valid(data) {
		return Event{}, errors.New("not valid JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return Event{}, errors.New("not a JSON object")
	}
	var e Event
	for decoder.More() {
		token, _ := decoder.Token() // valid JSON has a string here
		key, _ := token.(string)
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return Event{}, fmt.Errorf("field %.40q: %w", key, err)
		}
		value := string(raw)
		if value == "null" {
			continue
		}
		if raw[0] == '"' {
			if err := json.Unmarshal(raw, &value); err != nil {
				return Event{}, fmt.Errorf("field %.40q: %w", key, err)
			}
		}
		if err := e.set(bpKey(key), value); err != nil {
			return Event{}, err
		}
	}
	return e.checked()
}

// bpKey spells a JSON key as BP does. JSON allows any key, and Pegasus makes some from users' metadata.
func bpKey(key string) string {
	if dotted, ok := dottedKeys[key]; ok {
		return dotted
	}
	if key == "" || key == keyEscaped {
		return key + "_"
	}
	return strings.Map(func(r rune) rune {
		if r < 0x80 && byteKinds[r]&keyByte != 0 {
			return r
		}
		return '_'
	}, key)
}
