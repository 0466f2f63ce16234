package jobfiles

import (
	"slices"
	"stampede/ingest/internal/field"
	"stampede/internal/condor/submit"
	"stampede/internal/events"
	"strings"
)

// keptCommands are those that say what a job asks for, or change what its events mean or what would cure it. One that
// differs for each job, such as its arguments, has no place here.
var keptCommands = strings.Fields(`executable universe container_image docker_image requirements undesired_sites
	request_memory request_disk request_cpus request_gpus requestmemory requestdisk requestcpus requestgpus
	retry_request_memory retry_request_memory_increase retry_request_memory_max retry_request_disk
	allowed_execute_duration allowed_job_duration jobflavour maxruntime jobdurationcategory
	max_retries retry_until success_exit_code on_exit_remove on_exit_hold periodic_hold periodic_release periodic_remove
	checkpoint_exit_code max_materialize max_idle
	deferral_time cron_minute cron_hour cron_day_of_month cron_month cron_day_of_week`)

var commandKeys = func() (keys []string) {
	for _, name := range keptCommands {
		keys = append(keys, events.CommandPrefix+name)
	}
	return keys
}()

// maxCommand bounds the bytes of a value, which every submission repeats. A requirement that excludes a hundred hosts fits.
const maxCommand = 8 << 10

// AppendCommands adds a field for each of the kept commands that is set for the proc.
func (p Proc) AppendCommands(pairs []string) []string {
	s := p.Submit
	if s.commands == nil {
		s.commands = make([]string, len(keptCommands))
		for i, name := range keptCommands {
			if name != "executable" || s.Raw("pegasus_generator") == "" { // Pegasus writes a wrapper for each job
				s.commands[i] = storableCommand(s.Raw(name))
			}
		}
		s.overrides = overridesIn(s.Description)
	}
	for i, name := range keptCommands {
		value := s.commands[i]
		if _, overridden := p.Job.variable(name); overridden || strings.ContainsAny(value, "$\n") {
			value, _ = p.expand(name)
			value = storableCommand(value)
		}
		if value != "" {
			pairs = append(pairs, commandKeys[i], value)
		}
	}
	overrides := s.overrides
	for _, v := range p.Job.Vars {
		if name, custom := submit.CutCustom(v.Name); custom && slices.Contains(overridable, strings.ToLower(name)) {
			overrides = strings.TrimSpace(overrides + " " + strings.ToLower(name))
		}
	}
	if overrides != "" {
		pairs = append(pairs, events.CommandPrefix+events.Overrides, overrides)
	}
	if p.Job.Incomplete {
		pairs = append(pairs, events.CommandPrefix+events.Incomplete, "true")
	}
	return pairs
}

// overridable are the attributes whose commands a fix may have pasted, to no effect if the file sets the attribute itself.
var overridable = strings.Fields("requirements requestmemory requestdisk allowedexecuteduration allowedjobduration")

func overridesIn(d *submit.Description) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(overridable), func(name string) bool {
		c := d.Command("+" + name)
		isSet := c != nil && !strings.Contains(c.Value, "$(MY.Requirements)") // an exclusion that had nothing to add to
		return !isSet && !(name == "requirements" && d.Partial)
	}), " ")
}

func storableCommand(value string) string {
	if value == "" {
		return ""
	}
	if value = field.Tidy(value); len(value) > maxCommand {
		return strings.ToValidUTF8(value[:maxCommand], "") + "..."
	}
	return value
}
