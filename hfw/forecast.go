package hfw

import (
	"math"
	"time"
)

// outlook is the forecast: a score from 0 to 1 that the run will fail, and what weighs most in it.
type outlook struct {
	score   float64
	program *program
	node    *node // set if one job fails while its siblings pass
}

// allClear is the score under which a flagged run counts as calm.
const allClear = 0.3

var K = map[string]float64{"thr": 0.9, "hfw": 0.8, "rs": 2, "qs": 2, "A": 30, "B": 4, "C": 1, "crash": 0.05, "clear": 0.5, "lo": 0.4, "hi": 0.7,
	"work": 0.3, "deep": 0.3, "dd": 0.15, "stuck": 0.02, "held": 0.5}

func (o outlook) alarming(s Sensitivity, inHFW bool) bool {
	if inHFW {
		return o.score >= K["hfw"]
	}
	return o.score >= K["thr"]
}

// forecast takes the gravest of three ways to fail.
func (m *Monitor) forecast(at time.Time) outlook {
	worst := m.exhaustion()
	worst.score *= 1 - m.chanceOfClearing()
	for _, p := range m.programs {
		if score := m.broken(p); score > worst.score {
			worst = outlook{score: score, program: p}
		}
	}
	for _, n := range m.stuck {
		if score := m.hopeless(n); score > worst.score {
			worst = outlook{score: score, program: n.program, node: n}
		}
	}
	return worst
}

func (m *Monitor) exhaustion() outlook {
	all, retries := m.tally, m.retries
	for _, p := range m.programs {
		all.successes += p.runningFirst + p.runningRetries
		retries.successes += p.runningRetries
	}
	overall := (float64(all.failures) + 0.2) / (float64(all.ended()) + 10)
	survival, lowest := 1.0, 1.0
	var worst *program
	for _, p := range m.programs {
		if p.unfinished == 0 {
			continue
		}
		first := shrunk(tally{p.first.successes + p.runningFirst, p.first.failures}, overall, 2)
		again := shrunk(retries, first, K["rs"])
		chance := p.survival(first, float64(p.retries.failures)+K["qs"]*again,
			float64(p.retries.successes+p.runningRetries)+K["qs"]*(1-again))
		survival *= chance
		if p.failures > 0 && chance < lowest {
			worst, lowest = p, chance
		}
	}
	return outlook{score: 1 - survival, program: worst}
}

// shrunk is a failure rate, drawn towards a prior that counts for so many attempts.
func shrunk(t tally, prior, weight float64) float64 {
	return (float64(t.failures) + weight*prior) / (float64(t.ended()) + weight)
}

// gridPoint is one failure rate at which a Beta distribution is sampled.
type gridPoint struct{ rate, logRate, logRest float64 }

// grid crowds towards 0 and 1, where a Beta with small parameters has its mass.
var grid = func() (points [64]gridPoint) {
	for j := range points {
		sine := math.Sin(math.Pi * (float64(j) + 0.5) / float64(2*len(points)))
		points[j] = gridPoint{sine * sine, math.Log(sine * sine), math.Log1p(-sine * sine)}
	}
	return points
}()

// survival is the chance that none of the program's waiting nodes uses up its tries, if first tries fail at the
// given rate and retries at one drawn from Beta(a, b).
func (p *program) survival(first, a, b float64) float64 {
	var logWeights [len(grid)]float64
	peak := math.Inf(-1)
	for j, point := range grid {
		logWeights[j] = (a-0.5)*point.logRate + (b-0.5)*point.logRest
		peak = max(peak, logWeights[j])
	}
	var sum, weights float64
	for j, point := range grid {
		logSurvival, allFail := 0.0, 1.0
		for tries := 1; tries <= mostTries; tries++ {
			if n := p.untried[tries]; n > 0 {
				logSurvival += float64(n) * math.Log1p(-first*allFail)
			}
			allFail *= point.rate
			if n := p.retrying[tries]; n > 0 {
				logSurvival += float64(n) * math.Log1p(-allFail)
			}
		}
		weight := math.Exp(logWeights[j] - peak)
		sum += weight * math.Exp(logSurvival)
		weights += weight
	}
	return sum / weights
}

func (m *Monitor) chanceOfClearing() float64 {
	last := map[string]bool{}
	deepest := 0
	for _, v := range m.recent {
		last[v.host] = last[v.host] || v.failed
	}
	for _, v := range m.recent {
		if v.failed {
			deepest = max(deepest, v.program.deepest)
		}
	}
	failing := 0
	for _, f := range last {
		if f {
			failing++
		}
	}
	spread := float64(failing) / float64(max(len(last), min(len(m.hosts), 8)))
	storm := min(max((spread-K["lo"])/(K["hi"]-K["lo"]), 0), 1)
	return storm * K["clear"] * math.Pow(K["dd"], float64(max(deepest-2, 0)))
}

func (m *Monitor) broken(p *program) float64 {
	if p.successes > 0 || p.votes < 2 || p.unfinished == 0 {
		return 0
	}
	spread := p.hosts
	if len(m.hosts) == 1 || p.hosts == 0 {
		spread = p.nodes
	}
	spread = min(spread, p.votes)
	elsewhere := shrunk(tally{m.successes, m.failures - p.failures}, 0.1, 5)
	chance := K["A"] * math.Pow(elsewhere, float64(spread))
	hosts := K["B"] * math.Pow(0.5, float64(spread))
	outage := K["C"] * math.Pow(K["deep"], float64(p.deepest-1))
	if p.ending.crashed() {
		outage *= K["crash"]
	}
	for _, v := range m.recent {
		switch {
		case v.program == p:
		case v.failed && v.ending == p.ending:
			outage *= 3
		case !v.failed && v.started.After(p.firstFailed):
			outage *= K["work"]
		}
	}
	return 1 / (1 + chance + hosts + outage)
}

func (m *Monitor) hopeless(n *node) float64 {
	if _, waits := m.retrying[n]; !waits || n.program == nil {
		return 0
	}
	alike := m.endings[n.streak.ending] - n.streak.length
	rate := shrunk(tally{m.ended() - n.streak.length - alike, alike}, 0.1, 5)
	odds := K["stuck"]
	if n.streak.ending.stage == "held" {
		odds = K["held"]
	}
	for _, v := range m.recent {
		if v.failed && v.ending == n.streak.ending {
			alike++
		}
	}
	odds *= math.Pow(rate, -float64(n.streak.repeats))
	return 1 - 1/(1+odds)
}
