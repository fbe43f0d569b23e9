package web_test

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
)

func TestBrowserASessionExpiresWithItsPagesOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const week = 7 * 24 * time.Hour
	live, form := s.ownersTab(t, "/activity?principal=ann"), s.ownersTab(t, "/rules")
	s.pass(week - time.Hour)
	s.acquire("ann", "before.go")
	live.sees("#log", "before.go")

	s.pass(2 * time.Hour)
	s.acquire("ann", "after.go")
	live.do(chromedp.WaitVisible(chromedp.CSS("#sign-in")))
	live.follow(typeIn("#sign-in-token", s.adminToken), click("#sign-in"))
	live.sees("#log", "after.go")
	equal(t, "the filter after signing in again", live.valueOf("#filter-principal"), "ann")

	before := s.lastEvent()
	form.follow(typeIn("#rule-lease", "5m"), click("#save-rule"))
	form.sees("main", "You are not signed in, so nothing was changed")
	form.follow(typeIn("#sign-in-token", s.adminToken), click("#sign-in"))
	equal(t, "the last event", s.lastEvent(), before)
}

func TestBrowserKeepsASecureCookieBehindATLSProxy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.url = s.listen(httptest.NewTLSServer(s.proxy())).URL
	b := newTab(t)
	// The proxy's certificate is its own, so only this tab is told to take it.
	must(chromedp.Call(b.ctx, security.SetIgnoreCertificateErrors,
		security.SetIgnoreCertificateErrorsParams{Ignore: true}))
	sessions := func() (found []*network.Cookie) {
		for _, c := range must(chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{})).Cookies {
			if strings.Contains(c.Name, "session") {
				found = append(found, c)
			}
		}
		return found
	}
	b.signIn(s, s.adminToken)
	kept := sessions()
	if len(kept) != 1 {
		t.Fatalf("the browser keeps %d session cookies", len(kept))
	}
	if c := kept[0]; !strings.HasPrefix(c.Name, "__Host-") || !c.Secure || !c.HTTPOnly ||
		c.SameSite != network.CookieSameSiteLax {
		t.Errorf("the browser keeps the cookie %+v", c)
	}
	equal(t, "whether a script can read it", b.read(`document.cookie.includes("session")`), "false")

	s.acquire("ann", "a.go")
	b.sees("#claims", "a.go")
	b.follow(click(".break"))
	b.follow(click("#confirm-break"))
	b.sees("main", "The claim is broken")
	equal(t, "the origin after a redirect", b.read("location.origin"), s.url)
	b.follow(click(".account button"))
	equal(t, "the number of session cookies after signing out", len(sessions()), 0)
}

func TestBrowserAMemberRemovedOnOneServerIsSignedOutOfAnother(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	far, token := s.second(), s.token("ann", api.RoleOwner, api.KindPerson)
	live, form := newTab(t), newTab(t)
	live.signIn(far, token.Secret)
	live.sees("#connection", "Live")
	form.signIn(far, token.Secret)
	form.do(chromedp.Navigate(far.url + shop + "/rules"))

	owner := s.ownersTab(t, "/settings/revoke?principal=ann")
	owner.sees("h1", "Remove ann?")
	owner.follow(click("#confirm-revoke"))
	before := s.lastEvent()
	form.follow(typeIn("#rule-lease", "5m"), click("#save-rule"))
	form.sees("main", "You are not signed in, so nothing was changed")
	equal(t, "the last event", s.lastEvent(), before)

	live.do(chromedp.WaitVisible(chromedp.CSS("#sign-in")))
	live.follow(typeIn("#sign-in-token", token.Secret), click("#sign-in"))
	live.sees("#sign-in-token-problem", "revoked")
}
