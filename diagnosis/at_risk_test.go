package diagnosis_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"stampede/diagnosis"
	"stampede/hfw"
	"stampede/internal/problem"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// grow logs a reading of a job for each percentage of the request, so far apart.
func (b *batch) grow(job int, apart time.Duration, percents ...int) {
	for _, percent := range percents {
		b.now = b.now.Add(apart - 3*time.Second)
		b.event(6, job, fmt.Sprintf("Image size of job updated: 1\n\t%d  -  MemoryUsage of job (MB)", b.memory*percent/100))
	}
}

func steadily(from, to int) (percents []int) {
	for ; from <= to; from += 4 {
		percents = append(percents, from)
	}
	return percents
}

func TestALeakIsAlertedAlikeAtAnyScale(t *testing.T) {
	for memory, apart := range map[int]time.Duration{2000: 5 * time.Minute, 64000: 3 * time.Hour} {
		b := submitted(3, memory, "")
		b.start(0)
		b.grow(0, apart, steadily(12, 80)...)
		report := b.report(t, diagnosis.Options{})
		if at := report.JobsAtRisk; at.Total != 1 || at.Alerted != 1 || at.Jobs[0].Problem != problem.OutOfMemory ||
			!at.Jobs[0].LimitAt.Equal(b.now.Add(5*apart)) || *at.Jobs[0].SecondsLeft != int((5*apart-2*time.Minute).Seconds()) {
			t.Errorf("%d MB: %+v", memory, at)
		}
		if report.Health != hfw.Healthy || report.Advice.Action != diagnosis.Wait || len(report.Advice.Fixes) > 0 {
			t.Errorf("%d MB: %s, %+v", memory, report.Health, report.Advice)
		}
		b.now = b.now.Add(3 * apart)
		if at := b.report(t, diagnosis.Options{}).JobsAtRisk; at.Total != 0 {
			t.Errorf("%d MB, once it has levelled off: %+v", memory, at)
		}
	}
}

func TestJobsThatWillNotMeetTheirRequestAreNotAlerted(t *testing.T) {
	for name, play := range map[string]func(*batch){
		"a start-up": func(b *batch) { b.grow(0, 5*time.Minute, 30, 65, 93) },
		"a full cache": func(b *batch) {
			b.pass(1, 3, b.memory/2)
			b.grow(0, 5*time.Minute, 63, 100)
		},
		"a slow leak": func(b *batch) { b.grow(0, time.Hour, 30, 31, 32, 33, 34, 35, 36, 37, 38) },
		"a held job": func(b *batch) {
			b.grow(0, 5*time.Minute, steadily(12, 96)...)
			b.hold(0, 1, 0, "via condor_hold (by user ann)")
		},
		"a lenient pool": func(b *batch) {
			b.pass(1, 4, 3*b.memory)
			b.grow(0, 5*time.Minute, steadily(12, 96)...)
		},
	} {
		b := submitted(4, 2000, "")
		b.start(0)
		play(b)
		if at := b.report(t, diagnosis.Options{}).JobsAtRisk; at.Alerted != 0 {
			t.Errorf("%s: %+v", name, at)
		}
	}
}

func TestWaitingJobsAreRaisedOnceALeakHasAllButFilledItsRequest(t *testing.T) {
	b := submitted(4, 2048, "")
	b.start(0)
	b.start(1)
	b.grow(0, 5*time.Minute, steadily(12, 96)...)
	f := b.onlyFix(t)
	var raised []string
	for _, job := range f.Siblings {
		raised = append(raised, job.ID)
	}
	if !f.Automatic || !f.Limit.Foreseen || f.Limit.To != 4096 || len(f.Queued) > 0 || !cmp.Equal(raised, []string{"7.2", "7.3"}) ||
		filepath.Base(f.SubmitFiles[0]) != "fit.sub" || !strings.HasPrefix(f.Commands[0], "stampede mend ") || !strings.Contains(f.Cause, "to 1.9 GB of the 2 GB") {
		t.Errorf("%+v", f)
	}
}

