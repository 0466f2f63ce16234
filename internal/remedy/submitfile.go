package remedy

import (
	"regexp"
	"slices"
	"stampede/internal/condor/classad"
	"strings"
)

// block returns the lines that go before each queue statement. They refer to the user's requirements and do not copy
// them, so HTCondor itself settles what those are, through macros, includes, conditions and VARS.
func block(places []string) []string {
	const note = `# "stampede exclude" added these six lines, and "stampede exclude --undo" takes them out.`
	return append([]string{note}, classad.AddToEither(clause(places))...)
}

// submitFileFor returns a submit file that excludes exactly these places; with none, it is the file as it was. ok is
// false if the exclusion has nowhere to go, or if an earlier one was so edited that it cannot be taken out.
func submitFileFor(text string, places []string) (edited string, ok bool) {
	return withBlocks(text, places, queueLines)
}

// withBlocks is submitFileFor with the blocks before the lines that at picks.
func withBlocks(text string, places []string, at func(lines []string) []int) (edited string, ok bool) {
	if text, ok = withoutBlocks(text, blockLength, label); !ok || len(places) == 0 {
		return text, ok
	}
	return withBlock(text, block(places), at)
}

// withBlock is the one way in which submit files are edited: whole lines are added, which tell that they are ours.
// So the file says by itself what to take out, and the rest of it is never touched.
func withBlock(text string, block []string, at func(lines []string) []int) (edited string, ok bool) {
	lines, lineBreak := slices.Collect(strings.Lines(text)), "\n"
	if strings.Contains(text, "\r\n") {
		lineBreak = "\r\n"
	}
	indexes := at(lines)
	for _, i := range indexes {
		lines[i] = strings.Join(block, lineBreak) + lineBreak + lines[i]
	}
	return strings.Join(lines, ""), len(indexes) > 0
}

// withoutBlocks takes out the blocks that length knows. If a trace of one is left, someone has edited it, and the text
// is returned as it is.
func withoutBlocks(text string, length func(lines []string) int, trace *regexp.Regexp) (bare string, ok bool) {
	var kept strings.Builder
	for lines := slices.Collect(strings.Lines(text)); len(lines) > 0; {
		n := length(lines)
		if n == 0 {
			kept.WriteString(lines[0])
		}
		lines = lines[max(n, 1):]
	}
	if trace.MatchString(kept.String()) {
		return text, false
	}
	return kept.String(), true
}

func beginsWith(lines, block []string) bool {
	return slices.EqualFunc(lines[:min(len(block), len(lines))], block, func(line, wanted string) bool {
		return strings.TrimSpace(line) == wanted
	})
}

// blockLength returns the length of the block of ours that the lines begin with, or 0.
func blockLength(lines []string) int {
	if len(lines) < 3 || !strings.Contains(lines[0], `"stampede exclude"`) {
		return 0
	}
	want := block(labelled(lines[2]))
	if !beginsWith(lines, want) {
		return 0
	}
	return len(want)
}

var (
	queueStatement = regexp.MustCompile(`(?i)^queue(?:$|\s+[^\s=])`)
	taggedValue    = regexp.MustCompile(`^[\w.+]+\s*@=(\w+)$`)
)

// queueLines returns the indexes of the lines on which queue statements begin. It passes over lines that only look
// like one: in a continued line, in a value that ends at a tag, or among a queue statement's items.
func queueLines(lines []string) (queues []int) {
	continued, closer := false, ""
	for i, line := range lines {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "#"):
			continue
		case closer != "":
			if strings.HasPrefix(line, closer) {
				closer = ""
			}
			continue
		case continued:
		case queueStatement.MatchString(line):
			queues = append(queues, i)
			if strings.Count(line, "(") > strings.Count(line, ")") {
				closer = ")"
			}
		case taggedValue.MatchString(line):
			closer = "@" + taggedValue.FindStringSubmatch(line)[1]
		}
		continued = strings.HasSuffix(line, `\`)
	}
	return queues
}
