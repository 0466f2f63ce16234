package diagnosis

import (
	"math"
	"slices"
	"stampede/internal/fix"
	"stampede/internal/outlook"
	"stampede/internal/private"
	"stampede/rootcause"
	"stampede/workflow"
	"time"
)

// Outlook is how a live run will probably go on. Each field is nil while that is unknown, and once the run has ended.
type Outlook struct {
	Chance          *float64      `json:"chance" doc:"Of succeeding if it is left alone, from 0 to 1. It is 0 only if the run is doomed, and never 1"`
	ChanceIfAdvised *float64      `json:"chance_if_advised" doc:"Of succeeding if the advice is followed"`
	EndsAt          *time.Time    `json:"ends_at" doc:"When it will probably end, well or badly, if it is left alone"`
	EndsBetween     *[2]time.Time `json:"ends_between" nullable:"true" doc:"Two times that hold the end four times in five"`
}

// outlook needs the report's advice.
func (a *Analysis) outlook(r *Report, now time.Time) (o Outlook) {
	if r.NothingRunningSince != nil { // the logs cannot tell a busy pool from one that will never start the jobs
		return o
	}
	if early, likely, late := a.monitor.Ends(now); !likely.IsZero() {
		o.EndsAt, o.EndsBetween = &likely, &[2]time.Time{early, late}
	}
	chance, known := a.monitor.Chance(now)
	if !known {
		return o
	}
	advised := chance
	if cure, works, acts := a.cureOf(r); acts {
		// Advice is not given to make things worse, so a lower figure would only be the noise of other draws.
		advised += works * max(private.Of(a.monitor).ChanceAfter(cure, now)-chance, 0)
	}
	o.Chance, o.ChanceIfAdvised = new(roundedChance(chance)), new(roundedChance(advised))
	return o
}

// roundedChance drops digits that mean nothing, and never rounds a chance to a certainty.
func roundedChance(chance float64) float64 {
	const steps = 1000
	if chance == 0 {
		return 0
	}
	return min(max(math.Round(chance*steps), 1), steps-1) / steps
}

// The chances that a fix ends the trouble which it is for. No log can tell those, so they are judgements. An exclusion
// and a restart need none, since the forecast plays what they do.
const (
	settingWorks = 0.85 // a higher limit is high enough, a released job goes on, or an outage is over by the restart
	personWorks  = 0.7  // a person finds and mends what is wrong, at the first go
)

// cureOf returns what the report's fixes change, and the chance that they all work.
func (a *Analysis) cureOf(r *Report) (cure outlook.Cure, works float64, acts bool) {
	cure, works = outlook.Cure{Hosts: map[string]bool{}, Sites: map[string]bool{}, Programs: map[string]bool{}}, 1
	for _, f := range r.Advice.Fixes {
		if f.Action == fix.Wait || f.Unsure {
			continue
		}
		acts, cure.Restart = true, cure.Restart || f.Restart
		cure.Unsticks = cure.Unsticks || len(f.Queued) > 0 || f.Action == fix.ByHand
		cause := firstOf(r.Causes, func(c rootcause.Cause) bool { return c.Summary == f.Cause })
		switch {
		case f.Action == fix.Exclude:
			for _, host := range f.Hosts {
				cure.Hosts[host] = true
			}
			for _, site := range f.Sites {
				cure.Sites[site.Name] = true
			}
			continue
		case f.Action == fix.ByHand, f.Action == fix.Restart && cause.Kind == rootcause.KindDelay:
			works *= personWorks
		case f.Action != fix.Restart, cause.Kind == rootcause.KindOutage && !f.Automatic:
			works *= settingWorks
		default:
			continue
		}
		for _, name := range slices.Concat(cause.JobNames, a.programsOf(slices.Concat(f.Queued, f.Failed))) {
			cure.Programs[name] = true
		}
	}
	return cure, works, acts
}

func (a *Analysis) programsOf(jobs []fix.Job) (names []string) {
	runs := map[string]*workflow.Run{}
	for _, run := range a.run.Family() {
		runs[run.ID] = run
	}
	for _, j := range jobs {
		if run := runs[j.Workflow]; run != nil && run.Job(j.Node) != nil {
			names = append(names, run.Job(j.Node).Name)
		}
	}
	return slices.Compact(names)
}
