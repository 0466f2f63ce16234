package rootcause

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"stampede/internal/words"
	"stampede/workflow"
	"strings"
	"time"
)

// The bounds of a report's lists.
const (
	mostCauses = 25
	mostListed = 50 // job names or hosts in one cause or signature
)

// accounts are the failures sorted by cause.
type accounts struct {
	byCause map[causeKey]*account
	order   []causeKey
	posted  int
}

type account struct {
	failures, released int
	retried            bool
	names, hosts       map[string]int
	nodes              map[*workflow.Job]bool
	firstNodes         []string
	statuses           map[string]int
	examples           map[string]Example // by status
	first, last        time.Time
}

func (a *accounts) post(s *survey, failures []failure) {
	for ; a.posted < len(failures); a.posted++ {
		f := &failures[a.posted]
		key := s.explain(f)
		if a.byCause[key] == nil {
			a.order = append(a.order, key)
			a.byCause[key] = &account{names: map[string]int{}, hosts: map[string]int{}, nodes: map[*workflow.Job]bool{},
				statuses: map[string]int{}, examples: map[string]Example{}, first: f.at}
		}
		a.byCause[key].add(f)
	}
}

func (a *account) add(f *failure) {
	job, status := f.attempt.Job, f.status()
	a.failures, a.released, a.last = a.failures+1, a.released+count(f.released), f.at
	a.retried = a.retried || f.attempt.Try > 0
	a.names[job.Name]++
	if f.trial != none && f.host != "" {
		a.hosts[f.host]++
	}
	if !a.nodes[job] && len(a.firstNodes) < mostListed {
		a.firstNodes = append(a.firstNodes, job.Node)
	}
	a.nodes[job] = true
	if a.statuses[status]++; a.statuses[status] == 1 || a.examples[status].Text == "" && f.text() != "" {
		a.examples[status] = f.example()
	}
}

// commonest returns the keys with the highest counts, at most mostListed of them.
func commonest(counts map[string]int) []string {
	keys := slices.AppendSeq(make([]string, 0, len(counts)), maps.Keys(counts))
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	return slices.Clip(keys[:min(len(keys), mostListed)])
}

