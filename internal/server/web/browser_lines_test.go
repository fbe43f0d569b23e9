package web_test

import (
	"net/http"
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

func TestPagesSayWhyLinesOverlapThatAreNumberedApart(t *testing.T) {
	s := newSite(t)
	older, newer := api.Blob(sideOf("older").Commit), api.Blob(sideOf("newer").Commit)
	high, low := []api.LineRange{{From: 10, To: 20}}, []api.LineRange{{From: 50, To: 60}}
	ask := func(principal string, noQueue bool, versions ...api.Version) (api.ClaimResult, error) {
		lines := &api.Lines{Ranges: versions[0].Ranges, Versions: versions}
		return s.Claims.Acquire(t.Context(), s.as(principal), api.AcquireRequest{
			Scope: []api.Scope{{Kind: api.ScopeFile, Pattern: "app.py", Lines: lines}}, NoQueue: noQueue,
		})
	}
	inOlder, inNewer := api.Version{Blob: older, Ranges: high}, api.Version{Blob: newer, Ranges: low}
	must(ask("ann", false, inOlder))
	_, err := ask("bob", true, inNewer, inOlder)
	equal(t, "whether bob was refused", err != nil, true)
	waiting := must(ask("bob", false, inNewer, inOlder))
	v := s.owner()
	for _, path := range []string{"/claims", "/claims?state=queued", "/claims/" + string(waiting.Claim.ID)} {
		v.get(shop + path).says("app.py:10-20 in another version of the file, where those lines meet 50-60").
			omits("too close")
	}
	v.get(shop+"/activity").says("was refused app.py:50-60", "app.py:10-20", "in another version of the file")
}

func TestLinesAreRefusedWhereAPathIsWanted(t *testing.T) {
	const lines = "src/app.py:120-160"
	v := newSite(t).owner()
	for _, answer := range []page{
		v.get(shop + "/claims?path=" + lines), v.get(shop + "/activity?path=" + lines),
		v.get(shop + "/rules?path=" + lines), v.post(shop+"/rules/set", "path", lines, "lease", "1m"),
		v.post(shop+"/settings/module", "name", "part", "scope", lines),
		v.post(shop+"/settings/erase", "path", lines, "confirm", "on"),
	} {
		answer.is(http.StatusBadRequest).says("names lines")
	}
}
