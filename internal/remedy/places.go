package remedy

import (
	"fmt"
	"slices"
	"stampede/internal/condor/classad"
	"stampede/internal/fix"
	"strings"
)

// A place is what jobs can be kept off: a host's name, or a site as ATTRIBUTE:NAME, or a domain as :NAME.

// SitePlace returns the place of a site as reports name it, where a domain is *.example.org. A site whose attribute is
// not known is taken to be a pilot pool's.
func SitePlace(name, attribute string) string {
	if domain, isDomain := strings.CutPrefix(name, "*."); isDomain {
		return ":" + domain
	}
	if attribute == "" {
		attribute = "GLIDEIN_Site"
	}
	return attribute + ":" + name
}

// PlaceOf returns the place of a fix's site.
func PlaceOf(site fix.Site) string { return site.Attribute + ":" + site.Name }

func siteAt(place string) (classad.Site, bool) {
	attribute, name, isSite := strings.Cut(place, ":")
	return classad.Site{Name: name, Attribute: attribute}, isSite
}

// PlaceName returns a place as reports name it.
func PlaceName(place string) string {
	switch site, isSite := siteAt(place); {
	case !isSite:
		return place
	case site.Attribute == "":
		return "*." + site.Name
	default:
		return site.Name
	}
}

// PlaceNames is PlaceName for each place.
func PlaceNames(places []string) (names []string) {
	for _, place := range places {
		names = append(names, PlaceName(place))
	}
	return names
}

// CheckHost returns an error unless the name can be written in an expression.
func CheckHost(name string) error {
	if !classad.ValidHost(name) {
		return fmt.Errorf("%.80q is not a host name; a name has only letters, digits, dots, - and _", name)
	}
	return nil
}

func checkPlace(place string) error {
	site, isSite := siteAt(place)
	if !isSite {
		return CheckHost(place)
	} else if !site.Valid() {
		return fmt.Errorf("%.80q is not the name of a site; a name has only letters, digits, blanks, dots, - and _", site.Name)
	}
	return nil
}

// ValidPlace reports whether jobs can be kept off it.
func ValidPlace(place string) bool { return checkPlace(place) == nil }

// placeSet returns the valid places, sorted, once each, with hosts in lower case.
func placeSet(lists ...[]string) []string {
	places := slices.DeleteFunc(slices.Concat(lists...), func(place string) bool { return !ValidPlace(place) })
	for i, place := range places {
		if _, isSite := siteAt(place); !isSite {
			places[i] = strings.ToLower(place)
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// SplitPlaces tells the hosts from the sites.
func SplitPlaces(places []string) (hosts []string, sites []fix.Site) {
	for _, place := range places {
		if site, isSite := siteAt(place); isSite {
			sites = append(sites, fix.Site(site))
		} else {
			hosts = append(hosts, place)
		}
	}
	return hosts, sites
}

// Covers reports whether one of the places takes in a host, which is at that site if its site is known.
func Covers(places []string, host, siteName string) bool {
	return slices.ContainsFunc(places, func(place string) bool {
		switch site, isSite := siteAt(place); {
		case !isSite:
			return strings.EqualFold(place, host)
		case site.Attribute == "":
			return strings.HasSuffix(strings.ToLower(host), "."+strings.ToLower(site.Name))
		default:
			return strings.EqualFold(site.Name, siteName)
		}
	})
}

// KeepOff returns an expression that is true everywhere but at the places.
func KeepOff(places []string) string { return fix.Requirements(SplitPlaces(places)) }
