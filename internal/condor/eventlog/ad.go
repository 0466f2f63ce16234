package eventlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"stampede/internal/condor"
	"stampede/internal/condor/classad"
	"stampede/internal/condor/stamp"
	"stampede/internal/submitdir/tail"
	"strconv"
	"strings"
)

// maxRecord bounds the bytes of a record in JSON or XML. A real one has a few thousand.
const maxRecord = 1 << 20

// ad is a record in JSON or XML: its values as text, with those of the records nested in it.
type ad map[string]string

// closerOf returns what closes the record that a line opens, or "". Nested records are indented.
func closerOf(line string) string {
	switch {
	case strings.HasPrefix(line, "{"):
		return "}"
	case strings.HasPrefix(line, "<c>"):
		return "</c>"
	}
	return ""
}

// isFraming reports whether a line may stand between records in JSON or XML.
func isFraming(text string) bool {
	return text == "}" || text == "</c>" || text == "<classads>" || text == "</classads>" ||
		strings.HasPrefix(text, "<?xml") || strings.HasPrefix(text, "<!DOCTYPE")
}

func (p *Parser) feedAd(line string) (e Event, done bool, err error) {
	complete := p.Closes(line)
	if closer := closerOf(line); closer != "" {
		if p.closer != "" {
			err = errCutShort
		}
		p.closer, p.record, p.lost = closer, p.record[:0], false
		complete = strings.HasSuffix(trim(line), closer) // all on one line
	}
	if p.record = append(append(p.record, line...), '\n'); len(p.record) > maxRecord {
		p.closer, p.record, p.lost = "", nil, true
		return e, false, fmt.Errorf("an event is longer than the limit of %d MiB", maxRecord>>20)
	}
	if !complete {
		return e, false, err
	}
	p.closer = ""
	values := ad{}
	if p.record[0] == '<' {
		values.addXML(string(p.record))
	} else if err := values.addJSON(p.record); err != nil {
		return e, false, fmt.Errorf("the event above is not JSON: %w", err)
	}
	if err := p.readAd(values); err != nil {
		return e, false, err
	}
	return p.close()
}

func (a ad) addJSON(record []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(record))
	decoder.UseNumber()
	var object map[string]any
	err := decoder.Decode(&object)
	a.addObject(object)
	return err
}

func (a ad) addObject(object map[string]any) {
	for name, value := range object {
		switch value := value.(type) {
		case map[string]any:
			a.addObject(value)
		case string:
			a[name] = value
		case json.Number:
			a[name] = string(value)
		case bool:
			a[name] = strconv.FormatBool(value)
		}
	}
}

// addXML reads elements such as <a n="Proc"><i>0</i></a>. Markup in a value is escaped, so none is mistaken for one.
func (a ad) addXML(record string) {
	for element := range strings.SplitSeq(record, `<a n="`) {
		name, rest, _ := strings.Cut(element, `">`)
		tag, rest, _ := strings.Cut(rest, ">")
		value, _, _ := strings.Cut(rest, "<")
		switch strings.TrimSpace(tag) {
		case "<i", "<r":
			a[name] = value
		case "<s":
			a[name] = classad.Unquote(`"` + html.UnescapeString(value) + `"`)
		case `<b v="t"/`:
			a[name] = "true"
		case `<b v="f"/`:
			a[name] = "false"
		}
	}
}

// text returns a value as a line of a log in text would have it.
func (a ad) text(name string) string { return strings.Clone(tail.Clean(a[name])) }

func (a ad) is(name string) bool { return a[name] == "true" || a[name] == "1" }

