package netlogger

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxLineBytes bounds a BP line. Pegasus's longest hold two texts of 64 kB and a job's arguments.
const maxLineBytes = 4 << 20

// LineError is a line that is not an event. Reading may go on after it.
type LineError struct {
	Line int // from 1
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *LineError) Unwrap() error { return e.Err }

// Reader reads a stream of BP lines. It passes over blank lines and # comments.
type Reader struct {
	input *bufio.Reader
	line  int
}

// NewReader returns a Reader of r.
func NewReader(r io.Reader) *Reader {
	return &Reader{input: bufio.NewReaderSize(r, 64<<10)}
}

// Read returns the next event, a *LineError for a line that is malformed or over 4 MiB, or io.EOF at the end.
func (r *Reader) Read() (Event, error) {
	for {
		line, err := r.readLine()
		if err != nil {
			return Event{}, err
		}
		if line = strings.Trim(strings.TrimPrefix(line, "\ufeff"), " \t\r\n"); line == "" || line[0] == '#' {
			continue
		}
		event, err := ParseBP(line)
		if err != nil {
			return Event{}, &LineError{r.line, err}
		}
		return event, nil
	}
}

func (r *Reader) readLine() (string, error) {
	var line strings.Builder
	for size := 0; ; {
		piece, err := r.input.ReadSlice('\n')
		if size += len(piece); size <= maxLineBytes {
			line.Write(piece)
		}
		if err == bufio.ErrBufferFull {
			continue
		}
		if err != nil && (err != io.EOF || size == 0) {
			return "", err
		}
		if r.line++; size > maxLineBytes {
			return "", &LineError{r.line, errors.New("the line is longer than 4 MiB")}
		}
		return line.String(), nil
	}
}
