//go:build !unix

package runner

import (
	"context"
	"os/exec"
)

// processGroup uses the sh that comes with git. Only the command itself can be ended here, and not its children.
func processGroup(ctx context.Context, line string) (cmd *exec.Cmd, endAll func(), err error) {
	return exec.CommandContext(ctx, "sh", "-c", line), func() {}, nil
}
