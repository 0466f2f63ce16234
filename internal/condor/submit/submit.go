// Package submit reads HTCondor submit descriptions: their commands, their macros and the jobs that they queue.
//
// It opens no file and runs no command. What it cannot work out, it says that it does not know.
package submit

import (
	"slices"
	"strings"
)

// Place is where a statement begins. Lines are counted from 1.
type Place struct {
	File string
	Line int
}

// Command is one assignment.
type Command struct {
	Name   string // without a leading + or MY.
	Value  string // as written, but with its own earlier value in place of $(Name)
	Custom bool   // it had + or MY., and so sets an attribute of the job
	Unsure bool   // it is under a condition that could not be decided
	Place
}

// Description is the commands that are in force at one queue statement.
type Description struct {
	commands []Command
	index    map[string][]int // by lower-case name; nil while a search is quicker. It may run on past commands.

	Partial bool // Parse met an include or a template, and so did not see every command
}

// Parse reads the commands of a submit file up to its first queue statement, passing over whatever else it has.
func Parse(text string) *Description {
	r := reader{file: &File{}, firstOnly: true}
	r.file.all.commands = make([]Command, 0, min(strings.Count(text, "="), 64))
	r.read("", text)
	return &Description{r.file.all.commands, r.file.all.index, r.file.unsure}
}

func (d *Description) add(c Command) {
	const searchable = 128 // commands; some files have a few for each of thousands of jobs
	first := len(d.commands)
	if d.commands = append(d.commands, c); first < searchable {
		return
	}
	if d.index == nil {
		d.index, first = map[string][]int{}, 0
	}
	for i := first; i < len(d.commands); i++ {
		name := strings.ToLower(d.commands[i].Name)
		d.index[name] = append(d.index[name], i)
	}
}

// last returns the last command of that name that is accepted, or nil.
func (d *Description) last(name string, accept func(*Command) bool) *Command {
	if d.index != nil {
		places := d.index[strings.ToLower(name)]
		end, _ := slices.BinarySearch(places, len(d.commands))
		for _, i := range slices.Backward(places[:end]) {
			if accept(&d.commands[i]) {
				return &d.commands[i]
			}
		}
		return nil
	}
	for i := len(d.commands) - 1; i >= 0; i-- {
		if c := &d.commands[i]; len(c.Name) == len(name) && strings.EqualFold(c.Name, name) && accept(c) {
			return c
		}
	}
	return nil
}

// Command returns the command in force, or nil. Letter case does not count; +Name and MY.Name differ from Name.
func (d *Description) Command(name string) *Command {
	name, custom := CutCustom(name)
	return d.last(name, func(c *Command) bool { return c.Custom == custom })
}

// CutCustom takes the + or MY. off the name of an attribute.
func CutCustom(name string) (string, bool) {
	if len(name) > 3 && strings.EqualFold(name[:3], "MY.") {
		return name[3:], true
	}
	return strings.CutPrefix(name, "+")
}

// Raw returns a command's last value as it was written, or "". Letter case and a leading + or MY. do not count.
func (d *Description) Raw(name string) string {
	if c := d.last(name, func(*Command) bool { return true }); c != nil {
		return c.Value
	}
	return ""
}

// Macros gives the value of a macro that is set from outside the description, such as $(Cluster).
type Macros func(name string) (value string, known bool)

// Get returns a command's value on one line, with its macros expanded. A macro that nobody defines stays as it is.
func (d *Description) Get(name string, outside Macros) string {
	value, set := outside(name)
	if !set {
		value = d.Raw(name)
	}
	x := expansion{description: d, outside: outside, keepUndefined: true}
	return x.line(value)
}

// Variable returns one variable of an environment command's value, in the old syntax or the new.
func Variable(environment, name string) string {
	separator := ";"
	if strings.HasPrefix(environment, `"`) {
		separator = " "
	}
	for pair := range strings.SplitSeq(strings.Trim(environment, `"`), separator) {
		if value, found := strings.CutPrefix(strings.TrimSpace(pair), name+"="); found {
			return strings.Trim(value, "'")
		}
	}
	return ""
}
