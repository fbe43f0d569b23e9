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
const watched = `(read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-`

// Group makes a command whose whole process group is killed when the context ends, when endAll is called, or when this
// process dies. Call endAll once it has been waited for.
func Group(ctx context.Context, argv ...string) (cmd *exec.Cmd, endAll func(), err error) {
	watch, held, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	cmd = exec.CommandContext(ctx, "sh", append([]string{"-c", watched, "sh"}, argv...)...)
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
