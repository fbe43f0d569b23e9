package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

func (s *site) link() string {
	return "/sign-in/" + must(s.Accounts.CreateLink(s.t.Context(), s.admin)).Secret
}

func TestALinkSignsInOnceAndLandsOnItsProject(t *testing.T) {
	s := newSite(t)
	must(s.Projects.CreateProject(t.Context(), s.admin.Caller, api.ProjectRequest{Name: "another"}))
	s.acquire("ann", "src/billing/")
	link := s.link()

	s.stranger().send(http.MethodHead, link, "").is(http.StatusOK)
	landed := s.stranger().get(link).is(http.StatusOK).says("ann", "src/billing/")
	equal(t, "the landing page", landed.at, shop+"/claims")
	s.stranger().get(link).is(http.StatusUnauthorized).says("has been used or has expired", "overlane ui")

	late := s.link()
	s.pass(6 * time.Minute)
	s.stranger().get(late).is(http.StatusUnauthorized)
}

func TestAnyProjectNameHasPages(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"/home/me/my repo", "a//b/../c", "x?y#z%2F", `C:\src\shop`, "büro"} {
		s.admin.Project = name
		must(s.Projects.CreateProject(t.Context(), s.admin.Caller, api.ProjectRequest{Name: name}))
		v := s.stranger()
		claims := v.get(s.link()).is(http.StatusOK).says(name, "Every lane is clear")
		v.get(claims.find(`href="([^"]*)">Rules`)).is(http.StatusOK).says(name, "Rules by path")
	}
}

func TestOnlyAPersonsTokenSignsIn(t *testing.T) {
	s := newSite(t)
	for _, kind := range []api.TokenKind{api.KindAgent, api.KindCI} {
		v, secret := s.stranger(), s.token("robot", api.RoleOwner, kind).Secret
		refused := v.post("/sign-in", "token", secret).is(http.StatusForbidden).says("only a person's token")
		equal(t, "the page repeats the token", strings.Contains(refused.html, secret), false)
		equal(t, "the page after a refusal", v.get("/").at, "/sign-in")
	}
	s.stranger().post("/sign-in", "token", "ovl_wrong").is(http.StatusUnauthorized).says("unknown, revoked or expired")
	s.signIn("\ufeff " + s.token("ann", api.RoleViewer, api.KindPerson).Secret + "\r\n")
}

func TestSigningInReturnsToThePageAskedFor(t *testing.T) {
	s := newSite(t)
	next := s.stranger().get(shop + "/activity?kind=rule").find(`name="next" value="([^"]*)"`)
	for next, want := range map[string]string{next: shop + "/activity?kind=rule",
		s.url + "/healthz": shop + "/claims", "/healthz": shop + "/claims"} {
		equal(t, "the page after signing in for "+next,
			s.stranger().post("/sign-in", "token", s.adminToken, "next", next).at, want)
	}
}

func TestASessionEnds(t *testing.T) {
	s := newSite(t)
	for name, end := range map[string]func(*visitor, api.NewToken){
		"by signing out": func(v *visitor, _ api.NewToken) {
			origin := must(url.Parse(s.url))
			kept := v.client.Jar.Cookies(origin)
			v.post("/sign-out")
			v.client.Jar.SetCookies(origin, kept)
		},
		"with its token": func(_ *visitor, token api.NewToken) {
			must(s.Accounts.RevokeTokens(t.Context(), s.admin, api.RevokeRequest{ID: token.ID}))
		},
		"after a week": func(*visitor, api.NewToken) { s.pass(7*24*time.Hour + time.Second) },
	} {
		token := s.token("ann", api.RoleOwner, api.KindPerson)
		v := s.signIn(token.Secret)
		end(v, token)
		equal(t, "the page when a session ends "+name, v.get("/").at, "/sign-in")
		v.post(shop+"/rules/set", "lease", "1h").is(http.StatusUnauthorized).says("nothing was changed")
	}
}

func TestTheCookie(t *testing.T) {
	s := newSite(t)
	for _, proto := range []string{"", "https"} {
		v := s.stranger()
		v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		v.header.Set("X-Forwarded-Proto", proto)
		cookie := must(http.ParseSetCookie(v.get(s.link()).is(http.StatusSeeOther).header.Get("Set-Cookie")))
		equal(t, "HttpOnly", cookie.HttpOnly, true)
		equal(t, "SameSite", cookie.SameSite, http.SameSiteLaxMode)
		equal(t, "Secure behind "+proto, cookie.Secure, proto == "https")
	}
}

func TestTwoServersOnOneHostKeepTheirSessions(t *testing.T) {
	first, second := newSite(t), newSite(t)
	v := first.owner()
	v.url = second.url
	v.get(second.link()).says("Every lane is clear")
	v.url = first.url
	equal(t, "the first server's page", v.get("/").at, shop+"/claims")
}

func TestTheLocalServerAnswersOnlyToLoopbackNames(t *testing.T) {
	s := startSite(t, true)
	for host, want := range map[string]int{
		"127.0.0.1:4000": http.StatusOK, "LocalHost:4000": http.StatusOK,
		"[::1]:4000": http.StatusOK, "localhost": http.StatusOK,
		"example.test": http.StatusForbidden, "localhost.example.test:4000": http.StatusForbidden,
	} {
		v := s.stranger()
		v.header.Set("Host", host)
		equal(t, "the status for "+host, v.get("/sign-in").status, want)
	}
}

func TestLookingMakesNoLocalProject(t *testing.T) {
	s := startSite(t, true)
	s.owner().get("/projects/typo/claims").is(http.StatusNotFound)
	equal(t, "the number of projects", len(must(s.Projects.List(t.Context(), s.admin.Caller)).Projects), 1)
}

func TestAMemberSeesOnlyItsProject(t *testing.T) {
	s := newSite(t)
	must(s.Projects.CreateProject(t.Context(), s.admin.Caller, api.ProjectRequest{Name: "secret-plans"}))
	s.owner().get("/").says(project, "secret-plans")
	member := s.signIn(s.token("ann", api.RoleOwner, api.KindPerson).Secret)
	member.get("/").omits("secret-plans")
	member.get("/projects/secret-plans/claims").is(http.StatusNotFound)
}
