package acceptance

import (
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestATurnLandsPullRequests(t *testing.T) {
	u, _ := newUser(t)
	m := newForgeTeam(t, u, forgetest.GitHub(t, nil), forgetest.Protection{Checks: []string{forge.QueueCheck}})
	m.offer("parent", "main", gittest.Files{"broken": "1\n"})
	m.offer("mender", "parent", gittest.Files{"mended": "1\n"})
	m.pulls["unlabelled"] = m.Propose("unlabelled", "main", gittest.Files{"unlabelled": "1\n"}).Number
	m.offer("above", "unlabelled", gittest.Files{"above": "1\n"})
	m.Label(m.ProposeFromFork("fork", "main", gittest.Files{"fork": "1\n"}).Number, forge.LandLabel)
	land := []string{"claim", "land", "--all", "--verify", teamVerify, "--method"}

	m.Allow(api.LandBySquash)
	for variable, cause := range map[string]string{
		"GH_TOKEN=wrong": "does not accept the token", "GH_TOKEN=" + m.Token(forgetest.Outsider): "lacks write access",
		"UNUSED=": "forbids the method merge",
	} {
		if out := m.lander.with(
			variable,
		).run(
			4,
			append(land, "merge", "--watch")...); !strings.Contains(
			out.stderr,
			cause,
		) {
			t.Errorf("want %q in %s", cause, out.stderr)
		}
	}

	result := decode[api.LandResult](t, m.lander.run(5, append(land, "squash", "--json")...))
	if len(result.Landed) != 2 || result.Landed[0].Commit != m.Tip("main") || result.Landed[1].Commit != m.Tip("main") {
		t.Errorf("want the parent and its mender in one merge: %+v", result)
	}
	m.judge("broken mended shared")
	if p, said := m.Pull(m.pulls["parent"]), m.Comments(m.pulls["parent"]); p.State != forge.PullClosed ||
		len(said) != 1 || !strings.Contains(said[0].Body, "landed") {
		t.Errorf("the parent is %s, with the comments %+v", p.State, said)
	}
	m.untilRefused("above", api.EntryWaiting, "is stacked on unlabelled")
	if e, _ := m.queue().Find(
		"pull/5",
	); e.State != api.EntryReview || !strings.Contains(e.Reason, "--forks") ||
		e.Pull != 5 {
		t.Errorf("the fork's entry is %+v", e)
	}

	m.Close(5)
	m.Label(m.pulls["above"])
	m.Review(m.pulls["unlabelled"], forgetest.Reviewer, forge.Approved)
	m.Status(m.Pull(m.pulls["unlabelled"]).Head, forge.QueueCheck, forge.Passed)
	m.Merge(m.pulls["unlabelled"], api.LandBySquash)
	m.lander.run(0, append(land, "squash")...)
	if target := m.Pull(m.pulls["above"]).Target; target != "main" {
		t.Errorf("after a person has merged its parent, a child is for %s", target)
	}
	q := m.queue()
	if _, listed := q.Find("pull/5"); listed {
		t.Error("a closed pull request is still in the queue")
	}
	if e, _ := q.Find("above"); e.State != api.EntryWorking {
		t.Errorf("without its label it is %s: %s", e.State, e.Reason)
	}
}
