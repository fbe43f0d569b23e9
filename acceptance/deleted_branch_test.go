//go:build unix

package acceptance

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestADeletedBranchBlocksNobodyOnTheWebUntilItIsBack(t *testing.T) {
	u, repo := newUser(t)
	for _, name := range []string{"deleted", "kept"} {
		repo.Git("switch", "-c", name, "main")
		u.acquire(0, name+".txt")
		repo.Commit(gittest.Files{"shared.txt": name})
		u.run(0, "claim", "release", "--done")
	}
	jar, err := cookiejar.New(nil)
	check(t, err)
	open := func(address string) (page, at string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		check(t, err)
		response, err := (&http.Client{Jar: jar}).Do(request)
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		check(t, err)
		return string(body), response.Request.URL.String()
	}
	_, claims := open(decode[api.SignInLink](t, u.run(0, "ui", "--json")).URL)
	expect := func(exit int, inTheWay bool) {
		t.Helper()
		u.run(exit, "claim", "readiness")
		conflicts, _ := open(strings.TrimSuffix(claims, "claims") + "conflicts")
		landing, _ := open(strings.TrimSuffix(claims, "claims") + "landing")
		if strings.Contains(conflicts, "✓ ready") == inTheWay ||
			strings.Contains(landing, "entry:deleted") != inTheWay {
			t.Fatalf("readiness exits %d, and the pages are:\n%s\n%s", exit, conflicts, landing)
		}
	}
	u.try("claim", "conflicts", "--all")
	expect(5, true)
	head := repo.Git("rev-parse", "deleted")
	repo.Git("branch", "-D", "deleted")
	expect(0, false)
	repo.Git("branch", "deleted", head)
	expect(5, true)
}
