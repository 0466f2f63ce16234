package rootcause

import (
	"fmt"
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

	charge         *charge // until it has been put into words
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
	a := &accusation{ruling: r, host: host, charge: c, elsewhere: c.elsewhere}
	if c.onset {
		a.since = b.sightings[c.sample[0]].trial
	}
	b.findScope(a, c)
	return a
}

// wordAccusations writes the evidence against single hosts, in which only sound hosts serve for comparison.
func (b *bench) wordAccusations() {
	for host := range b.accused {
		if !b.aside[host] {
			b.setAside([]int32{host})
		}
	}
	b.uniteScopes()
	for _, a := range b.accused {
		if a.domain == "" {
			if sound := b.compare(a.charge.sample, a.charge.lens).elsewhere; sound.n > 0 {
				a.elsewhere = sound
			}
			b.word(a, a.charge)
		}
		a.charge = nil
	}
}

func (b *bench) word(a *accusation, c *charge) {
	what, when := "attempts", ""
	if a.picky {
		what = words.List(a.names) + " attempts"
	}
	if c.onset {
		when = " since " + words.Moment(time.UnixMilli(b.trials[a.since].start))
	}
	a.evidence = fmt.Sprintf("%d of %d %s failed here%s%s, against %d of %d of the same kind on other hosts.",
		a.own.events, a.own.n, what, when, b.manner(c), a.elsewhere.events, a.elsewhere.n)
	if moved := b.passedLater(c); moved > 0 {
		a.evidence += fmt.Sprintf(" %s that failed here passed on a later try.", words.Count(moved, "job"))
	}
	switch {
	case a.recovered:
		a.evidence += " Its latest jobs have passed."
	case !a.sure:
		a.evidence += " That is too little to be sure."
	case a.verdict != Exclude:
		a.evidence += " Most jobs pass here all the same."
	}
}

// logPickyLevel is about 1 in 20: the chance that a host's failures fall on some of its programs by accident.
const logPickyLevel = -3

// findScope tells a host that fails some programs from one that fails whatever runs there. Programs that passed before
// the trouble began show neither: the host may have gone bad since.
func (b *bench) findScope(a *accusation, c *charge) {
	ended := slices.DeleteFunc(slices.Clone(c.sample), func(number int32) bool {
		how := b.resultOf(&b.trials[b.sightings[number].trial])
		return how != passed && how != failed
	})
	nameOf := func(number int32) string { return b.trials[b.sightings[number].trial].job.Name }
	byName, charged := map[string]tally{}, map[string]bool{}
	for _, number := range ended {
		s, name := &b.sightings[number], nameOf(number)
		byName[name] = byName[name].plus(tally{1, count(s.through(anyFailure))})
		charged[name] = charged[name] || s.through(c.lens) && c.isTroubled(s.stratum)
	}
	inNames := 0
	for name, own := range byName {
		inNames += own.events * count(charged[name] && own.rate() > most)
	}
	var named, before, after tally
	for _, number := range ended {
		name, isFailure := nameOf(number), b.sightings[number].through(anyFailure)
		switch mostFail := byName[name].rate() > most; {
		case mostFail && !charged[name]: // it fails everywhere
		case mostFail:
			named.add(isFailure)
			if !slices.Contains(a.names, name) {
				a.names = append(a.names, name)
			}
		case named.events <= inNames/4: // programs overlap, so the trouble may not have begun
			before.add(isFailure)
		default:
			after.add(isFailure)
		}
	}
	slices.Sort(a.names)
	others := before.plus(after)
	a.picky = after.rate() < most && after.n > 0 && logTail([]contrast{{named, named.plus(others)}}) <= logPickyLevel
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

func (b *bench) passedLater(c *charge) int {
	units := map[int32]bool{}
	for _, number := range c.sample {
		if s := &b.sightings[number]; s.through(anyFailure) && b.units[s.unit].passed {
			units[s.unit] = true
		}
	}
	return len(units)
}
