package alert

import (
	"cmp"
	"slices"
	"stampede/diagnosis"
	"stampede/hfw"
	"stampede/ingest/netlogger"
	"stampede/internal/database"
	"stampede/internal/remedy/lifecycle"
	"stampede/rootcause"
	"stampede/workflow"
	"strings"
	"time"
)

const (
	// A run whose log was silent for this long when it was first seen is history, until its log goes on.
	historyAfter = 30 * time.Minute
	// Nothing older than this is told, even after an outage.
	oldestTold = 24 * time.Hour
	// transit is how old a line may be on arrival, and still be taken for one that has just been written.
	transit = 3 * time.Second
	// An older log may be that of a live run, or be halfway through a replay. It is live if it has not ended after
	// no event has come for this long.
	loadedAfter = 2 * time.Second
	// A log that is catching up after an outage looks silent. A stall is told when no event has come for this long.
	stallConfirmedAfter = 30 * time.Second
)

// Policy decides which changes a server tells of. It sees runs only through their events, so it must tell a live run
// from an old one that is being loaded.
type Policy struct {
	Started time.Time // of the server
	Watched []string  // the paths that it follows itself
	Outage  *Outage
}

// Told is what people know of a run. The zero value is that of a run never seen.
type Told struct {
	At, FirstSeen time.Time
	Status        workflow.Status
	Followed      bool // the run is live, and not being replayed
	Health        hfw.Health
	Causes        string // a line for each, and for each problem that has led
}

// Messages are what is to be sent: alerts to people, and events to the bus.
type Messages struct {
	Alerts []Alert
	Events []netlogger.Event
}

// Decision is what follows from a report.
type Decision struct {
	Messages
	Told   Told      // once they are sent. Changes in history count as told
	PutOff time.Time // when to decide again, if it is too early to say
}

// Decide compares a report with what has been told of its run. The run is growing if it has had events since then.
func (p *Policy) Decide(report *diagnosis.Report, last Told, growing bool, now time.Time) Decision {
	d := Decision{Told: Told{At: now, FirstSeen: cmp.Or(last.FirstSeen, now), Status: report.Status,
		Health: report.Health, Causes: causeKeys(report.Causes)}}
	for _, told := range problemsTold(last.problems(), last.Health, report) {
		d.Told.Causes += "\n" + problemMark + string(told)
	}
	missed := p.Outage.missed(timeOrZero(report.LastEvent), now)
	recent := isRecent(report, d.Told.FirstSeen, now, missed)
	d.Told.Followed = recent && (missed && report.Status.Ended() || p.isFollowed(report, last, d.Told.FirstSeen, growing))
	newlyStalled := report.Health == hfw.Stalled && last.Health != hfw.Stalled
	putOff := func(wait time.Duration) {
		d.Told.Health, d.Told.Causes, d.PutOff = last.Health, last.Causes, now.Add(wait)
	}
	switch {
	case d.Told.Followed && newlyStalled && growing && silent(report):
		putOff(stallConfirmedAfter)
	case d.Told.Followed:
		d.Messages = p.changesSince(last, report, now)
	case recent && !report.Status.Ended():
		putOff(loadedAfter)
	case newlyStalled:
		d.Told.Health = last.Health // or the rest of its log would be told as a recovery
	}
	return d
}

func (p *Policy) changesSince(last Told, report *diagnosis.Report, now time.Time) (n Messages) {
	was := last.Health
	if was == report.Health && resubmittedSince(last, report, now) {
		was = hfw.Healthy // as it would have been told, had it been seen in between
	}
	if a, changed := forHealth(was, report, changedAt(report, now)); changed {
		if report.Health == hfw.Stalled && isGone(report.SubmitDir, p.Watched) {
			a = a.withLogGone()
		}
		n.Alerts, n.Events = []Alert{a}, []netlogger.Event{healthEvent(a, report)}
	} else if a, changed := forProblem(last.problems(), was, report, now); changed {
		n.Alerts = []Alert{a}
	}
	told := strings.Split(last.Causes, "\n")
	for _, cause := range report.Causes {
		if !slices.Contains(told, causeKey(cause)) && !slices.Contains(told, kindKey(cause)) {
			n.Events = append(n.Events, causeEvent(cause, report, now))
		}
	}
	return n
}

