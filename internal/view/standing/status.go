package standing

import (
	"fmt"
	"stampede/diagnosis"
	"stampede/hfw"
	"stampede/workflow"
)

// Status is a run's status in words, which never call it a plain success while work is undone.
func Status(r *diagnosis.Summary) string {
	if r.Undone > 0 {
		return string(r.Status) + " with work undone"
	}
	return string(r.Status)
}

var healthWords = map[hfw.Health]string{hfw.AtRisk: " but at risk", hfw.Doomed: " but cannot succeed", hfw.Stalled: " but has stalled"}

// Sentence says how far a run has come. The health of one that has ended adds nothing.
func Sentence(r *diagnosis.Summary) string {
	state := "is " + Status(r) + healthWords[r.Health]
	if r.Status == workflow.Removed {
		state = "was removed"
	} else if r.Status.Ended() {
		state = "has " + Status(r)
	}
	return fmt.Sprintf("%s %s, with %d of %d jobs done.", r.Name, state, r.Jobs.Succeeded, r.Jobs.Total)
}
