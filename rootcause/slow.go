package rootcause

import (
	"fmt"
	"math"
	"stampede/internal/words"
	"time"
)

// speed is how long a host's jobs take. Evidence is set if it is slow.
type speed struct {
	slowdown float64
	evidence string
}

const (
	slowRatio   = 1.5 // over the usual run time, and over the other hosts
	shortestJob = 10  // seconds; below that a run time is mostly start-up and the log's rounding
)

// measureSpeeds compares each host's successful jobs with the usual run times. A host is slow only if it is also
// slower than the run's other hosts, by more than chance: when all are slow, the input or the storage is the cause.
func (s *survey) measureSpeeds(trained map[string]time.Duration) map[int32]speed {
	isTimed := func(t *trial) bool {
		return s.resultOf(t) == passed && t.host != none && t.ran > 0 && (t.job.Type == "compute" || t.job.Type == "unknown")
	}
	times := make([][]float32, len(s.strata.keys))
	for i := range s.mark.trials {
		if t := &s.trials[i]; isTimed(t) {
			times[t.stratum] = append(times[t.stratum], t.ran)
		}
	}
	usual := make([]float64, len(times))
	for i, own := range times {
		if usual[i] = trained[s.nameOf(int32(i))].Seconds(); usual[i] == 0 && len(own) >= fewestNodes {
			usual[i] = float64(median(own))
		}
	}
	ratios := make([][]float64, len(s.hosts))
	var all []float64
	for i := range s.mark.trials {
		if t := &s.trials[i]; isTimed(t) {
			norm := usual[t.stratum]
			if own, known := trained[t.job.Node]; known {
				norm = own.Seconds()
			}
			if norm >= shortestJob {
				ratio := float64(t.ran) / norm
				ratios[t.host], all = append(ratios[t.host], ratio), append(all, ratio)
			}
		}
	}
	return judgeSpeeds(ratios, all)
}

func judgeSpeeds(ratios [][]float64, all []float64) map[int32]speed {
	speeds := map[int32]speed{}
	var medians []float64
	for host, own := range ratios {
		if len(own) > 0 {
			speeds[int32(host)] = speed{slowdown: median(own)}
			medians = append(medians, speeds[int32(host)].slowdown)
		}
	}
	pool := median(medians)
	bar := slowRatio * max(pool, 1)
	whole := over(all, bar)
	for host, s := range speeds {
		own := ratios[host]
		if len(own) >= fewestNodes && s.slowdown > bar &&
			logTail([]contrast{{over(own, bar), whole}})+logOf(len(speeds)) <= math.Log(suspectLevel) {
			s.evidence = fmt.Sprintf("Its %s typically took %.1f times the usual run time, against %.1f on a typical host of this run.",
				words.Count(len(own), "successful job"), s.slowdown, pool)
			speeds[host] = s
		}
	}
	return speeds
}

func over(ratios []float64, bar float64) (t tally) {
	for _, ratio := range ratios {
		t.add(ratio > bar)
	}
	return t
}
