package submit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"stampede/internal/condor"
	"strconv"
	"strings"
)

// originals are the variables in which a copy keeps each job's first numbers, by the macro that they replace.
var originals = map[string]string{"process": "OriginalProcess", "procid": "OriginalProcess", "step": "OriginalStep",
	"row": "OriginalRow", "itemindex": "OriginalRow"}

var (
	numberMacro   = regexp.MustCompile(`(?i)(\$+[a-z]*\(\s*)(process|procid|step|row|itemindex)(\s*[):,])`)
	matchTimeProc = regexp.MustCompile(`(?i)\$\$\([^)]*\bProcId\b`)
)

// Only returns a submit file that queues just the given jobs, numbered as for Job, with the arguments and file names
// that they had. $(Cluster) will be new. It must be submitted from the same folder and with the same outside macros.
// It includes no other file, and has a Mark. There is no copy of a file that was not wholly understood.
func (f *File) Only(jobs []int) (string, error) {
	if len(f.Problems) > 0 {
		p := f.Problems[0]
		return "", fmt.Errorf("%s:%d: %s", p.File, p.Line, p.Message)
	}
	if len(jobs) == 0 {
		return "", errors.New("no job is to be queued")
	}
	rename := f.renamer()
	var out strings.Builder
	var open *Queue
	written := 0
	for _, i := range slices.Compact(slices.Sorted(slices.Values(jobs))) {
		job, found := f.Job(i)
		if !found {
			return "", fmt.Errorf("the file queues %d jobs, and so no job %d", f.jobs, i)
		}
		if strings.HasSuffix(job.Item, `\`) || strings.Contains(job.Item, unitSeparator) {
			return "", fmt.Errorf("the item %.80q cannot be written in a submit file", job.Item)
		}
		if job.Queue != open {
			if open != nil {
				out.WriteString(")\n")
			}
			open = job.Queue
			for ; written < open.commands; written++ {
				c := f.all.commands[written]
				if matchTimeProc.MatchString(c.Value) {
					return "", fmt.Errorf("%s:%d: a copy cannot keep the ProcId in $$()", c.File, c.Line)
				}
				if c.Value = rename(c.Value); !strings.EqualFold(c.Name, notesCommand) {
					out.WriteString(c.statement())
				}
			}
			fmt.Fprintf(&out, "queue %s from (\n", strings.Join(append(numberVars(open), open.Vars...), ","))
		}
		if len(numberVars(open)) > 0 {
			fmt.Fprintf(&out, "%d,%d,%d", job.Proc, job.Step, job.ItemIndex)
			if len(open.Vars) > 0 {
				out.WriteByte(',')
			}
		}
		out.WriteString(rename(job.Item) + "\n")
	}
	text := out.String() + ")\n"
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s = %s%x\n%s", notesCommand, condor.CopyNote, digest[:8], text), nil
}

// notesCommand sets a line that HTCondor writes into the log with each submission.
const notesCommand = "submit_event_user_notes"

// Mark returns what a copy has the log say of its jobs, or "" if the file is no copy.
func (f *File) Mark() string {
	if mark, isCopy := strings.CutPrefix(f.all.Raw(notesCommand), condor.CopyNote); isCopy {
		return mark
	}
	return ""
}

// decisive are the commands without whose macros a job would do other work, or ask for something else.
var decisive = strings.Fields(`executable arguments environment initialdir input transfer_input_files log output
	transfer_output_files transfer_output_remaps container_image request_memory request_disk request_cpus request_gpus`)

// ownMacros are those that condor_submit sets, beside the numbers of a job within its cluster.
var ownMacros = strings.Fields("cluster clusterid jobid node submit_file submit_time year month day")

// FromCommandLine returns a command with a macro that the file does not define, which a copy would lose; or "".
func (j Job) FromCommandLine() string {
	own := func(name string) (string, bool) {
		return "*", slices.Contains(ownMacros, strings.ToLower(name))
	}
	for _, command := range decisive {
		if value, sure := j.Value(command, own); !sure && !strings.Contains(value, "$") {
			return command
		}
	}
	return ""
}

// CopySuffix ends the name of a copy, which lies beside its original: job.sub has job.sub.again.sub.
const CopySuffix = ".again.sub"

var copySuffix = regexp.MustCompile(`\.again\d*\.sub$`)

// CopyPath returns the path of a file's n-th copy, from 1. Each is kept, since it tells which jobs its cluster had.
func CopyPath(original string, n int) string {
	if n == 1 {
		return original + CopySuffix
	}
	return fmt.Sprintf("%s.again%d.sub", original, n)
}

// OriginalPath returns the path of the file that this one is a copy of, or else its own.
func OriginalPath(path string) string {
	if !strings.Contains(path, ".again") {
		return path
	}
	return copySuffix.ReplaceAllString(path, "")
}

// OriginalProc returns the job's proc in the file that this one may be a copy of.
func (j Job) OriginalProc() int {
	text, _ := j.Var(originals["process"])
	if proc, err := strconv.Atoi(text); err == nil {
		return proc
	}
	return j.Proc
}

// Original returns the job's item and step as they are in the file that this one may be a copy of.
func (j Job) Original() (item string, step int) {
	text, isCopy := j.Var(originals["step"])
	if !isCopy {
		return j.Item, j.Step
	}
	step, _ = strconv.Atoi(text)
	if fields := strings.SplitN(j.Item, ",", 4); len(fields) == 4 {
		item = fields[3]
	}
	return item, step
}

// numberVars returns the variables that a copy adds to a statement: none if that is of a copy itself.
func numberVars(q *Queue) []string {
	if slices.Contains(q.Vars, originals["process"]) {
		return nil
	}
	return []string{originals["process"], originals["step"], originals["row"]}
}

// renamer returns a function that puts originals in place of HTCondor's numbers, but leaves a user's own $(step).
func (f *File) renamer() func(string) string {
	own := map[string]bool{}
	for _, q := range f.Queues {
		for _, name := range q.Vars {
			own[strings.ToLower(name)] = true
		}
	}
	return func(text string) string {
		return numberMacro.ReplaceAllStringFunc(text, func(macro string) string {
			parts := numberMacro.FindStringSubmatch(macro)
			name := strings.ToLower(parts[2])
			if own[name] || f.all.Command(name) != nil || strings.HasPrefix(macro, "$$") || strings.HasPrefix(macro, "$ENV") {
				return macro
			}
			return parts[1] + originals[name] + parts[3]
		})
	}
}

func (c Command) statement() string {
	name := c.Name
	if c.Custom {
		name = "MY." + name
	}
	if !strings.Contains(c.Value, "\n") && !strings.HasSuffix(c.Value, `\`) {
		return name + " = " + c.Value + "\n"
	}
	tag := "end"
	for strings.Contains(c.Value, "@"+tag) {
		tag += "x"
	}
	return name + " @=" + tag + "\n" + c.Value + "\n@" + tag + "\n"
}