func (p *Parser) readAd(a ad) error {
	code, err := strconv.Atoi(a["EventTypeNumber"])
	id, _, numbered := condor.CutJobID("(" + a["Cluster"] + "." + cmp.Or(a["Proc"], "-1") + "." + a["Subproc"] + ")")
	at, _, stamped := stamp.Cut(a["EventTime"])
	if err != nil || !numbered || !stamped {
		return errors.New("the event above lacks its EventTypeNumber, Cluster or EventTime")
	}
	p.event, p.open, p.ended = Event{Code: Code(code), ID: id, Stamp: at}, true, false
	e := &p.event
	switch e.Code {
	case Submit, FactoryBegan:
		e.setEndpoint(a.text("SubmitHost"))
		e.readNotes(a.text("LogNotes"))
		e.readNotes(a.text("UserNotes"))
		e.readNotes(a.text("StructuredNotes"))
		e.readNote("DAGNodeName", a.text("DAGNodeName"))
		e.readNote("JobBatchName", a.text("JobBatchName"))
	case Execute, JobAd:
		if e.Code == Execute {
			e.setEndpoint(a.text("ExecuteHost"))
			e.setSlot(a.text("SlotName"))
		}
		for name := range a {
			e.readAttribute(name, a.text(name))
		}
		return nil // a JobAd repeats the reason and codes of the event that it follows
	case Checkpoint, Evicted, Terminated, PostTerminated:
		p.readAdEnding(a)
	case ImageSize:
		if megabytes, given := a["MemoryUsage"]; given {
			e.usage().Memory.set(used, megabytes)
		}
	case RemoteError:
		if e.Warning = a["CriticalError"] != "" && !a.is("CriticalError"); a["Daemon"] == "starter" {
			e.setSlot(a.text("ExecuteHost"))
		}
	case Disconnected, Reconnected, ReconnectFailed:
		e.setEndpoint(a.text("StartdAddr"))
		e.setSlot(a.text("StartdName"))
	case FactoryEnded:
		completions := [...]string{"Error", "Incomplete", "Paused", "Complete"} // numbered from -1
		e.Details = &Details{Jobs: number(a["NextProcId"]), Items: number(a["NextRow"]),
			Completion: completions[min(max(number(a["Completion"]), -1), 2)+1]}
	case FactoryPaused:
		if code := number(a["PauseCode"]); code != 0 {
			e.details().PauseCode = code
		}
	case FileTransfer:
		if e.Transfer = Transfer(number(a["Type"])); e.Transfer <= InputFinished {
			e.setEndpoint(a.text("Host"))
		}
	}
	for line := range strings.Lines(cmp.Or(a["HoldReason"], a["Reason"], a["ErrorMsg"], a["Message"], a["DisconnectReason"])) {
		e.addReason(trim(tail.Clean(line)))
	}
	e.HoldCode = number(cmp.Or(a["HoldReasonCode"], a["ReasonCode"], a["HoldCode"]))
	e.HoldSubcode = number(cmp.Or(a["HoldReasonSubCode"], a["ReasonSubCode"]))
	return nil
}

func (p *Parser) readAdEnding(a ad) {
	e := &p.event
	e.Checkpointed, e.Requeued = e.Code == Checkpoint || a.is("Checkpointed"), a.is("TerminatedAndRequeued")
	if e.Code != Evicted || e.Requeued {
		target, text := &e.Signal, cmp.Or(a["TerminatedBySignal"], a["SignalNumber"])
		if a.is("TerminatedNormally") {
			target, text = &e.ExitCode, a["ReturnValue"]
		}
		n, err := strconv.Atoi(text)
		*target, p.ended = n, err == nil
	}
	e.readNote("DAGNodeName", a.text("DAGNodeName"))
	e.readCPUTime(a["RunRemoteUsage"])
	for _, name := range []string{"Memory", "Disk", "Cpus", "Gpus", "GPUs"} {
		for column, attribute := range [...]string{used: name + "Usage", requested: "Request" + name, allocated: name} {
			if value, given := a[attribute]; given {
				e.resource(name).set(column, value)
			}
		}
	}
	if seconds := cmp.Or(a["TimeExecuteUsage"], a["TimeExecute"]); seconds != "" {
		e.usage().ExecuteSeconds = number(seconds)
	}
}
