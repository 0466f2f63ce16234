package watch

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"stampede/diagnosis"
	"stampede/hfw"
	"stampede/ingest"
	"stampede/internal/alert"
	"stampede/internal/dev/recorded"
	"stampede/internal/follow"
	"stampede/internal/remedy"
	"stampede/internal/remedy/lifecycle"
	"stampede/rootcause"
	"stampede/workflow"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *watcher) excluder() *excluder { return w.narrator.exclusions }

// replay is a copy of a recorded run whose log can be made to grow.
type replay struct {
	*testing.T
	dir, log string
	lines    []string
	options  Options
	out      strings.Builder
}

func newReplay(t *testing.T, name string, o Options) *replay {
	r := &replay{T: t, dir: t.TempDir()}
	must(t, os.CopyFS(r.dir, os.DirFS(recorded.Run(t, name))))
	logs, err := ingest.Find(r.dir)
	must(t, err)
	text, err := os.ReadFile(logs[0])
	must(t, err)
	r.log, r.lines = logs[0], slices.Collect(strings.Lines(string(text)))
	o.Out, o.Logger, o.StateDir = &r.out, slog.New(slog.DiscardHandler), t.TempDir()
	r.options = o
	return r
}

func (r *replay) open() *Target {
	target, err := Open(r.dir, ingest.Options{Zone: time.UTC}, diagnosis.Options{})
	must(r.T, err)
	return target
}

// follow steps a watcher through the log as it grows, at the log's own time.
func (r *replay) follow() *watcher {
	w := newWatcher(r.open(), r.options, &state{})
	log, err := os.Create(r.log)
	must(r.T, err)
	defer log.Close()
	for lines := range slices.Chunk(r.lines, 40) {
		_, err := log.WriteString(strings.Join(lines, ""))
		must(r.T, err)
		run, err := w.Look(r.Context())
		if errors.Is(err, follow.ErrNotStarted) {
			continue
		}
		must(r.T, err)
		w.reportedAt, w.parts[2].(*restarter).nextCheck = time.Time{}, time.Time{}
		_, err = w.step(r.Context(), run.LastEvent)
		must(r.T, err)
	}
	return w
}

type truth struct {
	Name, Scenario, Engine, Outcome string
	BadHosts                        []string `json:"bad_hosts"`
}

func truths(t *testing.T, scenarios ...string) (all []truth) {
	files, err := filepath.Glob(filepath.Join(recorded.Dir(t), "truth", "*.json"))
	must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		var run truth
		must(t, json.Unmarshal(text, &run))
		if run.Engine == "dagman" && slices.Contains(scenarios, run.Scenario) {
			all = append(all, run)
		}
	}
	if len(all) == 0 {
		t.Fatalf("no recorded run is one of %v", scenarios)
	}
	return all
}

var everything = Options{Exclude: true, Restart: true, DryRun: true, MaxRestarts: 3}

func TestItLeavesAloneWhatItCannotCure(t *testing.T) {
	t.Setenv("PATH", "")
	for _, run := range truths(t, "healthy", "transient", "burst", "bad_transformation", "outage", "removed", "held_input") {
		r := newReplay(t, run.Name, everything)
		if r.follow(); regexp.MustCompile(`would (exclude|restart)`).MatchString(r.out.String()) {
			t.Errorf("%s (%s):\n%s", run.Name, run.Scenario, &r.out)
		}
	}
}

func TestItExcludesOnlyBlackHolesAndRestartsTheRunsThatDiedOfThem(t *testing.T) {
	t.Setenv("PATH", "")
	for _, run := range truths(t, "black_hole") {
		r := newReplay(t, run.Name, everything)
		w := r.follow()
		innocent := slices.DeleteFunc(slices.Clone(w.state.Excluded), in(run.BadHosts))
		if len(innocent) > 0 || (len(w.state.Restarts) == 1) != (run.Outcome == "failure") {
			t.Errorf("%s, with %v bad, ended in %s:\n%s", run.Name, run.BadHosts, run.Outcome, &r.out)
		}
	}
}

func diedOfBlackHoles(t *testing.T) string {
	all := truths(t, "black_hole")
	return all[slices.IndexFunc(all, func(run truth) bool { return run.Outcome == "failure" && len(run.BadHosts) == 2 })].Name
}

func TestAnExclusionIsNotCalledTooLateBeforeTheRestart(t *testing.T) {
	t.Setenv("PATH", "")
	r := newReplay(t, diedOfBlackHoles(t), everything)
	e := r.follow().excluder()
	for _, e.restarts = range []bool{true, false} {
		r.out.Reset()
		e.Reviews = []exclusionRecord{{Hosts: []string{"n7"}, Attempts: e.starts()}}
		if e.review(true); strings.Contains(r.out.String(), "too late") == e.restarts {
			t.Errorf("with restarts %v: %q", e.restarts, &r.out)
		}
	}
}

