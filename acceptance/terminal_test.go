//go:build unix

package acceptance

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/overlane/overlane/api"
)

// atTerminal runs a command on a pseudo-terminal with some keys typed ahead.
func (u user) atTerminal(code int, typed string, args ...string) string {
	u.t.Helper()
	cmd := u.command(args...)
	terminal, err := pty.Start(cmd)
	check(u.t, err)
	defer terminal.Close()
	_, err = io.WriteString(terminal, typed)
	check(u.t, err)
	// On Linux the read ends with an error when the command does.
	screen, _ := io.ReadAll(terminal)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != code {
		u.t.Fatalf("overlane %v: exit %d, want %d\n%s", args, cmd.ProcessState.ExitCode(), code, screen)
	}
	return string(screen)
}

func TestBreakingTakesAPersonATerminalAndAYes(t *testing.T) {
	u, _ := newUser(t)
	u = u.onNewTeam()
	held, next := u.acquire(0, "a.go", "--agent", "stuck"), u.acquire(6, "a.go", "--agent", "next")
	breakIt := []string{"claim", "break", "--claim", string(held.ID), "--reason", "lunch"}

	u.run(4, breakIt...)
	u.with("CLAUDECODE=1").atTerminal(4, "y\n", breakIt...)
	screen := u.atTerminal(1, "\n", breakIt...)
	if !strings.Contains(screen, "admin/stuck (task main) loses a.go") ||
		!strings.Contains(screen, "admin/next (task main) is granted") ||
		u.state(next.ID) != api.StateQueued {
		t.Fatalf("declining left %s, after:\n%s", u.state(next.ID), screen)
	}
	u.atTerminal(0, "y\n", breakIt...)
	told := u.run(3, "claim", "renew", "--agent", "stuck").stderr
	if u.state(next.ID) != api.StateActive || !strings.Contains(told, `admin broke it, saying "lunch"`) {
		t.Errorf("the next claim is %s, and the former holder read %q", u.state(next.ID), told)
	}
}

func TestColourAndTheLiveLineAreForTerminalsOnly(t *testing.T) {
	u, _ := newUser(t)
	u = u.onNewTeam()
	u.acquire(0, "a.go", "--agent", "holder", "--label", "right\u202eto left")
	const green = "\x1b[32m"
	if screen := u.atTerminal(0, "", "claim", "list"); !strings.Contains(screen, green) ||
		strings.Contains(screen, "\u202e") {
		t.Errorf("on a terminal: %q", screen)
	}
	for name, shown := range map[string]string{
		"with NO_COLOR": u.with("NO_COLOR=1").atTerminal(0, "", "claim", "list"),
		"in a pipe":     u.run(0, "claim", "list").stdout,
		"as JSON":       u.atTerminal(0, "", "claim", "list", "--json"),
	} {
		if strings.ContainsAny(shown, "\x1b\u202e") {
			t.Errorf("%s: %q", name, shown)
		}
	}
	if screen := u.atTerminal(6, "", "claim", "acquire", "a.go", "--timeout", "1ms"); !strings.Contains(screen,
		"\r\x1b[Kwaiting 0s: ") {
		t.Errorf("while waiting: %q", screen)
	}
}
