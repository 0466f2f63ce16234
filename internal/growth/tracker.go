// Package growth warns of a running job that is about to meet a limit, after Gu et al.
//
// A start is normal, alert or failed. A decision tree over its readings of memory tells the first two apart, and it has
// failed once it has run out. Only ratios and counts are used, never seconds or megabytes. All is pure and causal.
package growth

import (
	"cmp"
	"slices"
	"stampede/internal/problem"
	"stampede/workflow"
	"strconv"
	"time"
)

// Tracker follows the running jobs of a run and its sub-workflows.
type Tracker struct {
	tree     *node
	rules    *problem.Rules
	growing  map[*workflow.Attempt]*track
	timed    map[*workflow.Attempt]allowance
	programs map[string]*siblings
	// A pool that has let more jobs end well beyond their request than it has stopped does not enforce requests.
	overran, died int
	ended         func(*workflow.Start, *track, bool) // if set, it is told of each start that ran out or exited
}

// track is a start that has readings.
type track struct {
	curve
	start    *workflow.Start
	reading  *workflow.Reading
	risk     float64 // by the reading that raised its alert, or a later one; 0 while it is normal
	sure     bool    // by its latest reading, to meet its request
	evidence []evidence
}

func (tr *track) isGrowing(now time.Time) bool {
	return now.Sub(tr.start.Began).Seconds() <= tr.lapses()
}

// evidence is what the tree is asked about one reading.
type evidence struct {
	features
	age, lapses float64
}

// NewTracker returns a tracker that goes by a model's tree and the rules. Either may be nil, for the built-in ones.
func NewTracker(m *Model, rules *problem.Rules) *Tracker {
	return &Tracker{tree: m.orDefault().Tree, rules: rules, growing: map[*workflow.Attempt]*track{},
		timed: map[*workflow.Attempt]allowance{}, programs: map[string]*siblings{}}
}

// Observe takes the next step from a workflow.Cursor's AllSteps.
func (t *Tracker) Observe(step workflow.Step) {
	switch step.Kind {
	case workflow.AttemptStarted:
		if a := allowanceOf(step.Attempt.Description); a.limit > 0 && step.Start != nil {
			a.start = step.Start
			t.timed[step.Attempt] = a
		}
	case workflow.StartMeasured:
		t.measure(step)
	case workflow.AttemptInterrupted: // its StartEnded may come much later
		delete(t.timed, step.Attempt)
		if tr := t.growing[step.Attempt]; tr != nil {
			tr.risk = 0
			t.siblingsOf(tr.start).leave(tr)
		}
	case workflow.StartEnded:
		t.end(step.Start)
	}
}

func (t *Tracker) siblingsOf(start *workflow.Start) *siblings {
	s := t.programs[start.Attempt.Job.Name]
	if s == nil {
		s = &siblings{}
		t.programs[start.Attempt.Job.Name] = s
	}
	return s
}

func (t *Tracker) measure(step workflow.Step) {
	tr := t.growing[step.Attempt]
	if tr == nil {
		tr = &track{start: step.Start}
		t.growing[step.Attempt] = tr
	}
	now := point{max(step.At.Sub(step.Start.Began).Seconds(), 1), float64(step.Reading.UsedMB) / float64(step.Reading.RequestMB)}
	if len(tr.curve) > 0 {
		if now.share <= tr.last().share {
			return
		}
		if now.age > tr.lapses() {
			tr.risk = 0
		}
		if now.age <= tr.last().age {
			now.age, tr.curve = tr.last().age, tr.curve[:len(tr.curve)-1]
		}
	}
	tr.curve, tr.reading = append(tr.curve, now), step.Reading
	s := t.siblingsOf(step.Start)
	others := s.companyOf(tr, step.At)
	if tr.sure = tr.isSure(others.level); now.share > 1 { // it is too late to warn, but a warning stands
		return
	}
	s.join(tr)
	s.firstRequestMB = cmp.Or(s.firstRequestMB, step.Reading.RequestMB)
	f := tr.features(s, others)
	if t.overran >= fewestOverran && t.overran > t.died {
		tr.risk = 0
		return
	}
	if tr.risk = t.tree.judge(f, tr.risk); t.ended != nil {
		tr.evidence = append(tr.evidence, evidence{f, now.age, tr.lapses()})
	}
}

