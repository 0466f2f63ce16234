package hfw

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"stampede/ingest/netlogger"
	"stampede/internal/events"
	"stampede/workflow"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestClusteringFindsUnequalBlobs(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	var points []features
	for blob, size := range []int{200, 40, 10, 5} {
		for range size {
			points = append(points, features{0.1 * random.Float64(), 0, 0.3 * float64(blob)})
		}
	}
	centres := cluster(points, classes)
	for blob := range classes {
		if got, want := rounded(centres[blob][failedShare]), rounded(0.3*float64(blob)); got != want {
			t.Errorf("centre %d is at %v, want %v", blob, got, want)
		}
	}
}

func TestClusteringIsRepeatableInAnyOrder(t *testing.T) {
	point := rapid.Custom(func(t *rapid.T) (f features) {
		for i := range f[:3] {
			f[i] = float64(rapid.IntRange(0, 5).Draw(t, "x")) / 5 // coarse, for ties and duplicates
		}
		return f
	})
	rapid.Check(t, func(t *rapid.T) {
		points := rapid.SliceOfN(point, 0, 40).Draw(t, "points")
		first, second := cluster(points, classes), cluster(rapid.Permutation(points).Draw(t, "order"), classes)
		if !slices.Equal(first, second) {
			t.Fatalf("%v, then %v", first, second)
		}
	})
}

func lessonsOf(application string, how label, count int, warned map[Sensitivity]float64) (lessons []Lesson) {
	for i := range count {
		id := application + string(how) + strconv.Itoa(i)
		lessons = append(lessons, Lesson{runSummary{ID: id, Application: application, Label: how, Warned: warned}})
	}
	return lessons
}

func TestTheReservoirFavoursRareKinds(t *testing.T) {
	lessons := slices.Concat(lessonsOf("a", clean, 8100, nil), lessonsOf("a", failed, 100, nil), lessonsOf("b", clean, 1, nil))
	got := map[string]int{}
	for _, l := range reservoir(distinct(lessons), 101) {
		got[l.Application+" "+string(l.Label)]++
	}
	if want := map[string]int{"a clean": 90, "a failed": 10, "b clean": 1}; !maps.Equal(got, want) {
		t.Errorf("kept %v, want %v", got, want)
	}
}

func TestDearerFalseAlarmsMakeAStricterModel(t *testing.T) {
	// False alarms are 55%, 15% and 5%.
	mixed := slices.Concat(lessonsOf("a", failed, 100, map[Sensitivity]float64{Eager: 0.8, Balanced: 0.65, Strict: 0.5, Certain: 0.1}),
		lessonsOf("a", survived, 270, nil), lessonsOf("b", survived, 240, map[Sensitivity]float64{Eager: 0.5}),
		lessonsOf("c", survived, 60, map[Sensitivity]float64{Eager: 0.5, Balanced: 0.5}),
		lessonsOf("d", survived, 30, map[Sensitivity]float64{Eager: 0.5, Balanced: 0.5, Strict: 0.5}))
	for cost, want := range map[float64]Sensitivity{1: Balanced, 3: Strict, 20: Certain} {
		if got := bestSensitivity(distinct(mixed), cost); got != want {
			t.Errorf("at a cost of %v: %s, want %s", cost, got, want)
		}
	}
	quiet := slices.Concat(lessonsOf("a", survived, 30, nil),
		lessonsOf("a", failed, 30, map[Sensitivity]float64{Eager: 0.7, Balanced: 0.6, Strict: 0.5, Certain: 0.1}))
	if got := bestSensitivity(distinct(quiet), 1); got != Eager {
		t.Errorf("with no false alarm: %s", got)
	}
	if got := bestSensitivity(distinct(quiet[25:]), 1); got != Balanced {
		t.Errorf("with too few runs: %s", got)
	}
	noisy := slices.Concat(lessonsOf("a", survived, 30, map[Sensitivity]float64{Eager: 0.5, Balanced: 0.5}),
		lessonsOf("a", failed, 30, map[Sensitivity]float64{Eager: 0.6, Balanced: 0.6, Strict: 0.5, Certain: 0.1}))
	if got := bestSensitivity(distinct(noisy), 1); got != Strict {
		t.Errorf("after many false alarms: %s", got)
	}
}

