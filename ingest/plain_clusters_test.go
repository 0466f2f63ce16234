package ingest

import (
	"os"
	"path/filepath"
	"stampede/internal/condor/submit"
	"stampede/internal/events"
	"testing"
	"time"
)

// HTCondor begins a new cluster, with procs from 0 again, where a file changes its executable.
func TestEachClusterOfOneFileHasItsOwnJobs(t *testing.T) {
	const sub = "log = jobs.log\nerror = $(kind).$(Process).err\narguments = $(Process)\n" +
		"kind = sig\nexecutable = sim.sh\nqueue 1\nkind = bkg\nexecutable = mix.sh\nqueue 2\n"
	log := queued(9, 0, 0) + queued(10, 0, 0) + queued(10, 1, 0) + ran(9, 0, 1, 1) + ran(10, 0, 3, 1) + ran(10, 1, 5, 1) +
		queued(11, 0, 60) + queued(12, 0, 60) + queued(12, 1, 60)
	s := replayFolder(t, files{"mc.sub": sub, "jobs.log": log, "sig.0.err": "s0", "bkg.0.err": "b0", "bkg.1.err": "b1"}.write(t))
	expect(t, s.values(events.JobInfo, "job_name"), []string{"sim", "mix", "mix", "sim", "mix", "mix"})
	expect(t, s.values(events.Result, "error_text"), []string{"s0", "b0", "b1"})
	expect(t, s.fold().Counts().Total, 3)
}

func TestACopyOfSeveralClustersIsToldFromItsOriginal(t *testing.T) {
	const sub = "log = jobs.log\narguments = $(Process)\nexecutable = sim.sh\nqueue 2\nexecutable = mix.sh\nqueue 2\n"
	again, err := submit.Read("", sub, submit.Options{}).Only([]int{1, 2})
	must(t, err)
	log := queued(1, 0, 0) + queued(1, 1, 0) + queued(2, 0, 0) + queued(2, 1, 0) +
		ran(1, 0, 1, 0) + ran(1, 1, 3, 1) + ran(2, 0, 5, 1) + ran(2, 1, 7, 0) +
		fromCopy(again, queued(3, 0, 60)+queued(4, 0, 60)) + ran(3, 0, 61, 0) + ran(4, 0, 63, 0)
	n := replayFolder(t, files{"mc.sub": sub, "mc.sub" + submit.CopySuffix: again, "jobs.log": log}.write(t)).fold().Counts()
	expect(t, []int{n.Total, n.Succeeded}, []int{4, 4})
}

// A factory's log does not tell how many jobs it has, and the files' times may be any, as in a copied folder.
func TestACopyIsToldFromItsOriginalWhateverTheirTimes(t *testing.T) {
	const sub = "executable = fit.sh\nlog = jobs.log\nmax_materialize = 9\nqueue x in a b c\n"
	again, err := submit.Read("", sub, submit.Options{}).Only([]int{2})
	must(t, err)
	factory := func(cluster, second int) string {
		return jobRecord(35, cluster, -1, second, "Cluster submitted from host: <10.0.0.1:9618>")
	}
	log := factory(1, 0) + queued(1, 0, 0) + queued(1, 1, 0) + queued(1, 2, 0) + ran(1, 0, 1, 0) + ran(1, 1, 2, 0) + ran(1, 2, 3, 1) +
		fromCopy(again, factory(2, 5)+queued(2, 0, 5)) + ran(2, 0, 6, 0)
	copied := time.Date(2024, 3, 4, 6, 0, 4, 5e8, time.UTC)
	for _, edited := range []time.Duration{-time.Hour, -time.Second, 0, time.Second, time.Hour} {
		dir := files{"fit.sub": sub, "fit.sub" + submit.CopySuffix: again, "jobs.log": log}.write(t)
		must(t, os.Chtimes(filepath.Join(dir, "fit.sub"), time.Time{}, copied.Add(edited)))
		must(t, os.Chtimes(filepath.Join(dir, "fit.sub"+submit.CopySuffix), time.Time{}, copied))
		n := replayFolder(t, dir).fold().Counts()
		expect(t, []int{n.Total, n.Succeeded}, []int{3, 3})
	}
}

func TestTwoCopiesOfOneSizeAreToldApart(t *testing.T) {
	const sub = "executable = fit.sh\nlog = jobs.log\nqueue x in a b\n"
	dir := files{"fit.sub": sub, "jobs.log": queued(1, 0, 0) + queued(1, 1, 0) + ran(1, 0, 1, 1) + ran(1, 1, 3, 1)}
	for job := range 2 {
		again, err := submit.Read("", sub, submit.Options{}).Only([]int{job})
		must(t, err)
		dir[submit.CopyPath("fit.sub", job+1)] = again
		dir["jobs.log"] += fromCopy(again, queued(2+job, 0, 10+job*5)) + ran(2+job, 0, 11+job*5, 0)
	}
	expect(t, replayFolder(t, dir.write(t)).values(events.JobInfo, "item"), []string{"a", "b", "a", "b"})
}
