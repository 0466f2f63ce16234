package kickstart

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var sample = Record{Transformation: "sim::grid:1", Task: "ID7", Host: "n7.example.org", Address: "10.0.0.7", Site: "pool",
	User: "ann", Dir: "/scratch/7", System: "linux", Release: "6.1", Arch: "x86_64", MemoryKB: 4096,
	Start: time.Date(2024, 3, 4, 14, 24, 19, 250e6, time.UTC), Seconds: 2.5, CPUSeconds: 1.75, MaxRSS: "2048",
	Status:     new(512),
	Executable: "/bin/grid", Arguments: []string{"-n", "two words"}, Stderr: "no such cell\n\n  at row 3\n",
	Files: []File{{Name: "grid.dat", User: "ann", Size: "12", SHA256: "abc", ChecksumSeconds: "0.01"}}}

func TestEveryFormGivesTheSameRecord(t *testing.T) {
	for name, text := range map[string]string{
		"YAML":                 yamlRecord,
		"YAML for the scanner": yamlRecord[:strings.Index(yamlRecord, "  environment:")],
		"invalid YAML":         strings.Replace(yamlRecord, "  cwd:", "  note: a: [b\n  cwd:", 1),
		"XML":                  xmlSample,
		"XML with no prologue": xmlSample[strings.Index(xmlSample, "<invocation"):],
	} {
		for variant, text := range map[string]string{
			"as it is":   text,
			"CRLF":       strings.ReplaceAll(text, "\n", "\r\n"),
			"stray byte": strings.Replace(text, "no such", "no \xff\x1bsuch", 1),
			"wrapped":    "Batch job 7 begins\n" + text + "Resources used: cput=1\n",
		} {
			got := Parse(text)
			if diff := cmp.Diff([]Record{sample}, got.Records); diff != "" || got.Problems != nil {
				t.Errorf("%s, %s: %v\n%s", name, variant, got.Problems, diff)
			}
		}
	}
}

func TestClusteredAndMultipart(t *testing.T) {
	const payloads = "        " + payloadStart + `{"monitoring_event": "int.metric", "payload": [{"event": "check", "file_type": "output", "failed": 1}]}` +
		payloadEnd + payloadStart + `{"ts": 5, "payload": [{"b": [1], "a": "x"}]}` + payloadEnd + payloadStart +
		"{" + payloadEnd + "\n"
	got := Parse(yamlRecord + "[cluster-task id=1, status=0]\n" +
		strings.Replace(yamlRecord, "        no such cell\n\n          at row 3\n", payloads, 1) +
		`[cluster-summary stat="ok", tasks=2 start="2024-03-04T06:24:19-08:00", duration=5.5]` +
		"\n---------------pegasus-multipart\n- integrity_summary:\n    succeeded: 2\n    failed: 0\n    duration: 0.5\n")
	second := sample
	second.Stderr = payloadStart + "{" + payloadEnd + "\n"
	second.Payloads = []Payload{{"monitoring.additional", time.Unix(5, 0), [][]Field{{{"a", "x"}, {"b", "[1]"}}}}}
	want := Output{Records: []Record{sample, second}, Cluster: &Cluster{sample.Start.Truncate(time.Second), 5.5},
		Integrity: []Integrity{{"compute", "output", 2, 0, 0.02}, {"check", "output", 0, 1, 0},
			{"check", "input", 2, 0, 0.5}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestRecordCutShortGivesItsHostAndIsReported(t *testing.T) {
	for _, text := range []string{yamlRecord, xmlSample[strings.Index(xmlSample, "<invocation"):]} {
		got := Parse("banner\n" + text[:strings.Index(text, "utime")] + "\n" + text)
		if len(got.Records) != 2 || got.Records[0].Host != sample.Host || got.Records[0].Status != nil ||
			len(got.Problems) != 1 || got.Problems[0].Line != 2 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestLimits(t *testing.T) {
	for name, text := range map[string]string{
		"size":         yamlRecord + "  x: " + strings.Repeat("y", MaxRecord),
		"YAML nesting": "- invocation: " + strings.Repeat("[", 100_000),
		"XML nesting":  "<invocation>" + strings.Repeat("<a>", 100_000),
	} {
		if got := Parse(text); len(got.Records) != 0 || len(got.Problems) != 1 {
			t.Errorf("%s: got %.200v", name, got)
		}
	}
}

func TestParseWrapper(t *testing.T) {
	got := ParseWrapper("2024-03-04 06:24:19: Executing on host n7 IP=10.0.0.7\nPegasusLite: exitcode 0\nPegasusLite: exitcode 71")
	if diff := cmp.Diff(Wrapper{"n7", "10.0.0.7", new(71)}, got); diff != "" {
		t.Error(diff)
	}
}
