package netlogger

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// keyEscaped lists the fields whose values are percent-encoded, by their places in the line, from 0. BP's only
// escape is \", so it cannot otherwise carry a newline or a value that ends in a backslash.
const keyEscaped = "escaped"

const bpTimeLayout = "2006-01-02T15:04:05.000000Z"

// AppendBP appends the event to b as one BP line, with its newline.
func (e *Event) AppendBP(b []byte) []byte {
	w := bpWriter{line: appendTime(append(b, "ts="...), e.Time), fields: 1}
	w.field(keyName, e.Name)
	w.field(keyLevel, e.level())
	if e.Workflow != "" {
		w.field(keyWorkflow, e.Workflow)
	}
	for _, a := range e.Attrs {
		w.field(a.Key, a.Value)
	}
	if e.Root != "" {
		w.field(keyRoot, e.Root)
	}
	if !e.Position.IsZero() {
		w.line = e.Position.appendText(append(w.line, " "+keyPosition+"="...))
	}
	if !e.Logged.IsZero() {
		w.line = appendTime(append(w.line, " "+keyLogged+"="...), e.Logged)
	}
	if w.escaped != nil {
		w.field(keyEscaped, strings.Join(w.escaped, ","))
	}
	return append(w.line, '\n')
}

func (e *Event) level() string {
	if e.Error {
		return "Error"
	}
	return "Info"
}

func appendTime(b []byte, t time.Time) []byte {
	if t.Nanosecond() != 0 {
		return t.UTC().AppendFormat(b, bpTimeLayout)
	}
	b = t.UTC().AppendFormat(b, time.RFC3339) // the standard library's fast path
	return append(b[:len(b)-1], ".000000Z"...)
}

type bpWriter struct {
	line    []byte
	fields  int
	escaped []string
}

func (w *bpWriter) field(key, value string) {
	var kinds byte
	for i := range len(value) {
		kinds |= byteKinds[value[i]]
	}
	if kinds&control != 0 || kinds&nonASCII != 0 && !utf8.ValidString(value) || strings.HasSuffix(value, `\`) {
		w.escaped = append(w.escaped, strconv.Itoa(w.fields))
		value, kinds = url.QueryEscape(value), 0
	}
	w.fields++
	w.line = append(append(append(w.line, ' '), key...), '=')
	if value != "" && kinds&needsQuotes == 0 {
		w.line = append(w.line, value...)
		return
	}
	w.line = append(append(append(w.line, '"'), strings.ReplaceAll(value, `"`, `\"`)...), '"')
}

const (
	needsQuotes = 1 << iota
	control
	nonASCII
	keyByte
)

var byteKinds = func() (kinds [256]byte) {
	for c := range kinds {
		switch {
		case c == ' ' || c == '"' || c == '=':
			kinds[c] = needsQuotes
		case c < ' ' || c == 0x7f:
			kinds[c] = control
		case c > 0x7f:
			kinds[c] = nonASCII
		case c >= '0' && c <= '9', c|0x20 >= 'a' && c|0x20 <= 'z', c == '_', c == '.', c == '-':
			kinds[c] = keyByte
		}
	}
	return kinds
}()

// ParseBP reads one BP line. An event name that lacks the "stampede." prefix, as in a static.bp, is given it.
func ParseBP(line string) (Event, error) {
	rest := strings.Trim(line, " \t\r\n")
	fields := make([]Attr, 0, min(strings.Count(rest, "="), 32))
	for rest != "" {
		field, after, err := cutField(rest)
		if err != nil {
			return Event{}, err
		}
		if field.Key != keyEscaped {
			fields = append(fields, field)
		} else if err := unescape(fields, field.Value); err != nil {
			return Event{}, err
		}
		rest = strings.TrimLeft(after, " \t")
	}
	e := Event{Attrs: fields[:0]}
	for _, field := range fields {
		if err := e.set(field.Key, field.Value); err != nil {
			return Event{}, err
		}
	}
	return e.checked()
}

func unescape(fields []Attr, places string) error {
	previous := -1
	for place := range strings.SplitSeq(places, ",") {
		i, err := strconv.Atoi(place)
		if err != nil || i <= previous || i >= len(fields) {
			return fmt.Errorf("%s=%.40q does not list earlier fields in order", keyEscaped, places)
		}
		if fields[i].Value, err = url.QueryUnescape(fields[i].Value); err != nil {
			return fmt.Errorf("field %.40q: %w", fields[i].Key, err)
		}
		previous = i
	}
	return nil
}

func (e *Event) checked() (Event, error) {
	if e.Name == "" {
		return Event{}, errors.New("no event name")
	}
	if len(e.Attrs) == 0 {
		e.Attrs = nil
	}
	return *e, nil
}

func cutField(text string) (field Attr, rest string, err error) {
	end := 0
	for end < len(text) && byteKinds[text[end]]&keyByte != 0 {
		end++
	}
	if end == 0 || end == len(text) || text[end] != '=' {
		return Attr{}, "", fmt.Errorf("expected key=value at %.40q", text)
	}
	key, text := text[:end], text[end+1:]
	if !strings.HasPrefix(text, `"`) {
		if end = strings.IndexAny(text, " \t"); end < 0 {
			end = len(text)
		}
		return Attr{key, text[:end]}, text[end:], nil
	}
	for end = 1; ; end++ {
		next := strings.IndexByte(text[end:], '"')
		if next < 0 {
			return Attr{}, "", fmt.Errorf("the value of %.40q has no closing quote", key)
		}
		if end += next; text[end-1] != '\\' {
			return Attr{key, strings.ReplaceAll(text[1:end], `\"`, `"`)}, text[end+1:], nil
		}
	}
}
