package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/internal/local/trace"
)

var (
	// ErrNotRepository means that a directory is in no git repository.
	ErrNotRepository = errors.New("not a git repository")
	// ErrUnknownRef means that a name or an id gives no commit in this repository.
	ErrUnknownRef = errors.New("unknown branch or commit")
	// ErrNotInstalled means that there is no git program to run.
	ErrNotInstalled = errors.New("git is not on PATH; install git 2.38 or later")
)

// runner starts git in one directory with one environment.
type runner struct {
	dir string
	env []string
	// limit, if set, is how long one command may take.
	limit time.Duration
}

// with returns a runner with more variables. A later value replaces an earlier one.
func (g runner) with(env ...string) runner {
	g.env = slices.Concat(g.env, env)
	return g
}

// offline forbids every transport, so that a partial clone cannot fetch behind the user's back,
// and shows history as it was committed, without replace refs or grafts.
func (g runner) offline() runner {
	return g.with("GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=")
}

func (g runner) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = g.dir, g.env
	// A child of git, such as ssh, may outlive it with the pipes open.
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// outcome is what a finished git process left.
type outcome struct {
	stdout, stderr string
	status         int
}

// run reports an error only when git did not run to its own end. The caller judges the status.
func (g runner) run(ctx context.Context, input string, args ...string) (outcome, error) {
	var stdout, stderr bytes.Buffer
	if g.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, g.limit, fmt.Errorf("the remote did not answer within %s", g.limit))
		defer cancel()
	}
	cmd := g.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	defer trace.Since(time.Now(), cmd.Args...)
	err := cmd.Run()
	switch {
	case g.limit > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return outcome{}, context.Cause(ctx)
	case ctx.Err() != nil:
		return outcome{}, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return outcome{}, ErrNotInstalled
	case cmd.ProcessState == nil:
		return outcome{}, fmt.Errorf("start git: %w", err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, nil
}

// feed returns git's output for an input, and treats any status but 0 as an error.
func (g runner) feed(ctx context.Context, input string, args ...string) (string, error) {
	out, err := g.run(ctx, input, args...)
	if err != nil {
		return "", err
	}
	if out.status != 0 {
		return "", out.failure(args)
	}
	return out.stdout, nil
}

// text returns git's output without its final newline.
func (g runner) text(ctx context.Context, args ...string) (string, error) {
	out, err := g.feed(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

// lookup is text for the commands that answer "there is none" with status 1.
func (g runner) lookup(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, "", args...)
	if err != nil {
		return "", err
	}
	if out.status != 0 && out.status != 1 {
		return "", out.failure(args)
	}
	return strings.TrimSuffix(out.stdout, "\n"), nil
}

// paths returns the NUL-terminated names that git prints, sorted, each once.
func (g runner) paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.feed(ctx, "", args...)
	return sortedSet(records(out, '\x00')), err
}

func (o outcome) failure(args []string) error {
	for args[0] == "-c" || args[0] == "--config-env" {
		args = args[2:]
	}
	return fmt.Errorf("git %s: %s", args[0], o.complaint())
}

// complaint is git's standard error on one line.
func (o outcome) complaint() string {
	if words := strings.Fields(o.stderr); len(words) > 0 {
		return strings.Join(words, " ")
	}
	return fmt.Sprintf("exit status %d", o.status)
}

// userEnv is the caller's environment, with messages in English because some are recognised.
func userEnv() []string { return append(OutsideEnv(), "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0") }

// tiesToRepository picks the variables that git exports to its hooks.
func tiesToRepository(entry string) bool {
	switch name, _, _ := strings.Cut(entry, "="); name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_CONFIG",
		"GIT_OBJECT_DIRECTORY", "GIT_IMPLICIT_WORK_TREE", "GIT_SHALLOW_FILE":
		return true
	}
	return false
}

// records splits output whose every record ends in the terminator.
func records(out string, terminator byte) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, string(terminator)), string(terminator))
}

// lines makes standard input of items, one a line.
func lines[S ~string](items []S) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString(string(item))
		b.WriteByte('\n')
	}
	return b.String()
}

// nulEnded makes standard input of names for a command with -z.
func nulEnded(names []string) string { return strings.Join(names, "\x00") + "\x00" }

func sortedSet[S ~string](items []S) []S {
	slices.Sort(items)
	return slices.Compact(items)
}

// OutsideEnv is the environment without the variables that tie git to this repository.
func OutsideEnv() []string {
	return slices.DeleteFunc(os.Environ(), tiesToRepository)
}

// mostArguments is how many paths or commits safely fit on a command line.
const mostArguments = 500
