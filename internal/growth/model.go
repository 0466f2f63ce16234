package growth

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"stampede/internal/training"
	"sync"
)

// Model is the part of a model file that foretells a job's end. One that is nil, or has no tree, uses the embedded tree.
type Model struct {
	Tree     *node    `json:"tree,omitempty"`
	Interval float64  `json:"interval,omitempty"` // the share of a life before a failure whose readings were labelled alert
	Runs     []string `json:"runs,omitempty"`     // that the tree has seen, sorted
	Samples  []Sample `json:"samples,omitempty"`  // for a later training to add to
}

//go:embed default.json
var defaultModel []byte

var loadDefault = sync.OnceValue(func() (m *Model) {
	if err := json.Unmarshal(defaultModel, &m); err != nil {
		panic("the embedded tree of growth: " + err.Error())
	}
	return m
})

func (m *Model) orDefault() *Model {
	if m == nil || m.Tree == nil {
		return loadDefault()
	}
	return m
}

// Check returns an error if a model that has been read cannot be used.
func (m *Model) Check() error {
	switch {
	case m == nil:
		return nil
	case slices.ContainsFunc(m.Samples, func(s Sample) bool { return len(s.Readings)%readingBytes != 0 }):
		return errors.New("a sample of growth is cut short")
	case m.Tree == nil:
		return nil
	}
	return m.Tree.check()
}

const (
	// mostSamples keeps training to a second or two, and this part of a model under 3 MB.
	mostSamples = 3000
	// A tree of a user's own needs this many starts of each outcome, from this many runs, to do better than the embedded one.
	enoughStarts = 100
	enoughRuns   = 10
	// folds of runs are left out in turn, so that the reward is of jobs that a tree has not seen.
	folds = 5
	// falseAlertWeight sets a false alert against a missed one: one in twenty is as bad as missing one in five.
	falseAlertWeight = 4
)

// intervals are the shares of a life, before a failure, among which the reward picks.
var intervals = []float64{0.3, 0.4, 0.5, 0.6}

// Train returns the model that the samples teach, or nil if there are none. Of those with one ID the last counts, and
// their order makes no other difference. cost scales that of a false alert.
func Train(samples []Sample, cost float64) *Model {
	if len(samples) == 0 {
		return nil
	}
	m := &Model{Samples: keep(samples)}
	died, others := split(m.Samples)
	if min(len(died), len(others)) < enoughStarts || min(len(runsOf(died)), len(runsOf(others))) < enoughRuns {
		return m
	}
	cost *= falseAlertWeight
	best := math.Inf(-1)
	for _, interval := range intervals {
		var all outcomes
		eachFold(m.Samples, func(tested, rest []Sample) { all.add(learn(rest, interval, cost), tested, cost) })
		if reward := all.reward(); reward > best {
			best, m.Interval = reward, interval
		}
	}
	m.Tree, m.Runs = learn(m.Samples, m.Interval, cost), runsOf(m.Samples)
	return m
}

// keep returns one sample for each ID, as far as there is room.
func keep(samples []Sample) []Sample {
	byID := map[string]Sample{}
	for _, s := range samples {
		byID[s.id()] = s
	}
	return training.Reservoir(slices.Collect(maps.Values(byID)), mostSamples, Sample.id, func(s Sample) bool { return s.Died })
}

func split(samples []Sample) (died, others []Sample) {
	for _, s := range samples {
		if s.Died {
			died = append(died, s)
		} else {
			others = append(others, s)
		}
	}
	return died, others
}

func runsOf(samples []Sample) []string {
	runs := map[string]bool{}
	for _, s := range samples {
		runs[s.Run] = true
	}
	return slices.SortedFunc(maps.Keys(runs), cmp.Compare)
}

// eachFold gives visit the samples of each fold of runs, and those of the others.
func eachFold(samples []Sample, visit func(tested, rest []Sample)) {
	runs := runsOf(samples)
	for fold := range folds {
		testedRuns, _ := training.Fold(runs, folds, fold)
		var tested, rest []Sample
		for _, s := range samples {
			if _, isTested := slices.BinarySearch(testedRuns, s.Run); isTested {
				tested = append(tested, s)
			} else {
				rest = append(rest, s)
			}
		}
		visit(tested, rest)
	}
}

// outcomes are what a tree gains on each start that ran out, and costs on each of the others.
type outcomes struct{ gains, costs []float64 }

func (o *outcomes) add(tree *node, samples []Sample, cost float64) {
	for _, s := range samples {
		switch v := tree.replay(s); {
		case s.Died && v.ahead:
			o.gains = append(o.gains, 1)
		case s.Died:
			o.gains = append(o.gains, 0)
		case v.ever:
			o.costs = append(o.costs, cost)
		default:
			o.costs = append(o.costs, 0)
		}
	}
}

func (o *outcomes) reward() float64 { return training.RewardOf(o.gains, o.costs).Mean }

// learn fits a tree, and then moves each cut while the reward rises. A fit counts readings, of which a long leak has
// many; the reward counts jobs, and one false reading spoils a job.
func learn(samples []Sample, interval, cost float64) *node {
	tree := treeOf(fit(samples, interval))
	reward := func() float64 {
		var o outcomes
		o.add(tree, samples, cost)
		return o.reward()
	}
	for best, moved := reward(), true; moved; {
		moved = false
		for _, cut := range tree.cuts() {
			from, to := cut.AtMost, cut.AtMost
			for level := max(int(from)-mostShift, 0); level <= min(int(from)+mostShift, topLevel); level++ {
				if cut.AtMost = uint8(level); cut.AtMost != from {
					if r := reward(); r > best {
						best, to, moved = r, cut.AtMost, true
					}
				}
			}
			cut.AtMost = to
		}
	}
	return tree
}

// mostShift is how many levels a cut may move at once.
const mostShift = 2
