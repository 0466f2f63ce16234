package ingest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"stampede/archive"
	"stampede/ingest/netlogger"
	"stampede/internal/condor/submit"
	"stampede/internal/events"
	"stampede/internal/private"
	"stampede/internal/sink/trail"
	"stampede/internal/submitdir"
	"strings"
	"testing"
	"time"
)

func jobRecord(code, cluster, proc, second int, text string) string {
	return fmt.Sprintf("%03d (%d.%03d.000) 2024-03-04 06:%02d:%02d %s\n...\n", code, cluster, proc, second/60, second%60, text)
}

func queued(cluster, proc, second int) string {
	return jobRecord(0, cluster, proc, second, "Job submitted from host: <10.0.0.1:9618>")
}

// fromCopy gives the submissions in a log the line that HTCondor writes for a copy of a submit file.
func fromCopy(text, log string) string {
	return strings.ReplaceAll(log, "submitted from host: <10.0.0.1:9618>\n",
		"submitted from host: <10.0.0.1:9618>\n    "+submit.Parse(text).Raw("submit_event_user_notes")+"\n")
}

func ran(cluster, proc, second, exit int) string {
	return jobRecord(1, cluster, proc, second, "Job executing on host: <10.0.0.2:9618?alias=n1>") +
		jobRecord(5, cluster, proc, second+1, fmt.Sprintf("Job terminated.\n\t(1) Normal termination (return value %d)", exit))
}

func replayFolder(t *testing.T, dir string) (s eventList) {
	t.Helper()
	reader, err := Open(dir, inUTC)
	must(t, err)
	must(t, reader.Finish(t.Context(), s.add))
	return s
}

const fitSub = "executable = fit.sh\narguments = $(x)\nerror = $(x).err\nlog = jobs.log\nqueue x from list.txt\n"

func TestWhichJobsAreOneRun(t *testing.T) {
	log, one := queued(1, 0, 0), "executable = a\nlog = j.log\nqueue\n"
	tree := files{"a/fit.sub": fitSub, "a/jobs.log": log, "a/liver/events": log,
		"b/logs/1.log": log, "b/run_001/j.log": log, "b/run_002/j.log": log, "b/run_002/j.sub": one,
		"b/other/j.log": log, "c/notes.log": "no\nevents\n", "trial2/fit.sub": fitSub, "trial2/jobs.log": log,
		"d/a.dag.dagman.out": "", "d/node.log": jobRecord(0, 1, 0, 0, "Job submitted\n    DAG Node: a"),
		"e/a.dag.dagman.out": "", "e/j.log": log}.write(t)
	finder := submitdir.NewRunFinder(tree)
	runs, err := finder.Find()
	must(t, err)
	for i, run := range runs {
		runs[i] = fmt.Sprint(strings.TrimPrefix(run, tree+"/"), ":", len(finder.JobLogs(run)))
	}
	expect(t, strings.Join(runs, " "), "a:2 b:3 b/other:1 d/a.dag.dagman.out:0 e:1 e/a.dag.dagman.out:0 trial2:1")
}

func TestADAGsLogsSayNothingOfThoseNamedAlike(t *testing.T) {
	for dag, plain := range map[string]string{"study1": "study2", "study2": "study1"} {
		tree := files{dag + "/a.dag.dagman.out": "", plain + "/fit.sub": fitSub}
		for i := range 20 {
			tree[fmt.Sprintf("%s/logs/%d.log", dag, i)] = jobRecord(0, i, 0, 0, "Job submitted\n    DAG Node: a")
			tree[fmt.Sprintf("%s/logs/%d.log", plain, i)] = queued(99, i, 0)
		}
		top := tree.write(t)
		finder := submitdir.NewRunFinder(top)
		runs, err := finder.Find()
		must(t, err)
		expect(t, len(runs), 2)
		expect(t, len(finder.JobLogs(filepath.Join(top, plain))), 20)
	}
}

