//go:build unix

package acceptance

import (
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/server/pgtest"
)

// turns has branches take turns on the file f, each in a worktree of its own.
type turns struct {
	repo  *gittest.Repo
	trees map[string]*gittest.Repo
}

func newTurns(repo *gittest.Repo, branches ...string) turns {
	repo.Commit(gittest.Files{"f": "start\n"})
	t := turns{repo, map[string]*gittest.Repo{}}
	for _, name := range branches {
		t.trees[name] = repo.Worktree(name)
	}
	return t
}

// take claims, syncs, and commits the words as f and as the message.
func (t turns) take(u user, branch, words string, syncFlags ...string) {
	u.t.Helper()
	tree := t.trees[branch]
	u = u.in(tree.Dir)
	u.acquire(0, "f")
	u.run(0, append([]string{"claim", "sync"}, syncFlags...)...)
	tree.Write(gittest.Files{"f": strings.ReplaceAll(words, " ", "\n") + "\n"})
	tree.Git("commit", "-qam", "turn: "+words)
	u.run(0, "claim", "release", "--done")
}

// expectLanded holds the base to f's words, and its history to having each turn once and no helper commit.
func (t turns) expectLanded(u user, words string, turns int) {
	u.t.Helper()
	log := t.repo.Git("log", "--format=%B", "main")
	if got := strings.Join(strings.Fields(t.repo.Git("show", "main:f")), " "); got != words ||
		strings.Count(
			log,
			"turn: ",
		) != turns || strings.Contains(log, "to build on") || strings.Contains(log, "Leave behind") {
		u.t.Errorf("main has %q, after:\n%s", got, log)
	}
	u.run(0, "claim", "land", "--all").says(u.t, "nothing")
}

func TestTheSecondReleaseAndThisOneWorkTogether(t *testing.T) {
	t.Parallel()
	released := buildRelease(t, secondRelease)

	t.Run("stacks that it left half landed still land", func(t *testing.T) {
		now, repo := newUser(t)
		then, f := now.running(released), newTurns(repo, "a", "b", "c", "d")
		f.take(then, "a", "start a")
		repo.Commit(gittest.Files{"news": "1\n"})
		f.take(then, "b", "start a b debug")
		f.take(then, "c", "start a b debug c")
		then.run(0, "claim", "land", "--branch", "a", "--method", "squash")
		f.take(then, "c", "start a b c", "--merge")
		f.take(then, "d", "a b c d")
		if log := repo.Git(
			"log",
			"--format=%s",
			"d",
		); !strings.Contains(log, "to build on") ||
			!strings.Contains(log, "Leave behind") {
			t.Fatalf("the release made no helper commits:\n%s", log)
		}
		now.run(0, "claim", "land", "--branch", "b", "--method", "merge")
		f.take(now, "a", "a b c d again")
		now.run(0, "claim", "land", "--all", "--method", "rebase")
		f.expectLanded(now, "a b c d again", 6)
	})

	t.Run("its command takes turns with this one on this server", func(t *testing.T) {
		now, repo := newUser(t)
		now = now.onNewTeam()
		then, f := now.running(released), newTurns(repo, "a", "b", "c")
		f.take(now, "a", "start a")
		f.take(then, "b", "start a b")
		then.run(0, "claim", "land", "--branch", "a", "--method", "squash")
		then.in(f.trees["b"].Dir).run(0, "claim", "sync")
		f.take(now, "c", "a b c")
		now.run(0, "queue", "hold", "--branch", "c")
		then.run(0, "claim", "land", "--all", "--method", "squash")
		if held := repo.Git("show", "main:f"); held != "start\na\nb" {
			t.Errorf("with c held, main has %q", held)
		}
		now.run(0, "queue", "resume", "--branch", "c")
		now.run(0, "claim", "land", "--all")
		f.expectLanded(now, "a b c", 3)
	})

	t.Run("this command moves no branch through its server", func(t *testing.T) {
		now, repo := newUser(t)
		server, stop := now.running(released).serve("--database-url", pgtest.Database(t))
		defer stop()
		now = now.signedInTo(server, server.AdminToken)
		now.run(0, "project", "create")
		behind := repo.Worktree("behind")
		takeTurns(now, repo)
		repo.Commit(gittest.Files{"news": "1\n"})
		now.in(behind.Dir).run(1, "claim", "sync").says(t, "upgrade the server")
		now.run(1, "claim", "land", "--all").says(t, "upgrade the server")
	})
}
