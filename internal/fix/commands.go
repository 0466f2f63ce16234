package fix

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"stampede/internal/text/words"
	"strings"
	"unicode"
)

// Bounds on what commands name one by one. Past them, stampede works the list out again.
const (
	mostNames = 10 // hosts and sites
	mostFiles = 6  // that are missing
)

// commands are all or nothing: if the logs do not give what one needs, those after it would do harm.
func (f Fix) commands() []string {
	var steps []string
	switch f.Action {
	case Raise:
		steps = f.raiseCommands()
	case Release:
		steps = f.releaseCommands()
	case Exclude:
		steps = slices.Concat([]string{f.excludeCommand()}, f.release(), f.restart())
	case Vacate:
		if steps = f.onJobs("condor_vacate_job", f.Queued, ""); f.Unsure && !f.Automatic {
			steps = []string{""}
		}
	case Restart:
		steps = f.restart()
	case ByHand:
		steps = slices.Concat(f.release(), f.removal(), f.restart())
	}
	if slices.Contains(steps, "") {
		if steps = nil; f.Run.Path != "" && (f.Automatic || f.Check != "") {
			steps = []string{f.Run.stampede("mend")}
		}
	}
	return append(append([]string{}, f.Look...), steps...)
}

// MendCommand applies the fix in the place of HTCondor's commands. It is empty if it cannot, or those are Stampede's.
func (f Fix) MendCommand() string {
	if !f.Automatic || len(f.Commands) > 0 && strings.HasPrefix(f.Commands[0], "stampede ") {
		return ""
	}
	return f.Run.stampede("mend")
}

// stampede returns "" if the run cannot be named.
func (r Run) stampede(arguments ...string) string {
	path := r.Path
	if path == "" {
		return ""
	} else if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return "stampede " + words.Shell(append(arguments, path)...)
}

func (f Fix) raiseCommands() []string {
	if f.Automatic && (f.Restart || len(f.Queued) == 0) { // the submit file must be edited first, which takes more than a line of shell
		return []string{""}
	}
	setting := fmt.Sprintf(" %s %d", f.Limit.Attribute, f.Limit.To)
	edited := slices.DeleteFunc(slices.Concat(f.Queued, f.Siblings), func(j Job) bool {
		cluster, _ := Cluster(j.ID)
		return slices.Contains(f.Factories, cluster)
	})
	var edits []string
	for _, cluster := range f.Factories {
		edits = append(edits, fmt.Sprint("condor_qedit ", cluster))
	}
	edits = append(edits, f.onJobs("condor_qedit", edited, fmt.Sprintf("%s <= %d", f.Limit.Attribute, f.Limit.From))...)
	for i, edit := range edits {
		if edit != "" {
			edits[i] += setting
		}
	}
	release := f.onJobs("condor_release", f.toRelease(), fmt.Sprintf("%s == %d", f.Limit.Attribute, f.Limit.To))
	return slices.Concat(edits, release, f.restart())
}

// releaseCommands make the release of a job wait for its file.
func (f Fix) releaseCommands() []string {
	if f.Check != FileExists || f.Automatic {
		return append(f.release(), f.restart()...)
	}
	byFile := map[string][]Job{}
	for _, job := range f.toRelease() {
		byFile[job.Needs] = append(byFile[job.Needs], job)
		if len(byFile) > mostFiles || !filepath.IsAbs(job.Needs) || strings.ContainsFunc(job.Needs, unicode.IsControl) {
			return []string{""}
		}
	}
	var commands []string
	f.Partial = f.Partial || len(byFile) > 1
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		release := f.onJobs("condor_release", byFile[file], "")[0]
		if release == "" {
			return []string{""}
		}
		commands = append(commands, "ls -d "+words.Shell(file)+" && "+release)
	}
	return commands
}

func (f Fix) excludeCommand() string {
	arguments := []string{"exclude", "--apply"}
	if len(f.Hosts)+len(f.Sites) <= mostNames {
		for _, host := range f.Hosts {
			arguments = append(arguments, "--host", host)
		}
		for _, site := range f.Sites {
			arguments = append(arguments, "--site", site.Name)
		}
	}
	return f.Run.stampede(arguments...)
}

// toRelease are the held jobs that the fix sets going again.
func (f Fix) toRelease() []Job {
	if f.Action == ByHand && f.Then != ThenRelease {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Queued), func(j Job) bool { return !j.Held })
}

func (f Fix) release() []string { return f.onJobs("condor_release", f.toRelease(), "") }

// removal makes way for jobs that are submitted afresh. The restart of a DAG removes its jobs itself.
func (f Fix) removal() []string {
	if f.Then != ThenSubmit || len(f.Run.DAGMen) > 0 {
		return nil
	}
	return f.onJobs("condor_rm", f.Queued, "")
}

// Submits reports whether the fix ends by submitting jobs again.
func (f Fix) Submits() bool { return f.Restart || f.Then == ThenSubmit && len(f.Queued) > 0 }

func (f Fix) restart() []string {
	switch {
	case f.NoCopy:
		return nil
	case f.Then == ThenSubmit && len(f.Queued) > 0: // they would never drain
		return []string{f.Run.stampede("restart")}
	case !f.Restart:
		return nil
	case f.Run.Live:
		return []string{f.Run.stampede("restart", "--drain")}
	}
	return []string{f.Run.stampede("restart")}
}

// onJobs returns no command for no jobs, and an empty one if they cannot be told from others in a line.
func (f Fix) onJobs(program string, jobs []Job, only string) []string {
	if len(jobs) == 0 {
		return nil
	}
	if selection := f.selection(jobs, only); selection != "" {
		return []string{program + " " + selection}
	}
	return []string{""}
}
