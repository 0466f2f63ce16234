package backtest

import (
	"fmt"
	"io"
	"stampede/hfw"
	"stampede/internal/backtest/release1"
	"stampede/internal/text/words"
	"stampede/workflow"
	"strings"
	"time"
)

// OutlookScore is how well the outlook did, at moments spread evenly over each run.
type OutlookScore struct {
	Moments int           `json:"moments"`
	Chances []ChanceScore `json:"chances"` // over the moments at which the chance was known and the run not yet doomed
	Ends    EndScore      `json:"ends"`
}

// ChanceScore is how well a method's chances of success came true.
type ChanceScore struct {
	Method      string   `json:"method"`
	Brier       *float64 `json:"brier"`
	Reliability []Band   `json:"reliability"`
}

// Band is the moments at which the chance lay in a range.
type Band struct {
	From      float64  `json:"chance_from"`
	To        float64  `json:"chance_to"`
	Moments   int      `json:"moments"`
	Said      *float64 `json:"mean_chance"`
	Succeeded *float64 `json:"share_succeeded"`
}

// EndScore is how well the ranges held the ends, over the moments that had one.
type EndScore struct {
	Moments  int      `json:"moments"`
	Coverage *float64 `json:"coverage"`
	Sooner   *float64 `json:"share_ended_sooner"`
	Later    *float64 `json:"share_ended_later"`
	Width    *Spread  `json:"width_over_time_left"`
	Estimate *Spread  `json:"estimate_over_time_left"`
}

const (
	formerScore = "release 1"
	baseRate    = "base rate"

	looksPerRun = 10
	chanceBands = 5
)

// look is what was said at one moment of a run.
type look struct {
	chances             map[string]float64 // by method; nil if the chance was unknown or the run doomed
	early, likely, late time.Duration      // from that moment
	left                time.Duration      // in truth
	hasEnd              bool
}

// looker takes a run's looks as it is replayed.
type looker struct {
	monitor    *hfw.Monitor
	former     *release1.Scorer
	start, end time.Time
	looks      []look
}

// observe must come before the monitor has seen the step.
func (l *looker) observe(step workflow.Step) {
	for len(l.looks) < looksPerRun {
		at := l.start.Add(l.end.Sub(l.start) / (2 * looksPerRun) * time.Duration(2*len(l.looks)+1))
		if !at.Before(step.At) {
			break
		}
		seen := look{left: l.end.Sub(at)}
		if chance, known := l.monitor.Chance(at); known && chance > 0 {
			seen.chances = map[string]float64{ours: chance, formerScore: 1 - l.former.Score()}
		}
		if early, likely, late := l.monitor.Ends(at); !likely.IsZero() {
			seen.hasEnd, seen.early, seen.likely, seen.late = true, early.Sub(at), likely.Sub(at), late.Sub(at)
		}
		l.looks = append(l.looks, seen)
	}
	l.former.Observe(step)
}

// said is a chance, with 1 if the run succeeded and else 0.
type said struct{ chance, succeeded float64 }

// sayingsBeside returns what each method said at the moments when the given one had a chance.
func sayingsBeside(method string, trials []*trial) map[string][]said {
	sayings := map[string][]said{}
	for _, t := range trials {
		succeeded := 1.0
		if t.failed {
			succeeded = 0
		}
		for _, l := range t.looks {
			if _, spoke := l.chances[method]; spoke {
				for each, chance := range l.chances {
					sayings[each] = append(sayings[each], said{chance, succeeded})
				}
			}
		}
	}
	return sayings
}

func scoreOutlook(trials []*trial) (score OutlookScore) {
	var looks []look
	for _, t := range trials {
		looks = append(looks, t.looks...)
	}
	sayings, successes := sayingsBeside(ours, trials), 0.0
	for _, s := range sayings[ours] {
		successes += s.succeeded
	}
	for _, s := range sayings[ours] {
		sayings[baseRate] = append(sayings[baseRate], said{successes / float64(len(sayings[ours])), s.succeeded})
	}
	for _, method := range []string{ours, formerScore, baseRate} {
		score.Chances = append(score.Chances, scoreChances(method, sayings[method]))
	}
	score.Moments, score.Ends = len(looks), scoreEnds(looks)
	return score
}

func scoreChances(method string, sayings []said) ChanceScore {
	var sums [chanceBands]said
	var counts [chanceBands]float64
	squares := 0.0
	for _, s := range sayings {
		band := min(int(s.chance*chanceBands), chanceBands-1)
		sums[band] = said{sums[band].chance + s.chance, sums[band].succeeded + s.succeeded}
		counts[band]++
		squares += (s.chance - s.succeeded) * (s.chance - s.succeeded)
	}
	score := ChanceScore{Method: method, Brier: ratio(squares, float64(len(sayings)))}
	for i, sum := range sums {
		score.Reliability = append(score.Reliability, Band{float64(i) / chanceBands, float64(i+1) / chanceBands, int(counts[i]),
			ratio(sum.chance, counts[i]), ratio(sum.succeeded, counts[i])})
	}
	return score
}

func scoreEnds(looks []look) EndScore {
	var widths, estimates []float64
	sooner, later := 0, 0
	for _, l := range looks {
		switch {
		case !l.hasEnd:
			continue
		case l.left < l.early:
			sooner++
		case l.left > l.late:
			later++
		}
		widths, estimates = append(widths, float64(l.late-l.early)/float64(l.left)), append(estimates, float64(l.likely)/float64(l.left))
	}
	n := len(widths)
	return EndScore{n, ratio(n-sooner-later, n), ratio(sooner, n), ratio(later, n), spreadOf(widths), spreadOf(estimates)}
}

// tabulated is the reliability table: a row for each band, with our figures and then release 1's.
func (s OutlookScore) tabulated() (rows [][]string) {
	for i, band := range s.Chances[0].Reliability {
		row := []string{fmt.Sprintf("%.0f-%.0f%%", 100*band.From, 100*band.To)}
		for _, method := range s.Chances[:2] {
			b := method.Reliability[i]
			row = append(row, words.Number(b.Moments), figure(b.Said), figure(b.Succeeded))
		}
		rows = append(rows, row)
	}
	return rows
}

func (s OutlookScore) brier() string {
	score := func(i int) string {
		if s.Chances[i].Brier == nil {
			return undefined
		}
		return fmt.Sprintf("%.3f", *s.Chances[i].Brier)
	}
	return fmt.Sprintf("Brier score, where lower is better: %s, against %s for release 1's score and %s for the base rate.",
		score(0), score(1), score(2))
}

func (s OutlookScore) coverage() string {
	e := s.Ends
	if e.Moments == 0 {
		return "No end was estimated."
	}
	return fmt.Sprintf("The range held the end at %s of the %s that had one, of %s; the end came sooner at %s and later at %s. "+
		"Its median width was %.1f times the time left.", words.Percent(*e.Coverage), words.GroupedCount(e.Moments, "moment"),
		words.Number(s.Moments), words.Percent(*e.Sooner), words.Percent(*e.Later), e.Width.Median)
}

func (s OutlookScore) write(table io.Writer) {
	fmt.Fprintf(table, "\nThe outlook, at %d moments of each run\n\n", looksPerRun)
	fmt.Fprintln(table, "  chance of success\tmoments\tsaid\tsucceeded\trelease 1: moments\tsaid\tsucceeded")
	for _, row := range s.tabulated() {
		fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
	}
	fmt.Fprintf(table, "\n  %s\n  %s\n", s.brier(), strings.Replace(s.coverage(), ". ", ".\n  ", 1))
}
