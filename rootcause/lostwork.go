package rootcause

import (
	"fmt"
	"math"
	"stampede/internal/words"
	"stampede/workflow"
)

// checkpointCost is the seconds that writing a checkpoint is assumed to take.
const checkpointCost = 60

// lostWork adds up what interruptions threw away.
type lostWork struct {
	interruptions  int
	ran, coreHours float64 // ran is the seconds on a host, lost or not
}

func (l *lostWork) interrupt(step workflow.Step) {
	if isWork(step.Job) {
		l.interruptions++
		l.ran += step.Detail.Lost.Seconds()
		l.coreHours += step.Detail.Lost.Hours() * float64(step.Attempt.Cores)
	}
}

func (l *lostWork) report() *LostWork {
	if l.coreHours == 0 {
		return nil
	}
	between := l.ran / float64(l.interruptions)
	every := checkpointInterval(checkpointCost, between)
	return &LostWork{Interruptions: l.interruptions, CoreHours: l.coreHours, MeanSecondsBetween: between,
		CheckpointCost: checkpointCost, CheckpointEvery: every,
		Summary: fmt.Sprintf("%s, one for every %s of running, threw away %.1f core-hours; if a checkpoint takes %d s, "+
			"write one every %s.", words.Count(l.interruptions, "interruption"), span(between), l.coreHours, checkpointCost, span(every))}
}

// checkpointInterval is Young's interval, the root of 2 x cost x time between interruptions, with Daly's correction.
func checkpointInterval(cost, between float64) float64 {
	if cost >= 2*between {
		return between
	}
	ratio := cost / (2 * between)
	return math.Sqrt(2*cost*between)*(1+math.Sqrt(ratio)/3+ratio/9) - cost
}