// ObserveHost moves a host through its life cycle on its record across workflows. Nobody is told of history.
func (m *Messages) ObserveHost(cycle *lifecycle.Host, h rootcause.Host, was rootcause.Verdict, live bool, at time.Time) {
	change, moved := observe(cycle, h, at)
	if live && moved {
		m.Alerts = append(m.Alerts, forHost(change, nil))
	}
	if live && (moved || h.Verdict != cmp.Or(was, rootcause.OK)) {
		m.Events = append(m.Events, hostEvent(h, cycle.State, at))
	}
}

// resubmittedSince reports whether a run that had ended at its last analysis has been started again after it.
func resubmittedSince(last Told, report *diagnosis.Report, now time.Time) bool {
	if !last.Status.Ended() || len(report.Executions) < 2 {
		return false
	}
	started := timeOrZero(report.Executions[len(report.Executions)-1].StartedAt)
	return started.After(last.At) && started.Before(now)
}

// isRecent reports whether the times in a run's log allow that it is live, or was during an outage that missed it.
func isRecent(report *diagnosis.Report, firstSeen, now time.Time, missed bool) bool {
	logged := timeOrZero(report.LastEvent)
	latest := logged
	if report.Health == hfw.Stalled {
		latest = later(logged, changedAt(report, logged))
	}
	return (missed || firstSeen.Sub(logged) < historyAfter || latest.After(firstSeen)) && now.Sub(latest) < oldestTold
}

// isFollowed tells a recent run that is live from one that is being replayed.
func (p *Policy) isFollowed(report *diagnosis.Report, last Told, firstSeen time.Time, growing bool) bool {
	switch seenRunning := !last.At.IsZero() && !last.Status.Ended(); {
	case seenRunning && last.Followed:
		return true
	case report.Status.Ended(): // it is told only if it was too short to be seen
		started := timeOrZero(report.Executions[len(report.Executions)-1].StartedAt)
		return started.After(p.Started) || seenRunning && timeOrZero(report.EndedAt).After(firstSeen)
	}
	return !growing || firstSeen.Sub(timeOrZero(report.LastEvent)) < transit
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// changedAt returns when a run took on its present health, or otherwise if its history does not say.
func changedAt(report *diagnosis.Report, otherwise time.Time) time.Time {
	at := otherwise
	for _, period := range slices.Backward(report.History) {
		if period.Health != report.Health {
			return at
		}
		at = period.From
	}
	if report.Health == hfw.Healthy {
		return otherwise // a stall that late events have undone leaves no trace
	}
	return at
}

// silent reports whether a run came by its health through time alone, after its last event.
func silent(report *diagnosis.Report) bool {
	logged := timeOrZero(report.LastEvent)
	return changedAt(report, logged.Add(time.Second)).After(logged)
}

// causeKey tells one cause from another, whatever its counts.
func causeKey(c rootcause.Cause) string {
	id := c.ID
	if c.Kind == rootcause.KindOutage || c.Kind == rootcause.KindDelay { // its ID moves with the estimate of where it begins
		id = string(c.Problem)
	}
	return kindKey(c) + " #" + strings.ReplaceAll(database.Text(id), "\n", " ")
}

// kindKey is all that release 1 stored of a cause that it had told.
func kindKey(c rootcause.Cause) string {
	key := string(c.Kind)
	if c.Kind == rootcause.KindHost || c.Kind == rootcause.KindJobNameOnHosts {
		key += " " + cmp.Or(strings.Join(slices.Sorted(slices.Values(c.Hosts)), ","), strings.Join(c.Sites, ","))
	}
	if c.Kind == rootcause.KindJobName || c.Kind == rootcause.KindJobNameOnHosts {
		key += " " + strings.Join(slices.Sorted(slices.Values(c.JobNames)), ",")
	}
	return strings.ReplaceAll(database.Text(key), "\n", " ")
}

func causeKeys(causes []rootcause.Cause) string {
	keys := make([]string, len(causes))
	for i, cause := range causes {
		keys[i] = causeKey(cause)
	}
	return strings.Join(keys, "\n")
}

func timeOrZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}
