package growth

// An alert costs a line on a screen, but a raise edits files, so it needs more. A job that levels off just under its
// request looks like a leak until it does, so it is given as long to do so as still leaves time to act.
const (
	sureShare = 0.93 // a job that stays under it is never taken for a leak
	lastRises = 2    // with more of its usual rises left, a later reading will be soon enough

	// A start-up takes few readings, and may end at the request where the pool counts a cache of files. Each reading
	// beyond these lets a job be this much further from its request.
	startUpReadings = 6
	roomPerReading  = 0.02

	steadyPace   = 0.8 // the latest pace against that before; less is easing off
	afterStartUp = 0.4 // the share of its age from which the pace before is taken

	likeSiblings   = 0.05 // of the request: so little above their level, it may stop as they did
	unlikeSiblings = 0.15 // so far above, it is not doing what they did
)

// isSure reports whether a growing job is too near its request to be given longer. level is that of its siblings.
func (c curve) isSure(level float64) bool {
	share := c.last().share
	switch room := 1 - share; {
	case len(c) < startUpReadings:
		return false
	case room < 0:
		return true
	case share < sureShare || room > lastRises*c.rise() || share <= level+likeSiblings:
		return false
	case level > 0 && share > level+unlikeSiblings:
		return true
	default:
		return room <= roomPerReading*float64(len(c)-startUpReadings) && c.pace(lately, 1) >= steadyPace*c.pace(afterStartUp, lately)
	}
}
