package remedy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"stampede/internal/condor/dag"
	"stampede/internal/condor/submit"
	"stampede/internal/fix"
	"strconv"
	"strings"
)

const (
	unevenGap = "the value is an expression, or is higher for some of the file's jobs, so no one number fits; raise it by hand"
	sharedGap = "the value is set from outside the file, which another run may use with a higher one; raise it where it is set"
	unreadGap = "DAGMan does not read the submit description again, or it is not among the run's files; raise it by hand"
	forcedGap = "VARS sets the attribute itself; raise it there, and run stampede restart"
)

// limitBlock returns the lines that raise a limit. The note repeats the amount, so that an edit of it shows. The
// attribute's own name overrides the command, also where VARS appends that.
func limitBlock(limit fix.Limit, forced bool) []string {
	limit.Forced = forced
	return []string{fmt.Sprintf(`# "stampede mend" raised %s to %d %s in the next line, which overrides any above. "stampede mend --undo" takes both out.`,
		limit.Command, limit.To, limit.Unit), limit.Line(limit.To)}
}

var limitNote = regexp.MustCompile(`# "stampede mend" raised (\w+) to (\d+) `)

// raisedIn returns the limits that our blocks in a text raise.
func raisedIn(text string) (limits []fix.Limit) {
	for _, match := range limitNote.FindAllStringSubmatch(text, -1) {
		if limit := fix.LimitOf(match[1]); limit != nil {
			limit.To, _ = strconv.ParseInt(match[2], 10, 64)
			limits = append(limits, *limit)
		}
	}
	return limits
}

// withoutLimit takes out our blocks for one submit command. ok is false if someone has edited one.
func withoutLimit(text, command string) (bare string, ok bool) {
	if !strings.Contains(text, `"stampede mend"`) {
		return text, true
	}
	return withoutBlocks(text, func(lines []string) int {
		for _, limit := range raisedIn(lines[0]) {
			if limit.Command == command && (beginsWith(lines, limitBlock(limit, false)) || beginsWith(lines, limitBlock(limit, true))) {
				return len(limitBlock(limit, false))
			}
		}
		return 0
	}, regexp.MustCompile(`"stampede mend" raised `+command+` `))
}

// ownLimit is what a submit file and VARS give one node.
type ownLimit struct {
	amount      int64
	set, number bool // it has a value, and that is a plain amount
	forced      bool // only the attribute's own name is sure to override it
	beyond      bool // not even that
	given       bool // by VARS, or by a macro that is there to be set from outside
}

func (l ownLimit) isGiven() bool { return l.given }

// limitsIn returns the limit of each of a file's nodes, going by a text of that file.
func (s *runFiles) limitsIn(file *submitFile, text string, limit fix.Limit) []ownLimit {
	description := submit.Parse(text)
	whole := submit.Read(file.path, text, submit.Options{Read: func(path string) (string, error) {
		if !exists(resolve(s.dir, path)) {
			return s.owner.Read(resolve(filepath.Dir(file.path), path), maxSubmitFile)
		}
		return s.owner.Read(resolve(s.dir, path), maxSubmitFile)
	}})
	descriptions := []*submit.Description{description}
	for i := range whole.Queues {
		descriptions = append(descriptions[:i], whole.Description(i))
	}
	limits := make([]ownLimit, len(file.nodes))
	for i, vars := range file.vars {
		if i > 0 && slices.Equal(vars, file.vars[i-1]) {
			limits[i] = limits[i-1]
			continue
		}
		limits[i] = limitOf(descriptions[0], vars, limit)
		for _, other := range descriptions[1:] {
			if limitOf(other, vars, limit) != limits[i] {
				limits[i] = ownLimit{set: true}
				break
			}
		}
	}
	return limits
}

func limitOf(description *submit.Description, vars []dag.Var, limit fix.Limit) ownLimit {
	inVars := func(name string) bool { _, set := varsOf(vars)(name); return set }
	attribute := description.Get(limit.Attribute, varsOf(vars))
	value := cmp.Or(attribute, description.Get(limit.Command, varsOf(vars)))
	parse := submit.Disk // a bare number is KB, and so serves for seconds
	if limit.Unit == fix.MB {
		parse = submit.Memory
	}
	quantity, number := parse(value)
	// Every macro that VARS set, or that the file leaves open, is marked to see whether the value has one.
	const mark = "<given>"
	marked := func(name string) (string, bool) {
		own := strings.EqualFold(name, limit.Command) || strings.EqualFold(name, limit.Attribute) || description.Command(name) != nil
		return mark, inVars(name) || !own
	}
	return ownLimit{amount: quantity.Amount, set: value != "", number: number, forced: attribute != "" || inVars(limit.Command),
		given:  strings.Contains(description.Get(limit.Attribute, marked)+description.Get(limit.Command, marked), mark),
		beyond: inVars("+"+limit.Attribute) || inVars("MY."+limit.Attribute)}
}

// raiseFile returns the file's text with the limit at no less than limit.To for all its nodes, or why that cannot be.
// It never lowers a node's limit, nor that of another run which is known or likely to use the file.
func (s *runFiles) raiseFile(file *submitFile, limit fix.Limit) (edited, gap string) {
	now := s.limitsIn(file, file.text, limit)
	some := func(is func(ownLimit) bool) bool { return slices.ContainsFunc(now, is) }
	switch {
	case some(func(l ownLimit) bool { return l.beyond }):
		return file.text, forcedGap
	case !some(func(l ownLimit) bool { return !l.number || l.amount < limit.To }):
		return file.text, ""
	case some(func(l ownLimit) bool { return l.set && (!l.number || l.amount > limit.To) }):
		return file.text, unevenGap
	}
	bare, ok := withoutLimit(file.text, limit.Command)
	if !ok {
		return file.text, editedGap
	}
	own := s.limitsIn(file, bare, limit)
	if slices.ContainsFunc(own, func(l ownLimit) bool { return l.set && (!l.number || l.amount > limit.To) }) {
		if slices.ContainsFunc(own, func(l ownLimit) bool { return !l.number || l.amount < limit.To }) {
			return file.text, unevenGap
		}
		return bare, "" // its owner has since raised it further
	}
	if s.mayLowerOthers(file, bare, limit, own) {
		return file.text, sharedGap
	}
	forced := slices.ContainsFunc(own, func(l ownLimit) bool { return l.forced })
	if edited, ok = withBlock(bare, limitBlock(limit, forced), queueLines); !ok {
		return file.text, noQueueGap
	}
	return edited, ""
}
