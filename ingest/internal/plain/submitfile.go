package plain

import (
	"cmp"
	"path/filepath"
	"slices"
	"stampede/ingest/internal/jobfiles"
	"stampede/ingest/internal/stream"
	"stampede/internal/condor/submit"
	"stampede/internal/submitdir"
	"strings"
	"time"
)

// submitFile is one from which a run's jobs may have come.
type submitFile struct {
	*submit.File
	path     string
	dir      string    // in which it was submitted
	modified time.Time // the latest of it and its lists
	listed   time.Time // the latest of the lists that alone say what the items were
	mark     string    // if it is Stampede's copy of another
	numbers  []string
	submits  map[*submit.Queue]*jobfiles.Submit
	open     map[*submit.Queue]bool // whether each statement needs the command line, going by one of its jobs
}

func readSubmitFile(run *stream.Stream, path, dir string) *submitFile {
	f := &submitFile{path: path, dir: dir, submits: map[*submit.Queue]*jobfiles.Submit{}, open: map[*submit.Queue]bool{}}
	options := jobfiles.Options(run, dir)
	read := options.Read
	options.Read = func(path string) (string, error) {
		f.modified = later(f.modified, modifiedAt(submitdir.InDir(dir, path)))
		return read(path)
	}
	text, _ := options.Read(path) // one that cannot be read queues nothing
	f.File = submit.Read(run.Relative(path), text, options)
	f.mark = f.Mark()
	for i := range f.Queues {
		if list := f.Queues[i].Source; list != "" && !f.logNamesItems(i) {
			f.listed = later(f.listed, modifiedAt(submitdir.InDir(dir, list)))
		}
	}
	return f
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// logNamesItems reports whether each item of a queue statement has a log that is named for it, and so vouches for it.
func (f *submitFile) logNamesItems(queue int) bool {
	d := f.Description(queue)
	path := strings.ToLower(d.Raw("log") + d.Raw("initialdir"))
	return slices.ContainsFunc(f.Queues[queue].Vars, func(name string) bool { return strings.Contains(path, "("+strings.ToLower(name)+")") })
}

func (f *submitFile) submitOf(q *submit.Queue) *jobfiles.Submit {
	if f.submits[q] == nil {
		i := slices.IndexFunc(f.Queues, func(other submit.Queue) bool { return other.Place == q.Place })
		f.submits[q] = jobfiles.NewSubmit(f.Description(i))
	}
	return f.submits[q]
}

func (f *submitFile) needsCommandLine(item submit.Job) bool {
	if _, known := f.open[item.Queue]; !known {
		f.open[item.Queue] = item.FromCommandLine() != ""
	}
	return f.open[item.Queue]
}

// itemMacros returns the names of the macros that a queue statement's items set, but for numbers that nothing uses.
func (f *submitFile) itemMacros(q *submit.Queue) []string {
	if f.numbers == nil {
		f.numbers = slices.DeleteFunc(slices.Clone(jobfiles.ItemNumbers), func(name string) bool {
			uses := func(c submit.Command) bool { return strings.Contains(strings.ToLower(c.Value), "("+name) }
			return f.submitOf(q).Raw(name) != "" || !slices.ContainsFunc(f.Commands(), uses)
		})
	}
	return append(slices.Clip(f.numbers), q.Vars...)
}

// unknown stands for a macro's value in a path that is only to be compared.
const unknown = "\x01"

// ofCluster gives the macros that condor_submit sets.
func ofCluster(cluster string) submit.Macros {
	return func(name string) (string, bool) {
		return cluster, strings.EqualFold(name, "cluster") || strings.EqualFold(name, "clusterid")
	}
}

// pathOf returns where a command such as log leads for an item, and whether that is sure.
func (f *submitFile) pathOf(item submit.Job, command string, macros submit.Macros) (string, bool) {
	path, sure := item.Value(command, macros)
	if path = strings.Trim(path, `"`); path == "" || filepath.IsAbs(path) {
		return path, sure
	}
	dir, dirIsSure := item.Value("initialdir", macros)
	if dir == "" {
		dir, dirIsSure = item.Value("initial_dir", macros)
	}
	return submitdir.InDir(f.dir, filepath.Join(dir, path)), sure && dirIsSure
}

// identityOf tells an item apart, unless its arguments came from the command line.
func (f *submitFile) identityOf(item submit.Job) identity {
	macros := ofCluster("")
	program, _ := item.Value("executable", macros)
	id := identity{program: cmp.Or(program, unknown)}
	if id.item, id.step = item.Original(); id.item == "" {
		arguments, sure := item.Value("arguments", macros)
		dir, dirIsSure := item.Value("initialdir", macros)
		if id.item = f.dir + unknown + dir + unknown + arguments; !sure || !dirIsSure {
			return identity{}
		}
	}
	return id
}

func usesCluster(item submit.Job) (uses bool) {
	for _, command := range []string{"arguments", "environment"} {
		one, _ := item.Value(command, ofCluster("1"))
		other, _ := item.Value(command, ofCluster("2"))
		uses = uses || one != other
	}
	return uses
}
