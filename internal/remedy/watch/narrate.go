package watch

import (
	"fmt"
	"slices"
	"stampede/diagnosis"
	"stampede/hfw"
	"stampede/internal/alert"
	"stampede/internal/fix"
	"stampede/internal/remedy"
	"stampede/internal/stuck"
	"stampede/internal/text/words"
	"stampede/internal/view/standing"
	"stampede/rootcause"
	"stampede/workflow"
	"time"
)

// narrator prints what changes from one report to the next, and how the run ended.
type narrator struct {
	*subject
	tracker    *alert.Tracker
	blame      *string // what the first cause last named
	exclusions *excluder
}

func (n *narrator) introduce() {
	r, doing := n.report, "watching"
	if n.once {
		doing = "mending"
	}
	state := standing.Status(&r.Summary)
	if !r.Status.Ended() {
		state += ", " + string(r.Health)
	}
	n.say("%s %s in %s: %s, %d of %d jobs done", doing, r.Name, n.Dir(), state, r.Jobs.Succeeded, r.Jobs.Total)
}

func (n *narrator) tellChanges(first bool, now time.Time) {
	if first {
		n.introduce()
	}
	for _, change := range n.tracker.Observe(n.report, n.advice(), now) {
		n.say("%s", change.Summary)
	}
	n.tellBlame()
}

// advice is the report's, less an exclusion that is in force already. The report knows the logs alone.
func (n *narrator) advice() string {
	advice := n.report.Advice
	if advice.Action != diagnosis.ExcludeHosts || n.dryRun || advice.Exclusion == nil {
		return advice.Summary
	}
	places := placesOf(fix.Fix{Hosts: advice.Exclusion.Hosts, Sites: advice.Exclusion.Sites})
	if !n.exclusions.keepsOff(places) {
		return advice.Summary
	}
	done := "Its jobs are already kept off " + words.List(remedy.PlaceNames(places))
	if n.report.Health == hfw.Doomed {
		return done + ", so a restart should cure it; finished jobs are kept."
	}
	return done + ". Let it run."
}

// tellBlame prints the first cause when it comes to name something else; its counts change with every failure.
func (n *narrator) tellBlame() {
	if len(n.report.Causes) == 0 {
		return
	}
	cause := n.report.Causes[0]
	var named []string
	if cause.Kind == rootcause.KindHost || cause.Kind == rootcause.KindJobNameOnHosts {
		named = slices.Concat(cause.Hosts, cause.Sites)
	}
	if cause.Kind == rootcause.KindJobName || cause.Kind == rootcause.KindJobNameOnHosts {
		named = append(named, cause.JobNames...)
	}
	slices.Sort(named)
	if blame := fmt.Sprint(cause.Kind, named); blame != *n.blame {
		*n.blame = blame
		n.say("cause (%s): %s", cause.Kind, cause.Summary)
	}
}

func (n *narrator) conclude() {
	r := n.report
	n.say("%s %s: %d of %d jobs done, %s", r.Name, standing.Status(&r.Summary), r.Jobs.Succeeded, r.Jobs.Total, n.failures())
	if len(n.tracker.Inspected) > 0 {
		var confirmed, falseAlarms int
		for _, host := range n.tracker.Inspected {
			confirmed, falseAlarms = confirmed+host.Confirmed, falseAlarms+host.FalseAlarms
		}
		n.say("inspections of hosts: %d confirmed, %s", confirmed, words.Count(falseAlarms, "false alarm"))
	}
	if r.Advice.Action != diagnosis.None {
		n.say("advice: %s", n.advice())
	}
}

// failures counts the attempts that failed and, since those fail no attempt, the starts after which a program was run again.
func (n *narrator) failures() string {
	putBack := 0
	for _, run := range n.Root.Family() {
		for _, attempt := range run.Attempts {
			for _, start := range attempt.Starts() {
				if start.End == workflow.EndRequeued && stuck.Failed(start) {
					putBack++
				}
			}
		}
	}
	attempts, starts := words.Count(n.report.Attempts.Failed, "failed attempt"), words.Count(putBack, "failed start")
	switch {
	case putBack == 0:
		return attempts
	case n.report.Attempts.Failed == 0:
		return starts
	}
	return attempts + ", and " + starts + " besides"
}
