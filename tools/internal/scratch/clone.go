// Package scratch gives the tools that replay history a clone of their own.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
)

// Clone is the directory of a clone. It runs git by itself, to share no code with what it judges.
type Clone string

// New borrows the objects of the repository at dir, and checks nothing out.
func New(ctx context.Context, dir string) (Clone, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return "", err
	}
	made, err := os.MkdirTemp("", "overlane-replay-")
	if err != nil {
		return "", err
	}
	c := Clone(made)
	if _, err = c.Git(ctx, "clone", "-q", "--template=", "--shared", "--no-checkout", repo.CommonDir, "."); err != nil {
		c.Remove()
	}
	return c, err
}

// Remove deletes the clone.
func (c Clone) Remove() { _ = os.RemoveAll(string(c)) }

// Git runs git without the user's settings. It returns the output also when git fails.
func (c Clone) Git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{
		"-c", "user.name=Replay", "-c", "user.email=replay@localhost", "-c", "core.attributesFile=" + os.DevNull,
	}, args)...)
	cmd.Dir = string(c)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ATTR_NOSYSTEM=1")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %w: %s", args[0], err, exit.Stderr)
	}
	return string(out), err
}

// MergedPairs returns the parents of the newest merge commits.
func (c Clone) MergedPairs(ctx context.Context, limit int) ([]git.Pair, error) {
	out, err := c.Git(ctx, "rev-list", "--all", "--parents", "--min-parents=2", "--max-parents=2",
		"-n", strconv.Itoa(limit))
	var pairs []git.Pair
	for ids := range slices.Chunk(strings.Fields(out), 3) {
		pairs = append(pairs, git.Pair{A: api.Commit(ids[1]), B: api.Commit(ids[2])})
	}
	return pairs, err
}
