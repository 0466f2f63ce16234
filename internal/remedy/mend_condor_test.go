//go:build condor

package remedy_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"stampede/diagnosis"
	"strings"
	"testing"
)

// greedyScript is the job script for nodes that take 80 MB for as long as they wait.
const greedyScript = `#!/bin/sh
cd "$(dirname "$0")"
[ -e "$1.wait" ] && exec perl -e '$x = "x"; $x x= 80e6; select(undef, undef, undef, 0.2) while -e $ARGV[0]' "$1.wait"
exec ./job.sh "$@"
`

// submitItems submits plain jobs, each named for its item.
func (s *site) submitItems(more string, items ...string) {
	s.submitFile("a.sub", "log = a.log\n"+more)
	s.write("a.sub", strings.NewReplacer("$(JOB)", "$(name)", " $(seconds)", "").Replace(s.read("a.sub"))+" name in "+strings.Join(items, " ")+"\n")
	s.run("condor_submit", "a.sub")
}

func (s *site) report() *diagnosis.Report {
	out, _ := s.command(s.stampede, "diagnose", "--json", ".").Output() // it exits 1 for a run in trouble
	var answer struct{ Workflows []*diagnosis.Report }
	if json.Unmarshal(out, &answer) != nil || len(answer.Workflows) != 1 {
		return &diagnosis.Report{}
	}
	return answer.Workflows[0]
}

// own is a constraint for the run's jobs.
func (s *site) own() string { return `regexp("^` + s.dir + `(/|$)", Iwd)` }

// queued returns an attribute of the run's jobs.
func (s *site) queued(attributes ...string) string {
	return s.run(append([]string{"condor_q", "-constraint", s.own() + " && JobUniverse == 5", "-af:r"}, attributes...)...)
}

func (s *site) awaitDone(jobs int) {
	s.Helper()
	s.await("every job to pass", func() bool { return s.queued("ClusterId") == "" && s.report().Jobs.Succeeded == jobs })
}

