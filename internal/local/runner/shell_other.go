//go:build !unix

package runner

import (
	"os/exec"
	"time"
)

// Tether does nothing here: only the command itself can be ended, and not its children.
func Tether(*exec.Cmd, time.Duration) (endAll func(), err error) { return func() {}, nil }
