package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
)

func TestOpenRemembersOnlyWhatGitWouldSayAgain(t *testing.T) {
	userHome := t.TempDir()
	trace := filepath.Join(userHome, "trace")
	t.Setenv("HOME", userHome)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_TRACE", trace)
	t.Setenv("GIT_CONFIG_GLOBAL", "")
	equal(t, "error", os.Unsetenv("GIT_CONFIG_GLOBAL"), nil)
	user := gittest.New(t)
	user.Dir = userHome
	main := gittest.New(t)
	main.Commit(files{"f": ""})
	r := main.Worktree("work")
	main.Write(files{".git/worktrees/work/overlane/agent": "a"})

	for _, step := range []struct {
		what       string
		change     func()
		remembered bool
	}{
		{"nothing", func() {}, true},
		{"a commit", func() { r.Commit(nil) }, true},
		{"a new branch", func() { r.Git("switch", "-q", "-c", "feat/x") }, true},
		{"packing", func() { r.Git("pack-refs", "--all") }, true},
		{"a move and packing", func() { r.Git("reset", "-q", "HEAD~"); r.Git("pack-refs", "--all") }, true},
		{"detaching", func() { r.Git("switch", "-q", "--detach", "work") }, true},
		{"an unborn branch", func() { r.Git("switch", "-q", "--orphan", "fresh") }, true},
		{"its first commit", func() { r.Commit(nil) }, true},
		{"a remote", func() { main.Git("remote", "add", "origin", "gh:a") }, true},
		{"its URL", func() { main.Git("remote", "set-url", "origin", "gh:b") }, true},
		{"a first global file", func() {
			user.Write(files{".gitconfig": "[overlane]\na = 1\n[include]\npath = " +
				"~/more\n"})
		}, true},
		{"an included file", func() { user.Write(files{"more": "[overlane]\nb = 1\n"}) }, true},
		{"the other global file", func() { user.Write(files{".config/git/config": "[overlane]\nc = 1\n"}) }, true},
		{"the worktree's own file", func() {
			r.Git("config", "extensions.worktreeConfig", "true")
			r.Git("config", "--worktree", "overlane.d", "1")
		}, true},
		{"the environment", func() { t.Setenv("GIT_CONFIG_PARAMETERS", "'overlane.e=1'") }, true},
		{"moving the worktree", func() { main.Git("worktree", "move", r.Dir, r.Dir+"2"); r.Dir += "2" }, true},
		{"a symbolic branch", func() {
			r.Git("symbolic-ref", "refs/heads/alias", "refs/heads/fresh")
			r.Git("symbolic-ref", "HEAD", "refs/heads/alias")
		}, false},
		{"its target", func() { r.Git("symbolic-ref", "refs/heads/alias", "refs/heads/work") }, false},
		{"a name that is not UTF-8", func() {
			r.Git("switch", "-q", "--detach")
			r.Git("config", "overlane.f",
				"\xff")
		}, false},
		{"a password", func() { r.Git("config", "overlane.f", "https://pat:secret@example.com") }, false},
	} {
		step.change()
		git := runner{dir: r.Dir, env: userEnv()}
		asked, _, err := askGit(t.Context(), git)
		equal(t, "error", err, nil)
		for range 3 {
			equal(t, "error", os.WriteFile(trace, nil, 0o600), nil)
			equal(t, "after "+step.what, open(t, r), asked.repo(git.env))
		}
		equal(t, "remembered after "+step.what, len(must(os.ReadFile(trace))) == 0, step.remembered)
	}
	kept := must(os.ReadFile(filepath.Join(open(t, r).GitDir, "overlane", "opened.json")))
	equal(t, "a password was kept", strings.Contains(string(kept), "secret"), false)
}

func TestOpenRemembersNothingOfARepositoryThatGitNowRefuses(t *testing.T) {
	r := gittest.New(t)
	r.Write(files{".git/overlane/agent": "a"})
	for range 3 {
		open(t, r)
	}
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	if _, err := Open(t.Context(), r.Dir); err == nil {
		t.Error("it opened")
	}
}
