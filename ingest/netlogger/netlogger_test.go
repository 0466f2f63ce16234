package netlogger

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var noon = time.Date(2023, 3, 4, 12, 0, 0, 0, time.UTC)

func TestParseBP(t *testing.T) {
	tests := map[string]Event{
		`ts=2023-03-04T12:00:00.000000Z event=stampede.inv.end level=Error xwf.id=w argv="-m \"a b\"" path=C:\x empty=""`: {
			Name: "stampede.inv.end", Time: noon, Error: true, Workflow: "w",
			Attrs: []Attr{{"argv", `-m "a b"`}, {"path", `C:\x`}, {"empty", ""}}},
		"ts=2023-03-04T04:00:00-08:00\tevent=\"job.info\"   job.id=\"a\"\r\n": {
			Name: "stampede.job.info", Time: noon, Attrs: []Attr{{"job.id", "a"}}},
		`event=stampede.xwf.start ts=1677931200.25 root.xwf.id=r log_pos=70:2 log_ts=1677931200`: {
			Name: "stampede.xwf.start", Time: noon.Add(time.Second / 4), Root: "r", Position: Position{70, 2}, Logged: noon},
	}
	for line, want := range tests {
		got, err := ParseBP(line)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
	}
}

func TestParseBPNamesTheFault(t *testing.T) {
	for line, want := range map[string]string{
		`ts=1 job.id=a`:                  "no event name",
		`event=a argv="never closed`:     "no closing quote",
		`event=a stray`:                  "expected key=value",
		`event=a ts=2023-03-04T12:00:00`: "with its zone",
		`event=a log_pos=-1:1`:           "not OFFSET:INDEX",
		`event=a reason=%zz escaped=1`:   "invalid URL escape",
	} {
		if _, err := ParseBP(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestParseJSONReadsWhatPegasusPublishes(t *testing.T) {
	got, err := ParseJSON([]byte(`{"ts": 1677931200, "event": "stampede.job_inst.composite", "xwf_id": "w",
		"job_inst_id": 2, "exitcode": "256", "reason": null, "metadata_my key": {"a": 1}, "level": "Error"}`))
	want := Event{Name: "stampede.job_inst.composite", Time: noon, Error: true, Workflow: "w",
		Attrs: []Attr{{"job_inst.id", "2"}, {"exitcode", "256"}, {"metadata_my_key", `{"a": 1}`}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestATimeBefore1970IsRead(t *testing.T) {
	e, err := ParseJSON([]byte(`{"event": "stampede.job.info", "ts": -25952.25}`))
	if want := time.Date(1969, time.December, 31, 16, 47, 27, 750e6, time.UTC); err != nil || !e.Time.Equal(want) {
		t.Errorf("got %v, %v", e.Time, err)
	}
}

func TestMissingValuesAreAbsent(t *testing.T) {
	e := Event{Attrs: []Attr{{"reason", "None"}, {"task.id", "null"}, {"dur", "NaN"}, {"status", "-1"}}}
	_, isFinite := e.Float("dur")
	if status, _ := e.Int("status"); e.Get("reason") != "" || e.Get("task.id") != "" || isFinite || status != -1 {
		t.Errorf("misread %+v", e)
	}
}

func TestAJobMayBeNamedLikeAMissingValue(t *testing.T) {
	for _, key := range []string{"job.id", "parent.job.id", "child.job.id", "job_name"} {
		if e := (Event{Attrs: []Attr{{key, "null"}}}); e.Get(key) != "null" {
			t.Errorf("%s=null reads as %q", key, e.Get(key))
		}
	}
}

func anyEvent(value *rapid.Generator[string]) *rapid.Generator[Event] {
	return rapid.Custom(func(t *rapid.T) Event {
		e := Event{Name: "stampede.inv.end", Error: rapid.Bool().Draw(t, "error"), Workflow: value.Draw(t, "workflow"),
			Time:     noon.Add(time.Duration(rapid.Int64Range(0, 1e12).Draw(t, "micros")) * time.Microsecond),
			Position: Position{rapid.Int64Min(0).Draw(t, "offset"), 1}, Logged: noon}
		for _, key := range []string{"job.id", "dur", "error_text"} {
			e.Attrs = append(e.Attrs, Attr{key, value.Draw(t, key)})
		}
		return e
	})
}

func TestAnyValueSurvivesBP(t *testing.T) {
	awkward := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]byte("a \t\n\r\"\\=%+\x00\xff\xc3\xa9"))), func(b []byte) string { return string(b) })
	rapid.Check(t, func(t *rapid.T) {
		want := anyEvent(rapid.OneOf(awkward, rapid.String())).Draw(t, "event")
		line := string(want.AppendBP(nil))
		got, err := NewReader(strings.NewReader(line)).Read()
		if diff := cmp.Diff(want, got); err != nil || diff != "" || strings.Count(line, "\n") != 1 {
			t.Fatalf("%q: %v\n%s", line, err, diff)
		}
	})
}

func TestAnyTextSurvivesJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := anyEvent(rapid.OneOf(rapid.String(), rapid.StringMatching(`-?[0-9.e]{1,5}`))).Draw(t, "event")
		got, err := ParseJSON(want.AppendJSON(nil))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
	})
}

func TestReaderGoesOnAfterBadLines(t *testing.T) {
	reader := NewReader(strings.NewReader("\ufeffevent=a\r\n\n# note\nnonsense\nevent=b x=" +
		strings.Repeat("y", maxLineBytes) + "\nevent=c"))
	var got []any
	for {
		event, err := reader.Read()
		if err == io.EOF {
			break
		}
		if bad, ok := errors.AsType[*LineError](err); ok {
			got = append(got, bad.Line)
		} else {
			got = append(got, event.Name)
		}
	}
	if diff := cmp.Diff([]any{"stampede.a", 4, 5, "stampede.c"}, got); diff != "" {
		t.Error(diff)
	}
}

// FuzzParse checks that whatever either parser accepts can be written as BP and read back unchanged.
func FuzzParse(f *testing.F) {
	f.Add(`ts=2023-03-04T12:00:00.000000Z event=a xwf.id=w argv="a \"b\"" x=%0A escaped=4 log_pos=1:2`)
	f.Add(`{"event":"stampede.inv.end","ts":1.5,"job_id":"a\n","n":[1,{}]}`)
	f.Fuzz(func(t *testing.T, input string) {
		want, err := ParseBP(input)
		if err != nil {
			if want, err = ParseJSON([]byte(input)); err != nil {
				return
			}
		}
		line := want.AppendBP(nil)
		got, err := ParseBP(string(line))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%q: %v\n%s", line, err, diff)
		}
	})
}
