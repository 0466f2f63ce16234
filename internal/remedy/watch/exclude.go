package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"stampede/diagnosis"
	"stampede/internal/alert"
	"stampede/internal/fix"
	"stampede/internal/remedy"
	"stampede/internal/remedy/lifecycle"
	"stampede/internal/text/words"
	"stampede/rootcause"
	"stampede/workflow"
	"strings"
	"time"
)

const (
	// While some jobs are beyond the submit files' reach, or a host waits for room, the exclusion is renewed at this
	// pace, or more slowly if that would take more than a twentieth of the time.
	sweepPace  = 2 * time.Second
	sweepShare = 20

	strandedPace = time.Minute // at which an exclusion that would leave jobs with no machine is weighed again

	reviewAfter = 30 // attempts, which is enough to compare two failure rates by eye
)

// excluder keeps the run's jobs off the hosts and sites that are shown to be bad.
type excluder struct {
	*subject
	*exclusionState
	exclusions
	enabled                  bool // otherwise it only learns of the exclusion in force, for a restart
	askPool, restarts, mends bool
	tracker                  *alert.Tracker
}

// exclusionState is what an excluder stores.
type exclusionState struct {
	Excluded  []string                   `json:"excluded"`  // by the watcher, which lifts no one else's exclusion
	Excluding []string                   `json:"excluding"` // in lower case, while the files are being edited
	Reviews   []exclusionRecord          `json:"reviews"`   // exclusions whose effect has yet to be reported
	Cycles    map[string]*lifecycle.Host `json:"cycles"`    // by place
}

func (e *excluder) act(ctx context.Context, now time.Time) (resubmitted bool, err error) {
	// Once the run has ended, an exclusion is of use only to the failed jobs that are submitted again.
	if e.Root.Status().Ended() && (!remedy.HasFailed(e.Root) || !e.restarts) || !e.enabled && !e.restarts {
		return false, nil
	}
	return false, e.exclude(ctx, now, false)
}

// exclusions is what the watcher last saw of the exclusion in force, whoever made it.
type exclusions struct {
	inForce     []string
	unreachable map[string]bool // nodes
	asked       []string        // for, whether or not there was room
	family      int             // workflows that there were
	nextSweep   time.Time       // zero if none is needed
}

// exclusionRecord is how things stood when hosts were excluded.
type exclusionRecord struct {
	Hosts    []string                `json:"hosts"`
	Attempts diagnosis.AttemptCounts `json:"attempts"`
	There    int                     `json:"attempts_there"`
}

// accused is a host or a site that is shown to be bad.
type accused struct{ Name, evidence string } // Name is its place

// wanted returns the places to add, worst first, and those whose time is up.
func (e *excluder) wanted(now time.Time) (add []accused, lift []string) {
	if !e.enabled {
		return nil, nil
	}
	consider := func(place string, record *lifecycle.Host, verdict rootcause.Verdict, evidence string) {
		barred, ours := record != nil && record.State == lifecycle.Excluded, slices.Contains(e.Excluded, place)
		switch {
		case ours && !barred:
			lift = append(lift, place)
		case ours || !barred || verdict != rootcause.Exclude:
		case remedy.ValidPlace(place):
			add = append(add, accused{place, evidence})
		default:
			e.sayOnce("not excluding %.80q: it is not a plain name", remedy.PlaceName(place))
		}
	}
	var sites []string
	if exclusion := e.report.Advice.Exclusion; exclusion != nil {
		sites = placesOf(fix.Fix{Sites: exclusion.Sites})
	}
	for _, site := range e.report.Sites {
		if place := remedy.SitePlace(site.Name, site.Attribute); slices.Contains(sites, place) || e.Cycles[place] != nil {
			record := e.observe(place, lifecycle.Evidence{Verdict: site.Verdict, Attempts: site.Attempts, Failures: site.Failures}, now)
			consider(place, record, site.Verdict, site.Evidence)
		}
	}
	for _, host := range e.report.Hosts {
		record, verdict, evidence := e.tracker.Inspected[host.Name], host.Verdict, alert.Evidence(host)
		if cause := e.namedByFix(host); cause != "" || e.Cycles[host.Name] != nil && verdict != rootcause.Exclude {
			if cause != "" {
				verdict, evidence = rootcause.Exclude, cause
			}
			record = e.observe(host.Name, lifecycle.Evidence{Verdict: verdict, Attempts: host.Attempts, Failures: host.Failures}, now)
		}
		// A job could print a name with a colon, to pass for a site.
		if !strings.Contains(host.Name, ":") && (slices.Contains(e.Excluded, host.Name) || !remedy.Covers(sites, host.Name, host.Site)) {
			consider(host.Name, record, verdict, evidence)
		}
	}
	return add, lift
}

