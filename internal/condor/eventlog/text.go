package eventlog

import (
	"stampede/internal/condor"
	"stampede/internal/condor/classad"
	"strconv"
	"strings"
)

// maxReason is the bytes of a reason after which further lines are dropped. A wrapper may quote a whole error file.
const maxReason = 8 << 10

var transfers = map[string]Transfer{
	"Entered queue to transfer input files": InputQueued, "Entered queue to transfer output files": OutputQueued,
	"Started transferring input files": InputStarted, "Started transferring output files": OutputStarted,
	"Finished transferring input files": InputFinished, "Finished transferring output files": OutputFinished,
}

// readHeader reads what follows the stamp on a record's first line.
func (p *Parser) readHeader(message string) {
	switch e := &p.event; e.Code {
	case Submit, Execute, FactoryBegan:
		_, where, _ := strings.Cut(message, "host: ")
		e.setEndpoint(where)
	case ExecutableError:
		_, reason, _ := strings.Cut(message, ") ")
		e.addReason(reason)
	case Checkpoint:
		e.Checkpointed = true
	case Evicted:
		e.readCodes(strings.TrimPrefix(message, "Job was evicted. "))
	case RemoteError:
		e.Warning = strings.HasPrefix(message, "Warning")
		if _, slot, found := strings.Cut(message, " from starter on "); found {
			e.setSlot(strings.TrimSuffix(slot, ":"))
		}
	case Reconnected:
		_, slot, _ := strings.Cut(message, "reconnected to ")
		e.setSlot(slot)
	case FileTransfer:
		e.Transfer = transfers[message]
	}
}

func (p *Parser) readBody(text string) {
	if text == "" {
		return
	}
	switch e := &p.event; e.Code {
	case Submit, FactoryBegan:
		e.readNotes(text)
	case Execute, JobAd:
		if slot, found := strings.CutPrefix(text, "SlotName: "); found {
			e.setSlot(slot)
		} else if name, value, found := strings.Cut(text, " = "); found {
			e.readAttribute(name, classad.Unquote(value))
		}
	case Terminated, PostTerminated, Checkpoint:
		if !p.readEnding(text) {
			e.readNotes(text)
		}
	case Evicted:
		if !p.readEnding(text) && !e.readCodes(text) {
			e.addReason(strings.TrimPrefix(text, "Reason: "))
		}
	case ImageSize:
		if megabytes, found := strings.CutSuffix(text, "  -  MemoryUsage of job (MB)"); found {
			e.usage().Memory.set(used, megabytes)
		}
	case Held, Released, Aborted, ShadowException, RemoteError, FactoryResumed:
		if !e.readCodes(text) && !isByteCount(text) && !(e.Reason != "" && strings.HasPrefix(text, "Job terminated ")) {
			e.addReason(text)
		}
	case Disconnected, Reconnected, ReconnectFailed:
		e.readConnection(text)
	case FactoryEnded, FactoryPaused:
		e.readFactory(text)
	case FileTransfer:
		if where, found := strings.CutPrefix(text, "Transferring to host: "); found && e.Transfer <= InputFinished {
			e.setEndpoint(where)
		}
	}
}

// readEnding reads a line that says how a program ended or what it used, and reports whether it is one.
func (p *Parser) readEnding(text string) bool {
	e := &p.event
	if len(text) > 4 && text[0] == '(' && text[2] == ')' {
		if code, found := strings.CutPrefix(text, "(1) Normal termination (return value "); found {
			e.ExitCode, p.ended = enclosedNumber(code)
		} else if signal, found := strings.CutPrefix(text, "(0) Abnormal termination (signal "); found {
			e.Signal, p.ended = enclosedNumber(signal)
		} else if strings.HasPrefix(text, "(1) Job was checkpointed") {
			e.Checkpointed = true
		} else if strings.HasPrefix(text[4:], "Job terminated and was requeued") {
			e.Requeued = true
		}
		return true
	}
	if strings.HasPrefix(text, "Usr ") {
		if strings.HasSuffix(text, "Run Remote Usage") {
			e.readCPUTime(text)
		}
		return true
	}
	return isByteCount(text) || p.readTable(text)
}

