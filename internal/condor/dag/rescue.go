package dag

import (
	"strings"
	"time"
)

// Rescue is what a rescue file says.
type Rescue struct {
	Created time.Time // zero if it does not say
	Done    map[string]bool
}

// ParseRescue reads a rescue file, partial or, as before HTCondor 7.7, whole.
func ParseRescue(text string) Rescue {
	rescue := Rescue{Done: map[string]bool{}}
	for in := (&lines{rest: text}); in.rest != ""; {
		line := in.next()
		if created, found := strings.CutPrefix(line, "# Created "); found {
			rescue.Created, _ = time.Parse("1/2/2006 15:04:05 UTC", created)
		}
		words := strings.Fields(line)
		if len(words) >= 2 && (strings.EqualFold(words[0], "DONE") ||
			strings.EqualFold(words[0], "JOB") && strings.EqualFold(words[len(words)-1], "DONE")) {
			rescue.Done[words[1]] = true
		}
	}
	return rescue
}
