package acceptance

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
)

// The repository is private, and the job's checkout has kept no credentials.
func TestTheActionJudgesAForksOwnCommits(t *testing.T) {
	u, origin := newUser(t)
	origin.Branch("patch-1", "main", gittest.Files{"harmless": "\n"})
	origin.Git("update-ref", "refs/pull/7/head",
		string(origin.Branch("theirs", "main", gittest.Files{"a.go": "fork\n"})))
	origin.Git("switch", "-q", "main")
	origin.Commit(gittest.Files{"a.go": "main\n"})
	backend := &cgi.Handler{
		Path: filepath.Join(origin.Git("--exec-path"), "git-http-backend"),
		Env:  []string{"GIT_PROJECT_ROOT=" + origin.Dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "the-jobs-token" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer github.Close()
	job := origin.Clone("--depth", "1")
	job.Git("remote", "set-url", "origin", github.URL+"/.git")
	job.Git("switch", "-q", "--detach")

	u = u.in(job.Dir).onNewTeam().with("GITHUB_SERVER_URL="+github.URL, "FETCH_TOKEN=the-jobs-token",
		"GITHUB_REPOSITORY=acme/shop", "GITHUB_EVENT_NAME=pull_request", "GITHUB_HEAD_REF=patch-1", "PULL=7",
		"OVERLANE_TARGET=main")
	var err error
	u.program, err = filepath.Abs("../scripts/github-gate.sh")
	check(t, err)
	for _, c := range []struct {
		env  []string
		code int
		says string
	}{
		{[]string{"PULL_REPOSITORY=stranger/shop"}, 5, "pull/7 conflicts with main"},
		{[]string{"PULL_REPOSITORY=acme/shop", "PEERS=ahead"}, 0, "ready patch-1"},
		{[]string{"GITHUB_EVENT_NAME=merge_group", "OVERLANE_TARGET=refs/heads/main", "PEERS=none"}, 0, "ready HEAD"},
	} {
		if out := u.with(c.env...).run(c.code, "overlane"); !strings.Contains(out.stdout, c.says) {
			t.Errorf("%v: %s", c.env, out.stdout)
		}
	}
}
