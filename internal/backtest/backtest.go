// Package backtest replays past runs and scores the warnings that they would have had.
//
// A method sees a run's steps in order and nothing of its future, and no run is scored by a model that was trained
// on it. Only a run's first execution is scored.
package backtest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"stampede/hfw"
	"stampede/internal/convnet"
	"stampede/internal/growth"
	"stampede/internal/training"
	"stampede/workflow"
)

// Options say which model is tested.
type Options struct {
	// Model is tested on the runs that it has not seen. If nil, models are trained on the runs themselves, each
	// without the runs that it scores.
	Model *hfw.Model
	// Training is how those are trained. Its FalseAlarmCost also sets the reward.
	Training hfw.TrainOptions
	// Network is the challenger that came with Model, if any. Without a Model, each fold searches for so many Generations.
	Network     *convnet.Ensemble
	Generations int
}

// Result is a track record.
type Result struct {
	Model          string        `json:"model"` // empty if cross-validated
	Folds          int           `json:"folds"`
	FalseAlarmCost float64       `json:"false_alarm_cost"`
	Unfinished     int           `json:"skipped_unfinished"` // runs that are still going or were removed
	Seen           int           `json:"skipped_seen"`       // runs that the named model was trained on
	Network        *NetworkScore `json:"network,omitempty"`
	NoNetwork      string        `json:"skipped_network,omitempty"` // why the challenger has no row
	Overall        Application   `json:"overall"`
	Applications   []Application `json:"applications"`
	Runs           []Run         `json:"runs"`
	Growth         growth.Record `json:"growth"`
}

// Run is what became of one run under Stampede's own method.
type Run struct {
	ID           string   `json:"id"`
	Application  string   `json:"application"`
	SubmitDir    string   `json:"submit_dir"`
	Failed       bool     `json:"failed"`
	Seconds      float64  `json:"seconds"`
	SecondsAhead *float64 `json:"flagged_seconds_before_end"`
	Reason       string   `json:"flag_reason"`
}

// folds is the usual compromise between the size of each training set and the time to train.
const folds = 5

// candidate is a run with an outcome.
type candidate struct {
	run    *workflow.Run
	lesson hfw.Lesson
	model  *hfw.Model // that has not seen it

	challenger *challenger // nil if there is no network
}

// Score backtests the root workflows.
func Score(ctx context.Context, roots []*workflow.Run, o Options) (*Result, error) {
	result := &Result{FalseAlarmCost: o.Training.FalseAlarmCost}
	candidates := result.choose(roots, o.Model)
	switch {
	case len(candidates) == 0 && result.Seen > 0:
		return nil, errors.New("the model was trained on every finished run given; give other runs, or name no " +
			"model to have them cross-validated")
	case len(candidates) == 0:
		return nil, errors.New("none of the runs has succeeded or failed yet; a backtest needs runs that have ended")
	case o.Model != nil:
		result.Model = o.Model.Name()
	default:
		result.Folds = min(folds, len(candidates))
		if err := crossTrain(ctx, candidates, result.Folds, o.Training); err != nil {
			return nil, err
		}
	}
	if err := result.challenge(ctx, candidates, o); err != nil {
		return nil, err
	}
	var all []*trial
	byApplication := map[string][]*trial{}
	for _, c := range candidates {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t := replay(c.run, c.model)
		c.challenger.enter(t)
		all, byApplication[c.run.Name] = append(all, t), append(byApplication[c.run.Name], t)
		result.Runs = append(result.Runs, t.outcome())
	}
	result.Network = scoreNetwork(all)
	result.Growth = scoreGrowth(roots, o)
	result.Overall = summarise("all", all, result.FalseAlarmCost)
	for _, name := range slices.Sorted(maps.Keys(byApplication)) {
		result.Applications = append(result.Applications, summarise(name, byApplication[name], result.FalseAlarmCost))
	}
	return result, nil
}

// choose returns the runs that can be scored, in an order that deals each application and outcome evenly into folds.
func (r *Result) choose(roots []*workflow.Run, model *hfw.Model) []*candidate {
	var candidates []*candidate
	given := map[string]bool{} // a copy in another fold would train the model that scores the original
	for _, run := range roots {
		if given[run.ID] {
			continue
		}
		given[run.ID] = true
		switch lesson, ended := hfw.Study(run); {
		case !ended:
			r.Unfinished++
		case model != nil && model.TrainedOn(run.ID):
			r.Seen++
		default:
			candidates = append(candidates, &candidate{run: run, lesson: lesson, model: model})
		}
	}
	slices.SortFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.run.Name, b.run.Name),
			cmp.Compare(a.run.Executions[0].Status, b.run.Executions[0].Status), cmp.Compare(a.run.ID, b.run.ID))
	})
	return candidates
}

// crossTrain gives each candidate a model that was trained on the other folds.
func crossTrain(ctx context.Context, candidates []*candidate, folds int, o hfw.TrainOptions) error {
	given := map[string]bool{}
	for _, c := range candidates {
		given[c.run.ID] = true
	}
	o.Background = slices.DeleteFunc(slices.Clone(o.Background), func(l hfw.Lesson) bool { return given[l.ID()] })
	for fold := range folds {
		tested, others := training.Fold(candidates, folds, fold)
		var lessons []hfw.Lesson
		for _, c := range others {
			lessons = append(lessons, c.lesson)
		}
		model, err := hfw.Train(lessons, o)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, c := range tested {
			c.model = model
		}
	}
	return nil
}
