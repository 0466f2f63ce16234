package cli

import "testing"

func TestPlainDisarmsTerminalControls(t *testing.T) {
	got := Plain("a\x1b[2Jb\u009bc\u202ed\xffé\r\n")
	if want := "a\ufffd[2Jb\ufffdc\ufffdd\ufffdé  "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
