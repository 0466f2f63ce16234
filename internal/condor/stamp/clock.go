package stamp

import "time"

// Clock turns the stamps of one log into instants. Line order settles what a stamp leaves open: the year, and which
// of the two passes through the repeated hour of autumn it belongs to.
type Clock struct {
	Zone *time.Location
	// Fixed says that Zone is only an offset that held at one moment. The clock then notices by itself when the wall
	// clock is put back an hour.
	Fixed bool
	// NotAfter gives the year of a first stamp that has none: the latest that puts it no later than this.
	NotAfter time.Time

	lastStamp Stamp
	last      time.Time
	putBack   time.Duration
}

// disorder is how far a log's times may step back for other reasons than summer time.
const disorder = 10 * time.Minute

// Advance returns the instant of the next line's stamp.
func (c *Clock) Advance(s Stamp) time.Time {
	if s == c.lastStamp {
		return c.last
	}
	early, late := c.readings(s)
	if back := c.last.Sub(early); back > disorder {
		if early = late; c.Fixed && !s.Absolute && back <= time.Hour+disorder {
			c.putBack += time.Hour
			early = early.Add(time.Hour)
		}
	}
	c.lastStamp, c.last = s, early
	return early
}

// Recent returns the instant of a stamp that the current line quotes, which is no later than the line.
func (c *Clock) Recent(s Stamp) time.Time {
	if s == c.lastStamp {
		return c.last
	}
	early, late := c.readings(s)
	switch {
	case late.Sub(c.last) <= disorder:
		return late
	case c.putBack > 0 && early.Sub(c.last) > disorder:
		return early.Add(-time.Hour)
	}
	return early
}

// readings returns the instants that a stamp may mean. They differ only in the repeated hour.
func (c *Clock) readings(s Stamp) (early, late time.Time) {
	if s.Absolute {
		return s.Wall, s.Wall
	}
	wall := s.Wall
	if s.NoYear {
		wall = c.withYear(wall)
	}
	const day = 24 * time.Hour
	before, after := c.offset(wall.Add(-day)), c.offset(wall.Add(day))
	early, late = wall.Add(c.putBack-before), wall.Add(c.putBack-after)
	switch {
	case before == after:
	case c.offset(early) != before:
		early = late
	case c.offset(late) != after:
		late = early
	}
	return early, late
}

func (c *Clock) offset(t time.Time) time.Duration {
	_, seconds := t.In(c.Zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (c *Clock) withYear(wall time.Time) time.Time {
	limit := c.NotAfter.Add(24 * time.Hour)
	if !c.last.IsZero() {
		limit = c.last.AddDate(0, 11, 0) // a log goes on, but a quoted stamp may lie a little back
	}
	dated := wall.AddDate(limit.Year()-leapYear, 0, 0)
	if dated.After(limit) {
		dated = wall.AddDate(limit.Year()-1-leapYear, 0, 0)
	}
	return dated
}