// observe moves on the life cycle of a place that the alerts do not follow.
func (e *excluder) observe(place string, evidence lifecycle.Evidence, now time.Time) *lifecycle.Host {
	if e.Cycles == nil {
		e.Cycles = map[string]*lifecycle.Host{}
	}
	if e.Cycles[place] == nil {
		e.Cycles[place] = lifecycle.New(remedy.PlaceName(place), now)
	}
	e.Cycles[place].Observe(now, evidence)
	return e.Cycles[place]
}

// namedByFix returns why a fix excludes a host with no such verdict, as one on which jobs hang, or "".
func (e *excluder) namedByFix(host rootcause.Host) string {
	for _, f := range e.report.Advice.Fixes {
		if e.mends && f.Automatic && f.Action == fix.Exclude && host.Verdict != rootcause.Exclude && slices.Contains(f.Hosts, host.Name) {
			return f.Cause
		}
	}
	return ""
}

// keepsOff reports whether all the places are excluded, by the watcher or by anyone else.
func (e *excluder) keepsOff(places []string) bool {
	return len(places) > 0 && !slices.ContainsFunc(places, func(place string) bool {
		return !slices.ContainsFunc(e.inForce, func(other string) bool { return strings.EqualFold(place, other) })
	})
}

// endedWhereExcluded reports whether an attempt ended at a place that its job is now kept off.
func (e *excluder) endedWhereExcluded(a *workflow.Attempt) bool {
	host, site := a.Host, ""
	if starts := a.Starts(); len(starts) > 0 {
		host, site = cmp.Or(host, starts[len(starts)-1].Host), starts[len(starts)-1].Site
	}
	return remedy.Covers(e.inForce, host, site) && !e.unreachable[a.Job.Node]
}

// exclude brings the exclusion in line with the hosts' states, and extends it to new sub-workflows. It does nothing
// if nothing has changed, unless forced to look.
func (e *excluder) exclude(ctx context.Context, now time.Time, force bool) error {
	add, lift := e.wanted(now)
	request := remedy.Request{Lift: lift, Live: !e.Root.Status().Ended() && !e.dryRun}
	for _, host := range add {
		request.Add = append(request.Add, host.Name)
	}
	family := len(e.Root.Family())
	changed := len(lift) > 0 || slices.ContainsFunc(request.Add, func(host string) bool { return !slices.Contains(e.asked, host) })
	sweep := e.family == 0 || family > e.family && len(e.inForce) > 0 || !e.nextSweep.IsZero() && now.After(e.nextSweep)
	if !force && !changed && !sweep {
		return nil
	}
	if e.dryRun { // the files do not have what it would have done so far
		request.Add = slices.Concat(slices.DeleteFunc(slices.Clone(e.Excluded), in(lift)), request.Add)
	}
	request.Room, request.SiteRoom, request.AskPool = new(len(e.Hosts())/2), new(len(e.report.Sites)/2), e.askPool
	plan, err := e.PlanExclusion(ctx, request)
	if errors.Is(err, remedy.ErrNoMachineLeft) {
		e.sayOnce("not excluding %s: some queued jobs %v", words.List(remedy.PlaceNames(request.Add)), remedy.ErrNoMachineLeft)
		e.asked, e.family, e.nextSweep = request.Add, family, now.Add(strandedPace)
		return nil
	} else if err != nil {
		return err
	}
	if e.enabled && !e.dryRun && len(plan.Files)+plan.QueuedJobs > 0 {
		if err := e.apply(ctx, plan); err != nil {
			return err
		}
	}
	e.exclusions = exclusions{inForce: plan.After, unreachable: map[string]bool{}, asked: request.Add, family: family}
	if waiting := e.tell(plan, add, lift); waiting || len(plan.Gaps) > 0 {
		e.nextSweep = now.Add(max(sweepPace, sweepShare*time.Since(now)))
	}
	return nil
}

