package hosts_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/hosts"
)

const token = "made-up-token"

func anyToken(string) string { return token }

// recorder answers in place of the network.
type recorder struct{ last *http.Request }

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.last = request
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func firstRequest(t *testing.T, s hosts.Settings) (*http.Request, error) {
	var network recorder
	s.Transport = &network
	f, _, err := hosts.Open(t.Context(), s)
	if err == nil {
		_, err = f.Pull(t.Context(), 1)
	}
	return network.last, err
}

func TestTheAddressComesFromTheRemoteOrTheSetting(t *testing.T) {
	for _, c := range []struct{ kind, remote, url, want string }{
		{"github", "git@github.com:acme/shop.git", "", "https://api.github.com/repos/acme/shop"},
		{"github", "ssh://git@ssh.github.com:443/acme/shop", "", "https://api.github.com/repos/acme/shop"},
		{"github", "https://x:hunter2@www.github.com/acme/shop.git/", "", "https://api.github.com/repos/acme/shop"},
		{"github", "git@work:acme/shop", "https://api.github.com/", "https://api.github.com/repos/acme/shop"},
		{"github", "acme@acme.ghe.com:acme/shop.git", "", "https://api.acme.ghe.com/repos/acme/shop"},
		{"github", "git@git.example.com:acme/shop.git", "", "https://git.example.com/api/v3/repos/acme/shop"},
		{"gitea", "http://pat:hunter2@git.example.com:3000/sub/Acme/shop.git", "", "http://git.example.com:3000/sub/api/v1/repos/Acme/shop"},
		{"gitea", "ssh://git@git.example.com:2222/acme/shop.git", "", "https://git.example.com/api/v1/repos/acme/shop"},
		{"gitea", "git@alias:acme/shop", " git.example.com:8443 ", "https://git.example.com:8443/api/v1/repos/acme/shop"},
		{"gitea", "git@alias:acme/shop", "https://git.example.com/api/v1/", "https://git.example.com/api/v1/repos/acme/shop"},
		{"gitea", "git@alias:acme/shop", "https://git.example.com/Acme/Shop.git", "https://git.example.com/api/v1/repos/acme/shop"},
		{"gitea", "/srv/git/acme/shop.git", "", "no remote whose URL names a forge"},
		{"gitea", "", "https://git.example.com", "no remote whose URL names a forge"},
		{"gitea", "git@alias:acme/shop", "ssh://pat:hunter2@git.example.com", "not an http or https URL"},
		{"gitlab", "git@alias:acme/shop", "", `"gitlab" is not one of github, gitea`},
	} {
		request, err := firstRequest(
			t,
			hosts.Settings{Kind: api.Provider(c.kind), Remote: c.remote, URL: c.url, Getenv: anyToken},
		)
		got := fmt.Sprint(err)
		if err == nil {
			got = request.URL.String()
		}
		if got != c.want+"/pulls/1" && (err == nil || !strings.Contains(got, c.want)) ||
			strings.Contains(got, "hunter2") {
			t.Errorf("%s and %q: got %s, want %s", c.remote, c.url, got, c.want)
		}
	}
}

func TestTheTokenComesFromTheEnvironmentOrFromGh(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	gh := "#!/bin/sh\n[ \"$*\" = 'auth token --hostname git.example.com' ] && echo from-gh\n"
	if err := os.WriteFile(filepath.Join(dir, "gh"), []byte(gh), 0o755); err != nil {
		t.Fatal(err)
	}
	type env = map[string]string
	for _, c := range []struct {
		kind, host string
		env        env
		want       string
	}{
		{"github", "git", env{"GH_TOKEN": "first\r\n", "GITHUB_TOKEN": "second"}, "Bearer first"},
		{"github", "git", env{"GITHUB_TOKEN": "second", "GITEA_TOKEN": "other"}, "Bearer second"},
		{"github", "git", nil, "Bearer from-gh"},
		{"github", "other", nil, "there is no token for other.example.com; set GH_TOKEN or GITHUB_TOKEN, or sign in with gh"},
		{"gitea", "git", env{"GH_TOKEN": "first"}, "there is no token for git.example.com; set GITEA_TOKEN"},
		{"gitea", "git", env{"GITEA_TOKEN": "token abc"}, "the token from GITEA_TOKEN has a space"},
	} {
		request, err := firstRequest(t, hosts.Settings{
			Kind: api.Provider(
				c.kind,
			),
			Remote: "git@" + c.host + ".example.com:a/b",
			Getenv: func(name string) string { return c.env[name] },
		})
		got := fmt.Sprint(err)
		if err == nil {
			got = request.Header.Get("Authorization")
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %v: got %q, want %q", c.kind, c.env, got, c.want)
		}
	}
}

func TestTheTokenGoesToTheForgeAloneAndIsInNoError(t *testing.T) {
	var strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := strings.TrimPrefix(r.URL.Path, "/api/v3/repos/a/b/"); {
		case path == "pulls" && r.FormValue("page") == "1":
			w.Header().Set("Link", "<"+other.URL+`>; rel="next"`)
			fmt.Fprint(w, `[{"number":1}]`)
		case path == "pulls":
			fmt.Fprint(w, `[{"number":2},{"number":1}]`)
		case path == "pulls/1":
			http.Redirect(w, r, other.URL+"/"+token, http.StatusTemporaryRedirect)
		case path == "pulls/2":
			w.WriteHeader(http.StatusUnprocessableEntity)
			fmt.Fprintf(w, `{"message":"\u001b[2Jno %s"}`, r.Header.Get("Authorization"))
		case path == "pulls/3":
			fmt.Fprint(w, "<html>Sign in")
		}
	}))
	defer server.Close()
	f, _, err := hosts.Open(
		t.Context(),
		hosts.Settings{Kind: api.ProviderGitHub, Remote: server.URL + "/a/b", Getenv: anyToken},
	)
	if err != nil {
		t.Fatal(err)
	}
	if pulls, err := f.Pulls(t.Context()); err != nil || len(pulls) != 2 {
		t.Errorf("got %v and %v, want both pages", pulls, err)
	}
	for number, want := range map[int]string{1: "redirects to " + other.URL, 2: `\x1b[2Jno Bearer [token]`, 3: "not answer as that forge's API"} {
		_, err := f.Pull(t.Context(), number)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, token) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if strayed.Load() {
		t.Error("another server got a request")
	}
	server.Close()
	if _, err := f.Pulls(t.Context()); !errors.As(err, new(*forge.Unavailable)) {
		t.Errorf("got %v from a forge that is gone", err)
	}
}
