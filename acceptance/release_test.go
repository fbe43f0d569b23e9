//go:build unix

package acceptance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/server/pgtest"
)

const firstRelease, secondRelease = "c0257f7", "d6f9cc3"

// buildRelease builds a commit of this repository's own history.
func buildRelease(t *testing.T, commit string) (binary string) {
	dir := t.TempDir()
	build := exec.Command("sh", "-c", `git -C .. archive --output "$1/source.tar" "$0" && cd "$1" &&
		tar -xf source.tar &&
		go build -buildvcs=false -gcflags 'github.com/overlane/...=-N -l' -ldflags '-s -w' ./cmd/overlane`, commit, dir)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s, which needs a clone with the whole history: %v\n%s", commit, err, output)
	}
	return filepath.Join(dir, "overlane")
}

func (u user) running(program string) user {
	u.program = program
	return u
}

func TestTheFirstReleaseAndThisOneWorkTogether(t *testing.T) {
	t.Parallel()
	released := buildRelease(t, firstRelease)

	t.Run("its local server's data opens whole", func(t *testing.T) {
		now, repo := newUser(t)
		then := now.running(released)
		storeEveryState(then, repo)
		views := map[string]string{}
		for _, view := range storedViews {
			views[view] = then.run(0, strings.Fields(view+" --json")...).stdout
		}
		now.run(0, "whoami").says(t, "replaced the local server")
		for view, earlier := range views {
			expectWithin(t, view, []byte(earlier), []byte(now.run(0, strings.Fields(view+" --json")...).stdout))
		}
		now.run(0, "claim", "release", "--task", "holding")

		// A copy of the release looks newer than it is, but leaves this server running.
		check(t, os.Chtimes(released, time.Time{}, time.Now().Add(time.Hour)))
		server := now.serverPID()
		if then.run(0, "claim", "wait", "--agent", "waiter", "--timeout", "0"); now.serverPID() != server {
			t.Error("the release replaced a newer server")
		}
		now.run(0, "server", "stop")
		then.run(1, "claim", "list").says(t, "upgrade overlane; nothing was changed")
		now.run(0, "claim", "renew", "--agent", "waiter")
	})

	t.Run("it refuses a local database that this one made", func(t *testing.T) {
		now, _ := newUser(t)
		now.acquire(0, "a.go")
		now.run(0, "server", "stop")
		now.running(released).run(1, "claim", "list").says(t, "upgrade overlane; nothing was changed")
	})

	t.Run("its command works against this server", func(t *testing.T) {
		now, repo := newUser(t)
		then := now.onNewTeam().running(released)
		storeEveryState(then, repo)
		for _, view := range append(storedViews, "doctor", "rule list", "module index", "claim list") {
			then.run(0, strings.Fields(view)...)
		}
		then.run(5, "claim", "readiness", "--branch", "finished")
		then = then.with("OVERLANE_PROJECT=another")
		then.run(0, "project", "create")
		takeTurns(then, repo)
	})

	t.Run("its command sees lines as whole files", func(t *testing.T) {
		now, repo := newUser(t)
		repo.Commit(gittest.Files{"f": "1\n2\n3\n4\n5\n"})
		now = now.onNewTeam()
		then := now.running(released).with("OVERLANE_AGENT=old")
		now.run(0, "claim", "acquire", "--lines", "f:1")
		listed := decode[api.ClaimList](t, then.run(0, "claim", "list", "--json"))
		if got := listed.Claims[0].Scope; len(got) != 1 || got[0] != (api.Scope{Kind: api.ScopeFile, Pattern: "f"}) {
			t.Errorf("the release sees %+v", got)
		}
		then.run(5, "claim", "check", "f")
		for _, path := range []string{"f", ".", "*"} {
			then.run(5, "claim", "acquire", "--no-queue", path)
		}
		then.acquire(6, "f")
		now.run(0, "claim", "release")
		then.run(0, "claim", "wait")
		now.run(6, "claim", "acquire", "--lines", "f:5")
	})

	t.Run("this command works against its server, or says why not", func(t *testing.T) {
		now, repo := newUser(t)
		server, stop := now.running(released).serve("--database-url", pgtest.Database(t))
		defer stop()
		now = now.signedInTo(server, server.AdminToken)
		repo.Git("remote", "add", "origin", repo.Clone("--bare").Dir)
		repo.Git("fetch", "-q", "origin")
		now.run(0, "project", "create")
		takeTurns(now, repo)
		now.run(0, "claim", "run", "run.txt", "--", "true")
		now.acquire(0, "a.go")
		repo.Write(gittest.Files{"a.go": "uncommitted\n"})
		now.run(0, "claim", "release", "--done")
		repo.Write(gittest.Files{"a.go": "a\n"})
		now.run(2, "claim", "acquire", "--lines", "a.go:1").says(t, "is older than this overlane")
	})
}

// takeTurns has one agent finish with a file for which another waits.
func takeTurns(u user, repo *gittest.Repo) {
	u.t.Helper()
	first, second := repo.Worktree("first"), repo.Worktree("second")
	u.in(first.Dir).acquire(0, "turns.txt")
	u.in(second.Dir).acquire(6, "turns.txt")
	first.Commit(gittest.Files{"turns.txt": "first\n"})
	if first.Git("remote") != "" {
		first.Git("push", "-q", "origin", "first")
	}
	u.in(first.Dir).run(0, "claim", "renew")
	u.in(first.Dir).run(0, "claim", "release", "--done")
	u.in(first.Dir).run(0, "claim", "conflicts")
	u.in(first.Dir).run(0, "claim", "readiness")
	granted := decode[api.ClaimResult](u.t, u.in(second.Dir).run(0, "claim", "wait", "--json"))
	if len(granted.Handoff) != 1 || granted.Handoff[0].Branch != "first" {
		u.t.Errorf("the hand-off is %+v", granted.Handoff)
	}
}