func (t *Tracker) causes() []Cause {
	causes := append([]Cause{}, t.endings...)
	for _, key := range t.verdicts.order {
		if !key.echo {
			causes = append(causes, t.cause(key, t.verdicts.byCause[key]))
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int {
		return cmp.Or(count(a.Kind == KindScattered)-count(b.Kind == KindScattered), b.Failures-a.Failures)
	})
	if len(causes) > mostCauses {
		causes = slices.Delete(causes, mostCauses-1, len(causes)-1) // the last may be the scattered failures
	}
	return causes
}

func (t *Tracker) cause(key causeKey, a *account) Cause {
	c := Cause{Kind: key.kind, Failures: a.failures, JobNames: commonest(a.names), Hosts: []string{},
		First: new(a.first), Last: new(a.last), Example: new(a.examples[commonest(a.statuses)[0]])}
	switch key.kind {
	case KindHost, KindJobNameOnHosts:
		c.Hosts = commonest(a.hosts)
		c.Summary = t.survey.describeHosts(key, a)
	case KindJobName:
		c.Summary = t.survey.describeProgram(key.label, a)
	case KindOutage, KindDelay:
		c.Summary = t.survey.describePattern(key.pattern, a)
	case KindHeld:
		c.Failures -= a.released
		c.Summary = describeHolds(a, c.Example.Text)
	case KindUser:
		c.Failures -= a.released
		c.Summary = fmt.Sprintf("A person held or removed %s (%s).", words.Count(len(a.nodes), "job"), a.someNodes())
	case KindSetup:
		c.Summary = fmt.Sprintf("%s could not be submitted, so no job ran there.", a.someNodes())
		if workflow.Stage(key.label) == workflow.StagePre {
			c.Summary = fmt.Sprintf("The PRE script of %s failed, so no job ran there.", a.someNodes())
		}
	case KindJob:
		c.Summary = describeJobs(a)
	default:
		c.Summary = t.describeScattered(a)
	}
	return c
}

func (a *account) someNodes() string { return some(a.firstNodes, len(a.nodes)) }

// some names the first few of so many things.
func some(first []string, total int) string {
	const shown = 3
	if total <= shown {
		return words.List(first)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(first[:shown], ", "), total-shown)
}

func (a *account) onHosts() string {
	if len(a.hosts) == 0 {
		return ""
	}
	return " on " + words.Count(len(a.hosts), "host")
}

func (s *survey) describeHosts(key causeKey, a *account) string {
	var own, elsewhere tally
	sure := false
	for _, accused := range s.accused {
		if accused.key() == key {
			own, sure = own.plus(accused.own), sure || accused.sure
			if cmp.Or(accused.elsewhere.n-elsewhere.n, accused.elsewhere.events-elsewhere.events) > 0 {
				elsewhere = accused.elsewhere
			}
		}
	}
	hosts := commonest(a.hosts)
	where := some(hosts, len(a.hosts))
	if domain := domainOf(hosts[0]); key.kind == KindHost && key.label != "" {
		where = fmt.Sprintf("%s of %s", words.Count(len(a.hosts), "host"), key.label)
	} else if len(hosts) >= fewestDomainHosts && !slices.ContainsFunc(hosts, func(h string) bool { return domainOf(h) != domain }) {
		where = fmt.Sprintf("%s of %s", words.Count(len(a.hosts), "host"), domain)
	}
	summary := fmt.Sprintf("%d of %d attempts failed on %s, against %d of %d of the same kind elsewhere",
		own.events, own.n, where, elsewhere.events, elsewhere.n)
	if key.kind == KindJobNameOnHosts {
		summary = fmt.Sprintf("%s failed %d of %d attempts on %s, against %d of %d elsewhere; other programs pass there",
			key.label, own.events, own.n, where, elsewhere.events, elsewhere.n)
	}
	if !sure {
		return summary + ", which is too little to be sure."
	}
	return summary + "."
}

func against(others tally, which string) string {
	if others.n == 0 {
		return "; nothing else has ended to compare with"
	}
	return fmt.Sprintf(", against %d of %d %s", others.events, others.n, which)
}

func (s *survey) describeProgram(name string, a *account) string {
	attempts := a.failures
	var others tally
	for _, p := range s.patterns {
		if p.kind == KindJobName && s.nameOf(p.stratum) == name {
			attempts, others = attempts+p.endedInside.n-p.endedInside.events, p.endedOthers
		}
	}
	return fmt.Sprintf("%s failed %d of %d attempts%s%s.", name, a.failures, attempts, a.onHosts(),
		against(others, "for other programs"))
}

func (s *survey) describePattern(p *pattern, a *account) string {
	inside := p.endedInside
	if p.kind == KindDelay {
		return fmt.Sprintf("%d of %d attempts that waited %s or more in the queue failed%s, also among jobs of one name "+
			"at one time.", inside.events, inside.n, span(float64(p.wait)), against(p.endedOutside, "that waited less"))
	}
	from := time.UnixMilli(s.trials[p.from].start)
	when := "since " + words.Moment(from)
	if p.to != math.MaxInt32 {
		length := max(time.UnixMilli(s.trials[p.to].start).Sub(from), time.Second)
		when = "in the " + words.Span(length) + " from " + words.Moment(from)
	}
	summary := fmt.Sprintf("%d of %d attempts that started %s failed%s%s", inside.events, inside.n, when, a.onHosts(),
		against(p.endedOutside, "at other times"))
	if len(a.names) == 1 {
		return summary + "; all were " + commonest(a.names)[0] + ", so a passing fault of that program would look the same."
	}
	return fmt.Sprintf("%s, across %s.", summary, words.Count(len(a.names), "program"))
}

func describeHolds(a *account, reason string) string {
	summary := fmt.Sprintf("HTCondor held %s (%s)", words.Count(len(a.nodes), "job"), a.someNodes())
	if a.failures > len(a.nodes) {
		summary += fmt.Sprintf(" %d times", a.failures)
	}
	if a.released == a.failures {
		summary += ", and all went on later"
	} else if a.released > 0 {
		summary += fmt.Sprintf(", and %d of the holds were lifted", a.released)
	}
	if reason == "" {
		return summary + "; the logs give no reason."
	}
	return summary + ": " + strings.TrimRight(clip(reason), ". ") + "."
}

func describeJobs(a *account) string {
	summary := fmt.Sprintf("%s failed %s%s (%s)", a.someNodes(), words.Count(a.failures, "attempt"), a.onHosts(),
		words.List(commonest(a.statuses)))
	if !a.retried {
		return summary + " with no retry to show whether the job, its host or bad luck was at fault."
	}
	return summary + " and did not pass on any retry; no host or program as a whole explains it."
}

// enoughToTell is the number of failures below which even a real cause seldom shows.
const enoughToTell = 5

func (t *Tracker) describeScattered(a *account) string {
	summary := fmt.Sprintf("%s of %s%s", words.Count(a.failures, "failure"), words.Count(len(a.names), "program"), a.onHosts())
	if a.failures < enoughToTell {
		return fmt.Sprintf("%s, among %s: too few to tell a cause.", summary, words.Count(t.now.ended, "attempt"))
	}
	return fmt.Sprintf("%s, among %s, follow no host, program or time.", summary, words.Count(t.now.ended, "attempt"))
}
