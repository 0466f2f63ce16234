package backtest

import (
	"context"
	"fmt"
	"io"
	"stampede/internal/convnet"
	"stampede/internal/text/words"
	"stampede/internal/training"
	"time"
)

// network is the challenger's method. Like ours, it flags a run at the latest when a node has failed for good.
const network = "neural network"

// challenge gives each candidate a network that has not seen it, from the same folds as its model, or else says why
// there is none.
func (r *Result) challenge(ctx context.Context, candidates []*candidate, o Options) error {
	networks := []*convnet.Ensemble{o.Network}
	if o.Model != nil && o.Network == nil {
		r.NoNetwork = "the model has none"
		return nil
	}
	examples := make([]convnet.Example, len(candidates))
	for i, c := range candidates {
		examples[i] = convnet.Study(c.run)
	}
	if o.Model == nil {
		var err error
		search := convnet.Options{FalseAlarmCost: o.Training.FalseAlarmCost, Generations: o.Generations}
		if networks, err = crossTrainNetworks(ctx, examples, r.Folds, search); networks == nil {
			r.NoNetwork = fmt.Sprintf("each fold must leave it %d runs that failed and %[1]d that succeeded despite failures",
				convnet.FewestRuns)
			return err
		}
	}
	for i := range candidates {
		candidates[i].challenger = &challenger{networks[i%len(networks)].Read(examples[i])}
	}
	return nil
}

// crossTrainNetworks returns a network for each fold, trained on the others, or nil if any has too few runs.
func crossTrainNetworks(ctx context.Context, runs []convnet.Example, folds int, o convnet.Options) ([]*convnet.Ensemble, error) {
	var networks []*convnet.Ensemble
	for fold := range folds {
		_, others := training.Fold(runs, folds, fold)
		model, err := convnet.Train(ctx, others, o)
		if err != nil || model.Network == nil {
			return nil, err
		}
		networks = append(networks, model.Network)
	}
	return networks, nil
}

// challenger is what a network said of a run.
type challenger struct{ readings []convnet.Reading }

// enter adds the network's flag and chances to a replayed trial.
func (c *challenger) enter(t *trial) {
	if c == nil {
		return
	}
	f, lost := new(flag), *t.flags[exhaustion]
	for _, reading := range c.readings {
		at := t.start.Add(time.Duration(reading.At * float64(t.end.Sub(t.start))))
		f.set(reading.Flagged, at)
		for _, l := range t.looks {
			if looked := t.end.Add(-l.left); l.chances != nil && !looked.Before(at) && !lost.onAt(looked) {
				l.chances[network] = 1 - reading.Chance
			}
		}
	}
	if len(lost) > 0 {
		f.set(true, lost[0])
	}
	t.flags[network] = f
}

// NetworkScore sets the network's chance of success beside the others', at those of the outlook's moments at which it
// has one: from a run's first failure until a node has failed for good.
type NetworkScore struct {
	Moments int           `json:"moments"`
	Chances []ChanceScore `json:"chances"`
}

// scoreNetwork returns nil if there is no such moment.
func scoreNetwork(trials []*trial) *NetworkScore {
	sayings := sayingsBeside(network, trials)
	if len(sayings) == 0 {
		return nil
	}
	score := &NetworkScore{Moments: len(sayings[network])}
	for _, method := range []string{network, ours, formerScore} {
		score.Chances = append(score.Chances, scoreChances(method, sayings[method]))
	}
	return score
}

func (s *NetworkScore) write(w io.Writer) {
	if s != nil {
		fmt.Fprintf(w, "  At the %s after a failure, the neural network's Brier score is %.3f, the outlook's %.3f and release 1's %.3f.\n",
			words.GroupedCount(s.Moments, "moment"), *s.Chances[0].Brier, *s.Chances[1].Brier, *s.Chances[2].Brier)
	}
}
