package hfw

import (
	"stampede/internal/events"
	"strconv"
	"testing"
	"time"
)

func TestTheChanceAndTheEnd(t *testing.T) {
	const unknown = -1
	hold := func(p *play) *play { return warmed(p, 3).start("b1", 0).submit("b0").about(events.HeldStart, "b0") }
	for _, c := range []struct {
		name        string
		act         func(*play)
		least, most float64
		ends        bool
	}{
		{"nothing has ended", func(p *play) { p.nodes("a", 9, 3).begin().start("a0", 0) }, unknown, unknown, false},
		{"all is well, with programs to come", func(p *play) { warmed(p, 3) }, 0.7, 0.9, true},
		{"one job is left", func(p *play) { p.nodes("a", 40, 3).begin().passAll("a", 0, 39) }, 0.98, 1, true},
		{"it has ended", func(p *play) { p.nodes("a", 2, 3).begin().passAll("a", 0, 2).end(0) }, unknown, unknown, false},
		{"it is doomed", func(p *play) { warmed(p, 0).failAll("a", 24, 25) }, 0, 0, true},
		{"only a FINAL node can save it", func(p *play) {
			p.node("a", 0).node("f", 0, "role", "final").begin().start("a", 0).fail("a")
		}, 0.1, 0.3, false},
		{"a job is held", func(p *play) { hold(p) }, 0.2, 0.4, false},
		{"for long", func(p *play) { hold(p).wait(time.Hour) }, 0.001, 0.05, false},
		{"the log is silent", func(p *play) { warmed(p, 3).start("a30", 0).wait(time.Hour) }, 0.001, 0.25, false},
		{"no DAG", func(p *play) {
			p.emit(events.Plan, "source", "event_log").nodes("a", 60, 0).begin().passAll("a", 0, 50).submit("a50")
		}, 0.9, 1, true},
		{"a sub-workflow of unknown length is to come", func(p *play) {
			p.nodes("a", 9, 3).node("s", 0, "role", "subdag").edge("a8", "s").begin().passAll("a", 0, 8)
		}, 0.8, 1, false},
		{"the nodes were never declared", func(p *play) {
			p.begin().passAll("a", 0, 30).submit("a30")
		}, 0.8, 1, false},
	} {
		p := newPlay("root")
		c.act(p)
		p.assess()
		chance, known := p.monitor.Chance(p.now)
		if !known {
			chance = unknown
		}
		if _, likely, _ := p.monitor.Ends(p.now); chance < c.least || chance > c.most || likely.IsZero() == c.ends {
			t.Errorf("%s: the chance is %.3f, and the end %v", c.name, chance, likely)
		}
	}
}

// hourly passes the nodes from a<from> on, two at a time and an hour each.
func (p *play) hourly(from, to int) *play {
	name := func(i int) string { return "a" + strconv.Itoa(i) }
	for i := from; i < to; i += 2 {
		p.start(name(i), 0).start(name(i+1), 1).wait(time.Hour).pass(name(i)).pass(name(i + 1))
	}
	return p
}

func TestAThrottledRunEndsAtItsOwnPace(t *testing.T) {
	inner := func(p *play) *play {
		p.node("s", 0, "role", "subdag").begin().submit("s").about(events.MapSubworkflow, "s", "subwf.id", "s")
		return p.other("s")
	}
	for name, stage := range map[string]func(*play) *play{"a DAG": func(p *play) *play { return p }, "a sub-workflow": inner} {
		p := newPlay("root")
		stage(p).nodes("a", 60, 3).begin().hourly(0, 20)
		p.assess()
		early, _, late := p.monitor.Ends(p.now)
		if end := p.now.Add(20 * time.Hour); early.After(end) || late.Before(end) || late.Sub(early) > 12*time.Hour {
			t.Errorf("%s with 20 hours to go is given %v to %v", name, early.Sub(p.now), late.Sub(p.now))
		}
	}
}

func TestTheEndMovesOnInSilenceAndOnlyWhenAnnounced(t *testing.T) {
	p := newPlay("root").nodes("a", 11, 3).begin().hourly(0, 10).start("a10", 0)
	p.assess()
	changes, asked, until := 0, p.now, p.monitor.ChangesAfter(p.now)
	_, last, _ := p.monitor.Ends(p.now)
	for now := p.now; now.Before(p.now.Add(170 * time.Minute)); now = now.Add(time.Minute) {
		_, likely, late := p.monitor.Ends(now)
		if !likely.Equal(last) && now.Before(until) && until.Sub(asked) > endKeeps || late.Before(now) {
			t.Fatalf("after %v it ends at %v or by %v; it was %v until %v", now.Sub(p.now), likely, late, last, until)
		}
		if !now.Before(until) {
			changes, last, asked, until = changes+1, likely, now, p.monitor.ChangesAfter(now)
		}
	}
	if changes < 3 || changes > 30 {
		t.Errorf("the silence brings %d changes", changes)
	}
}

func TestASilentRunOfShortJobsIsSeldomWorthAskingAgain(t *testing.T) {
	p := newPlay("root").nodes("a", 20, 3).begin().passAll("a", 0, 10).start("a10", 0)
	p.assess()
	if _, likely, _ := p.monitor.Ends(p.now); likely.IsZero() || likely.Sub(p.now) > endKeeps/2 {
		t.Fatalf("it ends at %v", likely)
	}
	if wait := p.monitor.ChangesAfter(p.now).Sub(p.now); wait != endKeeps {
		t.Errorf("it is to be asked again after %v", wait)
	}
}
