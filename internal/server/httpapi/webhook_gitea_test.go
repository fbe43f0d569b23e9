//go:build forges

package httpapi_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
	"github.com/overlane/overlane/internal/local/gittest"
)

type giteaDelivery struct {
	header http.Header
	body   string
}

// giteaProject catches Gitea's deliveries, so that the test decides when and in which order the server gets them.
type giteaProject struct {
	*cluster
	admin  client.Client
	repo   *forgetest.Repo
	caught chan giteaDelivery
}

func newGiteaProject(t *testing.T, gitea *forgetest.Server, contentType string) giteaProject {
	g := giteaProject{cluster: newCluster(t, 1), repo: gitea.NewRepo(t), caught: make(chan giteaDelivery, 100)}
	g.admin = client.Client{
		URL:     g.urls[0],
		Token:   adminToken,
		Agent:   "main",
		Project: "git.example.com/gitea/" + g.repo.Name,
	}
	must(g.admin.CreateProject(t.Context(), api.ProjectRequest{
		Name: g.admin.Project, Connection: api.Connection{Provider: api.ProviderGitea, WebhookSecret: webhookSecret},
	}))(t)
	catcher := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		g.caught <- giteaDelivery{r.Header, string(body)}
	}))
	t.Cleanup(catcher.Close)
	g.repo.Webhook(catcher.URL, webhookSecret, contentType)
	return g
}

func (g giteaProject) next() giteaDelivery {
	g.t.Helper()
	select {
	case d := <-g.caught:
		return d
	case <-time.After(time.Minute):
		g.t.Fatal("Gitea delivered nothing")
		return giteaDelivery{}
	}
}

func (g giteaProject) send(route string, d giteaDelivery, status int, outcome string) {
	g.t.Helper()
	got := g.raw("", "POST", "/v1/projects/"+url.PathEscape(g.admin.Project)+"/webhooks/"+route, d.body,
		func(r *http.Request) { r.Header = d.header })
	if got.Code != status || !strings.Contains(got.Body.String(), outcome) {
		g.t.Fatalf("%s: %d %s, want %d and %q", d.header.Get("X-Gitea-Event"), got.Code, got.Body, status, outcome)
	}
}

// pass hands on some deliveries as they come.
func (g giteaProject) pass(count int) {
	g.t.Helper()
	for range count {
		g.send("gitea", g.next(), http.StatusOK, "")
	}
}

// expect takes "" for a branch that is not open.
func (g giteaProject) expect(name string, at api.Commit, base string) {
	g.t.Helper()
	b := branch.Recorded(must(g.admin.Branches(g.t.Context(), api.BranchFilter{}))(g.t)).Find(name)
	if open := b != nil && b.Fate == branch.Open; open != (at != "") || open && (b.Commit != at || b.Base != base) {
		g.t.Fatalf("%s is %+v, want it open at %q on %q", name, b, at, base)
	}
}

func TestGiteaDelivers(t *testing.T) {
	gitea := forgetest.Gitea(t)
	t.Run("a pull request's life", func(t *testing.T) {
		g := newGiteaProject(t, gitea, "json")
		parent := g.repo.Propose("parent", "main", gittest.Files{"a": "1"})
		child := g.repo.Propose("child", "parent", gittest.Files{"b": "1"})
		g.pass(4)
		g.expect("parent", parent.Head, "main")
		g.expect("child", child.Head, "parent")
		head := g.repo.Push("child", gittest.Files{"b": "2"})
		g.pass(2)
		g.expect("child", head, "parent")
		g.repo.Do(forgetest.Owner, "PATCH", "/pulls/2", map[string]string{"base": "main"}, nil)
		g.pass(1)
		g.expect("child", head, "main")

		r := files("a")
		r.Position = api.Position{Branch: "parent", Head: parent.Head, Pushed: parent.Head}
		claim := must(g.admin.Acquire(t.Context(), r))(t)
		must(
			g.admin.Release(
				t.Context(),
				claim.Claim.ID,
				api.ReleaseRequest{Proof: api.Proof{Secret: claim.Secret}, Done: true},
			),
		)(
			t,
		)
		squash := g.repo.Merge(parent.Number, api.LandBySquash)
		g.pass(2)
		g.expect("parent", "", "")
		if got := must(g.admin.Show(t.Context(), claim.Claim.ID, 0))(t).Claim.LandedIn; got != squash {
			t.Errorf("the claim landed in %q, want %s", got, squash)
		}
		if base := must(
			g.admin.Branches(t.Context(), api.BranchFilter{}),
		)(
			t,
		).Base; base != (api.Side{Ref: "main", Commit: squash}) {
			t.Errorf("the base is %v", base)
		}
		g.repo.Close(child.Number)
		g.pass(1)
		g.expect("child", "", "")

		fork := g.repo.ProposeFromFork("child", "main", gittest.Files{"c": "1"})
		g.pass(1)
		g.expect("child", "", "")
		g.expect("pull/3", fork.Head, "main")
		head = g.repo.Work.Commit(gittest.Files{"c": "2"})
		g.repo.Work.Git("push", "-q", "fork", "HEAD:child")
		// Gitea may first deliver the push that came before the pull request, as if it had come after.
		for d := (giteaDelivery{}); !strings.Contains(d.body, string(head)); {
			d = g.next()
			g.send("gitea", d, http.StatusOK, "")
		}
		g.expect("pull/3", head, "main")
	})
	t.Run("pushes as forms, out of order", func(t *testing.T) {
		g := newGiteaProject(t, gitea, "form")
		r := files("a")
		r.Position = api.Position{Branch: "feat", Head: g.repo.Work.Branch("feat", "main", gittest.Files{"a": "1"})}
		r.Pushed = r.Head
		must(g.admin.Acquire(t.Context(), r))(t)
		g.repo.Work.Git("push", "-q", "origin", "feat")
		first := g.next()
		head := g.repo.Push("feat", gittest.Files{"a": "2"})
		second := g.next()
		g.send("gitea", giteaDelivery{second.header, first.body}, http.StatusUnauthorized, "X-Gitea-Signature is wrong")
		g.send("gitea", second, http.StatusOK, "feat pushed")
		g.send("gitea", first, http.StatusOK, "later change")
		g.send("gitea", second, http.StatusOK, "already delivered")
		g.expect("feat", head, "main")
		g.repo.Work.Git("push", "-q", "origin", ":feat")
		g.pass(1)
		g.expect("feat", "", "")
		g.repo.Work.Git("push", "-q", "origin", "feat")
		g.pass(1)
		g.expect("feat", head, "main")
	})
	t.Run("to GitHub's route", func(t *testing.T) {
		// Gitea sends GitHub's headers too, with payloads that mean something else.
		g := newGiteaProject(t, gitea, "json")
		g.repo.Push("main", gittest.Files{"a": "1"})
		g.send("github", g.next(), http.StatusUnauthorized, "not a GitHub project")
	})
}
