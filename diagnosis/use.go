package diagnosis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"stampede/internal/fix"
	"stampede/internal/text/jobname"
	"stampede/internal/text/words"
	"stampede/workflow"
	"strings"
	"time"
)

// uses is what each program's jobs took that have passed.
type uses struct {
	byName map[string]*use
	names  []string // in order of first success
}

type use struct {
	passed   int
	measured int                // of those, the ones whose memory is known
	most     workflow.Resources // used
	least    workflow.Resources // asked for
	longest  time.Duration
}

func (u *uses) add(name string, start *workflow.Start) {
	one := u.byName[name]
	if one == nil {
		if u.byName == nil {
			u.byName = map[string]*use{}
		}
		one = &use{least: *start.Request}
		u.byName[name], u.names = one, append(u.names, name)
	}
	if one.passed++; start.Measured && start.Used.MemoryMB > 0 {
		one.measured++
	}
	one.most.MemoryMB, one.most.DiskKB = max(one.most.MemoryMB, start.Used.MemoryMB), max(one.most.DiskKB, start.Used.DiskKB)
	one.least.MemoryMB, one.least.DiskKB = min(one.least.MemoryMB, start.Request.MemoryMB), min(one.least.DiskKB, start.Request.DiskKB)
	one.longest = max(one.longest, start.Duration)
}

func (u *uses) of(name string) use { return *cmp.Or(u.byName[name], &use{}) }

// amountOf picks the one that a limit bounds.
func amountOf(limit *fix.Limit, resources workflow.Resources, duration time.Duration) int64 {
	switch limit.Unit {
	case fix.MB:
		return int64(resources.MemoryMB)
	case fix.KB:
		return resources.DiskKB
	}
	return int64(math.Ceil(duration.Seconds()))
}

// Waste is worth a word only if a smaller request would match many more slots, and enough jobs show it.
const (
	fewestMeasured = 10
	measuredShare  = 0.9 // of the jobs that passed
	wasteFactor    = 2   // the request over one that is enough
	mostWastes     = 3
)

var leastWaste = map[string]int64{"request_memory": 2 << 10, "request_disk": 10 << 20} // 2 GB and 10 GB

// waste returns a sentence for each of the largest, and the lines for the submit file of the first one's program.
func (u *uses) waste(overrides fix.Overrides) (sentences, lines []string) {
	type finding struct {
		name, sentence, line string
		weight               float64
	}
	var found []finding
	for _, name := range u.names {
		one := u.byName[name]
		if one.measured < fewestMeasured || float64(one.measured) < measuredShare*float64(one.passed) {
			continue
		}
		for _, command := range []string{"request_memory", "request_disk"} {
			limit := fix.LimitOf(command)
			asked, peak := amountOf(limit, one.least, 0), amountOf(limit, one.most, 0)
			enough := limit.Enough(peak)
			if peak == 0 || asked < wasteFactor*enough || asked-enough < leastWaste[command] {
				continue
			}
			line, of := overrides.Spell(*limit).Line(enough), ofProgram(name)
			found = append(found, finding{name, fmt.Sprintf("The %s jobs%s asked for %s of %s, and none used more than %s: next time, %s.",
				words.Number(one.passed), of, limit.Words(asked), strings.TrimPrefix(command, "request_"), limit.Words(peak), line),
				line, float64(one.passed) * float64(asked-enough) / float64(leastWaste[command])})
		}
	}
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.weight, a.weight) })
	lines = []string{}
	for _, f := range found[:min(len(found), mostWastes)] {
		if sentences = append(sentences, f.sentence); f.name == found[0].name {
			lines = append(lines, f.line)
		}
	}
	return sentences, lines
}

// ofProgram follows "jobs" in a sentence, and is empty for those that have no name.
func ofProgram(name string) string { return strings.TrimSuffix(" of "+name, " of "+jobname.Nameless) }