func TestAModelKnowsItsApplicationsAndSurvivesItsFile(t *testing.T) {
	p := warmed(newPlay("sky"), 1).failAll("b", 0, 5).failAll("b", 0, 5)
	if _, ended := Study(p.set.Run("sky")); ended {
		t.Error("a running run taught a lesson")
	}
	taught, _ := Study(p.end(1).set.Run("sky"))
	if l := taught.summary; l.Label != failed || len(l.Snapshots) != snapshotsPerRun || l.Warned[Eager] <= l.Warned[Certain] {
		t.Errorf("the lesson is %+v", l)
	}
	trained, err := Train([]Lesson{taught}, TrainOptions{HistorySize: 10, Background: Default().History()})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := trained.Write(&file); err != nil {
		t.Fatal(err)
	}
	model, err := ReadModel(strings.NewReader("\ufeff" + file.String() + "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if model.Name() != trained.Name() || !model.TrainedOn("sky") || model.TrainedOn("sea") ||
		!model.TrainedOn(Default().History()[0].ID()) {
		t.Errorf("%s came back as %s, or forgot what it has seen", trained.Name(), model.Name())
	}
	want := map[string]time.Duration{"a": time.Second}
	if got := model.RunTimes("sky"); !maps.Equal(got, want) || len(model.RunTimes("sea")) > 0 {
		t.Errorf("run times %v", got)
	}
}

func TestNodesThatRecurAreTimed(t *testing.T) {
	var lessons []runSummary
	for _, seconds := range []float64{90, 10, 30, 20} {
		lessons = append(lessons, runSummary{Nodes: map[string]float64{"big": seconds, fmt.Sprint("once", seconds): 1}})
	}
	if got := nodeTimesOf(lessons); !maps.Equal(got, map[string]float64{"big": 20}) {
		t.Errorf("timed %v", got)
	}
}

var badModels = map[string]string{
	``:                  "not a model",
	`{"workflows": []}`: "no format",
	`{"format":"stampede-model","version":2}`:                                                             "upgrade",
	`{"format":"stampede-model","version":1,"general":{"sensitivity":"keen"}}`:                            "sensitivity",
	`{"format":"stampede-model","version":1,"general":{"sensitivity":"eager"},"applications":{"a":null}}`: "sensitivity",
	`{"format":"stampede-model","version":1,"general":{"sensitivity":"eager","centres":[[0,0,7,0,0]]}}`:   "centre",
}

func TestBadModelsAreRefused(t *testing.T) {
	for text, want := range badModels {
		if _, err := ReadModel(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

func FuzzReadModel(f *testing.F) {
	for text := range badModels {
		f.Add(text)
	}
	f.Add(`{"format":"stampede-model","version":1,"general":{"sensitivity":"eager","centres":[[0],[1]],
		"programs":{"b":{"seconds":1,"failure_rate":0.5}}},"history":[{"id":"x","snapshots":[[0],[1]]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		model, err := ReadModel(strings.NewReader(text))
		if err != nil {
			return
		}
		if _, err := Train(model.History(), TrainOptions{HistorySize: 5}); err != nil {
			t.Errorf("its history cannot be trained on: %v", err)
		}
		p := newPlay("root")
		p.model = model
		if got := warmed(p, 1).failAll("b", 0, 4).failAll("b", 0, 1).assess(); got.Health != Doomed {
			t.Errorf("under this model a lost run is %s", got.Health)
		}
	})
}

func TestARunThatIsStoppedBeforeItIsSeenToStartCanBeStudied(t *testing.T) {
	var set workflow.Set
	for i, e := range []netlogger.Event{
		{Name: events.WorkflowStopping, Attrs: []netlogger.Attr{{Key: "how", Value: "aborted"}}},
		{Name: events.WorkflowEnd, Attrs: []netlogger.Attr{{Key: "status", Value: "1"}}},
	} {
		e.Workflow, e.Time, e.Position = "rotated", time.Unix(1e9, 0), netlogger.Position{Offset: 900, Index: i + 1}
		set.Apply(&e)
	}
	if taught, ended := Study(set.Run("rotated")); !ended || taught.summary.Label != failed {
		t.Errorf("the lesson is %+v, %v", taught, ended)
	}
}

func TestPastRunsSetTheChanceOfARunThatHasJustBegun(t *testing.T) {
	lessons := slices.Concat(lessonsOf("sound", clean, 190, nil), lessonsOf("sound", failed, 10, nil),
		lessonsOf("shaky", clean, 40, nil), lessonsOf("shaky", failed, 160, nil))
	model, err := Train(lessons, TrainOptions{HistorySize: 1000, Background: Default().History()})
	if err != nil {
		t.Fatal(err)
	}
	for application, want := range map[string]float64{"sound": 0.95, "shaky": 0.2, "unheard of": 0.575} {
		p := newPlay("root")
		p.model = model
		p.emit(events.Plan, "dax.label", application).nodes("a", 1, 5)
		for i := range 30 {
			p.nodes("b"+strings.Repeat("x", i), 3, 5)
		}
		health := p.begin().passAll("a", 0, 1).assess().Health
		if chance, _ := p.monitor.Chance(p.now); math.Abs(chance-want) > 0.04 || health != Healthy {
			t.Errorf("%s is %s with a chance of %.3f, want about %.2f", application, health, chance, want)
		}
	}
}
