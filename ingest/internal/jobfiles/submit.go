// Package jobfiles reads the files of jobs: their submit descriptions, and what they printed.
//
// Any may be missing. Text that a later attempt may have overwritten is never given to an earlier one.
package jobfiles

import (
	"cmp"
	"stampede/ingest/internal/stream"
	"stampede/internal/condor/submit"
	"stampede/internal/submitdir/runfs"
	"strconv"
	"strings"
)

// Files reads those of one workflow's jobs.
type Files struct {
	run     *stream.Stream
	submits map[string]*Submit // by path
	ahead   prefetcher
	writers map[string]*writers // by event log

	manySubmits   bool // too many to keep, so they are worth prefetching
	lostNoted     bool // a missing submit file has been warned of
	hostsAreNamed bool // by HTCondor, as far as the latest attempt shows
}

// New returns Files that warn on run of what they cannot read.
func New(run *stream.Stream) *Files {
	return &Files{run: run, submits: map[string]*Submit{}, writers: map[string]*writers{}}
}

// Submit is a job's submit description, with the answers that do not depend on the attempt.
type Submit struct {
	*submit.Description
	lost           string // its path, if there is no file there
	Site, Cores    string
	Transformation string // what to call its program, if no file says
	OnSubmitHost   bool   // its jobs never go to the pool, so their host is nobody's to exclude

	commands  []string       // the raw values of keptCommands; nil until they are needed
	overrides string         // known with them
	withItems string         // the text of a node's description that queues several jobs
	run       *stream.Stream // in which their lists are
}

// maxSubmitFiles bounds the cache of descriptions that jobs share.
const maxSubmitFiles = 256

// ReadSubmit returns the description in a file, which is read again only if it may have changed.
func (f *Files) ReadSubmit(path string, mayHaveChanged bool) *Submit {
	if cached := f.submits[path]; cached != nil && !mayHaveChanged {
		return cached
	}
	file := f.readJobFile(path, submitDescription)
	if runfs.Missing(file.err) {
		file.submit.lost = path
	} else if file.err != nil {
		f.run.Skip(path, 0, file.err.Error())
	}
	file.submit.noteItems(f.run, file.text)
	if len(f.submits) >= maxSubmitFiles {
		clear(f.submits)
		f.manySubmits = true
	}
	f.submits[path] = file.submit
	return file.submit
}

// Inline returns a description that stands in the DAG file.
func (f *Files) Inline(text string) *Submit {
	s := ParseSubmit(text)
	s.noteItems(f.run, text)
	return s
}

func (s *Submit) noteItems(run *stream.Stream, text string) {
	if run.Dump == nil && hasItems(text) {
		s.run, s.withItems = run, text
	}
}

// Forget drops the descriptions that have been read, which may be edited before the next submission.
func (f *Files) Forget() { clear(f.submits) }

// ParseSubmit reads the text of a description.
func ParseSubmit(text string) *Submit { return NewSubmit(submit.Parse(text)) }

// NewSubmit works out the answers of a description.
func NewSubmit(description *submit.Description) *Submit {
	f := &Submit{Description: description}
	f.Site = strings.Trim(cmp.Or(f.Raw("pegasus_site"), f.Raw("pegasus_resource"), f.Raw("wf_site"),
		f.Raw("wf_resource")), `"`)
	if cores, err := strconv.Atoi(strings.Trim(cmp.Or(f.Raw("pegasus_cores"), f.Raw("request_cpus")),
		`"`)); err == nil && cores > 1 {
		f.Cores = strconv.Itoa(cores)
	}
	universe := strings.ToLower(f.Raw("universe"))
	f.OnSubmitHost = universe == "local" || universe == "scheduler"
	return f
}