func TestHowNearAJobMustBeForARaiseDependsOnItsReadingsAndSiblings(t *testing.T) {
	const apart = 5 * time.Minute
	passedWith := func(mb int) func(*batch) { return func(b *batch) { b.pass(1, 2, mb) } }
	levelledAt := func(percents ...int) func(*batch) {
		return func(b *batch) { b.start(1); b.grow(1, apart, percents...) }
	}
	ranOut := func(b *batch) {
		b.start(1)
		b.grow(1, apart, 50, 103)
		b.hold(1, 34, 102, "Job has gone over cgroup memory limit of 2000 megabytes. Last measured usage: 2060 megabytes.")
	}
	long, brief, creeping := steadily(14, 94), []int{35, 45, 55, 65, 75, 85, 95}, []int{76, 78, 80, 82, 84, 86, 88, 90, 92, 94}
	for name, c := range map[string]struct {
		sibling  func(*batch)
		percents []int
		want     bool
	}{
		"a long climb":                     {nil, long, true},
		"one with readings to spare":       {nil, creeping, false},
		"one that eases off":               {nil, []int{30, 38, 46, 54, 62, 70, 78, 86, 91, 95}, false},
		"a brief climb":                    {nil, brief, false},
		"a brief one, far above a sibling": {passedWith(1000), brief, true},
		"a long one, near a sibling":       {passedWith(1790), long, false},
		"near one that has levelled off":   {levelledAt(60, 92), long, false},
		"after a sibling ran out":          {ranOut, steadily(12, 80), true},
	} {
		b := submitted(4, 2000, "")
		if c.sibling != nil {
			c.sibling(b)
		}
		b.start(0)
		b.grow(0, apart, c.percents...)
		report := b.report(t, diagnosis.Options{})
		got := slices.ContainsFunc(report.Advice.Fixes, func(f diagnosis.Fix) bool { return f.Automatic && f.Limit != nil && f.Limit.Foreseen })
		if got != c.want || report.JobsAtRisk.Alerted != 1 {
			t.Errorf("%s: %+v, %+v", name, report.JobsAtRisk, report.Advice.Fixes)
		}
	}
}

func TestNothingIsRaisedAheadWithoutGoodReason(t *testing.T) {
	for name, c := range map[string]struct{ jobs, passed, reached int }{
		"it may yet level off": {4, 0, 92},
		"no job waits":         {1, 0, 96},
		"it is one of many":    {12, 8, 96},
	} {
		b := submitted(c.jobs, 2048, "")
		b.pass(1, 1+c.passed, 500)
		b.start(0)
		b.grow(0, 5*time.Minute, steadily(12, c.reached)...)
		report := b.report(t, diagnosis.Options{})
		if report.JobsAtRisk.Alerted != 1 || slices.ContainsFunc(report.Advice.Fixes, func(f diagnosis.Fix) bool { return f.Automatic }) {
			t.Errorf("%s: %+v, %+v", name, report.JobsAtRisk, report.Advice.Fixes)
		}
	}
}

func TestAJobNearItsAllowedTimeIsAlertedUnlessSiblingsTookAsLong(t *testing.T) {
	for _, c := range []struct {
		sibling, age time.Duration
		want         int
	}{{time.Hour, 7 * time.Hour, 0}, {time.Hour, 8 * time.Hour, 1}, {9 * time.Hour, 8 * time.Hour, 0}} {
		b := submitted(2, 2048, "allowed_execute_duration = 36000")
		b.start(1)
		b.now = b.now.Add(c.sibling)
		b.event(5, 1, "Job terminated.\n\t(1) Normal termination (return value 0)")
		b.start(0)
		limit := b.now.Add(10 * time.Hour)
		b.now = b.now.Add(c.age)
		at := b.report(t, diagnosis.Options{}).JobsAtRisk
		if at.Alerted != c.want || c.want > 0 && (at.Jobs[0].Problem != problem.OutOfTime || !at.Jobs[0].LimitAt.Equal(limit)) {
			t.Errorf("%+v: %+v", c, at)
		}
	}
}
