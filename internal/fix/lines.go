package fix

import (
	"fmt"
	"slices"
	"stampede/internal/condor/classad"
	"stampede/internal/condor/submit"
	"strings"
)

func (f Fix) submitLines() []string {
	lines := []string{}
	switch f.Action {
	case Raise:
		lines = append(lines, f.Run.Overrides.Spell(*f.Limit).lines(f.Run.Version)...)
	case Exclude:
		lines = append(lines, f.Run.Overrides.Exclusion(f.Hosts, f.Sites)...)
	}
	return append(lines, f.Lines...)
}

// Requirements returns the expression that keeps jobs off hosts and sites.
func Requirements(hosts []string, sites []Site) string {
	named := make([]classad.Site, len(sites))
	for i, site := range sites {
		named[i] = classad.Site(site)
	}
	clauses := []string{classad.Exclusion(hosts), classad.SiteExclusion(named)}
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), " && ")
}

// Overrides are the attributes, in lower case, that some of a run's submit files may set by their own names, as in
// +Requirements. HTCondor then ignores the submit command, so lines to paste must set the attribute too.
type Overrides map[string]bool

// Exclusion returns the lines that add that expression to a submit file's own.
func (o Overrides) Exclusion(hosts []string, sites []Site) []string {
	clause := " && " + Requirements(hosts, sites)
	if o["requirements"] {
		return classad.AddToEither(clause)
	}
	return []string{classad.AddToRequirements(clause)}
}

// Spell returns the limit with lines that have effect.
func (o Overrides) Spell(l Limit) Limit {
	l.Forced = o[strings.ToLower(l.Attribute)]
	return l
}

// lines give a second request as a bare number, since units in it were misread before 25.6.1.
func (l Limit) lines(version string) []string {
	if l.Others > l.To { // one line would lower it for them
		return nil
	}
	if second := "retry_" + l.Command; l.Rare && !l.Forced && len(l.Ladder) == 0 && submit.CameIn(second) != "" && submit.Knows(version, second) {
		return []string{fmt.Sprintf("%s = %d", second, l.To)}
	}
	return l.Lines()
}

// Lines raise the limit for every job of a submit file. Its own further steps must stay above the request.
func (l Limit) Lines() []string {
	lines := []string{l.Line(l.To)}
	for _, command := range l.Ladder {
		lines = append(lines, fmt.Sprintf("%s = %d", command, 2*l.To))
	}
	return lines
}
