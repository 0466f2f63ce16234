package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const start = "executable = ok.sh\n"

// found checks a file among some others, and returns a line for each finding.
func found(t *testing.T, name, text string) string {
	t.Chdir(t.TempDir())
	for file, text := range map[string]string{name: text, "ok.sh": "#!/bin/sh\n", "dos.sh": "#!/bin/sh\r\n", "py": "#!/bin/pyhton3\n",
		"ok.sub": start + "queue", "in.sub": start + "input = made\nqueue", "kept": "kept"} {
		if err := os.WriteFile(file, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	before, _ := filepath.Glob("*")
	result, err := File(t.Context(), name, Options{})
	if err != nil {
		t.Fatal(err)
	}
	after, _ := filepath.Glob("*")
	if kept, _ := os.ReadFile("kept"); len(after) != len(before) || string(kept) != "kept" {
		t.Errorf("the folder was changed: %v, %q", after, kept)
	}
	var lines []string
	for _, f := range result.Findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s x%d %s", f.File, f.Line, map[bool]string{false: "error", true: "warning"}[f.Warning], f.Jobs, f.Message))
	}
	return strings.Join(lines, "\n")
}

// expect takes the start of the only finding of each text, or "" for none.
func expect(t *testing.T, name string, cases map[string]string) {
	for text, want := range cases {
		if got := found(t, name, text); !strings.HasPrefix(got, want) || strings.Contains(got, "\n") || want == "" && got != "" {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestSubmitFiles(t *testing.T) {
	t.Setenv("PATH", "")
	expect(t, "a", map[string]string{
		"executable = ok.sh\r\noutputs = o\r\noutput = $(outputs).$(Process)\r\nqueue 2\r\n": "",
		"executable = none\nqueue":   "a:1 error x1 the program none does not",
		"executable = dos.sh\nqueue": "dos.sh:1 error x1 the script has Windows",
		"executable = py\nqueue":     "py:1 error x1 the interpreter",
		start:                        "a:1 error x0 there is no queue",
		start + "transfer_input_files = kept, in$(Process)\nqueue 3000": "a:2 error x3000 the input in0",
		start + "log = logs/a\nqueue":                                   "a:2 error x1 the log folder",
		start + "universe = vanila\nqueue":                              "a:2 error x1 universe cannot",
		start + "request_memroy = 1GB\nqueue":                           "a:2 error x0 request_memroy",
		start + "argumets = 1\nqueue":                                   "a:2 warning x0 argumets",
		start + "request_memory = 4\nqueue":                             "a:2 warning x1 request_memory = 4 means",
		start + "transfer_output_files = r.csv\nqueue 3":                "a:2 error x2 jobs would overwrite",
		start + "periodic_release = true\nqueue":                        "a:2 warning x1 periodic_release has no limit",

		start + "on_exit_remove = (ExitBySignal == False) && (ExitCode == 0)\nqueue": "a:2 warning x1 on_exit_remove has no limit",
		start + "on_exit_remove = !ExitBySignal\nqueue":                              "a:2 warning x1 on_exit_remove has no limit",
		start + "on_exit_remove = ExitCode == 0 || NumJobStarts >= 5\nqueue":         "",
		start + "on_exit_remove = ExitCode == 0\nmax_retries = 3\nqueue":             "",
		start + "on_exit_remove = false\ncron_hour = 3\nqueue":                       "",
		start + "success_exit_code = 3\nqueue":                                       "",
	})
}

func TestDAGs(t *testing.T) {
	t.Setenv("PATH", "")
	const two = "JOB a ok.sub\nJOB b in.sub\n"
	expect(t, "w.dag", map[string]string{
		two + "PARENT a CHILD b":   "",
		two + "SCRIPT PRE b ok.sh": "",
		two:                        "in.sub:2 error x1 the input made",
		two + "PARENT a CHILD b c": "w.dag:3 error x0 no node is named c",
		two + "PARENT a CHILD b\nPARENT b CHILD a":            "w.dag:4 error x0 the DAG has a cycle: a waits for b waits for a",
		two + "PARENT a CHILD b\nVARS a request_memory=\"4\"": "w.dag:4 warning x1 request_memory = 4 means",
		"JOB a {\n" + start + "success_exit_code = 3\n}":      "w.dag:3 warning x1 DAGMan ignores success_exit_code",
		"JOB a ok.sub\nRETYR a 2":                             `w.dag:2 error x0 "RETYR"`,
		"JOB a ok.sub\nRETRY a 2 x":                           "w.dag:2 error x0 RETRY has the stray",
		"JOB a ok.sub\nRetry a 2 unless-exit 3":               "",
		"JOB a {\nlog = l\nexecutable = none\n}\n":            "w.dag:3 error x1 the program",
	})
}

func TestLinesThatEndInACarriageReturnAreNamedAsTheCause(t *testing.T) {
	t.Setenv("PATH", "")
	t.Chdir(t.TempDir())
	for file, text := range map[string]string{"mac.sub": "executable = /bin/true\rqueue\r", "mac.txt": "a\rb\r",
		"list.sub": "executable = /bin/true\nqueue x from mac.txt\n", "w.dag": "JOB a mac.sub\n"} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range []string{"mac.sub", "list.sub", "w.dag"} {
		result, err := File(t.Context(), file, Options{})
		said := fmt.Sprint(err)
		if err == nil {
			said = fmt.Sprint(result.Notes)
			for _, f := range result.Findings {
				said += f.Message
			}
		}
		if !strings.Contains(said, "carriage return") {
			t.Errorf("of %s it says %q", file, said)
		}
	}
}

func TestMacrosOfTheCommandLineComeBeforeTheFile(t *testing.T) {
	t.Setenv("PATH", "")
	found(t, "a", start+"input = $(in)\nown = 1\nqueue $(n) * $(own)")
	for macros, want := range map[string]string{"n=3 in=kept own=2": "3", "n=2 in=gone": "2 a:2", "n=1 in=kept universe=vanila": "1 a:0"} {
		result, err := File(t.Context(), "a", Options{Macros: strings.Fields(macros)})
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(result.Jobs)
		for _, f := range result.Findings {
			got += fmt.Sprintf(" %s:%d", f.File, f.Line)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", macros, got, want)
		}
	}
	for _, bad := range []string{"b.sub", "=1", "n=1\nqueue", `n=1\`} {
		if _, err := File(t.Context(), "a", Options{Macros: []string{bad}}); err == nil {
			t.Errorf("%q was taken for a macro", bad)
		}
	}
}