func TestAnEventLogsOwnTimeConfirmsTheZone(t *testing.T) {
	for late, want := range map[time.Duration]bool{0: false, 5 * time.Hour: true} {
		dir := files{"jobs.log": queued(1, 0, 0) + ran(1, 0, 10, 0)}.write(t)
		must(t, os.Chtimes(filepath.Join(dir, "jobs.log"), time.Time{}, time.Date(2024, 3, 4, 6, 0, 11, 0, time.Local).Add(late)))
		reader, err := Open(dir, Options{})
		must(t, err)
		var s eventList
		must(t, reader.Finish(t.Context(), s.add))
		expect(t, strings.Contains(asBP(t, s), "no time zone"), want)
	}
}

func TestWhatIsSubmittedAgainIsTheSameJob(t *testing.T) {
	first := queued(1, 0, 0) + queued(1, 1, 0) + queued(1, 2, 0) + ran(1, 0, 1, 0) + ran(1, 1, 3, 1) + ran(1, 2, 5, 1)
	second := queued(2, 0, 60) + queued(2, 1, 60) + ran(2, 0, 61, 0) + ran(2, 1, 63, 0)
	both := first + second
	only := func(jobs ...int) string {
		text, err := submit.Read("", fitSub, submit.Options{Read: func(string) (string, error) { return "a\nb\nc\n", nil }}).Only(jobs)
		must(t, err)
		return text
	}
	for name, c := range map[string]struct {
		files
		want string
	}{
		"not at all":        {files{"jobs.log": first}, "failed 1+2/3 in 1"},
		"from a copy":       {files{"jobs.log": first + fromCopy(only(1, 2), second), "fit.sub" + submit.CopySuffix: only(1, 2)}, "succeeded 3+0/3 in 2"},
		"from another list": {files{"jobs.log": both, "two.sub": strings.Replace(fitSub, "list", "two", 1), "two.txt": "c\nb\n"}, "succeeded 3+0/3 in 2"},
		"from a cut list":   {files{"jobs.log": both, "list.txt": "b\nc\n"}, "succeeded 3+0/3 in 2"},
		"only in part": {files{"jobs.log": first + fromCopy(only(2), queued(2, 0, 60)) + ran(2, 0, 61, 0), "fit.sub" + submit.CopySuffix: only(2)},
			"failed 2+1/3 in 2"},
		"logged twice": {files{"jobs.log": first, "logs/copy.log": first}, "failed 1+2/3 in 1"},
		"by a factory": {files{"jobs.log": jobRecord(35, 1, -1, 0, "Cluster submitted from host: <10.0.0.1:9618>") +
			queued(1, 0, 0) + ran(1, 0, 1, 0)}, "running 1+0/3 in 1"},
	} {
		t.Run(name, func(t *testing.T) {
			run := replayFolder(t, c.writeTo(t, files{"fit.sub": fitSub, "list.txt": "a\nb\nc\n"}.write(t))).fold()
			n := run.Counts()
			expect(t, fmt.Sprintf("%s %d+%d/%d in %d", run.Status(), n.Succeeded, n.Failed, n.Total, len(run.Executions)), c.want)
		})
	}
}

func TestAJobHasItsItemAndItsError(t *testing.T) {
	log := queued(7, 0, 0) + ran(7, 0, 1, 1)
	s := replayFolder(t, files{"fit.sub": fitSub, "list.txt": "liver\n", "jobs.log": log, "liver.err": "no data"}.write(t))
	expect(t, slices.Concat(s.values(events.JobInfo, "job_name"), s.values(events.JobInfo, "item"), s.values(events.Result, "error_text")),
		[]string{"fit", "liver", "no data"})
	s = replayFolder(t, files{"log/align_7_0.log": log, "log/align_7_0.err": "no reads"}.write(t))
	expect(t, slices.Concat(s.values(events.JobInfo, "job_name"), s.values(events.Result, "error_text")), []string{"align", "no reads"})
}

