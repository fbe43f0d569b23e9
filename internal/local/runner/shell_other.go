//go:build !unix

package runner

import (
	"context"
	"os/exec"
)

// Group makes a command. Only the command itself can be ended here, and not its children.
func Group(ctx context.Context, argv ...string) (cmd *exec.Cmd, endAll func(), err error) {
	return exec.CommandContext(ctx, argv[0], argv[1:]...), func() {}, nil
}
