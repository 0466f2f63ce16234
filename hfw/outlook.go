package hfw

import (
	"slices"
	"stampede/internal/outlook"
	"stampede/internal/stuck"
	"stampede/workflow"
	"time"
)

// How many worlds a forecast draws. Those for the flag are made far more often than those for a report.
const flagWorlds, reportWorlds = 64, 256

// allClear is the risk, from the trouble seen so far, under which a flagged run counts as calm.
const allClear = 0.3

// hfwOdds is how many times likelier a run is taken to fail for being in the HFW class.
const hfwOdds = 4

// alarming reports whether the latest forecast flags the run at that sensitivity. Like k-means, it waits for the third
// failure or hold, since two may be a coincidence.
func (e *execution) alarming(s Sensitivity, inHFW bool) bool {
	if e.forecast == nil || e.evidence.failures+e.evidence.interruptions < classifyFromFailure {
		return false
	}
	odds := (1 - e.forecast.Chance) / max(e.forecast.Chance, 1e-9)
	if inHFW {
		odds *= hfwOdds
	}
	return odds >= flagOdds[s]
}

func (e *execution) calm() bool { return e.forecast == nil || e.forecast.Risk < allClear }

func (m *Monitor) workLeft(now time.Time) outlook.Work {
	for _, p := range m.evidence.programs[m.normed:] {
		norm := m.profile.Programs[p.Name]
		p.UsualRate, p.Usual = norm.FailureRate, norm.Seconds
	}
	m.normed = len(m.evidence.programs)
	return m.work.left(now)
}

// The chances that a run gets past each thing that no forecast can weigh, with nobody's help. They are judgements.
const (
	pastSetback = 0.2  // a FINAL node or a script forgives a failure; most only clean up and pass it on
	pastHold    = 0.4  // a rule that the logs do not show releases a held job, or removes it for a retry that passes
	pastLate    = 0.25 // jobs that are late, or a silent log, only take their time
	pastStop    = 0.05 // what is held for long, goes round or has stopped gets going again
)

// leastChance is left to a run that is not doomed, however badly it fares in every world that was drawn.
const leastChance = 0.001

// answers are kept until the next step, since a report is often asked for again.
type answers struct {
	forecast *outlook.Forecast
	ends     map[time.Time]*outlook.Ends // by the moment from which they were played; nil if unknown
}

func (m *Monitor) latest() *answers {
	if m.answers == nil {
		m.answers = &answers{ends: map[time.Time]*outlook.Ends{},
			forecast: m.forecastForReport(m.workLeft(m.last), outlook.Cure{})}
	}
	return m.answers
}

// forecastForReport allows for how often past runs failed. The flag's does not, so that only a run's own failures raise it.
func (m *Monitor) forecastForReport(work outlook.Work, cure outlook.Cure) *outlook.Forecast {
	work.Failing = m.profile.Failing
	return m.evidence.record.Forecast(work, cure, reportWorlds)
}

func (m *Monitor) isLive() bool { return m.execution != nil && !m.fate.status.Ended() }

// Chance is that of a live run's succeeding if it is left alone and nothing more has been logged by now. It is
// unknown until some job has ended or something has gone wrong.
func (m *Monitor) Chance(now time.Time) (chance float64, known bool) {
	switch {
	case !m.isLive():
		return 0, false
	case m.fate.doom != "":
		return 0, true
	}
	moving := m.chanceOfMoving(now)
	if m.evidence.ended()+m.evidence.allFailures() == 0 && moving == 1 && m.fate.setback == "" {
		return 0, false
	}
	return max(m.forgiven(m.latest().forecast.Chance, m.fate.setback != "")*moving, leastChance), true
}

// ChanceAfter is Chance once the cure has been applied, if it works.
func (p monitorPart) ChanceAfter(cure outlook.Cure, now time.Time) float64 {
	m := p.monitor
	if !m.isLive() || m.fate.doom != "" && !cure.Restart {
		return 0
	}
	work := m.workLeft(m.last)
	if cure.Restart {
		work = m.work.restarted()
	}
	chance := m.forgiven(m.forecastForReport(work, cure).Chance, m.fate.setback != "" && !cure.Restart)
	if !cure.Restart && !cure.Unsticks {
		chance *= m.chanceOfMoving(now)
	}
	return chance
}

