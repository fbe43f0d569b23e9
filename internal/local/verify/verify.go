// Package verify runs the user's verify command so that nothing it does can outlast the run.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
)

// DefaultTimeout ends a command that hangs when nobody named a limit.
const DefaultTimeout = time.Hour

// Command is one run.
type Command struct {
	Line    string
	Dir     string
	Timeout time.Duration
	// Output, if set, gets what it prints as that comes.
	Output io.Writer
}

// Result is a run that came to its end.
type Result struct {
	Passed bool
	// Tail is the end of the output and, after a failure, how the command ended.
	Tail string
}

// Run returns an error only when the command could not start or the context ended. Neither is a verdict.
func Run(ctx context.Context, c Command) (Result, error) {
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	cmd, endAll, err := shell(limited, c.Line)
	if err != nil {
		return Result{}, err
	}
	output := &tail{also: c.Output}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, environment(c.Dir), output, output
	// A child that was left running still has the output open.
	cmd.WaitDelay = 200 * time.Millisecond
	err = cmd.Run()
	endAll()
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case cmd.ProcessState == nil:
		return Result{}, fmt.Errorf("start the verify command: %w", err)
	case cmd.ProcessState.Success():
		return Result{Passed: true}, nil
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		return Result{Tail: output.endingIn(fmt.Sprintf("stopped after %s", api.Duration(c.Timeout)))}, nil
	}
	return Result{Tail: output.endingIn(cmd.ProcessState.String())}, nil
}

// environment leaves out Overlane's credentials, since the command runs whatever the branches contain.
func environment(dir string) []string {
	return append(slices.DeleteFunc(git.OutsideEnv(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "OVERLANE_") &&
			(strings.HasSuffix(name, "TOKEN") || strings.HasSuffix(name, "SECRET") || strings.HasSuffix(name, "DATABASE_URL"))
	}), "PWD="+dir)
}

// tail keeps the last of what is written to it.
type tail struct {
	last []byte
	also io.Writer
}

func (t *tail) Write(p []byte) (int, error) {
	t.last = append(t.last, p[max(0, len(p)-api.MaxOutputBytes):]...)
	t.last = slices.Delete(t.last, 0, max(0, len(t.last)-api.MaxOutputBytes))
	if t.also != nil {
		// A terminal that has gone must not fail the run.
		_, _ = t.also.Write(p)
	}
	return len(p), nil
}

func (t *tail) endingIn(how string) string {
	all := strings.TrimLeft(strings.TrimRight(string(t.last), "\r\n")+"\n("+how+")", "\n")
	return strings.ToValidUTF8(strings.ReplaceAll(all[max(0, len(all)-api.MaxOutputBytes):], "\x00", ""), "")
}
