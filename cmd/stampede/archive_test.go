package main

import (
	"os"
	"stampede/archive"
	"stampede/ingest/netlogger"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestArchiveCommands runs its scripts with $FROM, an archive that holds the events of their events.bp.
func TestArchiveCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/archive", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		url := "sqlite:///" + env.WorkDir + "/from.db"
		env.Vars = append(env.Vars, "FROM="+url, "HOME="+env.WorkDir)
		text, err := os.ReadFile(env.WorkDir + "/events.bp")
		if err != nil {
			return err
		}
		var batch []netlogger.Event
		for line := range strings.Lines(string(text)) {
			e, err := netlogger.ParseBP(line)
			if err != nil {
				return err
			}
			batch = append(batch, e)
		}
		a, err := archive.Open(t.Context(), url)
		if err != nil {
			return err
		}
		defer a.Close()
		return a.Store(t.Context(), batch)
	}})
}
