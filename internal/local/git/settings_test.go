package git

import (
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
)

func TestSettings(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	equal(t, "no remotes", open(t, r).Remotes(), nil)
	for _, entry := range [][2]string{
		{"overlane.Verify", "old"}, {"overlane.verify", "make\ntest"}, {"remote.Up.stream.url", "first"},
		{"remote.Up.stream.url", "second"}, {"remote.origin.url", "o"}, {"remote.pushDefault", "origin"},
		{"branch.Feat/x.1.remote", "origin"}, {"branch.Feat/x.1.merge", "refs/heads/main"},
		{"branch.Feat/x.1.gh-merge-base", "release/2"},
	} {
		r.Git("config", "--add", entry[0], entry[1])
	}
	repo := open(t, r)
	equal(t, "remotes", repo.Remotes(), []string{"Up.stream", "origin"})
	for key, want := range map[string]string{
		"overlane.verify": "make\ntest", "overlane.remote": "", "remote.Up.stream.url": "first",
		"branch.Feat/x.1.remote": "origin", "branch.Feat/x.1.merge": "refs/heads/main",
		"branch.Feat/x.1.gh-merge-base": "release/2",
	} {
		equal(t, key, repo.Setting(key), want)
	}
}

func TestProjectNamesFollowInsteadOf(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	for _, rule := range [][2]string{
		{"git@github.com:", "gh:"}, {"git@github.com:", "https://github.com/"}, {"https://git.example.com/",
			"gh:inner/"},
		{"https://mirror.example.com/", "https://gitlab.com/"}, {"never:", "git@github.com:"},
	} {
		r.Git("config", "--add", "url."+rule[0]+".insteadOf", rule[1])
	}
	equal(t, "no origin", open(t, r).ProjectNames(), nil)
	for origin, want := range map[string][]string{
		"gh:acme/shop":                 {"github.com/acme/shop", "gh/acme/shop"},
		"gh:inner/shop":                {"git.example.com/shop", "gh/inner/shop"},
		"https://github.com/acme/shop": {"github.com/acme/shop"},
		"https://gitlab.com/acme/shop": {"gitlab.com/acme/shop", "mirror.example.com/acme/shop"},
	} {
		r.Git("config", "remote.origin.url", origin)
		repo := open(t, r)
		equal(t, origin, repo.ProjectNames(), want)
		equal(t, "rewritten "+origin, repo.settings.rewrite(origin), r.Git("remote", "get-url", "origin"))
	}
}
