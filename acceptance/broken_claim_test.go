//go:build unix

package acceptance

import (
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
)

func TestAHolderHearsOfABreakFromEveryCommandAboutBranches(t *testing.T) {
	u, repo := newUser(t)
	u = u.onNewTeam()
	repo.Branch("feature", "main", gittest.Files{"a.go": "changed\n"})
	repo.Git("switch", "-q", "feature")
	for _, command := range []string{"conflicts", "readiness", "plan"} {
		held := u.acquire(0, "a.go")
		u.atTerminal(0, "y\n", "claim", "break", "--claim", string(held.ID), "--reason", "before "+command)
		out := u.try("claim", command)
		if said := strings.Join(strings.Fields(out.stdout+out.stderr), " "); !strings.Contains(said,
			`broke it, saying "before `+command) {
			t.Errorf("claim %s does not tell of the break: %s", command, said)
		}
	}
}

func TestStatusAndReadinessTellOfABreakUntilTheHolderClaimsAgain(t *testing.T) {
	u, repo := newUser(t)
	u = u.onNewTeam()
	repo.Branch("feature", "main", gittest.Files{"a.go": "changed\n"})
	repo.Git("switch", "-q", "feature")
	expect := func(want int) {
		t.Helper()
		for _, command := range [][]string{{"status"}, {"claim", "readiness"}} {
			out := u.try(command...)
			said := strings.Join(strings.Fields(out.stdout+out.stderr), " ")
			if got := strings.Count(said, `broke it, saying "stuck"`); got != want {
				t.Errorf("%s tells of the break %d times, want %d: %s", command, got, want, said)
			}
		}
	}
	for _, renews := range []bool{true, false} {
		held := u.acquire(0, "a.go")
		expect(0)
		u.with("OVERLANE_AGENT=other").
			atTerminal(0, "y\n", "claim", "break", "--claim", string(held.ID), "--reason", "stuck")
		if renews {
			u.run(3, "claim", "renew")
		}
		expect(1)
	}
	u.acquire(0, "a.go", "--agent", "other")
	u.run(5, "claim", "acquire", "a.go", "--no-queue")
	expect(1)
}
