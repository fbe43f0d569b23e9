//go:build unix

package runner

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// watched runs the command beside a process that kills their whole group when descriptor 3 closes. The kernel closes
// it also when Overlane is killed, so no run goes on in the checkout that the next one uses.
const watched = `(read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec sh -c "$1" 3<&-`

func processGroup(ctx context.Context, line string) (cmd *exec.Cmd, endAll func(), err error) {
	watch, held, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	cmd = exec.CommandContext(ctx, "sh", "-c", watched, "sh", line)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{watch}, &syscall.SysProcAttr{Setsid: true}
	killGroup := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Cancel = killGroup
	return cmd, func() {
		if cmd.Process != nil {
			_ = killGroup()
		}
		watch.Close()
		held.Close()
	}, nil
}
