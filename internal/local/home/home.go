// Package home is the user's state directory: saved tokens, and the files through which
// the CLI finds, starts and stops the local server.
package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/overlane/overlane/internal/local/atomicfile"
)

// Dir is the state directory.
type Dir string

// Find returns OVERLANE_HOME, or the usual place for the user's state.
func Find() (Dir, error) {
	if named := os.Getenv("OVERLANE_HOME"); named != "" {
		absolute, err := filepath.Abs(named)
		return Dir(absolute), err
	}
	// Postgres does not run as root, and its user cannot enter root's home.
	if os.Geteuid() == 0 {
		return "/var/lib/overlane", nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return Dir(filepath.Join(state, "overlane")), nil
	}
	base, err := os.UserConfigDir()
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" {
		base, err = os.UserHomeDir()
		base = filepath.Join(base, ".local", "state")
	}
	if err != nil {
		return "", fmt.Errorf("%w; set OVERLANE_HOME to a directory for Overlane's state", err)
	}
	return Dir(filepath.Join(base, "overlane")), nil
}

// Path returns the path of something in the directory.
func (d Dir) Path(names ...string) string { return filepath.Join(string(d), filepath.Join(names...)) }

// MakePrivate creates a directory that only this user can enter. Its parent's
// permissions are the user's business.
func MakePrivate(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chmod(dir, 0o700)
}

// writeJSON replaces a file whole, with mode 0600.
func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Replace(path, append(data, '\n'), 0o600)
}

func readJSON[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}
