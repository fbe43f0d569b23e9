//go:build forges

package forge_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
	"github.com/overlane/overlane/internal/local/forge/hosts"
)

func TestGiteaAtLength(t *testing.T) {
	onGitea(t, append([]scenario{
		{"MissingScopesAreNamed", missingScopesAreNamed},
		{"ChecksAreRequiredByPattern", checksAreRequiredByPattern},
		{"QuotedTextRendersAsText", quotedTextRendersAsText},
		{"ARenamedRepositoryIsNamedBeforeAnyWrite", aRenamedRepositoryIsNamedBeforeAnyWrite},
	}, suite[1:]...))
}

func missingScopesAreNamed(s scene) {
	for scopes, want := range map[string]string{
		"read:repository":                        "[the scope read:user the scope write:repository the scope write:issue]",
		"write:repository read:user":             "[the scope write:issue]",
		"write:repository write:issue read:user": "[]",
	} {
		settings, token := s.repo.Settings(
			forgetest.Lander,
			nil,
		), s.repo.ScopedToken(
			s,
			forgetest.Lander,
			strings.Fields(scopes)...)
		settings.Getenv = func(string) string { return token }
		f, _, err := hosts.Open(s.Context(), settings)
		s.ok(err)
		s.equal(scopes, must(f.Access(s.Context()))(s).Missing, want)
	}
}

func checksAreRequiredByPattern(s scene) {
	s.repo.Protect("main", forgetest.Protection{Checks: []string{"CI *"}})
	p := s.propose("feat")
	s.repo.Status(p.Head, "CI / test (push)", forge.Passed)
	s.repo.Status(p.Head, "CI / lint (push)", forge.Failed)
	s.lacks(p, forge.LackCheckFailed)
	s.merges(p, api.LandByMerge, forge.RuleUnmet)
	s.repo.Do(forgetest.Owner, http.MethodPost, "/statuses/"+string(p.Head),
		map[string]string{"context": "CI / lint (push)", "state": "skipped"}, nil)
	s.lacks(p)
	s.merges(p, api.LandByMerge, forge.Merged)
}

func quotedTextRendersAsText(s scene) {
	p := s.propose("feat")
	live := func(markdown string) []string {
		s.ok(s.lander.Say(s.Context(), p.Number, markdown))
		page := must(http.Get(p.URL))(s) //nolint:bodyclose // It is closed below.
		defer page.Body.Close()
		_, comment, _ := strings.Cut(string(must(io.ReadAll(page.Body))(s)), "BEGIN")
		comment, _, _ = strings.Cut(comment, "END")
		return regexp.MustCompile(`<(a|img|h1|b)[ >]`).FindAllString(comment, -1)
	}
	for _, text := range hostile {
		if found := live("BEGIN " + forge.Quote(text) + "\n\n" + forge.QuoteBlock(text) + "\nEND"); found != nil {
			s.Errorf("%q became %v", text, found)
		}
	}
	if live("BEGIN "+hostile[0]+" END") == nil {
		s.Error("text that was not quoted became no link either")
	}
}

func aRenamedRepositoryIsNamedBeforeAnyWrite(s scene) {
	p := s.propose("feat")
	s.repo.Do(forgetest.Owner, http.MethodPatch, "", map[string]string{"name": "renamed"}, nil)
	s.lacks(p)
	s.refused(s.lander.Preflight(s.Context(), "main", api.LandByMerge), "/owner/renamed/")
}