func asBP(t *testing.T, s eventList) string {
	var text []byte
	for i := range s {
		text = s[i].AppendBP(text)
	}
	return string(text)
}

// Logs grow and appear, and the reader is now and then killed and resumed from what an archive holds.
func TestLiveLogsGiveWhatAReplayDoes(t *testing.T) {
	for seed := range uint64(10) {
		random, dir := rand.New(rand.NewPCG(seed, 1)), t.TempDir()
		store, err := archive.Open(t.Context(), "sqlite:///"+filepath.Join(t.TempDir(), "a.db"))
		must(t, err)
		defer store.Close()
		type write struct{ log, text string }
		var seconds [40][]write
		for cluster := 1; cluster <= 8; cluster++ {
			log, at := fmt.Sprintf("logs/%d.log", random.IntN(5)), random.IntN(30)
			seconds[at] = append(seconds[at], write{log, queued(cluster, 0, at)})
			for _, text := range strings.SplitAfter(ran(cluster, 0, at+1, random.IntN(2)), "...\n")[:2] {
				at++
				seconds[at] = append(seconds[at], write{log, text})
			}
		}
		var live eventList
		var reader *Reader
		trails := trail.Set{}
		deliver := func(batch []netlogger.Event) error {
			batch = slices.DeleteFunc(batch, func(e netlogger.Event) bool { return e.Position.Compare(trails.Get(e.Workflow).Position) <= 0 })
			trails.Add(batch...)
			live = append(live, batch...)
			return store.Store(t.Context(), batch)
		}
		must(t, os.Mkdir(filepath.Join(dir, "logs"), 0o755))
		for _, writes := range seconds {
			random.Shuffle(len(writes), func(i, j int) { writes[i], writes[j] = writes[j], writes[i] })
			for _, w := range writes {
				appendTo(t, filepath.Join(dir, w.log), w.text)
			}
			for _, w := range writes { // their second has passed
				must(t, os.Chtimes(filepath.Join(dir, w.log), time.Time{}, time.Now().Add(-time.Minute)))
			}
			if reader == nil || random.IntN(5) == 0 {
				reader, err = Open(dir, inUTC)
				must(t, err)
				_, err = private.Of(reader).Resume(func(id string) (trail.Trail, error) { return trails.Get(id), nil })
				must(t, err)
			}
			if len(live) > 0 && random.IntN(3) == 0 {
				must(t, reader.Finish(t.Context(), deliver))
			} else {
				must(t, reader.Read(t.Context(), deliver))
			}
		}
		must(t, reader.Finish(t.Context(), deliver))
		replayed := replayFolder(t, dir)
		expect(t, asBP(t, live), asBP(t, replayed))

		var fromBP, archived eventList
		for bp := netlogger.NewReader(bytes.NewBufferString(asBP(t, live))); len(fromBP) < len(live); {
			e, err := bp.Read()
			must(t, err)
			fromBP = append(fromBP, e)
		}
		_, err = store.Events(t.Context(), live[0].Workflow, 0, func(e *netlogger.Event) error {
			kept := *e
			kept.Attrs = slices.Clone(e.Attrs)
			return archived.add([]netlogger.Event{kept})
		})
		must(t, err)
		expect(t, []string{fromBP.story(), archived.story()}, []string{replayed.story(), replayed.story()})
	}
}

func TestARecordWaitsForOthersOfItsSecond(t *testing.T) {
	dir := files{"2.log": queued(1, 1, 0)}.write(t)
	reader, err := Open(dir, inUTC)
	must(t, err)
	var live eventList
	must(t, reader.Read(t.Context(), live.add))
	files{"1.log": queued(1, 0, 0)}.writeTo(t, dir)
	must(t, reader.Finish(t.Context(), live.add))
	expect(t, live.values(events.JobInfo, "job.id"), []string{"1.0", "1.1"})
}
