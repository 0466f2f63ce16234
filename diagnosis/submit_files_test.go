package diagnosis_test

import (
	"os"
	"path/filepath"
	"slices"
	"stampede/diagnosis"
	"stampede/ingest"
	"stampede/internal/condor/classad"
	"stampede/workflow"
	"strings"
	"testing"
	"time"
)

func TestAPastedRaiseSetsTheAttributeIfTheFileDoes(t *testing.T) {
	for lines, want := range map[string]string{"": "request_memory = 4GB", "+RequestDisk = 9": "request_memory = 4GB",
		"+RequestMemory = 2048": "MY.RequestMemory = 4096", "my.requestmemory = 2048": "MY.RequestMemory = 4096"} {
		b := submitted(1, 2048, lines)
		b.outgrow(0)
		if got := b.onlyFix(t).SubmitLines; !slices.Equal(got, []string{want}) {
			t.Errorf("%q: got %q, want %q", lines, got, want)
		}
	}
}

func TestAPastedExclusionHoldsHoweverRequirementsAreSpelt(t *testing.T) {
	excluded := strings.Join(classad.AddToEither(" && X"), "\n")
	for lines, overridden := range map[string]bool{"": false, "requirements = A": false, excluded: false,
		"+Requirements = A": true, "MY.requirements = A": true, "+Requirements = A\n" + excluded: true} {
		b := submitted(90, 2048, lines)
		for job := range b.jobs {
			if job%9 > 0 {
				b.pass(job, job+1, 1500)
			} else {
				b.start(job)
				b.event(5, job, "Job terminated.\n\t(1) Normal termination (return value 127)")
			}
		}
		advice := b.report(t, diagnosis.Options{}).Advice
		got := strings.Join(advice.SubmitLines, "\n")
		if advice.Exclusion == nil || advice.Exclusion.Requirements != got || strings.Contains(got, "MY.Requirements = ") != overridden {
			t.Errorf("%q: %+v", lines, advice)
		}
	}
}

func TestNoRestartIsOfferedThatWouldBeRefused(t *testing.T) {
	const start = "executable = fit\nlog = fit.log\n"
	for file, offered := range map[string]bool{
		start + "arguments = $(Process) $(n:1)\nqueue 3":     true,
		start + "output = $(SUBMIT_TIME).out\nqueue 3":       true,
		start + "arguments = $(n)\nqueue n in a b c":         true,
		start + "arguments = $(n)\nqueue 3":                  false,
		start + "environment = N=$(n)\nqueue 3":              false,
		start + "queue $(n)":                                 false,
		start + "queue $(n:1)":                               false,
		start + "# condor_submit -queue 3":                   false,
		start + "arguments = $(n)\nqueue n from gone.txt":    false,
		start + "arguments = $(n)\nqueue n from make-list |": false,
	} {
		b := submitted(3, 64, "")
		b.pass(0, 2, 10)
		b.start(2)
		b.event(5, 2, "Job terminated.\n\t(1) Normal termination (return value 1)")
		dir := t.TempDir()
		for name, text := range map[string]string{"fit.sub": file, "fit.log": b.log.String()} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		run := apply(&workflow.Set{}, eventsIn(t, dir, ingest.Options{Zone: time.UTC}))
		f := diagnosis.New(run, diagnosis.Options{}).Report(b.now.Add(time.Minute)).Advice.Fixes[0]
		if slices.Contains(f.Commands, "stampede restart "+dir) != offered || strings.Contains(f.Summary, "again yourself") == offered || !offered && f.Automatic {
			t.Errorf("%q: %q, %q", file, f.Summary, f.Commands)
		}
	}
}
