package ingest

import (
	"stampede/internal/events"
	"strings"
	"testing"
)

func TestEventLogWithoutLineFeedsIsReported(t *testing.T) {
	dir := filesIn(t, "../testdata/dagman-logs/healthy")
	dir["epigenome.dag.nodes.log"] = strings.ReplaceAll(dir["epigenome.dag.nodes.log"], "\n", "\r")
	warnings := replay(t, dir.write(t), Options{}).values(events.WorkflowWarning, "message")
	contains(t, strings.Join(warnings, "\n"), "not parted by line feeds")
}
