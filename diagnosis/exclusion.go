package diagnosis

import (
	"cmp"
	"slices"
	"stampede/internal/condor/classad"
	"stampede/internal/fix"
	"stampede/internal/problem"
	"stampede/internal/text/words"
	"stampede/rootcause"
	"strings"
)

// mostOfPool is the share of a pool beyond which an exclusion may starve the run.
const mostOfPool = 0.5

// exclusionOf returns nil if nothing is to be excluded.
func exclusionOf(findings rootcause.Findings, overrides fix.Overrides) *Exclusion {
	e := &Exclusion{Hosts: []string{}, Sites: []fix.Site{}}
	lost := 0
	for _, record := range findings.Sites {
		site := fix.Site{Name: record.Name, Attribute: record.Attribute}
		if domain, isDomain := strings.CutPrefix(record.Name, "*."); isDomain {
			site = fix.Site{Name: domain}
		} else if site.Attribute == "" {
			continue
		}
		if record.Verdict == rootcause.Exclude && classad.Site(site).Valid() {
			e.Sites, lost = append(e.Sites, site), lost+record.HostCount
		}
	}
	for _, host := range findings.Hosts {
		isAt := func(site fix.Site) bool {
			return site.Name == host.Site || site.Attribute == "" && strings.HasSuffix(host.Name, "."+site.Name)
		}
		if host.Verdict == rootcause.Exclude && classad.ValidHost(host.Name) && !slices.ContainsFunc(e.Sites, isAt) {
			e.Hosts, lost = append(e.Hosts, host.Name), lost+1
		}
	}
	if len(e.Hosts)+len(e.Sites) == 0 {
		return nil
	}
	slices.Sort(e.Hosts)
	slices.SortFunc(e.Sites, func(a, b fix.Site) int { return cmp.Compare(a.Name, b.Name) })
	return e.written(lost, len(findings.Hosts), overrides)
}

// written fills in the text, for an exclusion that loses so many of the hosts used.
func (e *Exclusion) written(lost, used int, overrides fix.Overrides) *Exclusion {
	e.PoolShare, e.SiteList = min(words.Share(lost, used), 1), strings.Join(e.list(), ",")
	e.Requirements = strings.Join(overrides.Exclusion(e.Hosts, e.Sites), "\n")
	e.PegasusProfile = "condor.requirements = " + fix.Requirements(e.Hosts, e.Sites)
	return e
}

func (e *Exclusion) list() []string {
	names := slices.Clone(e.Hosts)
	for _, site := range e.Sites {
		names = append(names, site.Name)
	}
	return names
}

func (e *Exclusion) names() string { return words.List(e.list()) }

// covers reports whether the exclusion takes in a host or site that the cause blames. e may be nil.
func (e *Exclusion) covers(cause rootcause.Cause) bool {
	if e == nil || !blamesHosts(cause) {
		return false
	}
	return slices.ContainsFunc(cause.Hosts, func(host string) bool { _, found := slices.BinarySearch(e.Hosts, host); return found }) ||
		slices.ContainsFunc(e.Sites, func(site fix.Site) bool {
			return slices.Contains(cause.Sites, site.Name) || slices.Contains(cause.Sites, "*."+site.Name)
		})
}

// exclude is the one fix for all bad hosts and sites. It stands even if their victims have passed elsewhere, since
// they will take more.
func (v adviser) exclude(groups []*group) (p proposal, found bool) {
	at := slices.IndexFunc(v.report.Causes, func(c rootcause.Cause) bool { return c.Stands && v.exclusion.covers(c) })
	if at < 0 {
		return p, false
	}
	var victims []victim
	for _, g := range groups {
		if g.onBadHosts {
			victims = g.victims
		}
	}
	p = proposal{Fix: Fix{Action: fix.Exclude, Hosts: v.exclusion.Hosts, Sites: v.exclusion.Sites, Targets: v.targets(victims)}, cause: v.report.Causes[at]}
	p.Restart = v.needsRestart(p.Targets)
	p.Automatic = v.exclusion.PoolShare <= mostOfPool && !(p.Restart && removedByPerson(victims))
	if v.exclusion.PoolShare > mostOfPool {
		p.Note = "That is most of the hosts it has used, so first check what the job needs of them."
	} else if len(victims) > 0 && victims[0].Answer.Problem == problem.WrongHardware {
		p.Note = "To cure it everywhere: " + victims[0].Answer.Advice
	}
	return p, true
}

// excludeSuspects is for jobs that get nowhere because of hosts against which the evidence is thin. A person decides.
func (v adviser) excludeSuspects(p *proposal, cause rootcause.Cause) bool {
	hosts := slices.DeleteFunc(slices.Clone(cause.Hosts), func(host string) bool { return !classad.ValidHost(host) })
	if len(hosts) == 0 || words.Share(len(hosts), len(v.report.Hosts)) > mostOfPool {
		return false
	}
	p.Action, p.Hosts = fix.Exclude, hosts
	p.Note = "The evidence is too thin for stampede mend to do so by itself."
	return true
}
