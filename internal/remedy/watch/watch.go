// Package watch follows one workflow until it ends, says what changes, and acts on it if allowed to.
//
// It never excludes a mere suspect, nor more than half of the hosts. It tries each fix a bounded number of times, and
// restarts only for a cause that a restart can cure. What it is about to do is on disk first, so a watcher that is
// killed and started again carries on.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"stampede/diagnosis"
	"stampede/hfw"
	"stampede/ingest"
	"stampede/internal/alert"
	"stampede/internal/cli"
	"stampede/internal/condor/schedd"
	"stampede/internal/follow"
	"stampede/internal/remedy/local"
	"stampede/workflow"
	"time"
)

const (
	// A black hole fails a job every second or so, and a look that finds nothing costs one stat for each live log.
	waryPace  = 50 * time.Millisecond
	quietPace = 500 * time.Millisecond
	waryFor   = time.Minute // after any failure

	lookShare   = 25              // a run of many logs is looked at for no more than one part in this many of the time
	plainSettle = 5 * time.Second // of silence, after which plain jobs that have all left the queue are taken to be over

	idleReport = 5 * time.Second  // silence changes a report too
	retryAfter = 10 * time.Second // when HTCondor has refused an action

	// A file server comes back, but a directory that was deleted does not.
	rereadPace      = 2 * time.Second
	unreadableLimit = time.Hour
)

// Options say what a watcher may do.
type Options struct {
	Exclude, Restart bool
	Mend             bool // carry out the report's fixes; those that exclude or restart need the two above
	Bounds           Bounds
	AskPool          bool
	Drain            bool // before a restart
	DryRun           bool // say what would be done, and neither do it nor remember it
	MaxRestarts      int
	StateDir         string
	Destinations     []alert.Destination
	Out              io.Writer // changes and actions
	Logger           *slog.Logger
}

func (o Options) acts() bool { return (o.Exclude || o.Restart || o.Mend) && !o.DryRun }

// watcher looks at the run, and gives each part its turn.
type watcher struct {
	*subject
	options  Options
	state    *state
	narrator *narrator
	progress progress
	mender   *mender
	parts    []part // each prepares the way for the next

	reported        int           // events, by the latest report
	lookCost        time.Duration // of a look that found nothing
	reportedAt      time.Time
	lastFailure     time.Time
	notBefore       time.Time // of the next action, after one that failed
	unreadableSince time.Time // zero while the logs can be read
}

func newWatcher(target *Target, o Options, stored *state) *watcher {
	if stored.Tries == nil {
		stored.journal, stored.Resubmitted = newJournal(), map[string][]int{}
	}
	s := &subject{Target: target, dryRun: o.DryRun, commit: stored.commit, out: o.Out, said: map[string]bool{}}
	host := local.Host{Workflow: target.Workflow, AskPool: o.AskPool}
	exclusions := &excluder{subject: s, exclusionState: &stored.exclusionState, enabled: o.Exclude, askPool: o.AskPool,
		restarts: o.Restart, mends: o.Mend, tracker: &stored.Tracker}
	fixes := &mender{subject: s, journal: &stored.journal, enabled: o.Mend, host: host, bounds: o.Bounds, tracker: &stored.Tracker,
		exclusions: exclusions, raises: map[string]raised{}}
	var restarts part = &restarter{subject: s, restartState: &stored.restartState, enabled: o.Restart, drain: o.Drain,
		limit: o.MaxRestarts, tracker: &stored.Tracker, exclusions: exclusions, mender: fixes}
	if target.IsPlain() {
		restarts = &resubmitter{subject: s, resubmitState: &stored.resubmitState, enabled: o.Restart, limit: o.MaxRestarts,
			exclusions: exclusions, mender: fixes, refused: map[*workflow.Attempt]bool{}}
	}
	return &watcher{subject: s, options: o, state: stored, mender: fixes,
		parts:    []part{exclusions, fixes, restarts, &inquirer{subject: s, host: host, mender: fixes, told: map[string]bool{}}},
		narrator: &narrator{s, &stored.Tracker, &stored.Blame, exclusions}}
}

// Run returns the last report once the run has ended or ctx is cancelled. It is nil if the run never started.
func Run(ctx context.Context, target *Target, o Options) (*diagnosis.Report, error) {
	w := newWatcher(target, o, &state{})
	err := w.awaitStart(ctx)
	if err != nil || w.Root == nil {
		return nil, err
	}
	if o.acts() || len(o.Destinations) > 0 && !o.DryRun {
		if err := w.state.load(o.StateDir, w.Root.ID, false); err != nil {
			return nil, err
		}
		defer w.state.close()
		w.state.queue = alertQueue{dir: w.state.dir, log: o.Logger, senders: alert.Senders(o.Destinations, nil)}
		defer w.state.queue.start(ctx, len(w.state.Alerts))()
	}
	follow.Loop(ctx, func() (_ time.Duration, over bool) {
		if over, err = w.step(ctx, time.Now()); !over && ctx.Err() != nil {
			err = nil
		}
		return w.pace(), over || err != nil
	})
	return w.report, err
}

