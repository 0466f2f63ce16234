package cli

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"
)

// Progress shows on stderr how far a long reading has got, if stderr is a terminal. Call done to wipe the line.
func Progress() (show func(read, total int64), done func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func(int64, int64) {}, func() {}
	}
	const silence, every = time.Second, 200 * time.Millisecond
	next := time.Now().Add(silence)
	show = func(read, total int64) {
		if now := time.Now(); now.After(next) && total > 0 {
			next = now.Add(every)
			fmt.Fprintf(os.Stderr, "\rReading logs: %d%% of %.0f MB\x1b[K", min(100*read/total, 100), float64(total)/1e6)
		}
	}
	return show, func() { fmt.Fprint(os.Stderr, "\r\x1b[K") }
}
