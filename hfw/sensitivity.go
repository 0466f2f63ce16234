package hfw

import "math"

// Sensitivity is how readily a run is flagged before its failure is certain.
type Sensitivity string

// The sensitivities.
const (
	Eager    Sensitivity = "eager"
	Balanced Sensitivity = "balanced"
	Strict   Sensitivity = "strict"
	Certain  Sensitivity = "certain" // only when a node has failed for good
)

var sensitivities = []Sensitivity{Eager, Balanced, Strict, Certain}

// dial is what a sensitivity does, and what may be expected of it.
type dial struct {
	odds float64 // of failure, by the forecast, at which a run is flagged
	// The mean efficiency and the false-alarm rate on some 300 runs with injected faults.
	efficiency, falseAlarms float64
}

var dials = map[Sensitivity]dial{
	Eager:    {odds: 2, efficiency: 0.53, falseAlarms: 0.19},
	Balanced: {odds: 4, efficiency: 0.50, falseAlarms: 0.09},
	Strict:   {odds: 19, efficiency: 0.39, falseAlarms: 0.02},
	Certain:  {odds: math.Inf(1), efficiency: 0.28},
}

// priorRuns is how many runs of each outcome the expected figures count for, so that a stated cost has its effect even
// without any. It is large because false alarms are rare: a few dozen runs can hide that one setting doubles them.
const priorRuns = 50

// bestSensitivity has the largest reward: the mean efficiency on runs that failed, less the cost of the false alarms
// among runs that succeeded despite failures.
func bestSensitivity(lessons []lesson, cost float64) Sensitivity {
	byLabel := groupBy(lessons, func(l lesson) label { return l.Label })
	reward := func(s Sensitivity) float64 {
		saved, alarms := priorRuns*dials[s].efficiency, priorRuns*dials[s].falseAlarms
		for _, l := range byLabel[failed] {
			saved += l.Warned[s]
		}
		for _, l := range byLabel[survived] {
			if _, warned := l.Warned[s]; warned {
				alarms++
			}
		}
		return saved/float64(priorRuns+len(byLabel[failed])) - cost*alarms/float64(priorRuns+len(byLabel[survived]))
	}
	best := sensitivities[0]
	for _, s := range sensitivities[1:] {
		if reward(s) > reward(best) {
			best = s
		}
	}
	return best
}
