package agents_test

import (
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

// lands reports whether landing all finished work moves the base.
func (c checkout) lands() bool {
	c.t.Helper()
	before := c.Git("rev-parse", "main")
	if r := c.run("", "overlane", "claim", "land", "--all", "--verify", "true"); r.code != 0 {
		c.t.Fatalf("claim land --all: %+v", r)
	}
	return c.Git("rev-parse", "main") != before
}

func TestAReleaseAsUnfinishedFreesTheScopeAndLandsNothing(t *testing.T) {
	main := project(t)
	a := main.worktree("a")
	a.acquire("a.go")
	head := a.Commit(gittest.Files{"a.go": "half\n"})
	a.exits(2, "claim", "release", "--unfinished", "--done")
	mentions(t, a.ok("claim", "release", "--unfinished").stdout, "left the work unfinished")
	ended := a.only("--all")
	equal(t, "state", ended.State, api.StateExpired)
	equal(t, "head", ended.Head, head)
	mentions(t, main.worktree("b").ok("claim", "acquire", "a.go").all(), "granted", "which is unfinished")
	equal(t, "it lands", main.lands(), false)
}

func TestAScratchFileDoesNotKeepAReleasedBranchFromLanding(t *testing.T) {
	main := project(t)
	a := main.worktree("a")
	a.edit("s", "a.go", "--auto-claim")
	a.Commit(gittest.Files{"a.go": "finished\n"})
	a.edit("s", "notes.txt", "--auto-claim")
	a.Write(gittest.Files{"notes.txt": "scratch\n"})
	mentions(t, a.ok("claim", "release", "--done").stderr, "uncommitted edits to notes.txt")
	equal(t, "it lands", main.lands(), true)
}