func TestRestartGuards(t *testing.T) {
	t.Setenv("PATH", "")
	for want, o := range map[string]Options{
		"is to blame and is not excluded": {Restart: true, DryRun: true, MaxRestarts: 3},
		"the limit of 0 restarts":         {Restart: true, DryRun: true, Exclude: true},
	} {
		r := newReplay(t, diedOfBlackHoles(t), o)
		if w := r.follow(); len(w.state.Restarts) > 0 || !strings.Contains(r.out.String(), want) {
			t.Errorf("want %q in:\n%s", want, &r.out)
		}
	}
}

func TestARunThatItsOwnerHaltedIsNotRestarted(t *testing.T) {
	t.Setenv("PATH", "")
	for _, logged := range []string{"", "DAG status: 6 (DAG_STATUS_HALTED)", "Halting DAGMan progess..."} {
		r := newReplay(t, diedOfBlackHoles(t), everything)
		if at := len(r.lines) / 10; logged != "" {
			r.lines = slices.Insert(r.lines, at, r.lines[at][:len("01/02/06 15:04:05 ")]+logged+"\n")
		} else {
			must(t, os.WriteFile(strings.TrimSuffix(r.log, "dagman.out")+"halt", nil, 0o644))
		}
		w := r.follow()
		if len(w.state.Restarts) > 0 || !strings.Contains(r.out.String(), haltedByOwner) {
			t.Errorf("%q:\n%s", logged, &r.out)
		}
		if advice := w.report.Advice; logged != "" && (advice.Action != diagnosis.None || len(advice.Commands) > 0) {
			t.Errorf("%q: the advice is %+v", logged, advice)
		}
	}
}

func TestAHaltThatComesWhileTheRestartIsPlannedIsHeeded(t *testing.T) {
	t.Setenv("PATH", "")
	r := newReplay(t, diedOfBlackHoles(t), everything)
	w := r.follow()
	restarter := w.parts[2].(*restarter)
	restarter.Restarts = nil
	must(t, os.WriteFile(strings.TrimSuffix(r.log, ".dagman.out")+".halt", nil, 0o600))
	_, err := restarter.restart(t.Context()) // past the guards of restartIsDue
	if must(t, err); len(restarter.Restarts) > 0 || !strings.Contains(r.out.String(), haltedByOwner) {
		t.Errorf("it said:\n%s", &r.out)
	}
}

func TestRunningWorkIsWeighedAgainstTheWait(t *testing.T) {
	run := &workflow.Run{Jobs: []*workflow.Job{{Node: "a", Name: "fit"}, {Node: "b", Name: "fit"}, {Node: "first", Name: "sum"},
		{Node: "server", Role: workflow.Service}}}
	run.Attempts = []*workflow.Attempt{{Job: run.Jobs[0], Outcome: workflow.Success, Duration: time.Hour}}
	ran := func(node string, minutes time.Duration) remedy.RunningJob {
		return remedy.RunningJob{Node: node, For: minutes * time.Minute}
	}
	for name, c := range map[string]struct {
		running remedy.Work
		want    course
	}{
		"only a service":    {remedy.Work{ran("server", 600)}, removeThem},
		"just begun":        {remedy.Work{ran("a", 20)}, removeThem},
		"much work in all":  {remedy.Work{ran("a", 25), ran("b", 20)}, drainThem},
		"nearly done":       {remedy.Work{ran("a", 55)}, drainThem},
		"overdue":           {remedy.Work{ran("a", 180)}, leaveThem},
		"of unknown length": {remedy.Work{ran("a", 1), ran("first", 1)}, leaveThem},
	} {
		if got, why := weigh(run, c.running); got != c.want {
			t.Errorf("%s: course %d (%s), want %d", name, got, why, c.want)
		}
	}
}

func TestItOutlastsALogThatCannotBeRead(t *testing.T) {
	t.Setenv("PATH", "")
	r := newReplay(t, truths(t, "healthy")[0].Name, Options{})
	w := newWatcher(r.open(), r.options, &state{})
	must(t, os.WriteFile(r.log, []byte(strings.Join(r.lines[:len(r.lines)/2], "")), 0o644))
	now := time.Now()
	_, err := w.step(t.Context(), now)
	must(t, err)
	must(t, os.Rename(r.dir, r.dir+".away"))
	for _, after := range []time.Duration{0, unreadableLimit, 2 * unreadableLimit} {
		if over, err := w.step(t.Context(), now.Add(after)); over || (err != nil) != (after > unreadableLimit) {
			t.Errorf("after %v: over %v, %v", after, over, err)
		}
	}
	must(t, os.Rename(r.dir+".away", r.dir))
	must(t, os.WriteFile(r.log, []byte(strings.Join(r.lines, "")), 0o644))
	over, err := w.step(t.Context(), now)
	if must(t, err); !over || w.report.Status != workflow.Succeeded || w.report.Attempts.Succeeded != w.report.Jobs.Total {
		t.Errorf("it ended with %+v", w.report.Summary)
	}
}

