// Package kickstart reads what pegasus-kickstart and its wrappers print about a job: records in XML or YAML, cluster
// summaries and multipart blocks, among whatever else the batch system wrote there.
//
// A record that is cut short gives what it has and is reported. The job's environment is never read.
package kickstart

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// MaxRecord is the size of the largest record. Real ones reach 300 kB.
const MaxRecord = 16 << 20

// Output is what one job printed.
type Output struct {
	Records   []Record
	Cluster   *Cluster
	Integrity []Integrity
	Problems  []Problem
}

// Problem is a record that could not be read in full.
type Problem struct {
	Line    int
	Message string
}

// Record describes one run of one program.
type Record struct {
	Transformation, Task  string
	Host, Address, Site   string
	User, Dir             string
	System, Release, Arch string
	MemoryKB              int64
	CPU                   CPU
	Start                 time.Time
	Seconds, CPUSeconds   float64
	MaxRSS                string
	Status                *int // a raw wait status, or -1 if it could not start; nil if the record lacks it
	Failure               string
	Executable            string
	Arguments             []string
	Stdout, Stderr        string
	Files                 []File
	Payloads              []Payload // cut out of the two streams
}

// CPU describes a host's processors.
type CPU struct{ Count, Speed, Vendor, Model string }

// File is a file that the program wrote.
type File struct{ Name, User, Size, Changed, SHA256, ChecksumSeconds string }

// Cluster sums up a job of several tasks.
type Cluster struct {
	Start   time.Time
	Seconds float64
}

const yamlStart = "- invocation:"

// Parse reads a job's standard output.
func Parse(text string) Output {
	text = strings.TrimPrefix(strings.ReplaceAll(text, "\r\n", "\n"), "\ufeff")
	text = strings.ReplaceAll(text, "\x00", "")
	var out Output
	for rest := text; rest != ""; {
		size := lineLength(rest)
		var read func(string) (Record, error)
		switch line := strings.TrimLeft(rest[:size], " \t"); {
		case strings.HasPrefix(rest, yamlStart):
			size, read = yamlLength(rest), parseYAML
		case strings.Contains(line, "<invocation"):
			size, read = xmlLength(rest), parseXML
		case strings.HasPrefix(line, "- integrity_summary:"):
			size = yamlLength(rest)
			out.readIntegritySummary(rest[:size])
		case strings.HasPrefix(line, "[cluster-summary"), strings.HasPrefix(line, "[seqexec-summary"),
			strings.HasPrefix(line, "[struct"):
			out.Cluster = &Cluster{Start: instant(bracketValue(line, "start")),
				Seconds: decimal(bracketValue(line, "duration"))}
		}
		if read != nil {
			if err := out.addRecord(rest[:size], read); err != nil && len(out.Problems) < maxProblems {
				out.Problems = append(out.Problems, Problem{1 + strings.Count(text[:len(text)-len(rest)], "\n"), err.Error()})
			}
		}
		rest = rest[size:]
	}
	return out
}

const maxProblems = 10

func (out *Output) addRecord(text string, read func(string) (Record, error)) error {
	if len(text) > MaxRecord {
		return fmt.Errorf("the Kickstart record is larger than the limit of %d MiB", MaxRecord>>20)
	}
	record, err := read(text)
	if record.Status != nil || record.Host != "" {
		out.readMonitoring(&record)
		out.Records = append(out.Records, record)
	}
	if err == nil && record.Status == nil {
		return fmt.Errorf("the Kickstart record ends before its exit status")
	}
	return err
}

func lineLength(text string) int {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return end + 1
	}
	return len(text)
}

// yamlLength measures a list item: its first line and the indented or empty ones after it.
func yamlLength(text string) int {
	size := lineLength(text)
	for size < len(text) && (text[size] == ' ' || text[size] == '\n') {
		size += lineLength(text[size:])
	}
	return size
}

// xmlLength measures a record up to its end or, if it was cut short, the next one's line.
func xmlLength(text string) int {
	size := lineLength(text)
	for line := text[:size]; size < len(text) && !strings.Contains(line, "</invocation>"); size += len(line) {
		if line = text[size : size+lineLength(text[size:])]; strings.Contains(line, "<invocation") {
			break
		}
	}
	return size
}

func bracketValue(line, key string) string {
	_, rest, _ := strings.Cut(line, " "+key+"=")
	if end := strings.IndexAny(rest, ", ]"); end >= 0 {
		rest = rest[:end]
	}
	return strings.Trim(rest, `"`)
}

func decimal(text string) float64 {
	const implausible = 1e15
	if f, err := strconv.ParseFloat(text, 64); err == nil && f > -implausible && f < implausible {
		return f
	}
	return 0
}

func instant(text string) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, text)
	if t = t.UTC(); t.Unix() < 0 || t.Year() > 9999 {
		return time.Time{} // which stands for unknown
	}
	return t
}

func status(text string) *int {
	if n, err := strconv.Atoi(text); err == nil {
		return &n
	}
	return nil
}

// Wrapper is what the PegasusLite wrapper says in a job's standard error.
type Wrapper struct {
	Host, Address string
	ExitCode      *int
}

// ParseWrapper reads a job's standard error.
func ParseWrapper(text string) (w Wrapper) {
	if _, rest, found := strings.Cut(text, ": Executing on host "); found {
		if words := strings.Fields(rest[:lineLength(rest)]); len(words) > 0 {
			if w.Host = words[0]; len(words) > 1 && strings.HasPrefix(words[1], "IP=") {
				w.Address = words[1][len("IP="):]
			}
		}
	}
	const mark = "PegasusLite: exitcode "
	if at := strings.LastIndex(text, mark); at >= 0 {
		rest := text[at+len(mark):]
		w.ExitCode = status(strings.TrimSpace(rest[:lineLength(rest)]))
	}
	return w
}