func isByteCount(text string) bool {
	return strings.HasSuffix(text, " By Job") && strings.Contains(text, "  -  ")
}

func enclosedNumber(text string) (int, bool) {
	digits, closed := strings.CutSuffix(text, ")")
	n, err := strconv.Atoi(digits)
	return n, closed && err == nil
}

// number returns 0 for what is none.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func (e *Event) readCodes(text string) bool {
	if !strings.HasPrefix(text, "Code ") {
		return false
	}
	code, subcode, found := strings.Cut(text[len("Code "):], " Subcode ")
	if found {
		e.HoldCode, e.HoldSubcode = number(code), number(subcode)
	}
	return found
}

func (e *Event) addReason(line string) {
	if e.Reason == "" {
		e.Reason = strings.Clone(line)
	} else if line != "" && len(e.Reason) < maxReason {
		e.Reason += "\n" + line
	}
}

// readNotes reads a line of the notes on a submission, in the old form or the new.
func (e *Event) readNotes(text string) {
	if node, found := strings.CutPrefix(text, "DAG Node: "); found {
		e.Node = strings.Clone(node)
	} else if mark, found := strings.CutPrefix(text, condor.CopyNote); found {
		e.details().Copy = strings.Clone(mark)
	} else if strings.HasPrefix(text, "[") {
		for name, value := range classad.Attributes(text) {
			e.readNote(name, value)
		}
	}
}

func (e *Event) readNote(name, value string) {
	if value != "" && strings.EqualFold(name, "DAGNodeName") {
		e.Node = strings.Clone(value)
	} else if value != "" && strings.EqualFold(name, "JobBatchName") {
		e.details().Batch = strings.Clone(value)
	}
}

// readAttribute reads an attribute of the slot in an Execute, or of the job in a JobAd.
func (e *Event) readAttribute(name, value string) {
	if e.Code == JobAd && name == "TriggerEventTypeNumber" {
		e.details().Trigger = Code(number(value))
		return
	}
	if e.Code == Execute {
		if resource := e.resource(name); resource != nil {
			resource.set(allocated, value)
			return
		}
	}
	if !strings.ContainsRune(name, '_') || value == "" || strings.HasPrefix(value, "$$(") ||
		strings.EqualFold(value, "Unknown") || strings.EqualFold(value, "undefined") {
		return
	}
	// A job copies a machine's attribute under a longer name. MachineAttrX1 and higher are of earlier starts.
	name = strings.ToLower(name)
	if latest, found := strings.CutPrefix(name, "machineattr"); found {
		name = strings.TrimSuffix(latest, "0")
	}
	for _, prefix := range []string{"match_", "exp_", "job", "_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	if strings.EqualFold(name, SiteAttribute) {
		e.details().Site = strings.Clone(value)
	} else if strings.EqualFold(name, ResourceAttribute) {
		e.details().ResourceName = strings.Clone(value)
	}
}

func (e *Event) readConnection(text string) {
	if rest, found := strings.CutPrefix(text, "Trying to reconnect to "); found {
		slot, where, _ := strings.Cut(rest, " ")
		e.setEndpoint(where)
		e.setSlot(slot)
	} else if rest, found := strings.CutPrefix(text, "Can not reconnect to "); found {
		slot, _, _ := strings.Cut(rest, " ")
		e.setSlot(strings.TrimSuffix(slot, ","))
	} else if where, found := strings.CutPrefix(text, "startd address: "); found {
		e.setEndpoint(where)
	} else if e.Code != Reconnected {
		e.addReason(text)
	}
}

func (e *Event) readFactory(text string) {
	switch words := strings.Fields(text); {
	case len(words) >= 6 && words[0] == "Materialized":
		d := e.details()
		if d.Jobs, d.Items = number(words[1]), number(words[4]); len(words) > 6 {
			d.Completion = strings.Clone(words[6])
		}
	case len(words) == 2 && words[0] == "PauseCode":
		e.details().PauseCode = number(words[1])
	case len(words) == 2 && words[0] == "HoldCode":
		e.HoldCode = number(words[1])
	default:
		e.addReason(text)
	}
}
