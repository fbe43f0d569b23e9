package acceptance

import (
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
)

func TestDoctorSaysWhatTheForgeAllows(t *testing.T) {
	u, clone := newUser(t)
	repo := forgetest.GitHub(t, nil).NewRepo(t)
	clone.Git("remote", "add", "origin", repo.URL+"/"+repo.Name+".git")
	clone.Git("config", "overlane.forge", "GitHub")
	says := func(as forgetest.User, code int, phrases ...string) {
		t.Helper()
		token := repo.Token(as)
		if token == "" {
			token = "a-token-that-nobody-has"
		}
		out := u.with("GH_TOKEN="+token).run(code, "doctor")
		for _, phrase := range phrases {
			if all := out.stdout + out.stderr; !strings.Contains(all, phrase) || strings.Contains(all, token) {
				t.Errorf("as %q, want %q and no token in:\n%s", as, phrase, all)
			}
		}
	}
	says(forgetest.Lander, 0, "as lander, who may merge into main by merge, squash, rebase", "main has none")
	repo.Protect("main", forgetest.Protection{Approvals: 2, Checks: []string{"ci"}, UpToDate: true, Ruleset: true})
	repo.Allow(api.LandBySquash)
	says(forgetest.Lander, 0, "into main by squash", "main requires 2 approvals and 1 check: ci", "must be up to date")
	says(forgetest.Outsider, 1, "lacks write access")
	says("", 1, "GH_TOKEN")
	clone.Git("remote", "set-url", "origin", repo.URL+"/owner/misspelt.git")
	says(forgetest.Lander, 1, "owner/misspelt")
}
