package submit

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Limits on one submit file, set far above real use.
const (
	MaxJobs  = 10_000_000 // and as many items
	MaxDepth = 20         // of includes
	MaxFiles = 1000       // includes and lists of items
	MaxText  = 256 << 20  // bytes in those
)

// Options is what lies outside a submit file. Paths are as the file writes them, so they are relative to the folder
// in which it was submitted. Any field may be nil.
type Options struct {
	Read func(path string) (string, error)
	// Glob returns the matches of a pattern in order, each folder with a slash at its end.
	Glob   func(pattern string) ([]string, error)
	Macros Macros // from the command line or a DAG's VARS
}

// File is a whole submit file, with those that it includes.
type File struct {
	Queues   []Queue
	Problems []Problem // the first hundred

	all    Description
	macros Macros
	jobs   int
	unsure bool // of the number of jobs
}

// Problem is a statement that could not be followed.
type Problem struct {
	Place
	Message string
	Refused bool  // HTCondor would refuse it too; otherwise it is only beyond us
	Err     error // from Read or Glob, if that is the cause
}

// Commands returns every command in order, but for those under a false condition.
func (f *File) Commands() []Command { return f.all.commands }

// Read reads a submit file. name is only for saying where things stand.
func Read(name, text string, options Options) *File {
	r := reader{file: &File{macros: options.Macros}, options: options}
	r.read(name, text)
	return r.file
}

type reader struct {
	file      *File
	options   Options
	firstOnly bool // stop at a queue statement, and suppose that any macro may be set from outside
	branches  []branch

	depth, files, text, items int // so far, to hold against the limits
}

func (r *reader) note(p Problem) {
	const maxProblems = 100
	if len(r.file.Problems) < maxProblems {
		r.file.Problems = append(r.file.Problems, p)
	}
}

func (r *reader) refuse(at Place, format string, values ...any) {
	r.note(Problem{Place: at, Message: fmt.Sprintf(format, values...), Refused: true})
}

// giveUp notes a statement that may have queued jobs of which we know nothing.
func (r *reader) giveUp(at Place, err error) {
	r.file.unsure = true
	r.note(Problem{Place: at, Message: err.Error(), Err: err})
}

func (r *reader) read(name, text string) {
	outer := len(r.branches)
	in := &lines{rest: text}
	for in.rest != "" {
		at := Place{File: name, Line: in.number + 1}
		line := in.logical()
		if line == "" || line[0] == '#' {
			continue
		}
		word, rest := cutWord(line, " \t=:@")
		if strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, "@=") {
			r.assign(word, rest, at, in)
			continue
		}
		switch keyword := strings.ToLower(word); {
		case keyword == "if" || keyword == "elif" || keyword == "else" || keyword == "endif":
			r.branch(keyword, rest, at)
		case r.state() == no:
		case keyword == "queue" && r.firstOnly:
			return
		case keyword == "queue":
			r.queue(rest, at, in)
		case keyword == "include":
			r.include(rest, at)
		case keyword == "use":
			r.giveUp(at, errors.New("a template is defined by the pool"))
		case keyword == "error":
			r.note(Problem{Place: at, Message: "the file stops with an error" + rest, Refused: r.state() == yes})
		case keyword != "warning":
			r.refuse(at, "expected name = value, not %.80q", line)
		}
	}
	if len(r.branches) > outer {
		r.refuse(r.branches[outer].at, "this if has no endif")
		r.branches = r.branches[:outer]
	}
}

func (r *reader) assign(name, rest string, at Place, in *lines) {
	value := strings.TrimSpace(rest[1:])
	if tag, tagged := strings.CutPrefix(rest, "@="); tagged {
		body, closed := in.until("@" + strings.TrimSpace(tag))
		if value = strings.Join(body, "\n"); !closed {
			r.refuse(at, "no line closes this value with @%.80s", tag)
		}
	}
	if state := r.state(); state != no {
		if strings.Contains(value, "$(") {
			value = r.file.all.withEarlierValue(name, value)
		}
		if r.text += len(value); r.text > MaxText {
			in.rest = ""
			r.giveUp(at, errTooMuchText)
			return
		}
		name, custom := CutCustom(name)
		r.file.all.add(Command{Name: name, Value: value, Custom: custom, Unsure: state == maybe, Place: at})
	}
}

// expand expands the macros of a statement, and reports whether all were known.
func (r *reader) expand(text string) (string, bool) {
	x := expansion{description: &r.file.all, outside: r.options.Macros}
	text = x.line(text)
	return strings.TrimSpace(text), !x.unsure
}

var (
	errCommand     = errors.New("it takes the output of a command, which is not run")
	errTooMuchText = fmt.Errorf("more text than the limit of %d MiB", MaxText>>20)
)

func (r *reader) include(rest string, at Place) {
	how, path, found := strings.Cut(rest, ":")
	how = strings.ToLower(how)
	path, known := r.expand(path)
	switch {
	case !found:
		r.refuse(at, "include needs a colon before its file")
	case strings.Contains(how, "command") || strings.HasSuffix(path, "|"):
		r.giveUp(at, errCommand)
	case !known:
		r.giveUp(at, errors.New("the file's name has a macro that is not known"))
	case r.depth >= MaxDepth:
		r.giveUp(at, fmt.Errorf("includes nest deeper than the limit of %d", MaxDepth))
	default:
		if text, err := r.open(path); err == nil {
			r.depth++
			r.read(path, text)
			r.depth--
		} else if !strings.Contains(how, "ifexist") || !errors.Is(err, fs.ErrNotExist) {
			r.giveUp(at, err)
		}
	}
}

func (r *reader) open(path string) (string, error) {
	switch r.files++; {
	case r.options.Read == nil:
		return "", fmt.Errorf("%.200s was not read", path)
	case r.files > MaxFiles:
		return "", fmt.Errorf("more files than the limit of %d", MaxFiles)
	case r.text > MaxText:
		return "", errTooMuchText
	}
	text, err := r.options.Read(path)
	r.text += len(text)
	return text, err
}
