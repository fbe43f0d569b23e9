// Package gittest builds scratch repositories with real git, for tests.
package gittest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

// Files maps paths to their contents.
type Files map[string]string

// Repo is a directory in which git runs. Any failure ends the test.
type Repo struct {
	Dir string
	t   testing.TB
}

// New makes an empty repository whose branch is main. The options go to `git init`.
func New(t testing.TB, options ...string) *Repo {
	t.Helper()
	r := &Repo{tempDir(t), t}
	r.Git(append([]string{"init", "-q", "--template=", "-b", "main"}, options...)...)
	return r
}

func tempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Env is the environment without the user's git variables and configuration, and with an identity.
func Env() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") || strings.HasPrefix(entry, "OVERLANE_")
	})
	// A hook that a test has installed must not reach the user's own server.
	env = append(env, "OVERLANE_HOME="+os.DevNull)
	env = append(env, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ATTR_NOSYSTEM=1")
	config := [][2]string{
		{"user.name", "Test"}, {"user.email", "test@example.com"},
		{"core.attributesFile", os.DevNull}, {"core.excludesFile", os.DevNull}, {"core.fsync", "none"},
		{"gc.auto", "0"}, {"maintenance.auto", "false"}, {"protocol.file.allow", "always"},
	}
	for i, setting := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(config)))
}

// Try runs git with an input, and returns its output and how it failed.
func (r *Repo) Try(input string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Dir, Env()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("git %s: %w\n%s%s", strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// Git runs git and returns its output without the final newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := r.Try("", args...)
	r.must(err)
	return strings.TrimSuffix(out, "\n")
}

func (r *Repo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Path returns the absolute path of a name in the repository.
func (r *Repo) Path(name string) string {
	return filepath.Join(r.Dir, filepath.FromSlash(name))
}

// Write puts files into the working tree.
func (r *Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		r.must(os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
		r.must(os.WriteFile(r.Path(name), []byte(content), 0o644))
	}
}

// Commit writes the files and commits the whole working tree.
func (r *Repo) Commit(files Files) api.Commit {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	// The branch in the message keeps equal changes on two branches from being one commit.
	r.Git("commit", "-q", "--allow-empty", "-m", "Work on "+r.Git("branch", "--show-current"))
	return r.Rev("HEAD")
}

// Branch commits the files on a new branch that starts at from, and stays on it.
func (r *Repo) Branch(name, from string, files Files) api.Commit {
	r.t.Helper()
	r.Git("checkout", "-q", "-b", name, from)
	return r.Commit(files)
}

// Rev returns the commit that a revision names.
func (r *Repo) Rev(revision string) api.Commit {
	r.t.Helper()
	return api.Commit(r.Git("rev-parse", "--verify", revision))
}

// Clone clones over git's own protocol, so that options such as --depth and --filter apply.
func (r *Repo) Clone(options ...string) *Repo {
	r.t.Helper()
	r.Git("config", "uploadpack.allowFilter", "true")
	clone := &Repo{tempDir(r.t), r.t}
	clone.Git(
		slices.Concat([]string{"clone", "-q", "--template="}, options,
			[]string{"file://" + filepath.ToSlash(r.Dir), "."})...)
	return clone
}

// Worktree adds a linked worktree on a new branch that starts at HEAD.
func (r *Repo) Worktree(branch string) *Repo {
	r.t.Helper()
	linked := &Repo{filepath.Join(tempDir(r.t), filepath.Base(branch)), r.t}
	r.Git("worktree", "add", "-q", "-b", branch, linked.Dir)
	return linked
}

// At returns the repository in any other directory.
func (r *Repo) At(dir string) *Repo { return &Repo{dir, r.t} }

// In returns the same repository, or a submodule, as seen from a directory inside it.
func (r *Repo) In(dir string) *Repo {
	return &Repo{r.Path(dir), r.t}
}
