package rootcause

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// testDomains tests the hosts of a site or domain as one, for pools whose hosts come and go after a job or two.
func (b *bench) testDomains() (found []*accusation) {
	domains := map[string][]int32{}
	for host, own := range b.byHost {
		if len(own) > 0 && !b.aside[host] {
			for _, domain := range b.domainsOf(int32(host)) {
				domains[domain] = append(domains[domain], int32(host))
			}
		}
	}
	for _, domain := range slices.Sorted(maps.Keys(domains)) {
		hosts := domains[domain]
		if len(hosts) < fewestNodes || len(hosts) == b.hostCount-len(b.accused) {
			continue
		}
		sample := b.sampleOf(hosts)
		slices.Sort(sample)
		restore := b.setAside(hosts)
		charges := slices.DeleteFunc(b.charges(sample, len(domains)), func(c charge) bool { return c.failures.rate() <= most })
		if c, r := b.hear(charges, false); r.sure {
			found = append(found, b.accuseDomain(domain, c, r)...)
		}
		restore()
	}
	return found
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
