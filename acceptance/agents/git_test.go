package agents_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
)

func (c checkout) commit(args ...string) result {
	c.t.Helper()
	return c.run("", "git", append([]string{"commit", "-m", "Change"}, args...)...)
}

func (c checkout) script(name, content string) {
	c.t.Helper()
	c.Write(gittest.Files{name: content})
	if err := os.Chmod(c.Path(name), 0o755); err != nil {
		c.t.Fatal(err)
	}
}

func TestTheCommitHookCatchesWhatTheShellDid(t *testing.T) {
	main := project(t)
	a, b := main.worktree("a"), main.worktree("b")
	held := a.acquire("a.go", "lib/")
	main.ok("setup", "git", "--block")
	for _, change := range []string{"echo x >> a.go", "git rm -q a.go", "git mv a.go moved.go",
		"mkdir lib && git mv b.go lib/b.go"} {
		equal(t, change, b.run("", "sh", "-c", change).code, 0)
		refused := b.commit("-a")
		equal(t, "exit code after "+change, refused.code, 1)
		mentions(t, refused.stderr, held.ID)
		b.Git("reset", "--hard")
	}
	a.Write(gittest.Files{"a.go": "by the holder\n"})
	equal(t, "the holder's commit", a.commit("-a").code, 0)
	b.Git("merge", "--no-ff", "--no-commit", "a")
	equal(t, "a merge that brings the holder's work in", b.commit().code, 0)

	main.ok("setup", "git")
	b.Write(gittest.Files{"a.go": "anyway\n"})
	warned := b.commit("-a")
	equal(t, "exit code with a warning", warned.code, 0)
	mentions(t, warned.stderr, held.ID)
}

func TestHooksThatWereThereStillRun(t *testing.T) {
	const theirs = "echo their hook ran >&2\ntest ! -e veto\n"
	for name, install := range map[string]func(checkout){
		"husky": func(c checkout) {
			equal(c.t, "husky's exit code", c.run("", "node", fromNPM(c.t, "husky/bin.js")).code, 0)
			c.Write(gittest.Files{".husky/pre-commit": theirs})
		},
		"core.hooksPath": func(c checkout) {
			c.Git("config", "core.hooksPath", "hooks")
			c.script("hooks/pre-commit", "#!/bin/sh -e\n"+theirs+"exit 0\n")
		},
		"another language": func(c checkout) {
			c.script(".git/hooks/pre-commit",
				"#!/usr/bin/env node\nconsole.error('their hook ran'); process.exit(+require('fs').existsSync('veto'))\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			main := project(t)
			held := main.worktree("a").acquire("a.go")
			install(main)
			main.ok("setup", "git", "--block")
			if name == "husky" {
				// As every npm install does.
				main.run("", "node", fromNPM(t, "husky/bin.js"))
			}
			passed := main.commit("--allow-empty")
			equal(t, "exit code", passed.code, 0)
			mentions(t, passed.stderr, "their hook ran")

			main.Write(gittest.Files{"veto": ""})
			equal(t, "exit code when their hook refuses", main.commit("--allow-empty").code, 1)
			main.run("", "rm", "veto")
			main.Write(gittest.Files{"a.go": "changed\n"})
			refused := main.commit("a.go")
			equal(t, "exit code when ours refuses", refused.code, 1)
			mentions(t, refused.stderr, held.ID)

			main.ok("setup", "git", "--remove")
			passed = main.commit("a.go")
			equal(t, "exit code after removal", passed.code, 0)
			mentions(t, passed.stderr, "their hook ran")
		})
	}
}

func TestSetupDryRunAndDoctor(t *testing.T) {
	main := project(t)
	mentions(t, main.ok("setup", "claude", "cursor", "--dry-run").stdout, "would be created", ".mcp.json", "AGENTS.md",
		"no conversation id")
	equal(t, "files after a dry run", main.Git("status", "--porcelain"), "")
	mentions(t, main.ok("doctor").stdout, "overlane setup claude git")

	main.Write(gittest.Files{".cursor/mcp.json": "{\n,}"})
	mentions(t, main.exits(2, "setup", "claude", "cursor").stderr, "mcp.json: line 2")
	equal(t, "files after a refusal", main.Git("status", "--porcelain", "-uall"), "?? .cursor/mcp.json")
	main.Git("clean", "-fd")
	main.ok("setup", "claude", "git")
	mentions(t, main.ok("doctor").stdout, "installed for claude, git")
}

func TestALandingIsNoEdit(t *testing.T) {
	main := project(t)
	main.ok("setup", "git", "--block")
	main.Branch("done", "main", gittest.Files{"a.go": "finished\n"})
	main.Git("switch", "main")
	main.worktree("next").acquire("a.go")
	main.Git("merge", "--squash", "done")
	equal(t, "the squash's commit", main.commit().stderr, "")
	main.Write(gittest.Files{"a.go": "an edit\n"})
	equal(t, "exit code of the commit after it", main.commit("-a").code, 1)
}

func TestTheGuardOutlivesAManagersInstall(t *testing.T) {
	const preCommit = `repos:
  - repo: local
    hooks:
      - {id: theirs, name: their hook, entry: "true", language: system}
`
	lefthook, _ := filepath.Glob(filepath.Join(fromNPM(t, ""), "lefthook-*", "bin", "lefthook"))
	for file, manager := range map[string]struct {
		config  string
		install []string
	}{
		".pre-commit-config.yaml": {preCommit, []string{"pre-commit", "install", "--overwrite"}},
		"lefthook.yml": {
			"pre-commit:\n  jobs:\n    - run: echo their hook\n", []string{cmp.Or(lefthook...), "install", "--force"},
		},
		".husky/pre-commit": {"echo their hook\n", []string{"node", fromNPM(t, "husky/bin.js")}},
	} {
		t.Run(strings.Trim(filepath.Dir(file)+filepath.Base(file), "."), func(t *testing.T) {
			main := project(t).with("PRE_COMMIT_HOME=" + t.TempDir())
			install := func() {
				equal(t, "the install's exit code", main.run("", manager.install[0], manager.install[1:]...).code, 0)
			}
			main.Commit(gittest.Files{file: manager.config})
			main.ok("setup", "git", "--block")
			main.Commit(nil)
			held := main.worktree("a").acquire("a.go")
			install()
			mentions(t, main.ok("doctor").stdout, "installed for git")
			main.Write(gittest.Files{"b.go": "free\n"})
			passed := main.commit("-a")
			equal(t, "exit code", passed.code, 0)
			mentions(t, passed.all(), "their hook")
			main.Git("rm", "-q", "a.go")
			refused := main.commit()
			equal(t, "exit code of a refusal", refused.code, 1)
			mentions(t, refused.all(), held.ID)

			main.Write(gittest.Files{file: manager.config})
			mentions(t, main.ok("doctor").stdout, "overlane setup claude git")
		})
	}
}
