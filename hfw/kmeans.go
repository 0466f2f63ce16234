package hfw

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/muesli/clusters"
	"github.com/muesli/kmeans"
)

const (
	classes = 4  // as published
	starts  = 20 // of which the best is kept: one start finds the best clustering about half the time
	// settled is so small that Partition stops only when no point moves.
	settled = 1e-9
)

// cluster returns up to k centres, by rising share of failures. The same points in any order give the same bits.
func cluster(points []features, k int) []features {
	points = slices.SortedFunc(slices.Values(points), compareFeatures)
	k = min(k, len(slices.Compact(slices.Clone(points))))
	if k < 2 {
		return nil
	}
	data := make(clusters.Observations, len(points))
	for i := range points {
		data[i] = &points[i]
	}
	random := rand.New(rand.NewPCG(1, 1))
	var best []features
	least := math.Inf(1)
	for range starts {
		if centres, ok := partition(data, spreadOut(points, k, random)); ok {
			if sum := squaredError(data, centres); sum < least {
				best, least = centres, sum
			}
		}
	}
	slices.SortFunc(best, func(a, b features) int {
		return cmp.Or(cmp.Compare(a[failedShare], b[failedShare]), compareFeatures(a, b))
	})
	return best
}

func compareFeatures(a, b features) int { return slices.Compare(a[:], b[:]) }

// spreadOut picks k distinct points by k-means++.
func spreadOut(points []features, k int, random *rand.Rand) []features {
	centres := []features{points[random.IntN(len(points))]}
	reach := make([]float64, len(points)) // the running sum of squared distances to the nearest centre
	for len(centres) < k {
		chosen, sum := asClusters(centres), 0.0
		for i := range points {
			sum += distance(&points[i], chosen)
			reach[i] = sum
		}
		i, _ := slices.BinarySearch(reach, (1-random.Float64())*sum)
		centres = append(centres, points[i])
	}
	return centres
}

func distance(point clusters.Observation, to clusters.Clusters) float64 {
	return point.Distance(to[to.Nearest(point)].Center)
}

func squaredError(data clusters.Observations, centres []features) (sum float64) {
	all := asClusters(centres)
	for _, point := range data {
		sum += distance(point, all)
	}
	return sum
}

// steering makes the library repeatable. It draws its first centres from the global generator and takes no seed,
// but it shows them to a Plotter after each pass, and a Plotter can move them.
type steering struct {
	data  clusters.Observations
	seeds []features
}

var errEmptyCluster = errors.New("a cluster is about to be empty")

func (s steering) Plot(all clusters.Clusters, pass int) error {
	if pass == 0 {
		for i, seed := range s.seeds {
			all[i].Center = seed[:]
		}
	}
	// The library would refill an empty cluster at random, so such a start is given up.
	used := make([]bool, len(all))
	for _, point := range s.data {
		used[all.Nearest(point)] = true
	}
	if slices.Contains(used, false) {
		return errEmptyCluster
	}
	return nil
}

// partition runs k-means from the seeds.
func partition(data clusters.Observations, seeds []features) (centres []features, ok bool) {
	means, err := kmeans.NewWithOptions(settled, steering{data, seeds})
	if err != nil {
		return nil, false
	}
	all, err := means.Partition(data, len(seeds))
	if err != nil {
		return nil, false
	}
	// The library may stop before it has moved the seeds, if its random first pass happened to agree with them.
	for before := []features(nil); centres == nil || !slices.Equal(before, centres); {
		all.Reset()
		for _, point := range data {
			all[all.Nearest(point)].Append(point)
		}
		all.Recenter()
		before, centres = centres, nil
		for _, c := range all {
			centres = append(centres, features(c.Center))
		}
	}
	return centres, true
}
