package hfw

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"stampede/internal/outlook"
	"stampede/internal/training"
)

// TrainOptions are the choices in training.
type TrainOptions struct {
	// FalseAlarmCost is what flagging a run that succeeds costs, in whole runs' worth of time saved.
	FalseAlarmCost float64
	// HistorySize is the most runs that the model keeps, from 1 to 5,000.
	HistorySize int
	// GeneralOnly learns nothing that is particular to an application.
	GeneralOnly bool
	// Background is learnt from as well if the lessons are too few. Default().History() suits.
	Background []Lesson
}

// Check returns an error if an option is out of range.
func (o TrainOptions) Check() error {
	if !(o.FalseAlarmCost >= 0) || math.IsInf(o.FalseAlarmCost, 0) {
		return fmt.Errorf("the cost of a false alarm is %v; it must be 0 or more", o.FalseAlarmCost)
	}
	if o.HistorySize < 1 || o.HistorySize > maxHistory {
		return fmt.Errorf("the size of the history is %d; it must be from 1 to %d", o.HistorySize, maxHistory)
	}
	return nil
}

// maxHistory bounds a model's size, to some 100 MB at the worst.
const maxHistory = 5000

// enoughRuns of each outcome must have had failures before k-means or the reward can tell them apart.
const enoughRuns = 10

// Train returns the model that the lessons teach. Their order makes no difference, but that the last of those with
// the same ID is the one that counts.
func Train(lessons []Lesson, o TrainOptions) (*Model, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	history := reservoir(distinct(lessons), o.HistorySize)
	file := modelFile{Format: modelFormat, Version: modelVersion, History: history, Applications: map[string]*profile{}}
	var enough bool
	if file.General, enough = learn(history, o.FalseAlarmCost); !enough {
		background := distinct(o.Background)
		pooled := slices.Concat(background, history)
		file.General = profile{Centres: centresOf(pooled), Sensitivity: bestSensitivity(pooled, o.FalseAlarmCost)}
		for _, l := range background {
			file.Borrowed = append(file.Borrowed, l.ID)
		}
	}
	file.General.Failing = failingOf(history, outlook.UsualFailing)
	if o.GeneralOnly {
		for i := range history {
			history[i].Programs, history[i].Nodes = nil, nil
		}
		return newModel(file)
	}
	for name, own := range groupBy(history, func(l runSummary) string { return l.Application }) {
		p, enough := learn(own, o.FalseAlarmCost)
		if !enough {
			p = file.General
		}
		p.Programs, p.Nodes, p.Failing = normsOf(own), nodeTimesOf(own), failingOf(own, file.General.Failing)
		file.Applications[name] = &p
	}
	return newModel(file)
}

// distinct returns one lesson for each run, by ID.
func distinct(lessons []Lesson) []runSummary {
	byID := map[string]runSummary{}
	for _, l := range lessons {
		byID[l.summary.ID] = l.summary
	}
	return slices.SortedFunc(maps.Values(byID), compareIDs)
}

func compareIDs(a, b runSummary) int { return cmp.Compare(a.ID, b.ID) }

func groupBy[K comparable](runs []runSummary, key func(runSummary) K) map[K][]runSummary {
	groups := map[K][]runSummary{}
	for _, run := range runs {
		groups[key(run)] = append(groups[key(run)], run)
	}
	return groups
}

// reservoir keeps rare failures and rare applications through a flood of clean runs.
func reservoir(runs []runSummary, size int) []runSummary {
	return training.Reservoir(runs, size, func(run runSummary) string { return run.ID },
		func(run runSummary) [2]string { return [2]string{run.Application, string(run.Label)} })
}

// learn returns the profile of some runs, and whether they were enough to teach it.
func learn(runs []runSummary, cost float64) (p profile, enough bool) {
	troubled := map[label]int{}
	for _, run := range runs {
		if len(run.Snapshots) > 0 {
			troubled[run.Label]++
		}
	}
	if enough = min(troubled[failed], troubled[survived]) >= enoughRuns; enough {
		p = profile{Centres: centresOf(runs), Sensitivity: bestSensitivity(runs, cost)}
	}
	return p, enough
}

// failingOf is the share of the runs that failed, with a few added that fail as expected.
func failingOf(runs []runSummary, expected float64) float64 {
	const least = 0.001 // so that rounding leaves no certainty
	failures := enoughRuns * expected
	for _, run := range runs {
		if run.Label == failed {
			failures++
		}
	}
	return min(max(rounded(failures/float64(len(runs)+enoughRuns)), least), 1-least)
}

func centresOf(runs []runSummary) []features {
	var points []features
	for _, run := range runs {
		points = append(points, run.Snapshots...)
	}
	centres := cluster(points, classes)
	for i := range centres {
		centres[i] = centres[i].rounded()
	}
	return centres
}

// normsOf sums up each program. Its failure rate is one that most runs reached and still succeeded.
func normsOf(runs []runSummary) map[string]programNorm {
	seconds, rates := map[string][]float64{}, map[string][]float64{}
	for _, run := range runs {
		for name, norm := range run.Programs {
			seconds[name] = append(seconds[name], norm.Seconds)
			if run.Label != failed {
				rates[name] = append(rates[name], norm.FailureRate)
			}
		}
	}
	norms := map[string]programNorm{}
	for name := range seconds {
		norm := programNorm{Seconds: lowerQuartile(seconds[name])}
		if len(rates[name]) > 0 {
			norm.FailureRate = lowerQuartile(rates[name])
		}
		norms[name] = norm
	}
	return norms
}

// nodeTimesOf times the nodes that recur often enough for a lower quartile.
func nodeTimesOf(runs []runSummary) map[string]float64 {
	const fewestRuns = 4
	seconds, times := map[string][]float64{}, map[string]float64{}
	for _, run := range runs {
		for node, taken := range run.Nodes {
			seconds[node] = append(seconds[node], taken)
		}
	}
	for node, all := range seconds {
		if len(all) >= fewestRuns {
			times[node] = lowerQuartile(all)
		}
	}
	return times
}
