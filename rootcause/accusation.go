package rootcause

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"stampede/internal/words"
	"strings"
	"time"
)

// An accusation is the case against one host.
type accusation struct {
	ruling
	host   int32
	since  int32    // the first trial that it covers
	names  []string // the programs that fail there
	picky  bool     // others pass there
	domain string   // if the case is against the whole of one

	own, elsewhere tally
	evidence       string
}

func (a *accusation) covers(trial int32, name string) bool {
	return trial >= a.since && (!a.picky || slices.Contains(a.names, name))
}

func (a *accusation) key() causeKey {
	if a.picky {
		return causeKey{kind: KindJobNameOnHosts, label: words.List(a.names)}
	}
	return causeKey{kind: KindHost, label: a.domain}
}

func (b *bench) accuse(host int32, c *charge, r ruling) *accusation {
	a := &accusation{ruling: r, host: host, elsewhere: c.elsewhere}
	if c.onset {
		a.since = b.sightings[c.sample[0]].trial
	}
	b.findScope(a, c)
	what, when := "attempts", ""
	if a.picky {
		what = words.List(a.names) + " attempts"
	}
	if c.onset {
		when = " since " + words.Moment(time.UnixMilli(b.trials[a.since].start))
	}
	a.evidence = fmt.Sprintf("%d of %d %s failed here%s%s, against %d of %d of the same kind on other hosts.",
		a.own.events, a.own.n, what, when, b.manner(c), c.elsewhere.events, c.elsewhere.n)
	if moved := b.passedElsewhere(c); moved > 0 {
		a.evidence += fmt.Sprintf(" %s that failed here passed on a later try.", words.Count(moved, "job"))
	}
	switch {
	case r.recovered:
		a.evidence += " Its latest jobs have passed."
	case !r.sure:
		a.evidence += " That is too little to be sure."
	case r.verdict != Exclude:
		a.evidence += " Most jobs pass here all the same."
	}
	return a
}

// findScope tells a host that fails some programs from one that fails whatever runs there.
func (b *bench) findScope(a *accusation, c *charge) {
	byName, failing := map[string]tally{}, map[string]bool{}
	for _, number := range c.sample {
		s := &b.sightings[number]
		if t := &b.trials[s.trial]; b.resultOf(t) == passed || b.resultOf(t) == failed {
			count := byName[t.job.Name]
			count.add(s.through(anyFailure))
			byName[t.job.Name] = count
			failing[t.job.Name] = failing[t.job.Name] || s.through(c.lens) && c.isTroubled(s.stratum)
		}
	}
	var named, others tally
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		switch count := byName[name]; {
		case failing[name] && count.rate() > most:
			a.names, named = append(a.names, name), named.plus(count)
		case failing[name] || count.rate() <= most: // else it fails everywhere
			others = others.plus(count)
		}
	}
	a.picky = len(a.names) > 0 && logTail([]contrast{{named, named.plus(others)}}) <= logPickyLevel
	if a.own = named; !a.picky {
		a.own = named.plus(others)
	}
}

// uniteScopes lets a host that has run little but one program join the hosts where that program alone fails.
func (b *bench) uniteScopes() {
	picked := map[string]bool{}
	for _, a := range b.accused {
		if a.picky && len(a.names) == 1 {
			picked[a.names[0]] = true
		}
	}
	for _, a := range b.accused {
		a.picky = a.picky || len(a.names) == 1 && picked[a.names[0]]
	}
}

// manner says how most of the charged failures went, if they went alike.
func (b *bench) manner(c *charge) string {
	var times []float32
	var statuses []int32
	var quick tally
	for _, number := range c.sample {
		if s := &b.sightings[number]; s.through(c.lens) && c.isTroubled(s.stratum) {
			times, statuses = append(times, b.trials[s.trial].ran), append(statuses, b.trials[s.trial].status)
			quick.add(s.through(quickFailure))
		}
	}
	var said []string
	status := median(statuses) // a value that most have is the median
	if first, _ := slices.BinarySearch(statuses, status); statuses[min(first+len(statuses)/2, len(statuses)-1)] == status {
		said = append(said, b.statuses.keys[status])
	}
	if quick.rate() > most {
		said = append(said, "within "+span(float64(max(median(times), 1))))
	}
	if len(said) == 0 {
		return ""
	}
	return " (typically " + strings.Join(said, ", ") + ")"
}

