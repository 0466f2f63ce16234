package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// DataDir is Stampede's folder in the user's data directory. It may not exist yet.
func DataDir() string {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "stampede")
	}
	home, _ := os.UserHomeDir() // without one, the folder is relative to the working directory
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "stampede")
	}
	return filepath.Join(home, ".local", "share", "stampede")
}

// DefaultArchive is the URL of the archive that all programs share when none is named.
func DefaultArchive() string {
	if url := os.Getenv("STAMPEDE_ARCHIVE"); url != "" {
		return url
	}
	return "sqlite:///" + filepath.Join(DataDir(), "archive.db")
}

// Zone is the value of --tz. Its Location is nil when the flag is not given.
type Zone struct{ Location *time.Location }

// UnmarshalText reads a name from the IANA database.
func (z *Zone) UnmarshalText(name []byte) (err error) {
	if len(name) == 0 {
		return nil
	}
	if z.Location, err = time.LoadLocation(string(name)); err != nil {
		return fmt.Errorf("%q is not a time zone; give a name such as America/Chicago or UTC", name)
	}
	return nil
}