const (
	overrun       = 1.25 // the share of its limit beyond which a job has seldom just ended between two of the pool's looks
	fewestOverran = 3    // fewer may have done so
)

func (t *Tracker) end(start *workflow.Start) {
	tr := t.growing[start.Attempt]
	delete(t.growing, start.Attempt)
	delete(t.timed, start.Attempt)
	exited := start.End == workflow.EndExited || start.End == workflow.EndRequeued
	passed := exited && start.ExitCode == 0 && start.Signal == 0
	died := !passed && start.Ran && (tr != nil || t.ended != nil) && t.ranOut(start)
	s := t.siblingsOf(start)
	s.leave(tr)
	switch {
	case died && tr != nil:
		s.died, s.diedAtMB, t.died = s.died+1, max(s.diedAtMB, tr.reading.RequestMB), t.died+1
	case passed:
		s.passed, s.longest = s.passed+1, max(s.longest, start.Duration.Seconds())
		if start.Measured && start.Request.MemoryMB > 0 {
			used := float64(start.Used.MemoryMB) / float64(start.Request.MemoryMB)
			if used <= 1 { // one that got away with more says nothing for the others
				s.peak = max(s.peak, used)
			} else if used > overrun {
				t.overran++
			}
		}
	}
	if t.ended != nil && (died || exited) {
		t.ended(start, tr, died)
	}
}

var endings = map[workflow.Ending]problem.Ending{workflow.EndExited: problem.Exit, workflow.EndRequeued: problem.Requeue,
	workflow.EndHeld: problem.Hold, workflow.EndEvicted: problem.Eviction, workflow.EndFaulted: problem.ShadowException}

// ranOut reports whether a start ended for want of the memory that it had asked for, by HTCondor's codes and words alone.
func (t *Tracker) ranOut(s *workflow.Start) bool {
	ending, known := endings[s.End]
	return known && cmp.Or(t.rules, problem.BuiltIn()).Explain(problem.Evidence{Ending: ending, Ran: true, Code: s.Code, Subcode: s.Subcode,
		Reason: s.Reason, ExitCode: s.ExitCode, Signal: s.Signal,
		MemoryMB: problem.Use{Used: float64(s.Used.MemoryMB), Limit: float64(s.Request.MemoryMB)}}).Subject == memoryCommand
}

const memoryCommand = "request_memory"

// allowance is the time that a submit file allows a start.
type allowance struct {
	start   *workflow.Start
	command string
	limit   time.Duration
}

func allowanceOf(d *workflow.Description) (least allowance) {
	for _, command := range [...]string{"allowed_execute_duration", "allowed_job_duration"} {
		text := d.Command(command)
		if text == "" {
			continue
		}
		if seconds, err := strconv.ParseInt(text, 10, 32); err == nil && (least.limit == 0 || time.Duration(seconds)*time.Second < least.limit) {
			least = allowance{command: command, limit: time.Duration(seconds) * time.Second}
		}
	}
	return least
}

// Alerts returns the jobs that are about to meet a limit if nothing has been logged by now, the soonest first.
func (t *Tracker) Alerts(now time.Time) (alerts []Alert) {
	for _, tr := range t.growing {
		if tr.risk > 0 && tr.isGrowing(now) {
			alerts = append(alerts, t.memoryAlert(tr))
		}
	}
	for _, a := range t.timed {
		if alert, due := t.timeAlert(a, now); due {
			alerts = append(alerts, alert)
		}
	}
	slices.SortFunc(alerts, func(a, b Alert) int {
		x, y := a.Attempt, b.Attempt
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(x.Job.Run.ID, y.Job.Run.ID), x.ID-y.ID, cmp.Compare(a.Problem, b.Problem))
	})
	return alerts
}
