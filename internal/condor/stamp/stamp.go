// Package stamp reads the time stamps of HTCondor's logs, which as a rule have no zone and may have no year, and
// turns a log's run of them into instants.
package stamp

import (
	"strings"
	"time"
)

// Stamp is a time as it was written, to the second.
type Stamp struct {
	Wall     time.Time // the clock's reading, as if in UTC; in leapYear if NoYear
	NoYear   bool
	Absolute bool // it had a zone or was epoch seconds, so Wall is the instant
}

// leapYear stands in for a missing year, so that 29 February can be read.
const leapYear = 2000

// Cut reads the stamp that text begins with, and returns what follows it.
func Cut(text string) (s Stamp, rest string, ok bool) {
	var year, month, day int
	switch {
	case fits(text, "99/99/99 99:99:99"):
		year, month, day, rest = 2000+number(text[6:8]), number(text[:2]), number(text[3:5]), text[9:]
	case fits(text, "99/99/9999 99:99:99"):
		year, month, day, rest = number(text[6:10]), number(text[:2]), number(text[3:5]), text[11:]
	case fits(text, "9999-99-99 99:99:99"), fits(text, "9999-99-99T99:99:99"), fits(text, "9999/99/99 99:99:99"):
		year, month, day, rest = number(text[:4]), number(text[5:7]), number(text[8:10]), text[11:]
	case fits(text, "99/99 99:99:99"), fits(text, "9/99 99:99:99"), fits(text, "99/9 99:99:99"), fits(text, "9/9 99:99:99"):
		slash, space := strings.IndexByte(text, '/'), strings.IndexByte(text, ' ')
		year, month, day, rest = leapYear, number(text[:slash]), number(text[slash+1:space]), text[space+1:]
		s.NoYear = true
	default:
		return cutEpoch(text)
	}
	hour, minute, second := number(rest[:2]), number(rest[3:5]), number(rest[6:8])
	s.Wall = time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC)
	if month < 1 || month > 12 || hour > 23 || minute > 59 || second > 60 || year < 1990 || year > 9000 ||
		(day < 1 || day > 28) && time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() != day {
		return Stamp{}, text, false
	}
	return s.withZone(withoutFraction(rest[8:]))
}

func (s Stamp) withZone(rest string) (Stamp, string, bool) {
	if s.NoYear || rest == "" || !strings.ContainsRune("Z+-", rune(rest[0])) {
		return s, rest, true
	}
	for _, layout := range []string{"-07:00", "-0700", "Z"} {
		if zoned, err := time.Parse(layout, rest[:min(len(layout), len(rest))]); err == nil {
			_, offset := zoned.Zone()
			return Stamp{Wall: s.Wall.Add(-time.Duration(offset) * time.Second), Absolute: true}, rest[len(layout):], true
		}
	}
	return s, rest, true
}

func cutEpoch(text string) (Stamp, string, bool) {
	const tenDigits = "9999999999"
	digits := strings.TrimPrefix(text, "(")
	if !fits(digits, tenDigits) {
		return Stamp{}, text, false
	}
	rest := strings.TrimPrefix(withoutFraction(digits[len(tenDigits):]), ")")
	if rest != "" && rest[0] != ' ' && rest[0] != '}' {
		return Stamp{}, text, false
	}
	return Stamp{Wall: time.Unix(int64(number(digits[:len(tenDigits)])), 0).UTC(), Absolute: true}, rest, true
}

func withoutFraction(text string) string {
	if fits(text, ".9") {
		return strings.TrimLeft(text[1:], "0123456789")
	}
	return text
}

// fits reports whether text begins in the given shape, where 9 stands for any digit.
func fits(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if c := text[i]; c != shape[i] && (shape[i] != '9' || c < '0' || c > '9') {
			return false
		}
	}
	return true
}

func number(digits string) (n int) {
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}
