//go:build realtools

package agents_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

var realTools = []codingTool{claudeCode, codex, geminiCLI, opencode}

// turnLimit leaves room for a first commit.
const turnLimit = 4

// mishap is one way for a conversation not to succeed.
type mishap struct {
	name string
	// strike is called when the tool awaits its model, and returns once the tool has ended.
	strike func(*agent)
}

func signalled(signal syscall.Signal) func(*agent) {
	return func(a *agent) {
		_ = syscall.Kill(-a.group, signal)
		// A request may have been under way.
		for a.listen(); a.asked.answer != nil; {
			a.listen()
		}
	}
}

func refused(status int) func(*agent) {
	return func(a *agent) { a.do(refusal(status)) }
}

// runOutOfTurns has the model go on for as long as it is let.
func runOutOfTurns(a *agent) {
	for range 2 * turnLimit {
		next := a.tool.shell("git status")
		// opencode asks for last words.
		if strings.Contains(strings.Join(texts(a.asked.body), ""), "MAXIMUM STEPS REACHED") {
			next = move{}
		}
		if a.do(next); a.asked.answer == nil {
			return
		}
	}
	a.t.Fatal("the turn limit was not reached")
}

var mishaps = []mishap{
	{"crash", signalled(syscall.SIGKILL)},
	{"error", refused(http.StatusBadRequest)},
	{"limit", runOutOfTurns},
	{"sigint", signalled(syscall.SIGINT)},
	{"sigterm", signalled(syscall.SIGTERM)},
}

// eachMishap runs a test for each tool and each mishap that it can have. Codex has no turn limit.
func eachMishap(t *testing.T, test func(*testing.T, codingTool, mishap)) {
	for _, tool := range realTools {
		for _, m := range mishaps {
			if m.name != "limit" || tool.limit != nil {
				t.Run(tool.name+"/"+m.name, func(t *testing.T) { test(t, tool, m) })
			}
		}
	}
}

func (u user) argumentsFor(m mishap) []string {
	if m.name != "limit" {
		return nil
	}
	return u.tool.limit(u, turnLimit)
}

// letCommit gives the arguments without which Codex cannot commit.
func (u user) letCommit() []string {
	if u.tool.name != codex.name {
		return nil
	}
	return []string{"--add-dir", u.main + "/.git", "--add-dir", u.Git("rev-parse", "--absolute-git-dir")}
}

func (a *agent) commitAnEdit() {
	a.t.Helper()
	a.replace("a.go", "a", "first")
	a.shell("git commit -qam First")
	equal(a.t, "the committed file", a.Git("show", "HEAD:a.go"), "first")
}

func TestRealMishapsLeaveTheWorkUnfinished(t *testing.T) {
	eachMishap(t, func(t *testing.T, tool codingTool, m mishap) {
		main := project(t)
		main.setUp(tool.name, "--block", "--auto-claim", "--unattended")
		// Gemini CLI hides the user's global configuration from git.
		main.Git("config", "user.name", "Test")
		main.Git("config", "user.email", "test@example.com")
		u := main.worktree("own").userOf(tool)
		a := u.start(append(u.letCommit(), u.argumentsFor(m)...)...)
		a.commitAnEdit()
		m.strike(a)
		// Not every tool waits for its last hook.
		if strings.Contains(u.events(), "SessionEnd") {
			eventually(func() bool { return len(main.claims()) == 0 })
		}
		t.Log("the claim is", main.only("--all").State)
		equal(t, "it lands", main.lands(), false)
		// A tool that does not announce its end leaves the claim to its lease.
		main.advance(time.Hour)
		equal(t, "state", main.only("--all").State, api.StateExpired)
		equal(t, "it lands after the lease", main.lands(), false)
	})
}
