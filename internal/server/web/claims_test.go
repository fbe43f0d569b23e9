package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

func TestClaimsShowsEachHolderWithItsWaiters(t *testing.T) {
	s := newSite(t)
	s.request("ann", "src/a.go",
		api.AcquireRequest{Task: "billing", Label: "I am the admin", Position: api.Position{Branch: "feat/billing"}})
	s.acquire("bob", "src/*.go")
	s.acquire("cy", "src/b.go")
	s.acquire("dee", "docs/")
	s.pass(20 * time.Minute)

	v := s.owner()
	p := v.get(shop+"/claims").says("Held 2", "Waiting 2",
		"ann bot", "src/a.go", "Task billing", "Branch feat/billing", "Note I am the admin", "10m left",
		"waiting 20m", "bob/bot wants src/*.go", "Both cover src/a.go",
		"cy/bot wants src/b.go", "Behind bob/bot", "dee bot", "docs/")
	equal(t, "the bar, in tenths", p.find(`<progress max="100" value="(\d)\d"`), "3")
	v.get(shop+"/claims?state=queued").
		says("bob bot", "Waits for ann/bot: both cover src/a.go", "cy bot", "Waits for bob/bot").omits("dee")

	s.pass(11 * time.Minute)
	v.get(shop+"/claims").says("Held 1", "bob bot", "cy/bot wants").omits("ann", "dee")
}

func TestALongQueueShowsItsHeadAndLeadsToTheRest(t *testing.T) {
	s := newSite(t)
	s.acquire("holder", "src/")
	for i := range 9 {
		s.acquire(fmt.Sprint("waiter", i), fmt.Sprintf("src/%d.go", 9-i))
	}
	s.acquire("other", "docs/")
	s.acquire("elsewhere", "docs/")
	v := s.owner()
	p := v.get(shop+"/claims").says("waiter0", "waiter1", "waiter2", "waiter3", "More are waiting").omits("waiter4")
	v.get(p.find(`href="([^"]*)">More are waiting`)).says("Waiting 9", "waiter0", "waiter8").omits("elsewhere")
}

func TestClaimsShowsAnAllowedOverlap(t *testing.T) {
	s := newSite(t)
	must(s.Settings.SetPolicy(t.Context(), s.admin, api.PolicyChange{Overlap: api.OverlapAllow}))
	s.acquire("ann", "src/")
	s.acquire("bob", "src/a.go")
	s.owner().get(shop+"/claims").says("Overlaps bob/bot: both cover src/a.go", "Overlaps ann/bot")
}

func TestClaimsFilter(t *testing.T) {
	s := newSite(t)
	s.request("ann", "src/billing/", api.AcquireRequest{Task: "Invoices"})
	s.acquire("bob", "src/bill/tax.go")
	s.acquire("cy", "src/bill/tax.go")
	v := s.owner()
	for query, want := range map[string]string{
		"path=src/billing/x.go": "ann", "path=+.%5Csrc%5Cbill+": "bob", "path=src/bill/*.go": "bob",
		"person=ANN": "ann", "person=bob/bot": "bob", "task=invoice": "ann", "person=cy": "cy",
	} {
		p := v.get(shop + "/claims?" + query).is(http.StatusOK)
		equal(t, "the number of rows for "+query, strings.Count(p.html, `class="holder"`), 1)
		equal(t, "the row for "+query, p.find(`<p><b>(\w+)</b> <span>bot`), want)
	}
	v.get(shop + "/claims?person=nobody").says("No held claim matches")
}

func TestClaimsIsPaged(t *testing.T) {
	s := newSite(t)
	for i := range 53 {
		s.acquire("ann", fmt.Sprintf("file%d.go", i))
	}
	v := s.owner()
	first := v.get(shop+"/claims?person=ann").
		says("Held 53", "file0.go", "file49.go", "1–50 of 53").omits("file50.go", "Previous")
	next := first.find(`rel="next" href="([^"]*)"`)
	equal(t, "the next page", next, shop+"/claims?page=2&person=ann")
	v.get(next).says("file50.go", "file52.go", "51–53 of 53", "Previous").omits("file49.go", "Next")
	v.get(shop + "/claims?page=7").says("51–53 of 53")
}

func TestBreakingAsksFirstAndSaysWhoIsNext(t *testing.T) {
	s := newSite(t)
	held, next, later := s.acquire("ann", "src/"), s.acquire("bob", "src/a.go"), s.acquire("cy", "src/a.go")
	v, address := s.owner(), shop+"/claims/"+string(held.Claim.ID)

	v.get(address+"/break").says("Loses the claim", "ann", "Granted next", "bob").omits("cy bot")
	equal(t, "the claim after the question", s.stateOf(held), api.StateActive)

	v.post(address+"/break", "reason", "hotfix").says("The claim is broken", "bob bot")
	equal(t, "the next claim", s.stateOf(next), api.StateActive)
	equal(t, "the later claim", s.stateOf(later), api.StateQueued)
	v.get(address).says("broken", `admin broke it, saying "hotfix"`).omits("Break…")
	v.post(address + "/break").is(http.StatusGone).says("already ended")
}

func TestThePollAnswersOnlyWhenThereIsSomethingToShow(t *testing.T) {
	s := newSite(t)
	s.as("ann")
	v := s.owner()
	poll := v.get(shop + "/claims").find(`data-changes="([^"]*)"`)
	answered := make(chan int)
	go func() { answered <- v.get(strings.Replace(poll, "wait=10s", "wait=50s", 1)).status }()
	v.get(shop + "/rules")
	select {
	case <-answered:
		t.Fatal("the poll answered before any change")
	default:
	}
	s.acquire("ann", "a.go")
	select {
	case status := <-answered:
		equal(t, "the poll's status", status, http.StatusNoContent)
	case <-time.After(30 * time.Second):
		t.Fatal("a new claim did not end the poll")
	}
}