// forgiven adds the chance that a run ends well although a node fails, which after a setback is all that it has.
func (m *Monitor) forgiven(chance float64, setback bool) float64 {
	switch {
	case setback:
		return pastSetback
	case m.work.dagOf(m.root).rescuers > 0:
		return chance + (1-chance)*pastSetback
	}
	return chance
}

// chanceOfMoving is the chance that whatever is stuck or held gets going by itself.
func (m *Monitor) chanceOfMoving(now time.Time) float64 {
	findings := m.stuck.Findings(now)
	switch {
	case slices.ContainsFunc(findings, func(f stuck.Finding) bool {
		return f.State != stuck.Idle && f.State != stuck.Running && f.State != stuck.Silent && f.State != stuck.Deferred
	}):
		return pastStop
	case len(findings) > 0:
		return pastLate
	case m.stuck.HeldForGood() > 0:
		return pastHold
	}
	return 1
}

// Ends returns when a live run will probably end, well or badly, if it is left alone and nothing more has been logged by
// now, between two times that hold the end four times in five. All are zero while that is unknown: until a job has
// passed, while work is stuck or held, and while the logs do not tell what is to come.
func (m *Monitor) Ends(now time.Time) (early, likely, late time.Time) {
	ends, _ := m.endsAt(now)
	if ends == nil {
		return early, likely, late
	}
	return m.moment(ends.Early), m.moment(ends.Likely), m.moment(ends.Late)
}

// endKeeps is how long an estimated end is good enough. Short jobs move it every few seconds, and a server that followed
// that in a thousand silent runs would never rest.
const endKeeps = 15 * time.Minute

// ChangesAfter returns when to ask again if nothing more is logged, or zero: the first moment after now at which an
// answer changes, but that a move of the estimated end alone may wait until a quarter of an hour after now.
func (m *Monitor) ChangesAfter(now time.Time) time.Time {
	next := m.stuck.ChangesAfter(now)
	_, moves := m.endsAt(now)
	if moves.IsZero() {
		return next
	}
	if moves = now.Add(max(moves.Sub(now), endKeeps)); next.IsZero() || moves.Before(next) {
		return moves
	}
	return next
}

func (m *Monitor) moment(seconds float64) time.Time {
	return m.start.Add(time.Duration(min(seconds, longestRun.Seconds())+0.5) * time.Second)
}

// longestRun keeps an estimate within what a time.Duration holds.
const longestRun = 100 * 365 * 24 * time.Hour

// endsAt also returns until when the answer holds. Silence is news only once the run could have ended, so the run is
// played again then, and after that at ever longer intervals.
func (m *Monitor) endsAt(now time.Time) (ends *outlook.Ends, until time.Time) {
	if !m.isLive() || len(m.work.making) > 0 || m.stuck.HeldForGood() > 0 || len(m.stuck.Findings(now)) > 0 {
		return nil, until
	}
	if ends = m.playFrom(m.last); ends == nil {
		return nil, until
	}
	const longer, shortest = 1.25, 5 * time.Second
	from, interval := m.last, max(m.moment(ends.Likely).Sub(m.moment(ends.Early))/2, shortest)
	for until = m.moment(ends.Early); !until.After(now); interval = min(time.Duration(longer*interval.Seconds())*time.Second, longestRun) {
		from, until = until, until.Add(interval)
	}
	return m.playFrom(from), until
}

func (m *Monitor) playFrom(from time.Time) *outlook.Ends {
	if !m.work.isDeclared() {
		return nil
	}
	latest := m.latest()
	if ends, played := latest.ends[from]; played {
		return ends
	}
	var ends *outlook.Ends
	if plan, known := m.work.plan(); known {
		if played, known := m.evidence.timing.Ends(latest.forecast, m.evidence.programs, plan, from.Sub(m.start).Seconds()); known {
			ends = &played
		}
	}
	latest.ends[from] = ends
	return ends
}

// isDeclared reports whether every DAG that runs has told of its nodes beforehand, as it has not if its file is gone.
func (w *progress) isDeclared() bool {
	return !slices.ContainsFunc(w.order, func(d *dag) bool {
		return !d.ended && d.run.Source != workflow.FromEventLog && d.undeclared > d.declared
	})
}