func span(seconds float64) string { return words.Span(time.Duration(seconds * float64(time.Second))) }

func (b *bench) passedElsewhere(c *charge) int {
	units := map[int32]bool{}
	for _, number := range c.sample {
		if s := &b.sightings[number]; s.through(anyFailure) && b.units[s.unit].passed {
			units[s.unit] = true
		}
	}
	return len(units)
}

// accuseDomain passes the case against a domain on to those of its hosts that failed most of their jobs. It needs
// most of the domain's hosts to be such; else a few of them are the better explanation.
func (b *bench) accuseDomain(domain string, c *charge, r ruling) (found []*accusation) {
	byHost := map[int32]tally{}
	for _, number := range c.sample {
		if s := &b.sightings[number]; c.isTroubled(s.stratum) && !s.young {
			count := byHost[s.host]
			count.add(s.through(anyFailure))
			byHost[s.host] = count
		}
	}
	whole := b.accuse(none, c, r)
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		if own := byHost[host]; own.rate() > most {
			a := *whole
			a.host, a.domain, a.own = host, domain, own
			if own.events < 2 || own.events < own.n || c.failures.rate() < wholeDomain {
				a.verdict = Suspect
			}
			a.evidence = fmt.Sprintf("%d of %d attempts failed here, and %d of %d on all hosts of %s, against %d of %d of the "+
				"same kind elsewhere.", own.events, own.n, whole.own.events, whole.own.n, domain, c.elsewhere.events, c.elsewhere.n)
			found = append(found, &a)
		}
	}
	if len(found) < fewestDomainHosts || float64(len(found)) < wholeDomainHosts*float64(len(byHost)) {
		return nil
	}
	return found
}

const (
	logPickyLevel     = -3   // about 1 in 20: that a host's failures fall on some programs by chance
	fewestDomainHosts = 5    // fewer are tested one by one, or as a group
	wholeDomainHosts  = 0.75 // the share of a domain's hosts that must be failing
	wholeDomain       = 0.95 // the share of its jobs that must fail, for a host to be excluded on two failures of its own
)

// domainsOf returns the groups that a host belongs to: its site, and its DNS domain, subnet or family of names.
func (s *survey) domainsOf(host int32) []string {
	record := &s.hosts[host]
	domains := []string{domainOf(record.name)}
	if s.reached(record.siteKnown) {
		domains = append(domains, "site "+record.site)
	}
	return domains
}

func domainOf(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		subnet, _ := address.Prefix(max(24, address.BitLen()/2))
		return subnet.String()
	}
	if _, domain, found := strings.Cut(host, "."); found {
		return "*." + domain
	}
	if dash := strings.LastIndexByte(host, '-'); dash > 0 {
		return host[:dash+1] + "*"
	}
	return strings.TrimRight(host, "0123456789") + "*"
}

// hostRecords returns every host that a job has started on, the worst first.
func (t *Tracker) hostRecords() []Host {
	hosts := make([]Host, 0, len(t.hosts))
	for i, record := range t.hosts {
		speed := t.survey.speeds[int32(i)]
		host := Host{Name: record.name, Site: record.site, Attempts: record.attempts, Failures: record.failures,
			Verdict: OK, Slowdown: speed.slowdown}
		if a := t.survey.accused[int32(i)]; a != nil {
			host.Verdict, host.Evidence = a.verdict, a.evidence
		} else if speed.evidence != "" {
			host.Verdict, host.Evidence = Slow, speed.evidence
		}
		hosts = append(hosts, host)
	}
	slices.SortFunc(hosts, func(a, b Host) int {
		if a.Verdict != b.Verdict {
			return b.Verdict.rank() - a.Verdict.rank()
		}
		return cmp.Or(b.Failures-a.Failures, strings.Compare(a.Name, b.Name))
	})
	return hosts
}
