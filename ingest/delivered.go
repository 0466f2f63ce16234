package ingest

import (
	"stampede/ingest/netlogger"
	"stampede/internal/condor/dagmanlog"
	"stampede/internal/tail"
	"strings"
)

// ID returns the workflow's ID from the first lines of its log, or "" if they have not been written yet.
func (r *Reader) ID() string {
	const linesToTry = 100
	scout := newRun(r.root.logPath, r.root.owner, r.root.options, &outbox{})
	for range linesToTry {
		line, err := scout.log.Next()
		if err != nil || scout.planned {
			break
		}
		scout.readLine(line)
	}
	return scout.id
}

// EndsAt reports whether the log ends with DAGMan leaving for good, on the line of that position. Whoever holds the
// events up to there need not read the run again.
func (r *Reader) EndsAt(position netlogger.Position) bool {
	const enough = 4096
	text, size, err := r.root.owner.ReadAt(r.root.logPath, position.Offset, enough)
	first, rest, _ := strings.Cut(text, "\n")
	line := dagmanlog.Parse(tail.Clean(first))
	return err == nil && !position.IsZero() && size == position.Offset+int64(len(text)) && strings.TrimSpace(rest) == "" &&
		line.Kind == dagmanlog.Exiting && line.Number != dagmanWillRestart
}
