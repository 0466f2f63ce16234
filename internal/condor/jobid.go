// Package condor holds what HTCondor's file formats share. Each format has a package of its own below this one,
// which parses text and opens no file by itself.
package condor

import (
	"strconv"
	"strings"
)

// JobID names one proc of an HTCondor job. NOOP nodes differ in Subproc alone.
type JobID struct{ Cluster, Proc, Subproc int32 }

// String returns cluster.proc.
func (id JobID) String() string {
	return strconv.Itoa(int(id.Cluster)) + "." + strconv.Itoa(int(id.Proc))
}

// CutJobID reads the "(cluster.proc)" or "(cluster.proc.subproc)" that text begins with.
func CutJobID(text string) (id JobID, rest string, ok bool) {
	inside, rest, closed := strings.Cut(text, ")")
	inside, opened := strings.CutPrefix(inside, "(")
	if !opened || !closed || !strings.Contains(inside, ".") {
		return JobID{}, text, false
	}
	for _, field := range []*int32{&id.Cluster, &id.Proc, &id.Subproc} {
		var part string
		if part, inside, _ = strings.Cut(inside, "."); part == "" && field == &id.Subproc {
			break
		}
		n, err := strconv.ParseInt(part, 10, 32)
		if err != nil {
			return JobID{}, text, false
		}
		*field = int32(n)
	}
	return id, rest, true
}