// apply stores which hosts are about to be the watcher's to lift, in case it is killed before it can say that they are.
func (e *excluder) apply(ctx context.Context, plan *remedy.Exclusion) error {
	for _, host := range plan.After {
		if !slices.Contains(plan.Before, host) && !slices.Contains(e.Excluding, host) {
			e.Excluding = append(e.Excluding, host)
		}
	}
	if err := e.commit(); err != nil {
		return err
	}
	return plan.Apply(ctx)
}

// tell records and prints what a plan did, and reports whether a host had to be left out.
func (e *excluder) tell(plan *remedy.Exclusion, add []accused, lift []string) (waiting bool) {
	e.Excluded = slices.DeleteFunc(e.Excluded, in(lift))
	for _, host := range lift {
		e.say("%s %s: its exclusion has run out", e.verb("readmitted", "would readmit"), remedy.PlaceName(host))
	}
	var added []string
	for _, host := range add {
		same := func(place string) bool { return strings.EqualFold(place, host.Name) }
		switch name := remedy.PlaceName(host.Name); {
		case !slices.ContainsFunc(plan.After, same):
			e.sayOnce("not excluding %s: that would be more than half of the %s that this run has used", name,
				map[bool]string{true: "hosts", false: "sites"}[name == host.Name])
			waiting = true
		case !slices.ContainsFunc(plan.Before, same) || slices.ContainsFunc(e.Excluding, same):
			added = append(added, host.Name)
			e.say("%s %s in %s: %s",
				e.verb("excluded", "would exclude"), name, plan.Edits(), host.evidence)
		}
	}
	if e.Excluded, e.Excluding = append(e.Excluded, added...), nil; len(added) > 0 && !e.dryRun {
		e.Reviews = append(e.Reviews, exclusionRecord{added, e.starts(), e.attemptsOn(added)})
	}
	for _, file := range plan.Shared {
		e.sayOnce("%s is outside the submit directory, so an edit holds for any other workflow that uses it", file)
	}
	for _, gap := range plan.Gaps {
		e.sayOnce("the exclusion may not reach %s", gap)
		for _, node := range gap.Nodes {
			e.unreachable[path.Base(node)] = gap.Certain
		}
	}
	return waiting
}

// review says whether each exclusion helped, once there is enough to go by or there will be no more.
func (e *excluder) review(ended bool) {
	e.Reviews = slices.DeleteFunc(e.Reviews, func(r exclusionRecord) bool {
		before := r.Attempts.Failed + r.Attempts.Succeeded
		now := e.starts()
		there := max(0, e.attemptsOn(r.Hosts)-r.There) // which tell nothing of how the other hosts do
		failed := max(0, now.Failed-r.Attempts.Failed-there)
		since := failed + max(0, now.Succeeded-r.Attempts.Succeeded)
		if mayGoOn := since == 0 && e.restarts && remedy.HasFailed(e.Root); since < reviewAfter && (!ended || mayGoOn) {
			return false
		}
		verdict := "did not help"
		if since == 0 {
			verdict = "came too late to matter"
		} else if failed*before < r.Attempts.Failed*since {
			verdict = "helped"
		}
		var stragglers string
		if there > 0 {
			stragglers = fmt.Sprintf("; %d more ended there", there)
		}
		e.say("excluding %s %s: %d of %d starts failed before, and %d of %d elsewhere since%s",
			strings.Join(remedy.PlaceNames(r.Hosts), ", "), verdict, r.Attempts.Failed, before, failed, since, stragglers)
		return true
	})
}

// starts counts as the hosts' records do, to which a requeue and a lost start are failures too.
func (e *excluder) starts() (counts diagnosis.AttemptCounts) {
	for _, host := range e.report.Hosts {
		counts.Failed, counts.Succeeded = counts.Failed+host.Failures, counts.Succeeded+host.Attempts-host.Failures
	}
	return counts
}

func (e *excluder) attemptsOn(hosts []string) (attempts int) {
	for _, host := range e.report.Hosts {
		if slices.Contains(hosts, host.Name) {
			attempts += host.Attempts
		}
	}
	for _, site := range e.report.Sites {
		if slices.Contains(hosts, remedy.SitePlace(site.Name, site.Attribute)) {
			attempts += site.Attempts
		}
	}
	return attempts
}

func in(names []string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}
