package diagnosis

import (
	"os/exec"
	"testing"
)

func TestAQuotedPathReachesAProgramAsItIs(t *testing.T) {
	for path, want := range map[string]string{
		"/runs/plain-1":             "/runs/plain-1",
		"/it's $(echo x) `y` *;\n~": "/it's $(echo x) `y` *;\n~",
		"--undo":                    "./--undo",
	} {
		got, err := exec.Command("sh", "-c", "printf '[%s]' "+quotePath(path)).Output()
		if err != nil || string(got) != "["+want+"]" {
			t.Errorf("%q arrived as %q: %v", path, got, err)
		}
	}
}
