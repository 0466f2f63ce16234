package outlook

import "cmp"

// surprise is the chances of fatal trouble of which there is no sign yet.
type surprise struct {
	program float64 // that one which has not run is broken
	other   float64 // such as a lasting outage, or a bad job
}

// UsualFailing is the share of runs that fail, where no past runs tell.
const UsualFailing = 0.256

// brokenShare of the odds that a run fails go to broken programs, up to brokenOdds.
const brokenShare = 0.6

// surpriseOf leaves a run that has just begun the chance that past runs had. Other trouble must both come in what is
// left of the run and find work to spoil, so it falls with the square of that.
func (v *view) surpriseOf(work Work) surprise {
	failing := cmp.Or(work.Failing, UsualFailing)
	odds := failing / (1 - failing)
	broken, left := min(brokenShare*odds, brokenOdds), min(float64(v.unfinished)/float64(v.allNodes), 1)
	program := broken * float64(v.untested) / float64(v.allPrograms)
	other := (odds - broken) / (1 + broken) * left * left
	return surprise{program / (1 + program), other / (1 + other)}
}
