package localpg

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// An account is the OS user that PostgreSQL runs as.
type account struct {
	name string // for messages
	// borrowed says that the caller is root, whom PostgreSQL refuses, and that
	// uid and gid are an unprivileged user's.
	borrowed bool
	uid, gid int
}

// command prepares a PostgreSQL program to run as the account, untouched by
// the user's own PGDATA, PGOPTIONS and language.
func (a account) command(ctx context.Context, bin, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(bin, program), args...)
	cmd.Dir = "/"
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	cmd.Env = append(cmd.Env, "LC_ALL=C", "TZ=UTC")
	cmd.SysProcAttr = a.processAttributes()
	return cmd
}
