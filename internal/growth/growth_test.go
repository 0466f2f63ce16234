package growth

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"stampede/internal/dev/recorded"
	"stampede/internal/submitdir/source"
	"stampede/workflow"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var recording = sync.OnceValues(func() (roots []*workflow.Run, err error) {
	dir, err := recorded.UnpackGrowth()
	if err != nil {
		return nil, err
	}
	err = source.Each(context.Background(), []string{dir}, source.Options{Zone: time.UTC}, func(run *workflow.Run) error {
		roots = append(roots, run)
		return nil
	})
	return roots, err
})

func recordedSamples(t *testing.T) (roots []*workflow.Run, samples []Sample) {
	t.Helper()
	roots, err := recording()
	if err != nil {
		t.Fatal(err)
	}
	for _, root := range roots {
		own, _ := Study(root)
		samples = append(samples, own...)
	}
	return roots, samples
}

func TestTheEmbeddedTreeIsWhatTheRecordingTeachesInAnyOrder(t *testing.T) {
	_, samples := recordedSamples(t)
	samples = append(samples, samples[:100]...)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
	got := Train(samples, 1)
	if got.Samples = nil; !reflect.DeepEqual(got, loadDefault()) {
		t.Error("it differs; run make model")
	}
}

// A backtest is of use only if it scores what a report would have said.
func TestAReplayOfSamplesAlertsTheJobsThatTheTrackerDoes(t *testing.T) {
	roots, samples := recordedSamples(t)
	var score Score
	for _, s := range samples {
		score.add(s, loadDefault().Tree.replay(s))
	}
	alerted := map[*workflow.Start]bool{}
	for _, root := range roots {
		tracker, ever := NewTracker(nil, nil), map[*workflow.Start]bool{}
		tracker.ended = func(start *workflow.Start, tr *track, _ bool) {
			if ever[start] {
				alerted[start] = true
			}
		}
		for step := range workflow.NewCursor(root).AllSteps {
			tracker.Observe(step)
			for _, alert := range tracker.Alerts(step.At) {
				ever[tracker.growing[alert.Attempt].start] = true
			}
		}
		if left := tracker.Alerts(root.LastEvent.Add(time.Hour)); len(left) > 0 {
			t.Errorf("%s: an alert never ends: %+v", root.SubmitDir, left[0])
		}
	}
	if len(alerted) != score.Ever+score.False || score.Ever == 0 {
		t.Errorf("the tracker alerts %d, and the replay has %+v", len(alerted), score)
	}
}

func TestALeakIsSureBeforeTheFirstDeathInMostRunsAndNeverWhereAllLevelOff(t *testing.T) {
	const timeToAct = 3 * time.Second
	roots, _ := recordedSamples(t)
	var died, ahead, calm int
	for _, root := range roots {
		var sure, death time.Time
		tracker, beyond := NewTracker(nil, nil), false
		tracker.ended = func(start *workflow.Start, tr *track, ranOut bool) {
			if ranOut && tr != nil && death.IsZero() {
				death = start.Began.Add(start.Duration)
			}
		}
		for step := range workflow.NewCursor(root).AllSteps {
			tracker.Observe(step)
			beyond = beyond || step.Kind == workflow.StartMeasured && step.Reading.UsedMB > step.Reading.RequestMB
			if sure.IsZero() && slices.ContainsFunc(tracker.Alerts(step.At), func(a Alert) bool { return a.Sure }) {
				sure = step.At
			}
		}
		switch {
		case !death.IsZero():
			if died++; !sure.IsZero() && death.Sub(sure) >= timeToAct {
				ahead++
			}
		case !beyond && !sure.IsZero():
			t.Errorf("%s: no job met its request", root.SubmitDir)
		case len(tracker.programs) > 0:
			calm++
		}
	}
	if t.Logf("%d of %d, and %d calm", ahead, died, calm); 2*ahead <= died {
		t.Error("that is no more than half")
	}
}

func TestABacktestLeavesOutWhatTheTreeHasSeen(t *testing.T) {
	roots, _ := recordedSamples(t)
	if r := Backtest(roots, nil, false, 1); r.RanOut+r.Others > 0 {
		t.Errorf("the embedded tree is scored on its own runs: %+v", r)
	}
}

func TestFewSamplesAreKeptButTeachNoTree(t *testing.T) {
	_, samples := recordedSamples(t)
	m := Train(samples[:50], 1)
	if len(m.Samples) != 50 || m.orDefault() != loadDefault() || Train(nil, 1) != nil {
		t.Errorf("%d samples, and the tree %+v", len(m.Samples), m.Tree)
	}
}

func TestRareFailuresOutlastAFloodOfCalmStarts(t *testing.T) {
	samples := make([]Sample, 10*mostSamples)
	for i := range samples {
		samples[i] = Sample{Run: "a", Start: i, Died: i%200 == 0}
	}
	if died, others := split(keep(samples)); len(died) != len(samples)/200 || len(died)+len(others) != mostSamples {
		t.Errorf("it keeps %d that died and %d others", len(died), len(others))
	}
}

func TestFeaturesAreFreeOfTheScaleOfTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := curve{{float64(rapid.IntRange(1, 50).Draw(t, "first")), 0.25}}
		for _, gap := range rapid.SliceOfN(rapid.IntRange(1, 30), 0, 20).Draw(t, "gaps") {
			c = append(c, point{c.last().age + float64(gap), c.last().share + rapid.Float64Range(0.005, 0.035).Draw(t, "rise")})
		}
		const scale = 4096 // a power of two, so that rounding is alike
		slow := slices.Clone(c)
		for i := range slow {
			slow[i].age *= scale
		}
		if got, want := slow.features(&siblings{passed: 1, longest: 90 * scale}, company{shortestGap: 5 * scale}), c.features(&siblings{passed: 1, longest: 90}, company{shortestGap: 5}); got != want {
			t.Fatalf("%v, not %v", got, want)
		}
	})
}

func FuzzModel(f *testing.F) {
	f.Add(defaultModel)
	f.Add([]byte(`{"tree":{"feature":"share","low":{}}}`))
	f.Add([]byte(`{"tree":{"feature":"colour","low":{},"high":{}}}`))
	f.Add([]byte(`{"samples":[{"readings":"AAAA"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var m Model
		if json.Unmarshal(data, &m) != nil || m.Check() != nil {
			return
		}
		for _, s := range append(m.Samples, Sample{Readings: slices.Repeat([]byte{topLevel}, readingBytes)}) {
			if v := m.orDefault().Tree.replay(s); v.ahead && !v.ever {
				t.Error("an alert stands that was never raised")
			}
		}
	})
}