// paste runs commands through a shell just as they are printed, from another directory.
func (s *site) paste(commands []string) {
	s.Helper()
	for _, command := range commands {
		// A periodic_release may have been quicker.
		if out, err := s.shell(command); err != nil && !strings.Contains(out, "not held to be released") {
			s.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
}

func (s *site) shell(command string) (string, error) {
	out, err := s.command("sh", "-c", "cd /; PATH="+filepath.Dir(s.stampede)+":$PATH; "+command).CombinedOutput()
	return string(out), err
}

// eitherWay runs a test twice. Its cure waits for a fix of that action, and then runs the commands of the report through a
// shell as they are printed, or else stampede mend until that says the given words.
func eitherWay(t *testing.T, test func(s *site, cure func(action, saying string))) {
	t.Parallel()
	for _, way := range []string{"as printed", "by mend"} {
		t.Run(way, func(t *testing.T) {
			s := newSite(t)
			test(s, func(action, saying string) {
				s.Helper()
				var commands []string
				s.await("a fix to "+action, func() bool {
					for _, f := range s.report().Advice.Fixes {
						if string(f.Action) == action {
							commands = append(commands, f.Commands...)
						}
					}
					return len(commands) > 0
				})
				if way == "by mend" {
					commands = []string{"stampede mend " + s.dir}
				}
				if !strings.HasPrefix(commands[0], "stampede mend ") {
					s.paste(commands)
					return
				}
				var out string
				defer func() { s.Log(out) }()
				s.await("mend to say "+saying, func() bool { // it acts only once its own checks hold
					out, _ = s.shell(commands[0])
					return strings.Contains(out, saying)
				})
			})
		})
	}
}

func (s *site) greedy() string {
	s.write("greedy.sh", greedyScript)
	s.write("big.wait", "")
	return "executable = " + s.dir + "/greedy.sh\nrequest_memory = 64\n"
}

func TestAJobHeldForMemoryGetsMore(t *testing.T) {
	eitherWay(t, func(s *site, cure func(action, saying string)) {
		s.submitItems(s.greedy(), "small", "big")
		s.awaitText("a.log", "Job was held")
		cure("raise", "released 1 job")
		if memory := s.queued("RequestMemory"); memory == "64" {
			s.Errorf("it asks for %s MB", memory)
		}
		s.remove("big.wait")
		s.awaitDone(2)
	})
}

func TestALoopOfHoldsAndReleasesIsBroken(t *testing.T) {
	eitherWay(t, func(s *site, cure func(action, saying string)) {
		s.submitItems(s.greedy()+"periodic_release = true", "small", "big")
		s.await("a second hold", func() bool { return strings.Count(s.read("a.log"), "Job was held") >= 2 })
		cure("raise", "raised request_memory")
		if memory := s.queued("RequestMemory"); memory == "64" {
			s.Errorf("it asks for %s MB", memory)
		}
		s.remove("big.wait")
		s.awaitDone(2)
	})
}

func TestARaiseIsBoundedAndCanBeUndone(t *testing.T) {
	s := newSite(t)
	s.submitFile("a.sub", s.greedy())
	s.write("w.dag", "JOB big ../a.sub DIR below\n")
	s.run("mkdir", "below")
	before := s.read("a.sub")
	s.run("condor_submit_dag", "w.dag")
	s.awaitText("w.dag.dagman.out", "ULOG_JOB_HELD")
	s.fails(1, "--max-memory is 64 MB", s.stampede, "mend", "--max-memory", "64MB", ".")
	if out := s.run(s.stampede, "mend", "--dry-run", "."); !strings.Contains(out, "would raise") || s.queued("RequestMemory") != "64" {
		t.Errorf("the dry run said: %s", out)
	}
	s.run(s.stampede, "mend", "--max-memory", "120MB", ".")
	if memory := s.queued("RequestMemory"); memory != "120" || !strings.Contains(s.read("a.sub"), "request_memory = 120MB\nqueue") {
		t.Errorf("the job asks for %s MB, and its file is:\n%s", memory, s.read("a.sub"))
	}
	s.run(s.stampede, "mend", "--undo", ".")
	if memory := s.queued("RequestMemory"); memory != "64" || s.read("a.sub") != before {
		t.Errorf("after the undo the job asks for %s MB, and its file is:\n%s", memory, s.read("a.sub"))
	}
	s.run("condor_rm", "-constraint", s.own())
}

func TestAJobIsReleasedOnceItsInputIsThere(t *testing.T) {
	eitherWay(t, func(s *site, cure func(action, saying string)) {
		s.submitItems("executable = /bin/true\nshould_transfer_files = YES\ntransfer_input_files = $(name).in", "late")
		s.awaitText("a.log", "Job was held")
		s.fails(1, "late.in", s.stampede, "mend", ".")
		if strings.Contains(s.read("a.log"), "Job was released") {
			s.Error("it was released without its file")
		}
		s.write("late.in", "")
		cure("release", "late.in is there now")
		s.awaitDone(1)
	})
}

func TestWhatABadHostFailedIsSubmittedAgainElsewhere(t *testing.T) {
	eitherWay(t, func(s *site, cure func(action, saying string)) {
		var items []string
		for i := range 30 {
			items = append(items, fmt.Sprint("item", i))
		}
		s.write("node04.fail", "")
		// Every third job goes to the bad host, and the others shun it. Later jobs are only drawn to it.
		const placement = `requirements = (ProcId % 3 == 0) == (Machine == "node04.pool.test")`
		s.submitItems(placement+"\n"+`rank = Machine == "node04.pool.test"`+"\nmax_materialize = 9", items...)
		s.await("the jobs to end", func() bool { return s.queued("ClusterId") == "" && s.report().Status.Ended() })
		s.write("a.sub", strings.Replace(s.read("a.sub"), placement, "", 1))
		cure("exclude", "again, from")
		s.awaitDone(len(items))
		for _, item := range items {
			if hosts := s.hosts(item); len(hosts) != 1 && !(len(hosts) == 2 && hosts[0] == "node04") {
				s.Errorf("%s ran on %v", item, hosts)
			}
		}
	})
}

func TestEachClusterOfAFileIsSubmittedAgain(t *testing.T) {
	s := newSite(t)
	s.write("other.sh", jobScript)
	s.write("a1.fail", "")
	s.write("b0.fail", "")
	s.submitFile("a.sub", "log = a.log\nkind = a")
	s.write("a.sub", strings.NewReplacer("$(JOB)", "$(kind)$(Process)", " $(seconds)", "").Replace(s.read("a.sub"))+
		" 2\nkind = b\nexecutable = "+s.dir+"/other.sh\nqueue 2\n")
	s.run("condor_submit", "a.sub")
	s.await("the jobs to end", func() bool { return s.queued("ClusterId") == "" && s.report().Status.Ended() })
	s.run(s.stampede, "restart", ".")
	s.awaitDone(4)
	for job, runs := range map[string]int{"a0": 1, "a1": 2, "b0": 2, "b1": 1} {
		if hosts := s.hosts(job); len(hosts) != runs {
			s.Errorf("%s ran on %v, want %d times", job, hosts, runs)
		}
	}
}

func TestPlainJobsAreKeptOffASiteButNotOffEveryMachine(t *testing.T) {
	s := newSite(t)
	s.write("a.fail", "")
	s.submitItems(`hold = true`+"\n"+`requirements = GLIDEIN_Site != "Northfield"`+"\n"+`rank = GLIDEIN_Site == "Lakeside"`, "a", "b")
	s.run(s.stampede, "exclude", "--site", "Lakeside", "--apply", ".")
	s.fails(2, "would have no machine left", s.stampede, "exclude", "--site", "Redrock", "--apply", ".")
	s.run("condor_release", "-constraint", `Iwd == "`+s.dir+`"`)
	s.await("the jobs to end", func() bool { return s.report().Status.Ended() })
	s.write("a.sub", strings.Replace(s.read("a.sub"), "hold = true", "", 1))
	before := s.read("a.sub")
	s.run(s.stampede, "restart", ".")
	s.awaitDone(2)
	hosts := slices.Concat(s.hosts("a"), s.hosts("b"))
	if len(hosts) != 3 || slices.Min(hosts) < "node04" || slices.Max(hosts) > "node06" || s.read("a.sub") != before {
		t.Errorf("the jobs ran on %v, and the submit file is:\n%s", hosts, s.read("a.sub"))
	}
}

func TestAHungJobIsVacatedOnce(t *testing.T) {
	eitherWay(t, func(s *site, cure func(action, saying string)) {
		s.write("stall.sh", "#!/bin/sh\n[ $1 = hung ] && mkdir "+s.dir+"/once && exec sleep 600\nexit 0\n")
		s.submitItems("executable = "+s.dir+"/stall.sh", strings.Fields("hung a b c d e f g h i j k l m n o p q r s t")...)
		cure("vacate", "vacated 1 job")
		s.awaitDone(21)
		if n := strings.Count(s.read("a.log"), "Job was evicted"); n != 1 {
			s.Errorf("%d evictions", n)
		}
	})
}

func TestNodesThatRanOutOfRetriesAreRestartedOnceCured(t *testing.T) {
	eitherWay(t, func(s *site, cure func(action, saying string)) {
		s.submitFile("a.sub", s.greedy()+"periodic_remove = JobStatus == 5")
		s.write("w.dag", "JOB small a.sub\nJOB big a.sub\n")
		s.run("condor_submit_dag", "w.dag")
		s.awaitText("w.dag.dagman.out", "EXITING WITH STATUS 1")
		s.remove("big.wait")
		cure("raise", "submitted again from the rescue DAG")
		s.awaitSuccess()
		if !strings.Contains(s.read("a.sub"), "raised request_memory") || len(s.hosts("small")) != 1 {
			s.Errorf("the finished node ran on %v, and the submit file is:\n%s", s.hosts("small"), s.read("a.sub"))
		}
	})
}

func TestWhatOnlyAPersonCanMendIsToldAndLeft(t *testing.T) {
	s := newSite(t)
	s.write("held.wait", "")
	s.submitItems("request_memory = ifThenElse($(Process) == 0, 1000000, 64)\nshould_transfer_files = YES\n"+
		"transfer_input_files = $(name).in", "huge", "held", "lacking")
	s.write("huge.in", "")
	s.write("held.in", "")
	s.run("condor_hold", "-constraint", `Iwd == "`+s.dir+`" && ProcId == 1`)
	s.awaitText("a.log", "lacking.in")
	state := func() string { return s.read("a.sub") + s.queued("JobStatus", "RequestMemory", "Requirements") }
	s.await("the hold", func() bool { return strings.Count(s.queued("JobStatus"), "5") == 2 })
	before := state()
	s.fails(1, "the largest machine has 8 GB", s.stampede, "mend", ".")
	s.start("watched", s.stampede, "watch", "--mend", "--on-alert", "cat >>alerts", ".")
	s.awaitText("watched", "watching")
	s.fails(2, "another stampede watch", s.stampede, "mend", ".")
	if after := state(); after != before {
		t.Errorf("it was\n%s\nand is\n%s", before, after)
	}
	s.awaitText("alerts", "lacking.in")
	s.run("condor_rm", "-constraint", s.own())
}

func TestABugIsLeftUntilItsOwnerRunsThePrintedCommands(t *testing.T) {
	s := newSite(t)
	s.write("bug.sh", "#!/bin/sh\necho $1 any >>"+s.dir+"/hosts-used\n[ $1 != bad ] || { echo 'KeyError: 7' >&2; exit 1; }\n")
	s.submitItems("executable = "+s.dir+"/bug.sh", "good", "bad", "fine")
	s.await("the jobs to end", func() bool { return s.report().Status.Ended() })
	s.fails(1, "left to you (program_error)", s.stampede, "mend", ".")
	s.write("bug.sh", strings.Replace(s.read("bug.sh"), "!= bad", "!= none", 1))
	s.paste(s.report().Advice.Commands)
	s.awaitDone(3)
	if len(s.hosts("good")) != 1 || len(s.hosts("bad")) != 2 {
		t.Errorf("these jobs ran:\n%s", s.read("hosts-used"))
	}
}

func TestJobsWithMacrosFromTheCommandLineAreRestartedOnceTheFileHasThem(t *testing.T) {
	s := newSite(t)
	s.write("x1.fail", "")
	s.submitFile("a.sub", "log = a.log")
	s.write("a.sub", strings.NewReplacer("$(JOB)", "$(kind)$(Process)", " $(seconds)", "").Replace(s.read("a.sub"))+" $(n)\n")
	s.run(s.stampede, "check", "a.sub", "kind=x", "n=2")
	s.run("condor_submit", "a.sub", "kind=x", "n=2")
	s.await("the jobs to end", func() bool { return s.queued("ClusterId") == "" && s.report().Status.Ended() })
	if advice := s.report().Advice; len(advice.Commands) > 0 || !strings.Contains(advice.Summary, "cannot until a.sub") {
		t.Errorf("%q, %q", advice.Summary, advice.Commands)
	}
	s.write("a.sub", "kind = x\nn = 2\n"+s.read("a.sub"))
	s.paste(s.report().Advice.Commands)
	s.awaitDone(2)
	if len(s.hosts("x0")) != 1 || len(s.hosts("x1")) != 2 {
		t.Errorf("these jobs ran:\n%s", s.read("hosts-used"))
	}
}

func TestARunThatMatchesNoMachineIsNotShownAsHealthy(t *testing.T) {
	s := newSite(t)
	s.submitItems("request_memory = 512GB", "huge")
	s.await("the pool's answer", func() bool { // a screen does not wait long for it
		cmd := s.command(s.stampede, "diagnose", ".")
		out, _ := cmd.Output()
		return cmd.ProcessState.ExitCode() == 1 && strings.Contains(string(out), "No machine matches 1 idle job")
	})
	s.run("condor_rm", "-constraint", s.own())
}
