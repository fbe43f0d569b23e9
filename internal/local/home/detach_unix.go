//go:build unix

package home

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// startDetached starts a process that outlives this one and its terminal.
func startDetached(cmd *exec.Cmd) error {
	// A pipe or a lock inherited from the caller's shell would stay open for as long as the server runs.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}
