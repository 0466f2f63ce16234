package standing

import (
	"stampede/diagnosis"
	"stampede/hfw"
	"stampede/workflow"
	"testing"
)

func TestOnlyALiveRunHasItsHealthTold(t *testing.T) {
	for want, r := range map[string]diagnosis.Summary{
		"has failed":                    {Status: workflow.Failed, Health: hfw.Doomed},
		"was removed":                   {Status: workflow.Removed, Health: hfw.Doomed},
		"is running":                    {Status: workflow.Running, Health: hfw.Healthy},
		"is running but cannot succeed": {Status: workflow.Running, Health: hfw.Doomed},
	} {
		if r.Name = "fit"; Sentence(&r) != "fit "+want+", with 0 of 0 jobs done." {
			t.Errorf("got %q, want %q in it", Sentence(&r), want)
		}
	}
}