func TestAtMostHalfOfTheHostsAreExcludedAndNoneForEver(t *testing.T) {
	r := newReplay(t, truths(t, "healthy")[0].Name, Options{Exclude: true})
	w := newWatcher(r.open(), r.options, &state{})
	_, err := w.Look(t.Context())
	must(t, err)
	now := time.Now()
	report := *w.Report(now)
	report.Hosts = slices.Clone(report.Hosts)
	for i := range report.Hosts {
		report.Hosts[i].Verdict, report.Hosts[i].Failures = rootcause.Exclude, 1
	}
	report.Hosts[0].Verdict = rootcause.Suspect
	w.take(&report, now)
	must(t, w.excluder().exclude(t.Context(), now, false))
	if len(w.excluder().inForce) != len(report.Hosts)/2 || slices.Contains(w.excluder().inForce, report.Hosts[0].Name) {
		t.Errorf("of %d hosts it excluded %v", len(report.Hosts), w.excluder().inForce)
	}
	later := now.Add(time.Hour)
	w.take(&report, later)
	must(t, w.excluder().exclude(t.Context(), later, false))
	if len(w.excluder().inForce) > 0 || w.state.Inspected[report.Hosts[1].Name].State != lifecycle.Inspection {
		t.Errorf("an hour later %v are still excluded", w.excluder().inForce)
	}
}

func TestAnExclusionCutShortByAKillIsStillTheWatchersToLift(t *testing.T) {
	r := newReplay(t, diedOfBlackHoles(t), Options{Exclude: true})
	now, remembered := time.Now(), &state{}
	start := func() *watcher {
		w := newWatcher(r.open(), r.options, remembered)
		_, err := w.Look(t.Context())
		must(t, err)
		w.take(w.Report(now), now)
		return w
	}
	killed := start().excluder()
	bad, _ := killed.wanted(now)
	plan, err := killed.PlanExclusion(t.Context(), remedy.Request{Add: []string{bad[0].Name}})
	must(t, err)
	must(t, killed.apply(t.Context(), plan))

	must(t, start().excluder().exclude(t.Context(), now, false))
	if want := []string{bad[0].Name, bad[1].Name}; !slices.Equal(remembered.Excluded, want) {
		t.Errorf("it takes %v for its own, not %v", remembered.Excluded, want)
	}
}

func TestAdviceLeavesOutAnExclusionThatIsInForce(t *testing.T) {
	r := newReplay(t, diedOfBlackHoles(t), Options{Exclude: true})
	w := newWatcher(r.open(), r.options, &state{})
	_, err := w.Look(t.Context())
	must(t, err)
	w.take(w.Report(time.Now()), time.Now())
	before := w.narrator.advice()
	must(t, w.excluder().exclude(t.Context(), time.Now(), false))
	if after := w.narrator.advice(); !strings.HasPrefix(before, "Exclude node") || !strings.Contains(after, "already kept off node") {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
}

// alerting returns a replay whose alerts go to a file, and a way to read them.
func alerting(t *testing.T) (*replay, func() []string) {
	t.Setenv("PATH", "")
	file := filepath.Join(t.TempDir(), "alerts")
	destinations, err := alert.Destinations(`read -r line; printf '%s\n' "$line" >>`+file, "")
	must(t, err)
	return newReplay(t, diedOfBlackHoles(t), Options{Destinations: destinations}), func() []string {
		text, _ := os.ReadFile(file) // there is none until the first alert
		return slices.Collect(strings.Lines(string(text)))
	}
}

func TestHistoryRaisesNoAlert(t *testing.T) {
	r, alerts := alerting(t)
	report, err := Run(t.Context(), r.open(), r.options)
	if must(t, err); report.Health != hfw.Doomed || len(alerts()) > 0 {
		t.Errorf("a run that was %s raised %v", report.Health, alerts())
	}
}

func TestEachChangeIsAlertedOnceOverSeveralWatchers(t *testing.T) {
	r, alerts := alerting(t)
	must(t, os.WriteFile(r.log, []byte(strings.Join(r.lines[:len(r.lines)/10], "")), 0o644))
	ctx, stop := context.WithCancel(t.Context())
	first := r.options
	first.Out = onWrite(stop)
	_, err := Run(ctx, r.open(), first)
	must(t, err)

	must(t, os.WriteFile(r.log, []byte(strings.Join(r.lines, "")), 0o644))
	for range 2 {
		_, err := Run(t.Context(), r.open(), r.options)
		must(t, err)
	}
	all := strings.Join(alerts(), "")
	if strings.Count(all, `"to":"doomed"`) != 1 || strings.Count(all, `"to":"excluded"`) != 2 {
		t.Errorf("the alerts were:\n%s", all)
	}
}

type onWrite func()

func (f onWrite) Write(text []byte) (int, error) {
	f()
	return len(text), nil
}
