// Package check finds, before a submit file or a DAG is submitted, what is bound to fail.
//
// It changes no file of the user's and runs none of their commands. What it cannot be sure of is a warning or a note.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"stampede/internal/condor/dag"
	"strings"
)

// maxFileBytes is the size of the largest DAG that package dag reads.
const maxFileBytes = dag.MaxText

// Finding is one mistake, however many jobs have it.
type Finding struct {
	File          string
	Line          int  // 0 for a macro of the command line
	Warning       bool // the jobs may run all the same
	Message, Cure string
	Jobs          int // that have it or its like; 0 if it is not about jobs

	lastJob int
}

// Result is what a check found.
type Result struct {
	Findings []*Finding // errors first
	Notes    []string   // what could not be checked
	Jobs     int
	Dir      string // from which the file was taken to be submitted
}

// Errors counts the findings that are bound to fail.
func (r *Result) Errors() (n int) {
	for _, f := range r.Findings {
		if !f.Warning {
			n++
		}
	}
	return n
}

// Options says what a check may ask, and how the file will be submitted.
type Options struct {
	NoPool bool
	Macros []string // each name=value, as on the command line of condor_submit
}

var assignment = regexp.MustCompile(`^\+?[\w.]+ *=(?:[^\r\n]*[^\r\n\\])?$`)

// File checks a submit file or a DAG. Its paths are taken from its own folder, or from the present one if that leaves
// fewer errors.
func File(ctx context.Context, path string, options Options) (*Result, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	for _, macro := range options.Macros {
		if !assignment.MatchString(macro) {
			return nil, fmt.Errorf("%.80q is not name=value; give one file, and then any macros", macro)
		} else if isDAG(filepath.Base(path), text) {
			return nil, fmt.Errorf("%s is a DAG, which takes its macros from VARS and not from the command line", path)
		}
	}
	c := inspect(ctx, filepath.Dir(path), filepath.Base(path), text, options.Macros)
	if c.Errors() > 0 && c.Dir != "." {
		if here := inspect(ctx, ".", path, text, options.Macros); here.Errors() < c.Errors() && here.Jobs >= c.Jobs {
			c = here
		}
	}
	c.askHTCondor(ctx, options)
	slices.SortStableFunc(c.Findings, func(a, b *Finding) int {
		rank := map[bool]int{true: 1}
		return cmp.Or(rank[a.Warning]-rank[b.Warning], strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	return &c.Result, ctx.Err()
}

type checker struct {
	Result
	alike    map[string]*Finding
	texts    map[string]string
	stats    map[string]error
	scripts  map[string]string // the start of each
	written  map[output]int    // the job that writes each
	spelt    map[string]string // the command that each name nearly is, or ""
	samples  []*job
	sampled  map[string]bool
	clusters int
	open     []string // the DAGs being checked, outermost first
}

func inspect(ctx context.Context, dir, name, text string, macros []string) *checker {
	c := &checker{Result: Result{Dir: dir}, alike: map[string]*Finding{}, texts: map[string]string{}, stats: map[string]error{},
		scripts: map[string]string{}, written: map[output]int{}, spelt: map[string]string{}, sampled: map[string]bool{}}
	if isDAG(name, text) {
		c.dag(ctx, dir, name, false)
	} else {
		if len(macros) > 0 { // condor_submit reads them first, so the file's own values override them
			text = strings.Join(macros, "\n") + "\n" + strings.TrimPrefix(text, "\ufeff")
		}
		c.submitFile(ctx, &source{dir: dir, file: join(dir, name), text: text, offset: -len(macros)})
	}
	return c
}

// place is where a finding stands.
type place struct {
	file string
	line int
}

// add records a finding. Findings of one kind are one, which keeps the words and place of the first. job counts from
// 1, and is 0 if the finding is not about a job.
func (c *checker) add(kind string, at place, job int, warning bool, message, cure string) {
	kind = fmt.Sprint(kind, warning)
	f := c.alike[kind]
	if f == nil {
		f = &Finding{File: at.file, Line: at.line, Warning: warning, Message: message, Cure: cure}
		c.alike[kind], c.Findings = f, append(c.Findings, f)
	}
	if job != 0 && job != f.lastJob {
		f.Jobs, f.lastJob = f.Jobs+1, job
	}
}

func (c *checker) note(text string) {
	const most = 10 // thousands of submit files may each earn one
	if len(c.Notes) < most && !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

func (c *checker) read(path string) (string, error) {
	if text, known := c.texts[path]; known {
		return text, nil
	}
	text, err := readText(path)
	if err == nil {
		c.texts[path] = text
	}
	return text, err
}

// readText reads a file that HTCondor takes line by line.
func readText(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	text, err := readStart(path, maxFileBytes)
	switch {
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return "", fmt.Errorf("%s is in UTF-16, which HTCondor cannot read; save it as UTF-8", path)
	case strings.Contains(text, "\x00"):
		return "", fmt.Errorf("%s is not text, and so is no submit file, DAG or list", path)
	case strings.Contains(strings.TrimSpace(text), "\r") && !strings.Contains(strings.TrimSpace(text), "\n"):
		return "", fmt.Errorf("%s ends its lines with a carriage return alone, so HTCondor reads it as one line; save it with Unix line ends", path)
	}
	return text, err
}

// readStart reads regular files only, since a pipe could block for ever.
func readStart(path string, limit int64) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errors.New(path + " is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limit))
	return string(text), err
}

func join(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
