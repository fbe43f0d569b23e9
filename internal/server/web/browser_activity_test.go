package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

func TestBrowserActivitySaysWhoHadAPathWhenAndWhoLostItToWhom(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	ann := s.request("ann", "a.go", api.AcquireRequest{Automatic: true})
	bob := s.acquire("bob", "b.go")
	s.pass(5 * time.Minute)
	early := must(s.Snapshot(ctx, s.admin, service.ToRead)).Now
	s.pass(5 * time.Minute)
	widen := api.WidenRequest{Proof: api.Proof{Secret: ann.Secret}, Scope: files("b.go")}
	_, err := s.Claims.Widen(ctx, s.as("ann"), ann.Claim.ID, widen)
	equal(t, "whether widening was refused", err != nil, true)
	s.release(bob, false)
	must(s.Claims.Widen(ctx, s.as("ann"), ann.Claim.ID, widen))
	cy := s.acquire("cy", "b.go")
	s.pass(10 * time.Minute)
	must(s.Claims.Break(ctx, s.admin, ann.Claim.ID, api.BreakRequest{Reason: "stuck"}))
	must(s.Claims.Widen(ctx, s.as("cy"), cy.Claim.ID,
		api.WidenRequest{Proof: api.Proof{Secret: cy.Secret}, Scope: files("c.go")}))

	b := newTab(t)
	zone := must(time.LoadLocation("Asia/Kolkata"))
	must(chromedp.Call(b.ctx, emulation.SetTimezoneOverride,
		emulation.SetTimezoneOverrideParams{TimezoneID: zone.String()}))
	b.signIn(s, s.adminToken)
	b.do(chromedp.Navigate(s.url + shop + "/activity"))
	for _, sentence := range []string{
		ann.Claim.RequestedAt.In(zone).Format(time.TimeOnly) + " granted ann/bot was granted a.go.",
		fmt.Sprintf("ann/bot was refused b.go: bob/bot held b.go in %s.", bob.Claim.ID),
		"ann/bot widened its claim by b.go, and so held a.go b.go.",
		fmt.Sprintf("cy/bot queued for b.go behind %s of ann/bot.", ann.Claim.ID),
		`ann/bot lost a.go b.go: admin broke it, saying "stuck".`,
		fmt.Sprintf("cy/bot was granted b.go after waiting 10m for %s of ann/bot.", ann.Claim.ID),
	} {
		b.sees("#log", sentence)
	}
	b.sees("#costly", "b.go 10m in 1 wait")
	equal(t, "the number of paths that were waited for", b.count("#costly li"), "1")

	b.read(fmt.Sprintf(`document.getElementById("filter-at").value = %q`, early.In(zone).Format("2006-01-02T15:04")))
	b.follow(typeIn("#filter-path", "b.go\r"))
	b.sees("#then", "Who held b.go on "+early.In(zone).Format("2 Jan 2006, 15:04:00 MST"))
	b.sees("#then li", "bob bot b.go")
	b.sees("#then li", "when its holder released it")
	equal(t, "the number of holders and of events then", b.count("#then li")+" "+b.count("#log time"), "1 1")
}

func TestBrowserClaimsAreFilteredByAFileAPersonAndAQueue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	take := func(principal string, paths ...string) {
		must(s.Claims.Acquire(t.Context(), s.as(principal), api.AcquireRequest{Scope: files(paths...)}))
	}
	take("ann", "Dockerfile", "a.txt")
	s.acquire("joanna", "**/*.go")
	take("w0", "a.txt", "b.txt")
	for i := range 5 {
		take(fmt.Sprint("w", i+1), "b.txt")
	}
	take("other", "x.go")
	holders := `[...document.querySelectorAll("#claims .holder b")].map((name) => name.innerText)`
	b := s.ownersTab(t, "/claims")
	b.follow(click(`.waiters [id$="-more"] a`))
	equal(t, "the queue behind ann", b.read(holders), "w0,w1,w2,w3,w4,w5")

	for _, c := range []struct{ field, typed, want string }{
		{"path", "Dockerfile", "ann"}, {"path", "cmd/", "joanna"}, {"person", "ann", "ann"},
	} {
		b.do(chromedp.Navigate(s.url + shop + "/claims"))
		b.follow(typeIn("#filter-"+c.field, c.typed+"\r"))
		equal(t, "the holders for "+c.typed, b.read(holders), c.want)
	}
}

func TestBrowserTheTimelineHasTheNewestClaims(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var older []api.ClaimResult
	for i := range 20 {
		older = append(older, s.acquire("ann", fmt.Sprintf("old%d.go", i)))
	}
	s.release(s.acquire("bob", "brief.go"), false)
	for _, held := range older {
		s.release(held, false)
	}
	b := s.ownersTab(t, "/activity")
	b.sees("#timeline", "brief.go")
	s.acquire("cy", "newest.go")
	b.sees("#timeline", "newest.go")
}
