// Package classad writes the HTCondor expressions that keep jobs off hosts, and reads plain values. It decides a
// condition only where a few known numbers settle it.
//
// A host's name may come from a job's own output, so only names that can mean nothing else in a ClassAd, a submit
// file or a shell are ever written.
package classad

import (
	"net/netip"
	"regexp"
	"strings"
)

var plainHost = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}$`)

// ValidHost reports whether the name is a plain host name or IPv4 address.
func ValidHost(name string) bool { return plainHost.MatchString(name) }

// AddToRequirements returns the line of a submit file that adds a clause, such as " && x", to the requirements that
// earlier lines have set, if any. HTCondor lets +Requirements override it.
func AddToRequirements(clause string) string {
	return "requirements = ($(requirements:true))" + clause
}

// AddToEither returns lines that add the clause however the file spells its requirements.
func AddToEither(clause string) []string {
	return []string{"if defined MY.Requirements", "MY.Requirements = ($(MY.Requirements))" + clause, "else", AddToRequirements(clause), "endif"}
}

// Exclusion returns an expression that is true on every machine but the given ones. It leaves out names that are not
// valid, and is empty if none is.
func Exclusion(hosts []string) string {
	var clauses []string
	for _, host := range hosts {
		if !ValidHost(host) {
			continue
		}
		if _, err := netip.ParseAddr(host); err == nil {
			// The logs knew only the address, which a machine advertises as <address:port?...>.
			clauses = append(clauses, `(regexp("^<`+strings.ReplaceAll(host, ".", "[.]")+`:", TARGET.MyAddress) =!= true)`)
		} else {
			// == ignores letter case, as host names do; =!= would not.
			clauses = append(clauses, `((TARGET.Machine == "`+host+`") =!= true)`)
		}
	}
	return strings.Join(clauses, " && ")
}
