package main

import (
	"context"
	"fmt"
	"path/filepath"
	"stampede/internal/cli"
	"stampede/internal/remedy/check"
	"stampede/internal/text/words"
	"strings"
)

type checkCommand struct {
	File   string   `arg:"" help:"A submit file or a DAG file."`
	Macros []string `arg:"" optional:"" name:"name=value" sep:"none" help:"Macros, as you will give them to condor_submit."`
	NoPool bool     `help:"Do not ask the pool whether any machine matches."`
}

func (*checkCommand) Help() string {
	return `Nothing is submitted, changed or run. It exits 1 if something is bound to fail, and 0 if there are only warnings.

Examples:

    stampede check job.sub && condor_submit job.sub
    stampede check job.sub sample=liver n=3
    stampede check --no-pool study.dag`
}

func (c *checkCommand) Run(ctx context.Context) error {
	result, err := check.File(ctx, c.File, check.Options{NoPool: c.NoPool, Macros: c.Macros})
	if err != nil {
		return err
	}
	const most = 30 // findings that are printed
	for _, f := range result.Findings[:min(len(result.Findings), most)] {
		level, others := "error", ""
		if f.Warning {
			level = "warning"
		}
		if f.Jobs > 1 {
			others = " (and the like in " + words.GroupedCount(f.Jobs-1, "more job") + ")"
		}
		where := fmt.Sprintf("%s:%d", f.File, f.Line)
		if f.Line == 0 && len(c.Macros) > 0 {
			where = "command line"
		}
		printPlain("%s: %s: %s%s", where, level, f.Message, others)
		printPlain("    %s", f.Cure)
	}
	if len(result.Findings) > most {
		printPlain("Only the first %d findings are shown.", most)
	}
	if result.Dir != filepath.Dir(c.File) {
		printPlain("Note: its paths were taken from the present folder, so submit it from here.")
	}
	for _, note := range result.Notes {
		printPlain("Note: %s.", strings.TrimSuffix(note, "."))
	}
	errors, jobs := result.Errors(), words.GroupedCount(result.Jobs, "job")
	warnings := words.Count(len(result.Findings)-errors, "warning")
	switch {
	case errors > 0:
		printPlain("Checked %s: %s and %s.", jobs, words.Count(errors, "error"), warnings)
		return cli.ErrTrouble
	case len(result.Findings) > 0:
		printPlain("Checked %s: %s, but nothing that is bound to fail.", jobs, warnings)
	default:
		printPlain("Checked %s, and found nothing wrong.", jobs)
	}
	return nil
}
