package remedy

import (
	"path/filepath"
	"testing"
)

func TestARaiseLowersNothingForAnotherRun(t *testing.T) {
	const byVars, fixed = "request_memory = $(m)\nqueue", "request_memory = 100\nqueue"
	for name, c := range map[string]struct {
		files map[string]string
		sub   string
		gap   string
	}{
		"alone":             {map[string]string{"run/a.sub": byVars}, "a.sub", ""},
		"a smaller sibling": {map[string]string{"run/a.sub": byVars, "run/x.dag": "JOB x a.sub\nVARS x m=\"200\""}, "a.sub", ""},
		"a larger sibling":  {map[string]string{"run/a.sub": byVars, "run/x.dag": "JOB x a.sub\nVARS x m=\"4GB\""}, "a.sub", sharedGap},
		"one in a folder":   {map[string]string{"run/a.sub": fixed, "run/x/x.dag": "JOB x ../a.sub\nVARS x request_memory=\"4GB\""}, "a.sub", sharedGap},
		"outside, by VARS":  {map[string]string{"a.sub": byVars}, "../a.sub", sharedGap},
		"outside, default":  {map[string]string{"a.sub": "request_memory = $(other:100)\nqueue"}, "../a.sub", sharedGap},
		"outside, fixed":    {map[string]string{"a.sub": fixed}, "../a.sub", ""},
	} {
		c.files["run/w.dag"] = "JOB a " + c.sub + "\nVARS a m=\"100\"\n"
		w := workflowOf(t, "run/w.dag.dagman.out", c.files)
		plan, gap := raiseIn(t, w, memoryFix(2048, c.sub)), ""
		if len(plan.Gaps) > 0 {
			gap = plan.Gaps[0].Reason
		}
		edited, outside := len(plan.Files) == 1, len(plan.Outside()) == 1
		if gap != c.gap || edited != (gap == "") || plan.Uneven() == edited || outside != (edited && !filepath.IsLocal(c.sub)) {
			t.Errorf("%s: the gap is %q; edited %v, of which outside %v", name, gap, plan.Files, plan.Outside())
		}
		if open := len(plan.Open) == 1; open != (edited && c.files["run/a.sub"] == byVars) {
			t.Errorf("%s: the owner is warned of %v", name, plan.Open)
		}
	}
}
