package backtest

import (
	"path/filepath"
	"slices"
	"stampede/hfw"
	"stampede/internal/dev/recorded"
	"stampede/internal/submitdir/source"
	"stampede/workflow"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func recordedRuns(t *testing.T) (runs []*workflow.Run) {
	err := source.Each(t.Context(), []string{filepath.Join(recorded.Dir(t), "runs")}, source.Options{}, func(root *workflow.Run) error {
		runs = append(runs, root)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

var usualTraining = hfw.TrainOptions{FalseAlarmCost: 1, HistorySize: 1000, Background: hfw.Default().History()}

func TestOnTheRecordedRuns(t *testing.T) {
	runs := recordedRuns(t)

	t.Run("the warning beats every baseline", func(t *testing.T) {
		result, err := Score(t.Context(), slices.Concat(runs, runs[:5]), Options{Training: usualTraining})
		if err != nil {
			t.Fatal(err)
		}
		if all := result.Overall; all.Runs != 77 || all.Failed != 32 || result.Unfinished != 3 {
			t.Errorf("%d runs, %d failed, %d unfinished", all.Runs, all.Failed, result.Unfinished)
		}
		warning, jobs := result.Overall.Warnings[0], result.Overall.Jobs[0]
		if *warning.Recall != 1 || *warning.Precision < 0.85 || warning.Efficiency.Median < 0.35 || warning.Stability.Min < 0.95 {
			t.Errorf("%+v, efficiency %+v, stability %+v", warning.Confusion, warning.Efficiency, warning.Stability)
		}
		for _, other := range result.Overall.Warnings[1:] {
			if other.Reward >= warning.Reward {
				t.Errorf("%s earns %.2f against %.2f", other.Method, other.Reward, warning.Reward)
			}
		}
		chances, ends := result.Overall.Outlook.Chances, result.Overall.Outlook.Ends
		if *chances[0].Brier >= min(*chances[1].Brier, *chances[2].Brier) || *ends.Coverage < 0.7 || *ends.Coverage > 0.9 {
			t.Errorf("%s %s", result.Overall.Outlook.brier(), result.Overall.Outlook.coverage())
		}
		if *jobs.Precision < 0.85 || *jobs.Recall < 0.9 {
			t.Errorf("jobs after the flag: %+v", jobs.Confusion)
		}
	})

	t.Run("no model scores a run that it has seen", func(t *testing.T) {
		for _, some := range [][]*workflow.Run{runs, runs[:3]} { // the few must borrow from the default model
			candidates := new(Result).choose(some, nil)
			if err := crossTrain(t.Context(), candidates, min(folds, len(candidates)), usualTraining); err != nil {
				t.Fatal(err)
			}
			for _, c := range candidates {
				if c.model.TrainedOn(c.run.ID) || len(c.model.History()) == 0 {
					t.Errorf("the model for %s has seen it, or nothing", c.run.SubmitDir)
				}
			}
		}
	})

	t.Run("the embedded model is the one that they teach", func(t *testing.T) {
		var lessons []hfw.Lesson
		for _, c := range new(Result).choose(runs, nil) {
			lessons = append(lessons, c.lesson)
		}
		options := usualTraining
		options.GeneralOnly = true
		if model, err := hfw.Train(lessons, options); err != nil {
			t.Fatal(err)
		} else if "default-"+model.Name() != hfw.Default().Name() {
			t.Error("hfw/default.json is out of date; run 'make model'")
		}
	})
}

func TestFigures(t *testing.T) {
	got := Confusion{TruePositives: 6, FalsePositives: 2, FalseNegatives: 4, TrueNegatives: 8}.figures()
	want := Prediction{got.Confusion, new(0.7), new(0.75), new(0.6), new(2.0 / 3), new(5.0 / 7)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := (Confusion{TrueNegatives: 1}).figures(); got.Precision != nil || got.Recall != nil || got.F1 != nil {
		t.Errorf("figures without a denominator: %+v", got)
	}
	if got, want := *spreadOf([]float64{4, 1, 3, 2}), (Spread{1, 1.75, 2.5, 3.25, 4, 2.5}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStabilityAndConsistencyCountFromTheFlag(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	run := trial{start: at(0), end: at(100)}
	for i := range timeSteps {
		run.excess = append(run.excess, float64(i-50)/100)
	}
	if got := run.stability(flag{at(20), at(40), at(60)}); got != 0.98 {
		t.Errorf("stability %v after two changes", got)
	}
	if early, late := run.consistent(flag{at(0)}), run.consistent(flag{at(50)}); early || !late {
		t.Errorf("consistent from the start: %v; from the middle: %v", early, late)
	}
}
