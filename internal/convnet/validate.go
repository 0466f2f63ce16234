package convnet

import (
	"math"
	"math/rand/v2"
	"slices"
	"stampede/internal/training"

	"gonum.org/v1/gonum/floats"
)

// folds is the fewest that leave each network more runs than it is validated on.
const folds = 3

// candidate is what some settings made of the runs.
type candidate struct {
	Ensemble
	brier float64 // over the bins of all runs, each by the network that was not fitted to it
}

// validate fits a network for each fold of the runs to the other folds, and judges it on that one. All settings get
// the same seeds, so that luck tells them apart as little as it can.
func validate(runs []Example, s Settings, falseAlarmCost float64) candidate {
	inputs, all := make([][]sequence, len(runs)), make([]int, len(runs))
	for i, run := range runs {
		inputs[i], all[i] = sequences(run.Bins, s.Span), i
	}
	c, net, chances := candidate{Ensemble: Ensemble{Settings: s}}, newNetwork(s), make([][]float64, len(runs))
	for fold := range folds {
		tested, others := training.Fold(all, folds, fold)
		var examples []labelled
		for _, i := range others {
			for _, input := range inputs[i] {
				examples = append(examples, labelled{input, runs[i].Failed})
			}
		}
		weights := net.fit(examples, s, rand.New(rand.NewPCG(seed, uint64(fold))))
		c.Weights = append(c.Weights, weights)
		for _, i := range tested {
			chances[i] = net.chances(weights, inputs[i])
		}
	}
	c.brier, c.Threshold = brier(runs, chances), bestThreshold(runs, chances, falseAlarmCost)
	return c
}

func brier(runs []Example, chances [][]float64) float64 {
	var sum, bins float64
	for i, run := range runs {
		for _, chance := range chances[i] {
			miss := chance - outcome(run.Failed)
			sum, bins = sum+miss*miss, bins+1
		}
	}
	return sum / bins
}

// bestThreshold is the highest, in hundredths, of those around which the reward is best. The reward of a few dozen runs
// is jagged, and a lone peak would not hold on other runs. At 1 the network never flags.
func bestThreshold(runs []Example, chances [][]float64, falseAlarmCost float64) float64 {
	const steps, around = 100, 5
	rewards := make([]float64, steps+around+1)
	for i := range rewards {
		rewards[i] = reward(runs, chances, float64(i)/steps, falseAlarmCost)
	}
	best, most := steps, math.Inf(-1)
	for i := steps; i >= around; i-- {
		if earned := floats.SumCompensated(rewards[i-around : i+around+1]); earned > most {
			best, most = i, earned
		}
	}
	return float64(best) / steps
}

// reward is the mean efficiency on the runs that failed, less the cost of the false alarms among the others. A failed
// run that the network misses is flagged when its bins stop.
func reward(runs []Example, chances [][]float64, threshold, falseAlarmCost float64) float64 {
	var efficiencies, costs []float64
	for i, run := range runs {
		flagged := slices.IndexFunc(chances[i], func(chance float64) bool { return chance > threshold })
		switch {
		case run.Failed && flagged >= 0:
			efficiencies = append(efficiencies, 1-run.closes(flagged))
		case run.Failed:
			efficiencies = append(efficiencies, 1-run.Last)
		case flagged >= 0:
			costs = append(costs, falseAlarmCost)
		default:
			costs = append(costs, 0)
		}
	}
	return training.RewardOf(efficiencies, costs).Mean
}
