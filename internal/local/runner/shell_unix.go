//go:build unix

package runner

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// watched runs the command beside a process that kills their whole group when descriptor 3 closes. The kernel closes
// it also when Overlane is killed, so no run goes on in the checkout that the next one uses.
const watched = `(trap '' INT TERM; read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-`

// Tether has a command's whole process group killed when endAll is called, when this process dies, or when the
// command's context ends: with a grace, that long after a SIGTERM. Call endAll once it has been waited for.
func Tether(cmd *exec.Cmd, grace time.Duration) (endAll func(), err error) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		return nil, err
	}
	watch, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Path, cmd.Args = sh, append([]string{"sh", "-c", watched, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{watch}, &syscall.SysProcAttr{Setsid: true}
	first := syscall.SIGKILL
	if grace > 0 {
		first, cmd.WaitDelay = syscall.SIGTERM, grace
	}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, first) }
	return func() {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
		watch.Close()
		held.Close()
	}, nil
}
