// Package eventlog reads HTCondor's job event log, the one file that names the host of every attempt.
package eventlog

import (
	"errors"
	"net/netip"
	"net/url"
	"stampede/internal/condor"
	"stampede/internal/condor/stamp"
	"strconv"
	"strings"
)

// Code is HTCondor's number for a kind of event.
type Code int

// The events that we use.
const (
	Submit          Code = 0
	Execute         Code = 1
	Evicted         Code = 4
	Terminated      Code = 5
	ShadowException Code = 7
	Aborted         Code = 9
	Held            Code = 12
	Released        Code = 13
	PostTerminated  Code = 16
	ReconnectFailed Code = 24
)

// End is the line that closes a record.
const End = "..."

// Event is one record.
type Event struct {
	Code  Code
	ID    condor.JobID
	Stamp stamp.Stamp

	Node          string // Submit, PostTerminated: the DAG node
	Host, Address string // Execute; Submit: the submit host
	Reason        string
	HoldCode      int
	HoldSubcode   int
	ExitCode      int
	Signal        int
	Checkpointed  bool
}

// Parser gathers lines into events. The zero value is ready to use.
type Parser struct {
	event Event
	open  bool
	lost  bool // passing over the rest of a record that could not be read
	named bool // the host has a name, not just an address
	ended bool // the record has said how its job or script ended
}

// Begins reports whether a line is the first of a record.
func Begins(line string) bool {
	_, _, ok := cutHeader(line)
	return ok
}

func cutHeader(line string) (e Event, message string, ok bool) {
	if len(line) < 5 || line[3] != ' ' || line[4] != '(' {
		return e, "", false
	}
	code, err := strconv.Atoi(line[:3])
	id, rest, numbered := condor.CutJobID(line[4:])
	at, message, stamped := stamp.Cut(strings.TrimLeft(rest, " "))
	return Event{Code: Code(code), ID: id, Stamp: at}, message, err == nil && numbered && stamped
}

// Feed takes the next line, and returns an event when the line completes one. An error is reported once for each
// record that cannot be read, and parsing may go on.
func (p *Parser) Feed(line string) (e Event, done bool, err error) {
	text := strings.Trim(line, " \t")
	if header, message, ok := cutHeader(line); ok {
		e, done, err = p.close() // a record whose closing line was lost
		*p = Parser{event: header, open: true}
		if _, where, found := strings.Cut(message, "host: "); found {
			p.event.Host, p.event.Address = parseHost(where)
			p.named = p.event.Host != p.event.Address
		}
		return e, done, err
	}
	switch {
	case text == End:
		return p.close()
	case p.open:
		p.readBody(text)
	case text != "" && !p.lost:
		p.lost, err = true, errors.New("expected an event such as 001 (12.0.0) 2024-03-04 06:24:19")
	}
	return e, done, err
}

func (p *Parser) close() (e Event, done bool, err error) {
	e, done, p.open, p.lost = p.event, p.open, false, false
	if done && !p.ended && (e.Code == Terminated || e.Code == PostTerminated) {
		return Event{}, false, errors.New("the event above does not say how its job ended")
	}
	return e, done, nil
}

func (p *Parser) readBody(text string) {
	e := &p.event
	switch e.Code {
	case Execute:
		if slot, found := strings.CutPrefix(text, "SlotName: "); found && !p.named {
			e.Host = HostName(slot)
		}
	case Submit, Terminated, PostTerminated:
		if node, found := strings.CutPrefix(text, "DAG Node: "); found {
			e.Node = strings.Clone(node)
		} else if code, found := strings.CutPrefix(text, "(1) Normal termination (return value "); found {
			e.ExitCode, p.ended = enclosedNumber(code)
		} else if signal, found := strings.CutPrefix(text, "(0) Abnormal termination (signal "); found {
			e.Signal, p.ended = enclosedNumber(signal)
		}
	case Evicted:
		e.Checkpointed = e.Checkpointed || strings.HasPrefix(text, "(1) Job was checkpointed")
	case Held, Aborted, ShadowException, ReconnectFailed:
		if codes := strings.Fields(text); len(codes) == 4 && codes[0] == "Code" && codes[2] == "Subcode" {
			e.HoldCode, _ = strconv.Atoi(codes[1])
			e.HoldSubcode, _ = strconv.Atoi(codes[3])
		} else if e.Reason == "" {
			e.Reason = strings.Clone(text)
		}
	}
}

func enclosedNumber(text string) (int, bool) {
	digits, closed := strings.CutSuffix(text, ")")
	n, err := strconv.Atoi(digits)
	return n, closed && err == nil
}

// parseHost reads <address:port?parameters>. A grid job names a gateway here, which is no execute host.
func parseHost(where string) (host, address string) {
	inside, found := strings.CutPrefix(strings.TrimSpace(where), "<")
	if !found {
		return "", ""
	}
	endpoint, parameters, _ := strings.Cut(strings.TrimSuffix(inside, ">"), "?")
	if parsed, err := netip.ParseAddrPort(endpoint); err == nil {
		address = parsed.Addr().WithZone("").String()
	}
	// Split before decoding: CCBID holds the broker's own alias, percent-encoded.
	for parameter := range strings.SplitSeq(parameters, "&") {
		if alias, found := strings.CutPrefix(parameter, "alias="); found {
			if decoded, err := url.PathUnescape(alias); err == nil && decoded != "" {
				return HostName(decoded), address
			}
		}
	}
	return address, address
}

// HostName returns the machine in a slot's name, such as slot1_3@glidein_7@Node5.example.org.
func HostName(slot string) string {
	return strings.Clone(strings.TrimSuffix(slot[strings.LastIndexByte(slot, '@')+1:], "."))
}

// HostInReason returns the machine whose slot a hold or an exception names, or "".
func HostInReason(reason string) string {
	for word := range strings.FieldsSeq(reason) {
		if strings.HasPrefix(word, "slot") && strings.Contains(word, "@") {
			return HostName(strings.TrimRight(word, ":,"))
		}
	}
	return ""
}
