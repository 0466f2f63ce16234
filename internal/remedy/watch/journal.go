package watch

import (
	"fmt"
	"maps"
	"slices"
	"stampede/internal/fix"
	"stampede/internal/problem"
	"stampede/internal/remedy"
	"stampede/internal/text/words"
	"stampede/workflow"
	"time"
)

// journal is what a mender stores. An entry is written before what it tells of is done.
type journal struct {
	Tries   map[string]*tries `json:"tries"`   // by job and cure
	Edits   []remedy.Edit     `json:"edits"`   // of queued jobs, oldest first
	Raised  map[string]int64  `json:"raised"`  // the highest amount, by submit command
	Uneven  map[string]bool   `json:"uneven"`  // the commands of which one amount does not suit all of a file's jobs
	Helped  map[string]bool   `json:"helped"`  // jobs that something was done for
	Pending []action          `json:"pending"` // whose effect has yet to be reported
	Told    map[string]bool   `json:"told"`    // what a person has been asked to do
}

// tries is how often one cure has been tried on one job.
type tries struct {
	Count    int       `json:"count"`
	Occasion string    `json:"occasion"` // the latest on which the job was seen to meet the problem
	Seen     time.Time `json:"seen"`     // when that was first seen, by this machine's clock
	Begun    bool      `json:"begun"`    // the cure, on that occasion, which has then been counted
	Done     bool      `json:"done"`
}

// action is something that was done for some jobs.
type action struct {
	What    string             `json:"what"` // such as "raising request_memory to 2 GB"
	Problem problem.Problem    `json:"problem"`
	Jobs    map[string]meeting `json:"jobs"`
	To      int64              `json:"to,omitempty"` // of a raise
}

// meeting is how often an attempt had met a problem before the action could take effect.
type meeting struct {
	ID    string `json:"id"`
	Times int    `json:"times"`

	limit int64 // that it met, or 0 if that is not known
}

func newJournal() journal {
	return journal{Tries: map[string]*tries{}, Raised: map[string]int64{}, Uneven: map[string]bool{},
		Helped: map[string]bool{}, Told: map[string]bool{}}
}

func keyOf(job fix.Job) string { return job.Workflow + " " + job.Node }

func keyOfJob(job *workflow.Job) string { return job.Run.ID + " " + job.Node }

// occasionOf changes each time that a job meets its problem, and when it is held for it.
func occasionOf(job fix.Job) string {
	return fmt.Sprint(job.ID, " ", job.Times, " ", job.Since.Unix(), " ", job.Held)
}

// triesOf returns the record of a job under a fix, brought up to its present occasion.
func (j *journal) triesOf(f fix.Fix, job fix.Job, now time.Time) *tries {
	key := fmt.Sprint(keyOf(job), " ", f.Action, " ", f.Problem)
	t := j.Tries[key]
	if t == nil {
		t = &tries{}
		j.Tries[key] = t
	}
	if occasion := occasionOf(job); t.Occasion != occasion {
		*t = tries{Count: t.Count, Occasion: occasion, Seen: now}
	}
	return t
}

// did notes an action, to tell later whether it helped. Like ones that are still to be told of become one.
func (j *journal) did(what string, f fix.Fix, jobs []fix.Job) {
	if len(jobs) == 0 {
		return
	}
	i := slices.IndexFunc(j.Pending, func(a action) bool { return a.What == what })
	if i < 0 {
		i, j.Pending = len(j.Pending), append(j.Pending, action{What: what, Problem: f.Problem, Jobs: map[string]meeting{}})
	}
	if f.Action == fix.Raise {
		j.Pending[i].To = f.Limit.To
	}
	for _, job := range jobs {
		if !job.Held {
			job.Times++ // an edit counts from the next start, and this one may have begun
		}
		j.Pending[i].Jobs[keyOf(job)], j.Helped[keyOf(job)] = meeting{ID: job.ID, Times: job.Times}, true
	}
}

// failed reports whether a job has met the problem in spite of the action. One that goes round in a loop may meet its
// old limit again while the raise is being made.
func (a action) failed(then, now meeting) bool {
	return (now.ID != then.ID || now.Times > then.Times) && (now.limit == 0 || now.limit >= a.To)
}

// passed returns the keys of the jobs that are done.
func passed(root *workflow.Run) map[string]bool {
	done := map[string]bool{}
	for _, run := range root.Family() {
		for _, job := range run.Jobs {
			if job.State == workflow.JobDone {
				done[keyOfJob(job)] = true
			}
		}
	}
	return done
}

// review says whether each action helped, once all its jobs have passed or met the problem again.
func (m *mender) review(ended bool) {
	if len(m.Pending) == 0 || !ended && m.reviewed == m.progress() {
		return
	}
	m.reviewed = m.progress()
	done, troubled := passed(m.Root), map[string]meeting{}
	for _, f := range m.report.Advice.Fixes {
		var limit int64
		if f.Limit != nil {
			limit = f.Limit.From
		}
		for _, job := range slices.Concat(f.Queued, f.Failed) {
			troubled[keyOf(job)+" "+string(f.Problem)] = meeting{job.ID, job.Times, limit}
		}
	}
	m.Pending = slices.DeleteFunc(m.Pending, func(a action) bool {
		saved, again := 0, 0
		for key, then := range a.Jobs {
			if now, met := troubled[key+" "+string(a.Problem)]; done[key] {
				saved++
			} else if met && a.failed(then, now) {
				again++
			}
		}
		if saved+again < len(a.Jobs) && !m.over {
			return false
		}
		verdict := "helped in part"
		if saved == len(a.Jobs) {
			verdict = "helped"
		} else if saved == 0 {
			verdict = "did not help"
		}
		line := fmt.Sprintf("%s %s: %d of %s passed", a.What, verdict, saved, words.Count(len(a.Jobs), "job"))
		if again > 0 {
			line += fmt.Sprintf(", and %d met the problem again", again)
		}
		m.say("%s", line)
		return true
	})
}

// progress changes whenever a job ends or is held.
func (m *mender) progress() string {
	return fmt.Sprint(m.report.Attempts, m.report.Jobs.Held, m.report.Jobs.Succeeded)
}

// conclude says what was saved, and what to put in the submit file next time.
func (m *mender) conclude() {
	m.over = true
	m.review(true)
	if len(m.Helped) > 0 {
		done := passed(m.Root)
		saved := slices.DeleteFunc(slices.Collect(maps.Keys(m.Helped)), func(key string) bool { return !done[key] })
		m.say("saved %d of %s that needed mending", len(saved), words.Count(len(m.Helped), "job"))
	}
	var lines []string
	for _, command := range slices.Sorted(maps.Keys(m.Raised)) {
		switch limit := fix.LimitOf(command); {
		case limit == nil:
		case m.Uneven[command]:
			m.say("for next time, give the jobs that ran out %s where their own value is set; one line for all could lower it for others",
				limit.Line(m.Raised[command]))
		default:
			lines = append(lines, m.overrides().Spell(*limit).Line(m.Raised[command]))
		}
	}
	if places := m.exclusions.Excluded; len(places) > 0 && !m.dryRun {
		lines = append(lines, m.ExclusionLines(places)...)
	}
	if len(lines) > 0 {
		m.say("for next time, put this before the queue statement; stampede mend --undo takes out the edits made for this run:")
		for _, line := range lines {
			fmt.Fprintln(m.out, "    "+line)
		}
	}
}
