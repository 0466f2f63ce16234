//go:build condor

package remedy_test

import (
	"strings"
	"syscall"
	"testing"
)

// leakScript grows to each size in MB once HTCondor has logged the one before, and stays at the last. So a busy machine
// too has time to act.
const leakScript = `#!/bin/sh
cd "$(dirname "$0")"
exec perl -e '
sub read_all { open my $file, "<", shift; local $/; <$file> }
for my $size (28, 32, 37, 42, 48, 54, 60, 66, 96) {
	until ((split " ", read_all("/proc/self/statm"))[1] >= 256 * $size) { push @kept, "x"; $kept[-1] x= 1 << 17 }
	sleep 1 until grep { $_ >= $size - 1 } read_all("a.log") =~ /(\d+)  -  MemoryUsage/g;
}
sleep 600'
`

func TestWaitingJobsAreSizedBeforeALeakingOneDies(t *testing.T) {
	s := newSite(t)
	s.write("leak.sh", leakScript)
	s.submitFile("a.sub", "executable = "+s.dir+"/leak.sh\nlog = a.log\nrequest_memory = 100\nrequirements = \"$(JOB)\" != \"fit_2\"")
	s.write("w.dag", "JOB fit_1 a.sub\nJOB fit_2 a.sub\nJOB fit_3 a.sub\nPARENT fit_1 CHILD fit_3\n") // running, idle and yet to be submitted
	file := s.read("a.sub")
	s.run("condor_submit_dag", "w.dag")
	defer s.run("condor_rm", "-constraint", s.own())
	watcher := s.start("said", s.stampede, "watch", "--mend", ".")

	s.awaitText("said", "raised request_memory")
	s.must(watcher.Process.Signal(syscall.SIGTERM))
	s.Log(s.read("said"))
	if said := s.read("said"); !strings.Contains(said, "from 100 MB to 256 MB in 1 submit file and 1 queued job: 1 running job") {
		s.Fatalf("it said: %s", said)
	}
	if got := s.queued("DAGNodeName", "RequestMemory", "JobStatus"); !strings.Contains(got, `"fit_1" 100 2`) || !strings.Contains(got, `"fit_2" 256 1`) {
		s.Errorf("the queue has\n%s", got)
	}

	s.await("the undo", func() bool { return s.command(s.stampede, "mend", "--undo", ".").Run() == nil }) // once the watcher has left
	if got := s.queued("RequestMemory"); s.read("a.sub") != file || got != "100\n100" {
		s.Errorf("after an undo the queue has\n%sand the file is\n%s", got, s.read("a.sub"))
	}
}
