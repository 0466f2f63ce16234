package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"stampede/diagnosis"
	"stampede/internal/alert"
	"stampede/internal/cli"
	"stampede/internal/condor/classad"
	"stampede/internal/follow"
	"stampede/internal/remedy"
	"stampede/internal/remedy/watch"
	"stampede/internal/text/words"
	"stampede/rootcause"
	"strings"
	"time"
)

type excludeCommand struct {
	Host   []string `placeholder:"NAME" help:"Exclude this host and not those to blame; with --undo, readmit it."`
	Site   []string `placeholder:"NAME" help:"The same for a site: its name, *.DOMAIN, or ATTRIBUTE=NAME if the logs do not have it."`
	Apply  bool     `xor:"action" help:"Edit the submit files and the queued jobs."`
	Undo   bool     `xor:"action" help:"Take the exclusion out of them again."`
	DryRun bool     `help:"Show what --apply or --undo would do, and change nothing."`
	targetFlags
}

func (*excludeCommand) Help() string {
	return `Without --apply or --undo, nothing is changed. Run it as the workflow's owner, on the submit host.
It exits 1 if the change does not reach every job, and says what to do.

Examples:

    stampede exclude run0001                      show the hosts to blame, and the cost of losing them
    stampede exclude --apply run0001              keep queued jobs, retries and later jobs off them
    stampede exclude --host n7.example.org --apply run0001
    stampede exclude --site Lakeside --apply run0001
    stampede exclude --undo run0001`
}

func (c *excludeCommand) Run(ctx context.Context, log *slog.Logger) error {
	target, err := c.open()
	if err != nil {
		return err
	}
	acting := (c.Apply || c.Undo) && !c.DryRun
	if acting {
		if err := target.CheckOwner(); err != nil {
			return err
		}
	}
	found, blamed := rootcause.Findings{}, &diagnosis.Exclusion{}
	run, err := target.Look(ctx)
	if err == nil {
		report := target.Report(time.Now())
		found, blamed = report.Findings, cmp.Or(report.Advice.Exclusion, blamed)
	} else if !errors.Is(err, follow.ErrNotStarted) {
		return err
	}
	request := remedy.Request{Live: run != nil && !run.Status().Ended(), AskPool: !c.NoPool}
	hosts, err := c.choose(found.Hosts, blamed, target.Hosts(), log)
	if err != nil {
		return err
	}
	hosts = append(c.chooseSites(blamed, target), hosts...)
	if c.Undo {
		request.Lift, request.LiftAll = hosts, !c.names()
	} else {
		request.Add = hosts
	}
	plan, err := target.PlanExclusion(ctx, request)
	if errors.Is(err, remedy.ErrNoMachineLeft) {
		return fmt.Errorf("%w; to exclude all the same, add --no-pool", err)
	} else if err != nil && request.Live && !acting {
		request.Live = false
		queueErr := err
		if plan, err = target.PlanExclusion(ctx, request); err == nil {
			log.Warn("queued jobs are not counted", "error", cli.Plain(queueErr.Error()))
		}
	}
	if err == nil && acting {
		err = plan.Apply(ctx)
	}
	if err != nil {
		return err
	}
	c.describe(plan, found, target)
	c.account(plan, acting, request.Live)
	offQueue := request.Live && !plan.InQueue && len(plan.Before)+len(plan.After) > 0
	if acting && (offQueue || slices.ContainsFunc(plan.Gaps, remedy.Gap.Open)) {
		return cli.ErrTrouble
	}
	return nil
}

func (c *excludeCommand) names() bool { return len(c.Host)+len(c.Site) > 0 }

// chooseSites returns the places of the sites that were named, or else of those to blame.
func (c *excludeCommand) chooseSites(blamed *diagnosis.Exclusion, target *watch.Target) (places []string) {
	for _, name := range c.Site {
		places = append(places, sitePlace(name, target))
	}
	for _, site := range blamed.Sites {
		if !c.names() {
			places = append(places, remedy.PlaceOf(site))
		}
	}
	return places
}

// sitePlace names a site by the attribute that the run's logs have it under, or else the others of its sites.
func sitePlace(name string, target *watch.Target) string {
	if attribute, value, given := strings.Cut(name, "="); given {
		return remedy.SitePlace(value, attribute)
	}
	var attribute string
	for place := range target.Starts {
		if strings.EqualFold(place.Site, name) {
			return remedy.SitePlace(place.Site, place.SiteAttribute)
		}
		if strings.HasSuffix(place.Host, "."+name) && strings.Contains(name, ".") {
			name = "*." + name
		}
		attribute = cmp.Or(attribute, place.SiteAttribute)
	}
	return remedy.SitePlace(name, attribute)
}

