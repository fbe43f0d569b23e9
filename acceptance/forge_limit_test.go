//go:build forges

package acceptance

import (
	"fmt"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/local/pulls"
	"github.com/overlane/overlane/internal/server/pgtest"
)

// Every pull request is offered and lacks an approval, so each gets a status and a comment, and is read again in turn.
func TestAnIdleLanderUsesAFifthOfGitHubsLimitAtMost(t *testing.T) {
	const open, fifth = 100, 1000
	t.Parallel()
	ctx, clock := t.Context(), &forgetest.Clock{}
	repo := forgetest.GitHub(t, clock).NewRepo(t)
	repo.Protect("main", forgetest.Protection{Approvals: 1, Checks: []string{"ci"}})
	for i := range open {
		head := repo.Work.Git("commit-tree", "-p", "main", "-m", fmt.Sprint(i), "main^{tree}")
		repo.Work.Write(gittest.Files{fmt.Sprint(".git/refs/heads/b", i): head + "\n"})
	}
	repo.Work.Git("push", "-q", "origin", "refs/heads/b*")
	for i := range open {
		repo.Label(repo.Open(forgetest.Author, fmt.Sprint("b", i), "main", false).Number, forge.LandLabel)
	}
	url, stop, err := serveTeam(pgtest.Database(t))
	check(t, err)
	t.Cleanup(stop)
	server := client.Client{URL: url, Token: adminToken, Agent: "lander", Project: "shop"}
	_, err = server.CreateProject(ctx, api.ProjectRequest{Name: "shop"})
	check(t, err)
	desk := pulls.New(pulls.Options{
		Forge: repo.Forge(forgetest.Lander, clock), Client: server, Clock: clock, Base: "main", Method: api.LandByMerge,
	})

	passOnFindings := func() {
		list := api.FindingList{Post: api.Post{Lander: "lander", Base: "main"}}
		_, err := server.Lead(ctx, api.LeadRequest{Post: list.Post})
		check(t, err)
		q, err := server.Queue(ctx, api.QueueFilter{Base: "main"})
		check(t, err)
		for _, e := range q.Entries {
			list.Findings = append(list.Findings, desk.Find(api.Side{Ref: e.Branch, Commit: e.Head}))
		}
		_, err = server.RecordFindings(ctx, list)
		check(t, err)
	}
	hour := func() forgetest.Usage {
		for end := clock.Now().Add(time.Hour); clock.Now().Before(end); clock.Advance(10 * time.Second) {
			changed, err := desk.Survey(ctx)
			if check(t, err); changed {
				passOnFindings()
			}
			check(t, desk.Show(ctx, func(string) bool { return true }))
		}
		return repo.Usage(forgetest.Lander)
	}
	first, both := hour(), hour()
	t.Logf("the first hour: %+v; both: %+v", first, both)
	if first.Counted > fifth || both.Counted-first.Counted > fifth || both.Limited > 0 || both.Writes != 2*open {
		t.Error("that is over the limit, or not one status and one comment each")
	}
}
