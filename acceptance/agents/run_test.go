package agents_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

func TestRunReleasesAndExitsAsTheCommandDid(t *testing.T) {
	a := project(t).worktree("a")
	ran := a.ok("claim", "run", "a.go", "--", "sh", "-c", `git commit -q --allow-empty -m Work; echo "$OVERLANE_CLAIM"`)
	done := a.only("--all")
	equal(t, "standard output", ran.stdout, string(done.ID)+"\n")
	equal(t, "state", done.State, api.StateDone)
	equal(t, "head", done.Head, a.Rev("HEAD"))

	failed := a.exits(42, "claim", "run", "--json", "b.go", "--", "sh", "-c", "echo noise; exit 42")
	equal(t, "state", decode[api.ClaimResult](t, failed.stdout).Claim.State, api.StateReleased)
	mentions(t, failed.stderr, "noise")

	a.exits(2, "claim", "run", "a.go")
	a.exits(2, "claim", "run", "a.go", "--", "no-such-program")
	held := a.acquire("src", "--agent", "other")
	equal(t, "output when not granted",
		a.exits(6, "claim", "run", "src", "--timeout", "0s", "--", "echo", "ran").stdout, "")
	equal(t, "the live claim", a.only().ID, held.ID)
}

// holding starts claim run around a command that lasts until its input is closed.
func (c checkout) holding(script string, flags ...string) (cmd *exec.Cmd, input io.Closer, await func(string)) {
	cmd = c.command("overlane", append(append([]string{"claim", "run", "a.go"}, flags...), "--", "sh", "-c", script)...)
	input, _ = cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		c.t.Fatal(err)
	}
	stuck := time.AfterFunc(time.Minute, func() { _ = stderr.Close() })
	c.t.Cleanup(func() { stuck.Stop(); _ = input.Close(); _ = cmd.Process.Kill() })
	lines := bufio.NewScanner(stderr)
	await = func(part string) {
		c.t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), part) {
				return
			}
		}
		c.t.Fatalf("claim run never said %q", part)
	}
	await("started")
	return cmd, input, await
}

func TestRunPassesSignalsOn(t *testing.T) {
	main := project(t)
	for _, c := range []struct {
		signal os.Signal
		script string
		code   int
	}{
		{syscall.SIGTERM, "echo started >&2; exec cat", 143},
		{syscall.SIGTERM, "trap 'exit 7' TERM; echo started >&2; read -r line", 7},
		{syscall.SIGINT, "echo started >&2; exec cat", 130},
	} {
		cmd, _, _ := main.holding(c.script)
		_ = cmd.Process.Signal(c.signal)
		_ = cmd.Wait()
		equal(t, "exit code", cmd.ProcessState.ExitCode(), c.code)
		equal(t, "live claims", len(main.claims()), 0)
	}
}

func TestRunRenewsAndSaysWhenTheLeaseIsLost(t *testing.T) {
	main := project(t)
	cmd, input, await := main.holding("echo started >&2; exec cat", "--ttl", "6s")
	for c := main.only(); !c.RenewedAt.After(*c.GrantedAt); c = main.only() {
		time.Sleep(200 * time.Millisecond)
	}
	main.advance(time.Minute)
	await("LEASE LOST")
	input.Close()
	await("lost before the command ended")
	_ = cmd.Wait()
	equal(t, "exit code", cmd.ProcessState.ExitCode(), 0)
}
