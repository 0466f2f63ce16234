//go:build condor

package remedy_test

import (
	"fmt"
	"slices"
	"stampede/internal/fix"
	"strings"
	"testing"
	"time"
)

const prefersFirst = "rank = Machine == \"node01.pool.test\"\n"

func (s *site) wantHosts(node string, want ...string) {
	s.Helper()
	if got := s.hosts(node); !slices.Equal(got, want) {
		s.Errorf("%s ran on %v, want %v", node, got, want)
	}
}

func TestThePrintedLinesKeepTheUsersRequirements(t *testing.T) {
	s := newSite(t)
	hosts := []string{"node01.pool.test", "node02"}
	either := strings.Join(fix.Overrides{"requirements": true}.Exclusion(hosts, nil), "\n")
	s.submitFile("a.sub", prefersFirst+"requirements = "+firstTwo+"\n"+fix.Overrides{}.Exclusion(hosts, nil)[0])
	s.submitFile("b.sub", prefersFirst+"requirements = "+firstTwo+"\n"+either)
	s.submitFile("c.sub", prefersFirst+"+Requirements = "+firstTwo+"\n"+either)
	s.write("w.dag", "JOB a a.sub\nJOB b b.sub\nJOB c c.sub\n")
	s.run("condor_submit_dag", "w.dag")
	s.awaitSuccess()
	for _, node := range []string{"a", "b", "c"} {
		s.wantHosts(node, "node02") // a bare name is no other machine's
	}
}

func TestExclusionReachesJobsThatAreYetToMaterialize(t *testing.T) {
	s := newSite(t)
	s.submitFile("a.sub", prefersFirst+"max_materialize = 2\nrequirements = MY.Go =?= true && ("+firstTwo+")")
	s.write("a.sub", s.read("a.sub")+" 5")
	s.write("config", "DAGMAN_USE_DIRECT_SUBMIT = false\n") // with which DAGMan 23 makes every job at once
	s.write("w.dag", "CONFIG config\nJOB a a.sub\n")
	s.run("condor_submit_dag", "w.dag")
	s.await("two jobs to queue", func() bool { return strings.Contains(s.requirements("a"), "\n") })
	cluster := s.run("condor_q", "-factory", "-constraint", `Iwd == "`+s.dir+`"`, "-af", "ClusterId")
	s.run("condor_qedit", cluster+".1", "Requirements", `MY.Go =?= true && Machine == "node04.pool.test"`)
	s.run(s.stampede, "exclude", "--host", "node01.pool.test", "--apply", ".")
	s.run("condor_qedit", cluster, "Go", "true")
	s.awaitSuccess()
	if got := slices.Sorted(slices.Values(s.hosts("a"))); !slices.Equal(got, []string{"node02", "node02", "node02", "node02", "node04"}) {
		t.Errorf("the jobs ran on %v", got)
	}
}

func TestExclusionReachesInlineDescriptionsThroughARestart(t *testing.T) {
	s := newSite(t)
	s.submitFile("a.sub", prefersFirst+"requirements = "+firstTwo)
	description := strings.TrimSuffix(s.read("a.sub"), "queue")
	graph := "JOB first a.sub\nJOB own {\n" + description + "}\nSUBMIT-DESCRIPTION d {\n" + description + "}\nJOB shared d\n" +
		"PARENT first CHILD own shared\n"
	s.write("w.dag", graph)
	s.write("first.wait", "")
	s.run("condor_submit_dag", "w.dag")
	s.awaitStart("first")
	exclude := []string{s.stampede, "exclude", "--host", "node01.pool.test", "--apply", "."}
	for range 2 {
		s.fails(1, "Not reached: own and shared: ", exclude...)
	}
	s.run(s.stampede, "restart", ".")
	s.await("the second try", func() bool { return len(s.hosts("first")) == 2 })
	s.run(exclude...)
	s.remove("first.wait")
	s.awaitSuccess()
	s.wantHosts("own", "node02")
	s.wantHosts("shared", "node02")
	if s.run(s.stampede, "exclude", "--undo", "."); s.read("w.dag") != graph {
		t.Errorf("after an undo the DAG is\n%s", s.read("w.dag"))
	}
}

