package fix

import (
	"fmt"
	"stampede/internal/text/words"
	"time"
)

// Limit is a request or a time limit to raise. Its amounts are in the unit of the job's attribute.
type Limit struct {
	Command   string `json:"submit_command" doc:"Such as request_memory"`
	Attribute string `json:"attribute" doc:"Of a queued job, such as RequestMemory"`
	Unit      Unit   `json:"unit" enum:"MB,KB,s"`
	From      int64  `json:"from" doc:"The most that the jobs had when they ran out"`
	To        int64  `json:"to"`
	Reached   int64  `json:"reached" doc:"The most that they were seen to use, which is less than they need; 0 if unknown"`
	Passed    int64  `json:"passed" doc:"The most that a sibling used and passed; 0 if unknown"`
	Raises    int    `json:"raises" doc:"How often it has been raised for them before"`
	Foreseen  bool   `json:"foreseen" doc:"Running jobs are about to run out, and the raise is for those that wait"`

	Rare   bool     `json:"-"` // few jobs need more, and HTCondor could give it to those alone
	Forced bool     `json:"-"` // its line sets the attribute, which overrides the command
	Others int64    `json:"-"` // the most that any job of the same submit files asks for, where that is above To
	Ladder []string `json:"-"` // the submit file's own commands that name further steps, such as retry_request_memory
}

// Unit is that of a limit's amounts.
type Unit string

// The units.
const (
	MB      Unit = "MB"
	KB      Unit = "KB"
	Seconds Unit = "s"
)

var limits = map[string]Limit{
	"request_memory":           {Attribute: "RequestMemory", Unit: MB},
	"request_disk":             {Attribute: "RequestDisk", Unit: KB},
	"allowed_execute_duration": {Attribute: "AllowedExecuteDuration", Unit: Seconds},
	"allowed_job_duration":     {Attribute: "AllowedJobDuration", Unit: Seconds},
}

// LimitOf returns the limit that a submit command sets, with no amounts, or nil if it sets none that can be raised.
func LimitOf(command string) *Limit {
	limit, known := limits[command]
	if !known {
		return nil
	}
	limit.Command = command
	return &limit
}

// Value returns an amount as a submit file spells it.
func (l Limit) Value(amount int64) string {
	if l.Unit == Seconds {
		return fmt.Sprint(amount)
	}
	units := []string{"KB", "MB", "GB"}
	if l.Unit == MB {
		units = units[1:]
	}
	for ; amount%1024 == 0 && len(units) > 1; units = units[1:] {
		amount /= 1024
	}
	return fmt.Sprint(amount, units[0])
}

// Line returns the submit file's line for an amount.
func (l Limit) Line(amount int64) string {
	if l.Forced {
		return fmt.Sprintf("MY.%s = %d", l.Attribute, amount)
	}
	return l.Command + " = " + l.Value(amount)
}

// Words returns an amount for a sentence.
func (l Limit) Words(amount int64) string {
	if l.Unit == Seconds {
		return words.Duration(time.Duration(amount) * time.Second)
	}
	size, units := float64(amount), []string{"KB", "MB", "GB", "TB"}
	if l.Unit == MB {
		units = units[1:]
	}
	for ; size >= 1024 && len(units) > 1; units = units[1:] {
		size /= 1024
	}
	if size >= 100 {
		return fmt.Sprintf("%.0f %s", size, units[0])
	}
	return fmt.Sprintf("%g %s", float64(int(size*10+0.5))/10, units[0])
}
