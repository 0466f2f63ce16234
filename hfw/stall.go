package hfw

import (
	"slices"
	"time"
)

// StallsAt returns when the run turns, or turned, stalled if nothing more is logged. It is zero if the run has not
// begun, has ended or is doomed, or if time alone will not stall it.
func (m *Monitor) StallsAt() time.Time {
	if !m.canStall() {
		return time.Time{}
	}
	_, at := m.stuck.Calm()
	for _, period := range slices.Backward(m.extendedTo(slices.Clone(m.history), m.last)) {
		if period.Health != Stalled {
			break
		}
		at = period.From
	}
	return at
}

func (m *Monitor) canStall() bool {
	return m.execution != nil && !m.fate.status.Ended() && m.fate.doom == ""
}

// extendedTo adds to a history what has been since the last step, if nothing more has been logged by now.
func (m *Monitor) extendedTo(history []Period, now time.Time) []Period {
	if m.execution == nil {
		return history
	}
	health := Healthy
	if m.flagged() && m.fate.doom != "" {
		health = Doomed
	} else if m.flagged() {
		health = AtRisk
	}
	if !m.canStall() {
		return extended(history, Period{m.last, health, m.inHFW.on})
	}
	from, until := m.stuck.Calm()
	if from.After(m.last) {
		history = extended(history, Period{m.last, Stalled, m.inHFW.on})
	}
	if !from.After(now) && !from.Equal(until) {
		history = extended(history, Period{from, health, m.inHFW.on})
	}
	if !until.IsZero() && !until.After(now) {
		history = extended(history, Period{until, Stalled, m.inHFW.on})
	}
	return history
}
