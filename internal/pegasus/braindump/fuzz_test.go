package braindump

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzParse checks that values are fit to store, whatever the line endings.
func FuzzParse(f *testing.F) {
	f.Add("wf_uuid: \"a-b\"\ntimestamp: \"20240304T062419-0800\"\ngrid_dn: null\nlabel x y\nplanner_arguments \"--a \\t\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		b := Parse(text)
		b.Planned()
		for key, value := range b {
			if !utf8.ValidString(value) || strings.Contains(value, "\x00") {
				t.Fatalf("%q is %q", key, value)
			}
		}
		if windows := Parse(strings.ReplaceAll(text, "\n", "\r\n")); !maps.Equal(b, windows) {
			t.Fatalf("with CRLF %q, without %q", windows, b)
		}
	})
}