func TestRestartDoesNotGoBackToASavePoint(t *testing.T) {
	s := newSite(t)
	s.submitFile("a.sub", "")
	s.write("w.dag", "JOB a a.sub\nJOB b a.sub\nJOB c a.sub\nPARENT a CHILD b\nPARENT b CHILD c\nSAVE_POINT_FILE b point\n")
	s.run("condor_submit_dag", "w.dag")
	s.awaitSuccess()
	s.await("DAGMan to leave", func() bool { return s.run("condor_q", "-constraint", `Iwd == "`+s.dir+`"`, "-af", "ClusterId") == "" })
	s.write("c.fail", "")
	s.run("condor_submit_dag", "-update_submit", "-load_save", "point", "w.dag")
	s.awaitText("w.dag.dagman.out", "EXITING WITH STATUS 1")
	s.run(s.stampede, "restart", ".")
	s.awaitSuccess()
	for node, want := range map[string]int{"a": 1, "b": 2, "c": 3} {
		if got := len(s.hosts(node)); got != want {
			t.Errorf("%s ran %d times, not %d", node, got, want)
		}
	}
}

// submitIntoBlackHole submits a DAG with 40 more nodes, which have no retries and prefer a host that fails them.
func (s *site) submitIntoBlackHole(graph string) {
	s.submitFile("a.sub", "seconds = 1\nrequirements = regexp(\"^node0[3-8]\", Machine)\nrank = Machine == \"node03.pool.test\"")
	for i := range 40 {
		graph += fmt.Sprintf("JOB work_%d a.sub\n", i)
	}
	s.write("w.dag", graph)
	s.write("node03.fail", "")
	s.run("condor_submit_dag", "-maxjobs", "12", "w.dag")
}

func TestWatchDrainsJobsThatAreNearlyDone(t *testing.T) {
	s := newSite(t)
	s.submitFile("last.sub", "seconds = 20\n"+`requirements = Machine == "node07.pool.test" && (MY.Go =?= true || "$(JOB)" == "work_98")`)
	s.write("work_99.wait", "")
	s.submitIntoBlackHole("JOB work_99 last.sub\nJOB work_98 last.sub\nPARENT work_98 CHILD work_99\n")
	s.await("the others to end", func() bool { return strings.Count(s.read("w.dag.dagman.out"), " job proc (") == 41 })
	s.await("the last job to queue", func() bool { return s.requirements("work_99") != "" })
	s.run("condor_qedit", "-constraint", `Iwd == "`+s.dir+`" && DAGNodeName == "work_99"`, "Go", "true")
	s.awaitText("w.dag.dagman.out", "ULOG_EXECUTE for HTCondor Node work_99")
	time.Sleep(14 * time.Second) // past the half of its sibling's time
	watch := s.start("said", s.stampede, "watch", "--exclude-hosts", "--restart", "--state", "state", ".")
	s.awaitText("said", "letting the running jobs end first")
	s.remove("work_99.wait")
	if err := watch.Wait(); err != nil || !strings.Contains(s.read("said"), "no running work was lost") {
		t.Errorf("%v: it said:\n%s", err, s.read("said"))
	}
	s.wantHosts("work_99", "node07")
}

func TestWatchLetsALongJobEndAndHeedsAHalt(t *testing.T) {
	t.Parallel()
	for _, halts := range []bool{false, true} {
		t.Run(fmt.Sprint("halted ", halts), func(t *testing.T) {
			s := newSite(t)
			s.submitFile("long.sub", `requirements = Machine == "node08.pool.test"`)
			s.write("long.wait", "")
			s.submitIntoBlackHole("JOB long long.sub\nPRIORITY long 9\n")
			s.awaitStart("long")
			watch := s.start("said", s.stampede, "watch", "--exclude-hosts", "--restart", "--state", "state", ".")
			s.awaitText("said", "not restarting yet: that would throw away")
			if halts {
				s.write("w.dag.halt", "")
			}
			s.remove("long.wait")
			err := watch.Wait()
			if said := s.read("said"); (err != nil) != halts || strings.Contains(said, "submitted again") == halts ||
				!halts && !strings.Contains(said, " lost") {
				t.Errorf("%v: it said:\n%s", err, said)
			}
			s.wantHosts("long", "node08")
		})
	}
}
