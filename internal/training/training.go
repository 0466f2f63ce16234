// Package training holds what every learner here shares: the biased reservoir of Gu et al., which keeps rare examples,
// their reward, which picks how bold a warning should be, and the folds of a cross-validation. All are free of chance.
package training

import (
	"cmp"
	"crypto/sha256"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Reservoir returns at most size of the examples, in the order of their IDs, which must differ. A kind gets places in
// proportion to the square root of its number, so rare ones outlast a flood of common ones. Places that a kind cannot
// fill go to the others. A hash of the ID takes the place of chance.
func Reservoir[T any, K comparable](examples []T, size int, id func(T) string, kind func(T) K) []T {
	type entry struct {
		example T
		id      string
		hash    [sha256.Size]byte
		turn    float64
	}
	kinds := map[K][]entry{}
	for _, e := range examples {
		kinds[kind(e)] = append(kinds[kind(e)], entry{example: e, id: id(e), hash: sha256.Sum256([]byte(id(e)))})
	}
	var all []entry
	for _, entries := range kinds {
		slices.SortFunc(entries, func(a, b entry) int { return slices.Compare(a.hash[:], b.hash[:]) })
		for rank, e := range entries {
			e.turn = (float64(rank) + 0.5) / math.Sqrt(float64(len(entries)))
			all = append(all, e)
		}
	}
	slices.SortFunc(all, func(a, b entry) int { return cmp.Or(cmp.Compare(a.turn, b.turn), cmp.Compare(a.id, b.id)) })
	all = all[:min(size, len(all))]
	slices.SortFunc(all, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
	kept := make([]T, len(all))
	for i, e := range all {
		kept[i] = e.example
	}
	return kept
}

// Reward is what a setting of a warning is worth.
type Reward struct{ Mean, StandardError float64 }

// RewardOf is the mean gain over the cases that failed, less the mean cost over those that did not.
func RewardOf(gains, costs []float64) Reward {
	variance := stat.Variance(gains, nil)/float64(len(gains)) + stat.Variance(costs, nil)/float64(len(costs))
	return Reward{stat.Mean(gains, nil) - stat.Mean(costs, nil), math.Sqrt(variance)}
}

// Choose takes the rewards of settings from the boldest to the most cautious. It returns the last that lies within a
// standard error of the largest, since false alarms are rare and a few dozen cases can hide that a bolder setting doubles them.
func Choose(rewards []Reward) int {
	best := slices.MaxFunc(rewards, func(a, b Reward) int { return cmp.Compare(a.Mean, b.Mean) })
	chosen := len(rewards) - 1
	for rewards[chosen].Mean < best.Mean-best.StandardError {
		chosen--
	}
	return chosen
}
