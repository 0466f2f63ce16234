package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"stampede/internal/condor/dag"
	"stampede/internal/condor/submit"
	"stampede/internal/text/words"
	"strconv"
	"strings"
)

// maxJobs bounds the jobs of one submit file that are looked at, which keeps a check to seconds.
const maxJobs = 100_000

var queueLine = regexp.MustCompile(`(?im)^\s*queue\b`)

// source is a submit description and where it is used.
type source struct {
	dir, file, text string
	offset          int       // lines before it in its file, or minus those put before it
	node            *dag.Node // or nil
	top             string    // the folder of the node's DAG
	stage           string    // is the same for nodes that may run at once
	late            bool      // earlier nodes or a PRE script may make files
	cluster         int
	parsed          *submit.File
	partial         bool // some of it could not be followed
}

func (s *source) place(p submit.Place) place {
	if p.File == "" {
		return place{s.file, max(p.Line+s.offset, 0)}
	}
	return place{join(s.dir, p.File), p.Line}
}

func (s *source) macro(name string) (string, bool) {
	if s.node != nil {
		for _, v := range slices.Backward(s.node.Vars) {
			if strings.EqualFold(v.Name, name) {
				return v.Value, true
			}
		}
	}
	switch name = strings.ToLower(name); {
	case name == "cluster" || name == "clusterid":
		return strconv.Itoa(s.cluster), true
	case s.node != nil && (name == "job" || name == "dag_node_name" || name == "node_name"):
		return s.node.Name, true
	case s.node != nil && name == "retry":
		return "0", true
	}
	return "", false
}

func (s *source) glob(pattern string) ([]string, error) {
	paths, err := filepath.Glob(join(s.dir, pattern))
	for i, path := range paths {
		if relative, err := filepath.Rel(s.dir, path); err == nil && !filepath.IsAbs(pattern) {
			paths[i] = relative
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			paths[i] += "/"
		}
	}
	return paths, err
}

func (c *checker) submitFile(ctx context.Context, s *source) {
	c.clusters++
	s.cluster = c.clusters
	everything := s.text
	s.parsed = submit.Read("", s.text, submit.Options{Glob: s.glob, Macros: s.macro, Read: func(path string) (string, error) {
		text, err := c.read(join(s.dir, path))
		everything += "\n" + text
		return text, err
	}})
	for _, p := range s.parsed.Problems {
		at := s.place(p.Place)
		s.partial = true
		var missing *fs.PathError
		switch {
		case p.Refused:
			c.add("syntax "+withoutDigits(p.Message), at, 0, false, p.Message, "Correct the line; condor_submit refuses it.")
		case !errors.As(p.Err, &missing):
			c.note(fmt.Sprintf("%s:%d was not followed: %s", at.file, at.line, p.Message))
		case !c.mayBeMade(s.late, p.Err):
			c.add("list "+withoutDigits(missing.Path), at, 0, false, missing.Path+" "+trouble(p.Err), "Make the file, or correct its path.")
		}
	}
	c.spelling(s, everything)
	n, _ := s.parsed.Jobs()
	switch inline := s.node != nil && s.node.File == ""; {
	case s.partial:
	case len(s.parsed.Queues) == 0 && inline: // DAGMan supplies the statement
		s.text += "queue\n"
		c.submitFile(ctx, s)
		return
	case len(s.parsed.Queues) == 0:
		c.add("no queue", s.place(submit.Place{Line: strings.Count(strings.TrimSpace(s.text), "\n") + 1}), 0, false,
			"there is no queue statement, so no job is submitted", "End the file with the line: queue")
	case n == 0 && !s.late:
		c.add("no jobs", s.place(s.parsed.Queues[0].Place), 0, true, "this queues no job", "See that its count is not 0, and that its list or pattern has items.")
	case n > maxJobs:
		c.note(fmt.Sprintf("only the first %s jobs of %s were checked", words.Number(maxJobs), s.file))
	}
	for i := 0; i < min(n, maxJobs) && ctx.Err() == nil; i++ {
		queued, _ := s.parsed.Job(i)
		c.Jobs++
		j := &job{checker: c, source: s, queued: queued, number: c.Jobs}
		j.checkValues()
		j.checkFiles()
		j.checkOutputs()
		j.checkUnits()
		j.checkPolicy()
		j.sample()
	}
}

// job is one job under check.
type job struct {
	checker *checker
	*source
	queued  submit.Job
	number  int  // among all that are checked, from 1
	refused bool // we have already said what condor_submit would
}

// value returns a command's value, or "" if it is not set or not sure.
func (j *job) value(name string) string {
	if value, sure := j.queued.Value(name, nil); sure {
		return strings.TrimSpace(value)
	}
	return ""
}

// sets reports whether any of the commands has a value, sure or not.
func (j *job) sets(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, outside := j.macro(name)
		_, listed := j.queued.Var(name)
		command := j.queued.Command(name)
		return outside || listed || command != nil && command.Value != ""
	})
}

// at returns the place of a command, or else of the VARS or queue statement that may have given its value.
func (j *job) at(name string) place {
	if command := j.queued.Command(name); command != nil {
		return j.place(command.Place)
	}
	return j.origin(name)
}

// origin is at for a finding about a value, which may come into the command from VARS.
func (j *job) origin(name string) place {
	at, written := j.queued.Queue.Place, ""
	if command := j.queued.Command(name); command != nil {
		at, written = command.Place, command.Value
	}
	if j.node != nil {
		if v, found := j.node.VarBehind(name, written); found {
			return place{join(j.top, v.Place.File), v.Place.Line}
		}
	}
	return j.place(at)
}

func (j *job) fail(name, kind, message, cure string) {
	j.checker.add(name+" "+kind, j.at(name), j.number, false, message, cure)
}

func (j *job) warn(name, kind, message, cure string) {
	j.checker.add(name+" "+kind, j.at(name), j.number, true, message, cure)
}

var digits = regexp.MustCompile(`\d+`)

// withoutDigits makes the names of a series alike.
func withoutDigits(text string) string { return digits.ReplaceAllString(text, "") }
