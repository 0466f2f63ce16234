package diagnosis

import (
	"slices"
	"stampede/hfw"
	"stampede/internal/text/words"
	"stampede/rootcause"
	"time"
)

// since leaves out the causes that a resubmission at that time has put behind it.
func since(start time.Time, causes []rootcause.Cause) []rootcause.Cause {
	return slices.DeleteFunc(slices.Clone(causes), func(c rootcause.Cause) bool { return c.Last != nil && c.Last.Before(start) })
}

// leadingCause is the one that both the reason and the advice go by. Its kind is empty if there is none.
func (a *Analysis) leadingCause(findings rootcause.Findings, health hfw.Health) rootcause.Cause {
	causes := since(a.started, findings.Causes)
	largest := a.largestCause(causes)
	switch {
	case health != hfw.Healthy && slices.Contains(needsFixing, largest.Kind):
		return largest
	case exclusionOf(findings, nil) != nil && slices.ContainsFunc(causes, blamesHosts):
		return firstOf(causes, blamesHosts)
	}
	return largest
}

func firstOf(causes []rootcause.Cause, fits func(rootcause.Cause) bool) rootcause.Cause {
	if i := slices.IndexFunc(causes, fits); i >= 0 {
		return causes[i]
	}
	return rootcause.Cause{}
}

// largestCause gives way to a smaller one that is beyond any restart.
func (a *Analysis) largestCause(causes []rootcause.Cause) (leading rootcause.Cause) {
	for _, cause := range causes {
		neverPassed := slices.ContainsFunc(cause.JobNames, func(name string) bool { return !a.passed[name] })
		switch {
		case neverPassed && (cause.Kind == rootcause.KindJobName || cause.Kind == rootcause.KindSetup):
			return cause
		case leading.Kind == "",
			// People remove a run because of some other trouble, if it had any by then.
			leading.Kind == rootcause.KindUser && cause.Kind != rootcause.KindScattered && !beganAfter(cause, leading),
			// What fails only after that is not the thing to fix.
			cause.Kind == rootcause.KindUser && beganAfter(leading, cause) && a.run.Status().Ended():
			leading = cause
		}
	}
	return leading
}

func beganAfter(c, other rootcause.Cause) bool {
	return c.First != nil && other.First != nil && c.First.After(*other.First)
}

// likelyCause is a sentence to add to the forecast's, which cannot tell that hosts or a time are to blame.
func (a *Analysis) likelyCause(findings rootcause.Findings) string {
	switch cause := a.leadingCause(findings, hfw.AtRisk); {
	case blamesHosts(cause) && blamed(cause) != "":
		return " The failures point to " + blamed(cause) + "."
	case cause.Kind == rootcause.KindOutage:
		return " The failures point to an outage."
	case cause.Kind == rootcause.KindDelay:
		return " The failures follow long waits in the queue."
	}
	return ""
}

func blamesHosts(c rootcause.Cause) bool {
	return c.Kind == rootcause.KindHost || c.Kind == rootcause.KindJobNameOnHosts
}

// blamed names a cause's hosts, or else its sites, whose hosts it does not list.
func blamed(c rootcause.Cause) string {
	if len(c.Hosts) == 0 {
		return words.List(c.Sites)
	}
	return words.List(c.Hosts)
}
