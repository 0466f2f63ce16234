package rootcause

// A survey is the statistical judgement of a run as it stood at a mark. Hosts are judged first, then what they leave
// is searched for patterns. Later failures are put down to the causes that it found.
type survey struct {
	*ledger
	mark  mark
	units []unitState

	accused  map[int32]*accusation // by host
	speeds   map[int32]speed       // by host
	patterns []*pattern
	stuck    map[int32]bool // units that fail on their own account
}

type unitState struct {
	failures int32
	passed   bool
}

func newSurvey(l *ledger, at mark, o Options) *survey {
	s := &survey{ledger: l, mark: at, units: make([]unitState, l.unitCount), accused: map[int32]*accusation{},
		stuck: map[int32]bool{}}
	for i := range at.trials {
		switch t := &l.trials[i]; s.resultOf(t) {
		case passed:
			s.units[t.unit].passed = true
		case failed:
			s.units[t.unit].failures++
		}
	}
	if at.failures > 0 {
		newBench(s).judgeHosts()
		s.findPatterns()
	}
	s.speeds = s.measureSpeeds(o.RunTimes)
	return s
}

func (s *survey) reached(step int32) bool { return step != 0 && step <= s.mark.step }

// resultOf returns how a trial stood at the mark.
func (s *survey) resultOf(t *trial) result {
	switch {
	case s.reached(t.ended) && (t.result != cutShort || t.interrupted == 0):
		return t.result
	case s.reached(t.interrupted):
		return void
	}
	return running
}

// hostOf returns a trial's host as it was known at the mark.
func (s *survey) hostOf(t *trial) int32 {
	if s.reached(t.ended) {
		return t.host
	}
	return t.firstHost
}

// lifetime returns for how many milliseconds of log time a trial had lasted at the mark.
func (s *survey) lifetime(t *trial) int64 {
	if s.reached(t.ended) {
		return t.end - t.start
	}
	return s.mark.at.UnixMilli() - t.start
}

func (s *survey) nameOf(stratum int32) string { return s.strata.keys[stratum].name }

// A causeKey tells one cause from another.
type causeKey struct {
	kind    Kind
	label   string   // what divides the causes of that kind
	pattern *pattern // of an outage or a delay
	echo    bool
}

// explain returns the cause of a failure, which may have come after the mark.
func (s *survey) explain(f *failure) causeKey {
	if f.trial != none {
		// A hold's own reason says more than that its program fails or that it waited long.
		key, found := s.explainTrial(f.trial)
		if found && (f.hold == nil || key.kind != KindJobName && key.kind != KindDelay) {
			return key
		}
	}
	switch {
	case f.kind == KindHeld:
		return causeKey{kind: KindHeld, label: mask(f.hold.Reason, "")}
	case f.kind == KindSetup:
		return causeKey{kind: KindSetup, label: string(f.attempt.Stage)}
	case f.kind != "":
		return causeKey{kind: f.kind, echo: f.echo}
	case s.stuck[s.trials[f.trial].unit]:
		return causeKey{kind: KindJob}
	}
	return causeKey{kind: KindScattered}
}

func (s *survey) explainTrial(number int32) (causeKey, bool) {
	t := &s.trials[number]
	var found *pattern
	for _, p := range s.patterns {
		if p.covers(number, t) {
			found = p
			break
		}
	}
	// What fails most of the time on sound hosts would have failed on a bad one too.
	if a := s.accused[t.host]; a != nil && a.covers(number, t.job.Name) && (found == nil || found.inside.rate() < most) {
		return a.key(), true
	}
	if found == nil || found.kind == KindJob {
		return causeKey{}, false
	}
	if found.kind == KindJobName { // one cause, however many executions it has spoilt
		return causeKey{kind: KindJobName, label: t.job.Name}, true
	}
	return causeKey{kind: found.kind, pattern: found}, true
}
