package compat

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"stampede/archive"
	"stampede/ingest"
	"stampede/ingest/netlogger"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

var snapshot = flag.String("snapshot", "", "record this checkout as the release of this number")

// interfaceDir is where a release's folder has its Go names and its promises.
const interfaceDir = "interface"

// TestSnapshot is `make snapshot`. What it records is the checkout's own behaviour, so it never replaces a file.
func TestSnapshot(t *testing.T) {
	if *snapshot == "" {
		t.Skip("only with -snapshot")
	}
	release, draft := inCheckout(t, "testdata", "release-"+*snapshot), t.TempDir()
	for _, name := range append([]string{interfaceDir, livePack}, sampleFiles...) {
		if _, err := os.Stat(filepath.Join(release, name)); err == nil {
			t.Fatalf("%s has %s already, and a release never changes", release, name)
		}
	}
	must(t, os.Mkdir(filepath.Join(draft, interfaceDir), 0o755))
	apidiff(t, inCheckout(t), "-w", filepath.Join(draft, interfaceDir, namesFile))
	for file, list := range listers {
		p := promises{}
		list(t, p)
		write(t, filepath.Join(draft, interfaceDir, file), p.String())
	}
	write(t, filepath.Join(draft, livePack), recordLive(t))
	recordSamples(t, draft)
	if !t.Failed() {
		must(t, os.CopyFS(release, os.DirFS(draft)))
	}
}

func write(t *testing.T, path, text string) { must(t, os.WriteFile(path, []byte(text), 0o644)) }

// A cut returns how much of a root workflow's log has been written.
type cut func(log string) int

func share(part float64) cut { return func(log string) int { return int(part * float64(len(log))) } }

var dagmanExit = regexp.MustCompile(`EXITING WITH STATUS.*\n`)

func firstExit(log string) int { return dagmanExit.FindStringIndex(log)[1] }

// recordLive returns the content of a livePack.
func recordLive(t *testing.T) string {
	pack := t.TempDir()
	r := recording{t: t, logs: filepath.Join(pack, "logs"), texts: map[string]string{}}
	for _, run := range []string{"held-for-missing-input", "pegasus-sub-workflows", "program-on-some-hosts", "rescued"} {
		copyOfDemo(t, run, r.logs)
	}
	must(t, filepath.WalkDir(r.logs, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".dagman.out") {
			r.texts[path] = read(t, path)
		}
		return err
	}))
	var err error
	r.roots, err = ingest.Find(r.logs)
	must(t, err)
	r.plain = filepath.Join(copyOfDemo(t, "bad-site", r.logs), "job.log")
	r.texts[r.plain] = read(t, r.plain)
	whole, stopped := filepath.Join(pack, "whole"), filepath.Join(pack, "stopped")
	must(t, os.Mkdir(whole, 0o755))
	output(t, monitord(t, whole, "--replay", r.logs))

	r.stop(filepath.Join(stopped, "before-any-job"), func(log string) int { return strings.Index(log, "Parsing 1 dagfiles") })
	r.stop(filepath.Join(stopped, "within-a-log-line"), share(0.6))
	r.stop(filepath.Join(stopped, "before-a-rescue"), firstExit)
	// Only --state knows of the runs that ended in the file that was rotated away.
	r.stop(filepath.Join(stopped, "after-a-rotation"), firstExit, func(log string) int { return (firstExit(log) + len(log)) / 2 })
	r.stop(filepath.Join(stopped, "within-the-events-of-a-line"), share(0.4))
	tearNextLine(t, filepath.Join(stopped, "within-the-events-of-a-line"), whole)
	for log, text := range r.texts {
		write(t, log, text)
	}

	tar := output(t, exec.Command("tar", "-c", "--owner=0", "--group=0", "--numeric-owner", "--sort=name", "-C", pack, "-f", "-", "."))
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithWindowSize(64<<20))
	must(t, err)
	return string(packer.EncodeAll([]byte(tar), nil))
}

// recording plays finished runs to a monitord as if they were live.
type recording struct {
	t     *testing.T
	logs  string
	roots []string          // the logs of the DAGs
	plain string            // the log of the jobs with no DAG
	texts map[string]string // of every log, whole
}

// stop kills a monitord that has followed the logs up to the last cut. Its BP file is rotated between cuts.
func (r recording) stop(dir string, cuts ...cut) {
	t := r.t
	must(t, os.MkdirAll(dir, 0o755))
	for log := range r.texts {
		write(t, log, "")
	}
	command := monitord(t, dir, r.logs)
	command.Stderr = t.Output()
	for i, cut := range cuts {
		if i > 0 {
			must(t, os.Rename(filepath.Join(dir, bpFile), filepath.Join(dir, rotatedFile)))
		}
		r.grow(cut)
		r.extend(r.plain, len(r.texts[r.plain])*(i+1)/(len(cuts)+1))
		if i == 0 {
			must(t, command.Start())
		}
		eventually(t, "monitord has caught up", func() bool {
			before, _ := os.ReadFile(filepath.Join(dir, bpFile)) // there is none before the first batch
			time.Sleep(3 * time.Second)
			return len(before) > 0 && string(before) == read(t, dir, bpFile)
		})
	}
	must(t, command.Process.Kill())
	command.Wait()
	must(t, os.Rename(journalIn(dir), filepath.Join(dir, journalFile)))
}

var lineTime = regexp.MustCompile(`(?m)^\d\d/\d\d/\d\d \d\d:\d\d:\d\d`)

// grow writes each root's log up to a cut, and the logs of its sub-workflows up to the same time.
func (r recording) grow(cut cut) {
	for _, root := range r.roots {
		size := cut(r.texts[root])
		times := lineTime.FindAllString(r.texts[root][:size], -1)
		for log, text := range r.texts {
			if log == root || !strings.HasPrefix(log, filepath.Dir(root)+"/") {
				continue
			}
			end := len(text)
			for _, at := range slices.Backward(lineTime.FindAllStringIndex(text, -1)) {
				if text[at[0]:at[1]] > times[len(times)-1] {
					end = at[0]
				}
			}
			r.extend(log, end)
		}
		r.extend(root, size)
	}
}

func (r recording) extend(log string, size int) {
	appendTo(r.t, log, r.texts[log][len(read(r.t, log)):size])
}

func appendTo(t *testing.T, path, text string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = file.WriteString(text)
	must(t, errors.Join(err, file.Close()))
}

// tearNextLine delivers, for each root, up to the first event of the next line that has several, and then half a BP
// line. A crash in a write leaves a file so, and a bus an archive, but no kill can be timed to do it.
func tearNextLine(t *testing.T, dir, whole string) {
	all, delivered, torn := inFiles(t, whole), byPlace(inFiles(t, dir)), map[string]bool{}
	var batch []netlogger.Event
	var half []byte
	for _, e := range all {
		_, known := delivered[placeOf(e)]
		switch {
		case known || e.Workflow != e.Root || torn[e.Workflow]:
		case e.Position.Index == 2:
			torn[e.Workflow], half = true, e.AppendBP(nil)
		default:
			batch = append(batch, e)
		}
	}
	for _, e := range batch {
		appendTo(t, filepath.Join(dir, bpFile), string(e.AppendBP(nil)))
	}
	appendTo(t, filepath.Join(dir, bpFile), string(half[:len(half)/2]))
	store, err := archive.Open(t.Context(), "sqlite:///"+filepath.Join(dir, archiveFile))
	must(t, err)
	must(t, errors.Join(store.Store(t.Context(), batch), store.Close()))
}
