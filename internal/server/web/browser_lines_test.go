package web_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
)

func (s *site) acquireLines(principal string, ranges ...api.LineRange) api.ClaimResult {
	lines := api.Scope{Kind: api.ScopeFile, Pattern: "app.py", Lines: &api.Lines{Ranges: ranges}}
	request := api.AcquireRequest{Scope: []api.Scope{lines}}
	return must(s.Claims.Acquire(s.t.Context(), s.as(principal), request))
}

func TestBrowserPagesNameTheLinesThatAreHeldAndInTheWay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	held := s.acquireLines("ann", api.LineRange{From: 10, To: 20}, api.LineRange{From: 40, To: 40})
	s.acquireLines("bob", api.LineRange{From: 60, To: 70})
	next := s.acquireLines("cy", api.LineRange{From: 21, To: 25})
	s.acquireLines("dee", api.LineRange{From: 65, To: 65})
	s.pass(5 * time.Minute)

	b := s.ownersTab(t, "/claims")
	b.sees("#"+string(held.Claim.ID), "app.py:10-20,40")
	b.sees("#"+string(held.Claim.ID)+" .waiters", "who has app.py:10-20, too close to 21-25 for git to merge")
	equal(t, "the number of holders", b.count("#claims > li"), "2")
	b.do(chromedp.Navigate(s.url + shop + "/claims/" + string(next.Claim.ID)))
	b.sees("main", string(held.Claim.ID)+", who has app.py:10-20")
	b.do(chromedp.Navigate(s.url + shop + "/activity"))
	b.sees("#costly", "app.py 10m in 2 waits")
	b.follow(click("#costly a"))
	b.sees("#log", "bob/bot was granted app.py:60-70.")
}

func TestTheLogKeepsEarlierLinesAndBoundsThem(t *testing.T) {
	s := newSite(t)
	held := s.acquireLines("ann", api.LineRange{From: 1, To: 1})
	many := &api.Lines{}
	for i := 1; i < api.MaxLineRanges; i++ {
		many.Ranges = append(many.Ranges, api.LineRange{From: 3*i + 1, To: 3*i + 1})
	}
	must(s.Claims.Widen(t.Context(), s.as("ann"), held.Claim.ID, api.WidenRequest{
		Proof: api.Proof{Secret: held.Secret},
		Scope: []api.Scope{{Kind: api.ScopeFile, Pattern: "app.py", Lines: many}},
	}))
	s.release(held, false)
	s.owner().get(shop+"/claims/"+string(held.Claim.ID)).
		says("app.py:1,4,7,10,13", "29995,29998", "released app.py:1-29998.", "was granted app.py:1.")
}

func TestBrowserARuleSetsTheOverlapPolicyOfItsPath(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := s.ownersTab(t, "/rules")
	b.read(`document.getElementById("rule-overlap").value = "allow"`)
	b.follow(typeIn("#rule-path", "CHANGES.md"), click("#save-rule"))
	b.sees("#rules", "CHANGES.md inherited inherited inherited inherited allow")
	s.acquire("ann", "CHANGES.md")
	equal(t, "the second claim", s.acquire("bob", "CHANGES.md").Claim.State, api.StateActive)
	b.follow(typeIn("#lookup-path", "CHANGES.md\r"))
	b.sees("#answer", "Overlap allow")

	b.follow(click(`#rules a[href*="edit=CHANGES.md"]`))
	equal(t, "the policy in the form", b.valueOf("#rule-overlap"), "allow")
	b.read(`document.getElementById("rule-overlap").value = ""`)
	b.follow(typeIn("#rule-lease", "5m"), click("#save-rule"))
	b.sees("#rules", "CHANGES.md 5m inherited inherited inherited inherited")
}