func (w *watcher) awaitStart(ctx context.Context) (err error) {
	if w.options.acts() {
		if err := w.CheckOwner(); err != nil {
			return err
		}
	}
	follow.Loop(ctx, func() (_ time.Duration, over bool) {
		if _, err = w.Look(ctx); errors.Is(err, follow.ErrNotStarted) {
			w.sayOnce("waiting for %s in %s", map[bool]string{false: "DAGMan to start", true: "jobs to be submitted"}[w.IsPlain()], w.Dir())
			err = nil
			return quietPace, false
		}
		if err == nil && w.options.acts() && !w.Root.Status().Ended() {
			err = w.checkTools() // now, and not in the night when they are first needed
		}
		return 0, true
	})
	return err
}

func (w *watcher) checkTools() error {
	tools := []string{"condor_q"}
	if w.options.Exclude {
		tools = append(tools, "condor_qedit")
	}
	if w.options.Mend {
		tools = append(tools, "condor_release", "condor_vacate_job")
	}
	if w.options.Restart {
		tools = append(tools, "condor_rm", "condor_submit")
	}
	return schedd.NeedTools(tools...)
}

// step is one look at the run, with all that follows from it.
func (w *watcher) step(ctx context.Context, now time.Time) (over bool, err error) {
	began := time.Now()
	if _, err := w.Look(ctx); err != nil {
		return false, w.outlast(ctx, err, now)
	}
	if w.Events == w.reported {
		w.lookCost = time.Since(began)
	}
	if !w.unreadableSince.IsZero() {
		w.unreadableSince = time.Time{}
		w.options.Logger.Info("the logs can be read again")
	}
	ended := w.Root.Status().Ended()
	if w.Events == w.reported && !ended && now.Sub(w.reportedAt) < idleReport && !w.mender.isOwed(now) {
		return false, nil
	}
	w.reported = w.Events
	w.take(w.Report(now), now)
	for _, p := range w.parts {
		p.review(ended)
	}
	if err := w.commit(); err != nil {
		return false, err
	}
	if ended && w.resubmitted(ctx) {
		return false, nil
	}
	if !ended && now.Before(w.notBefore) {
		return false, nil
	}
	restarted, err := w.act(ctx, now)
	if err != nil && !ended && ctx.Err() == nil {
		w.options.Logger.Error("the action failed and will be tried again", "error", cli.Plain(err.Error()))
		w.notBefore, err = time.Now().Add(retryAfter), nil
	}
	if over = ended && !restarted && (err != nil || !w.mayGoOn(now)); over {
		w.narrator.conclude()
		w.mender.conclude()
	}
	return over, errors.Join(err, w.commit())
}

// outlast returns nil for an error in reading that may pass.
func (w *watcher) outlast(ctx context.Context, err error, now time.Time) error {
	switch {
	case ctx.Err() != nil || errors.Is(err, ingest.ErrReplaced):
		return err
	case w.unreadableSince.IsZero():
		w.unreadableSince = now
		w.options.Logger.Warn("the logs cannot be read and will be tried again", "error", cli.Plain(err.Error()))
	case now.Sub(w.unreadableSince) > unreadableLimit:
		return fmt.Errorf("the logs have been unreadable for an hour: %w", err)
	}
	return nil
}

// take makes a report the latest.
func (w *watcher) take(report *diagnosis.Report, now time.Time) {
	first := w.report == nil
	if !first && report.Attempts.Failed > w.report.Attempts.Failed {
		w.lastFailure = now
	}
	w.report, w.reportedAt = report, now
	w.narrator.tellChanges(first, now)
	if line := w.progress.line(&w.report.Summary, now); line != "" {
		w.say("progress: %s", line)
	}
}

// act gives each part its turn, until one has submitted something or failed.
func (w *watcher) act(ctx context.Context, now time.Time) (resubmitted bool, err error) {
	for _, p := range w.parts {
		if resubmitted, err = p.act(ctx, now); resubmitted || err != nil {
			break
		}
	}
	return resubmitted, err
}

// mayGoOn reports whether plain jobs have ended so lately that the script which submitted them may yet submit more.
func (w *watcher) mayGoOn(now time.Time) bool {
	quiet := now.Sub(w.Root.LastEvent)
	return w.IsPlain() && quiet >= 0 && quiet < plainSettle
}

// resubmitted reports whether the log's last word is about to be followed by a new DAGMan's first.
func (w *watcher) resubmitted(ctx context.Context) bool {
	executions := len(w.Root.Executions)
	queued, _ := w.Queued(ctx) // with no schedd to ask, the log has the last word
	if queued != "" && queued != w.Root.Executions[executions-1].DAGManID {
		return true
	}
	_, err := w.Look(ctx) // a short execution may have come and gone
	return err == nil && len(w.Root.Executions) > executions
}

func (w *watcher) pace() time.Duration {
	if !w.unreadableSince.IsZero() {
		return rereadPace
	}
	if w.report != nil && !w.report.Status.Ended() &&
		(w.report.Health != hfw.Healthy || w.report.JobsAtRisk.Alerted > 0 || w.state.Inspecting() || time.Since(w.lastFailure) < waryFor) {
		return max(waryPace, lookShare*w.lookCost)
	}
	return max(quietPace, lookShare*w.lookCost)
}