// choose returns the hosts that were named, by the names that the logs have for them, or else those to blame.
func (c *excludeCommand) choose(records []rootcause.Host, blamed *diagnosis.Exclusion, used map[string]bool, log *slog.Logger) ([]string, error) {
	var hosts []string
	for _, name := range c.Host {
		if err := remedy.CheckHost(name); err != nil {
			return nil, err
		}
		switch full := fullNames(name, used); {
		case len(full) == 0:
			hosts = append(hosts, name)
		case c.Undo && len(full) == 1:
			hosts = append(hosts, name, full[0]) // it may have been excluded before the logs had its full name
		case len(full) == 1:
			hosts = append(hosts, full[0])
		default:
			return nil, fmt.Errorf("%s could be any of %s; give the full name", name, words.List(full))
		}
	}
	for _, record := range records {
		switch {
		case c.names() || record.Verdict != rootcause.Exclude:
		case slices.Contains(blamed.Hosts, record.Name): // the others go with their sites
			hosts = append(hosts, record.Name)
		case !classad.ValidHost(record.Name):
			log.Warn("left out, since it is not a host name", "host", cli.Plain(record.Name))
		}
	}
	return hosts, nil
}

// fullNames returns the hosts that a name without a domain may stand for, unless a host has just that name.
func fullNames(name string, used map[string]bool) (full []string) {
	name = strings.ToLower(name)
	for host := range used {
		short, _, _ := strings.Cut(host, ".")
		if _, err := netip.ParseAddr(host); err != nil && short == name && !used[name] {
			full = append(full, host)
		}
	}
	slices.Sort(full)
	return full
}

// describe prints the exclusion and its cost.
func (c *excludeCommand) describe(plan *remedy.Exclusion, found rootcause.Findings, target *watch.Target) {
	if len(plan.After) == 0 {
		return
	}
	used, barred := target.Hosts(), map[string]bool{}
	for place := range target.Starts {
		if host := strings.ToLower(place.Host); used[host] && remedy.Covers(plan.After, host, place.Site) {
			barred[host] = true
		}
	}
	lost, passedThere, passed := len(barred), 0, 0
	evidence := map[string]string{}
	for _, record := range found.Hosts {
		name := strings.ToLower(record.Name)
		evidence[name] = alert.Evidence(record)
		if passed += record.Attempts - record.Failures; barred[name] {
			passedThere += record.Attempts - record.Failures
		}
	}
	for _, site := range found.Sites {
		evidence[site.Name] = cmp.Or(site.Evidence, fmt.Sprintf("%d of %d starts failed", site.Failures, site.Attempts))
	}
	if _, sites := remedy.SplitPlaces(plan.After); len(sites) > 0 {
		fmt.Println("Hosts and sites to keep off:")
	} else {
		fmt.Println("Hosts to keep off:")
	}
	for _, name := range remedy.PlaceNames(plan.After) {
		printPlain("  %s: %s", name, cmp.Or(evidence[name], "no start has ended there; the name must be as condor_status gives it"))
	}
	if len(used) > 0 {
		printPlain("Cost: %d of the %d hosts that this run has used (%d%%), which ran %d of its %d successful starts.",
			lost, len(used), 100*lost/len(used), passedThere, passed)
	}
	if 2*lost > len(used) {
		fmt.Println("That is more than half of them, so jobs may wait long or find no host.")
	}
	printPlain("For a submit file, just before its queue statement:")
	for _, line := range target.ExclusionLines(plan.After) {
		printPlain("  %s", line)
	}
}

// account prints what was done, or would be.
func (c *excludeCommand) account(plan *remedy.Exclusion, acted, live bool) {
	edits := plan.Edits()
	switch changes := len(plan.Files)+plan.QueuedJobs > 0; {
	case !changes && len(plan.After) > 0 && slices.ContainsFunc(plan.Gaps, remedy.Gap.Open):
		fmt.Println("Nothing was changed.")
	case !changes && len(plan.After) > 0:
		fmt.Println("No submit file or queued job needs an edit.")
	case !changes && c.Undo:
		fmt.Println("There is nothing to undo.")
	case !changes:
		fmt.Println("No host is to blame, so there is nothing to exclude. To name one yourself, use --host or --site.")
	case acted && c.Undo:
		printPlain("Restored %s.", edits)
	case acted && live:
		printPlain("Edited %s. Jobs that are running there now will run to their end.", edits)
	case acted:
		printPlain("Edited %s.", edits)
	case c.Undo:
		printPlain("Nothing was changed. --undo would restore %s.", edits)
	default:
		printPlain("Nothing was changed. --apply would edit %s.", edits)
	}
	if live && !plan.InQueue {
		fmt.Println("No job in this queue writes the directory's logs, so no queued job is reached; run this on the submit host.")
	}
	for _, file := range plan.Shared {
		printPlain("Outside the submit directory, so the edit holds for any other workflow that uses it: %s", file)
	}
	for _, gap := range plan.Gaps {
		if gap.Open() {
			printPlain("Not reached: %s.", gap)
		} else {
			printPlain("Perhaps not reached: %s.", gap)
		}
	}
}

// printPlain prints one line that holds text from logs.
func printPlain(format string, arguments ...any) {
	fmt.Println(cli.Plain(fmt.Sprintf(format, arguments...)))
}
