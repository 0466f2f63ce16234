package hfw

import (
	"stampede/workflow"
	"time"
)

const (
	// A silence is far beyond the run's habit when it is habitFactor times the longest so far, or the longest job.
	habitFactor = 5
	// shortestSilence is a wait for a match that a busy pool can cause however short the jobs are.
	shortestSilence = 30 * time.Minute
	// untimedSilence is allowed while a program runs whose length nobody knows yet.
	untimedSilence = 12 * time.Hour
	// holdPatience is left for a release, by hand or by policy, that comes at once.
	holdPatience = time.Minute
	// holdSettling spans the gap between one job's end and the next one's submission, when only the held are queued.
	holdSettling = 30 * time.Second
)

// habit is what is normal for this run, over all its executions.
type habit struct {
	last    time.Time     // of any step
	longest time.Duration // of the silences and of the attempts that succeeded
}

func (h *habit) observe(step workflow.Step, wasHeld bool) {
	if !wasHeld {
		h.longest = max(h.longest, step.At.Sub(h.last))
	}
	if step.Kind == workflow.AttemptEnded && step.Attempt.Outcome == workflow.Success && step.Job.Role == "" {
		h.longest = max(h.longest, step.Attempt.Duration)
	}
	h.last = step.At
}

// holds follows the attempts on hold.
type holds struct {
	count         int
	since, mostly time.Time // since when some have been held, and since when most of the queue has
}

func (h *holds) observe(at time.Time, queued int) {
	began := func(since *time.Time, holds bool) {
		if !holds {
			*since = time.Time{}
		} else if since.IsZero() {
			*since = at
		}
	}
	began(&h.since, h.count > 0)
	began(&h.mostly, 2*h.count > queued)
}

// StallsAt returns when the run turns, or turned, stalled if nothing more is logged. It is zero if the run has not
// begun, has ended or is doomed.
func (m *Monitor) StallsAt() time.Time {
	if m.execution == nil || m.status.Ended() || m.doom != "" {
		return time.Time{}
	}
	if m.holds.mostly.IsZero() {
		return m.habit.last.Add(m.patience())
	}
	waited, settled := m.holds.since.Add(holdPatience), m.holds.mostly.Add(holdSettling)
	if waited.After(settled) {
		return waited
	}
	return settled
}

// patience is how long the run may be silent.
func (m *Monitor) patience() time.Duration {
	const longestHabit = 365 * 24 * time.Hour // keeps the product in range
	patience := max(habitFactor*min(max(m.habit.longest, m.longestTrained), longestHabit), shortestSilence)
	if m.untimed > 0 {
		return max(patience, untimedSilence)
	}
	return patience
}

// timeAttempt notes how long an attempt that has just started or stopped may be expected to run.
func (m *Monitor) timeAttempt(a *attempt) {
	if a.untimed {
		a.untimed = false
		m.untimed--
	}
	if p := a.node.program; p != nil && !a.started.IsZero() {
		usual, known := m.profile.Programs[p.name]
		m.longestTrained = max(m.longestTrained, usual.runTime())
		if a.untimed = !known && p.successes == 0; a.untimed {
			m.untimed++
		}
	}
}
