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
