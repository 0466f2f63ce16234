package stamp

import (
	"strings"
	"testing"
	"time"
)

func TestCut(t *testing.T) {
	wall := time.Date(2024, 3, 4, 6, 24, 19, 0, time.UTC)
	for text, want := range map[string]Stamp{
		"03/04/24 06:24:19":           {Wall: wall},
		"03/04/24 06:24:19.250":       {Wall: wall},
		"03/04/2024 06:24:19":         {Wall: wall},
		"2024-03-04 06:24:19":         {Wall: wall},
		"3/4 06:24:19":                {Wall: wall.AddDate(leapYear-2024, 0, 0), NoYear: true},
		"2024-03-04T06:24:19Z":        {Wall: wall, Absolute: true},
		"2024-03-04T07:24:19.5+01:00": {Wall: wall, Absolute: true},
		"2024-03-03T22:24:19-0800":    {Wall: wall, Absolute: true},
		"1709533459":                  {Wall: wall, Absolute: true},
		"(1709533459.250)":            {Wall: wall, Absolute: true},
	} {
		if got, rest, ok := Cut(text + " rest"); got != want || rest != " rest" || !ok {
			t.Errorf("Cut(%q) = %+v, %q, %v", text, got, rest, ok)
		}
	}
	for _, text := range []string{"", "13/04/24 06:24:19", "02/30/24 06:24:19", "03/04/24 24:00:00", "03/04/24 06:24",
		"17095334590 x"} {
		if got, _, ok := Cut(text); ok {
			t.Errorf("Cut(%q) = %+v", text, got)
		}
	}
}

func TestClock(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	const autumn = "10/27/24 02:10:00,10/27/24 02:59:58,10/27/24 02:00:03,{10/27/24 02:59:59,10/27/24 02:30:00,10/27/24 03:00:00"
	const autumnInUTC = "24-10-27 00:10,24-10-27 00:59,24-10-27 01:00,24-10-27 00:59,24-10-27 01:30,24-10-27 02:00"
	for name, c := range map[string]struct {
		clock        Clock
		stamps, want string // a quoted stamp begins with {
	}{
		"autumn":                     {Clock{Zone: berlin}, autumn, autumnInUTC},
		"autumn, knowing the offset": {Clock{Zone: time.FixedZone("", 7200), Fixed: true}, autumn, autumnInUTC},
		"spring": {Clock{Zone: berlin}, "03/31/24 01:59:00,03/31/24 03:01:00",
			"24-03-31 00:59,24-03-31 01:01"},
		"a clock set right": {Clock{Zone: time.UTC, Fixed: true}, "03/04/24 06:05:00,03/04/24 06:03:00",
			"24-03-04 06:05,24-03-04 06:03"},
		"New Year": {Clock{Zone: time.UTC, NotAfter: time.Date(2012, 3, 1, 0, 0, 0, 0, time.UTC)},
			"12/31 23:59:00,1/1 00:01:00,{12/31 23:59:59,2/29 12:00:00",
			"11-12-31 23:59,12-01-01 00:01,11-12-31 23:59,12-02-29 12:00"},
	} {
		var got []string
		for text := range strings.SplitSeq(c.stamps, ",") {
			read := c.clock.Advance
			if text[0] == '{' {
				text, read = text[1:], c.clock.Recent
			}
			s, _, _ := Cut(text)
			got = append(got, read(s).UTC().Format("06-01-02 15:04"))
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
