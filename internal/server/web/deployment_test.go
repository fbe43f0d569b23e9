package web_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
)

// proxy forwards as the manual asks: with the Host that it was given, and X-Forwarded-Proto.
func (s *site) proxy() http.Handler {
	upstream := must(url.Parse(s.url))
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(upstream)
			r.SetXForwarded()
			r.Out.Host = r.In.Host
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

func TestASessionWorksUnderTLSAndBehindAProxy(t *testing.T) {
	s := newSite(t)
	for name, handler := range map[string]http.Handler{"its own TLS": s.routes, "a proxy's": s.proxy()} {
		front := httptest.NewTLSServer(handler)
		defer front.Close()
		v := &visitor{t: t, url: front.URL, client: front.Client(), header: http.Header{"Origin": {front.URL}}}
		v.client.Jar = must(cookiejar.New(nil))
		v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		signedIn := v.post("/sign-in", "token", s.adminToken).is(http.StatusSeeOther)
		cookie := must(http.ParseSetCookie(signedIn.header.Get("Set-Cookie")))
		// A browser takes a __Host- cookie only if it is secure, for every path, and names no domain.
		if !strings.HasPrefix(cookie.Name, "__Host-") || !cookie.Secure || !cookie.HttpOnly ||
			cookie.Path != "/" || cookie.Domain != "" {
			t.Errorf("under %s the cookie is %s", name, cookie)
		}

		v.client.CheckRedirect = nil
		v.post(shop+"/rules/set", "lease", "1h").is(http.StatusOK).says("The rule is saved")
		v.post("/sign-out")
		equal(t, "the cookies left under "+name, len(v.client.Jar.Cookies(must(url.Parse(front.URL)))), 0)
	}
}

func TestBrowserAPageFollowsAnotherServerThroughAProxyUntilItsTokenIsRevoked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	far := s.second()
	far.url = far.listen(httptest.NewServer(far.proxy())).URL
	held, waiting := s.acquire("ann", "a.go"), s.acquire("bob", "a.go")
	token := s.token("guest", api.RoleViewer, api.KindPerson)
	b := newTab(t)
	b.signIn(far, token.Secret)
	b.do(chromedp.Navigate(far.url + shop + "/claims/" + string(waiting.Claim.ID)))
	b.sees("h1", "queued")
	b.read("window.loadedOnce = true")

	s.release(held, false)
	b.sees("h1", "active")
	b.sees(".events", "bob/bot was granted a.go after waiting")
	equal(t, "whether the page is still the one first loaded", b.read("window.loadedOnce"), "true")

	must(s.Accounts.RevokeTokens(t.Context(), s.admin, api.RevokeRequest{ID: token.ID}))
	b.do(chromedp.WaitVisible(chromedp.CSS("#sign-in")))
}

// A page also refreshes when its poll times out, so only a poll shows that a change is what ends it.
func TestAPollEndsAtAChangeOnAnotherServer(t *testing.T) {
	s := newSite(t)
	far := s.second()
	far.url = far.listen(httptest.NewServer(far.proxy())).URL
	s.as("ann")
	v := far.owner()
	poll := strings.Replace(v.get(shop+"/claims").find(`data-changes="([^"]*)"`), "wait=10s", "wait=50s", 1)
	answered := make(chan int, 1)
	go func() { answered <- v.get(poll).status }()
	v.get(shop + "/rules")
	s.acquire("ann", "a.go")
	select {
	case status := <-answered:
		equal(t, "the poll's status", status, http.StatusNoContent)
	case <-time.After(30 * time.Second):
		t.Fatal("the other server's claim did not end the poll")
	}
}

func TestBrowserAPageSaysSoWhenItsServerHangs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var running sync.RWMutex
	s.url = s.listen(httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		s.routes.ServeHTTP(answer, r)
		running.RLock()
		defer running.RUnlock()
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // The browser may have given up.
	}))).URL
	b := s.ownersTab(t, "/claims")
	b.sees("#connection", "Live")

	running.Lock()
	resume := sync.OnceFunc(running.Unlock)
	defer resume()
	s.acquire("ann", "meanwhile.go")
	b.sees("#connection", "Reconnecting")
	resume()
	b.sees("#claims", "meanwhile.go")
	b.sees("#connection", "Live")
}

func TestBrowserAPairFollowsItsChecksAndAHeadThatAWebhookMoved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	hook := must(s.Projects.Connect(t.Context(), s.admin, api.Connection{Provider: api.ProviderGitHub}))
	s.reportBase()
	opened := s.open("feature")
	b := s.ownersTab(t, "/conflicts/pair?a=main&b=feature")
	b.sees("h1", "unchecked")
	s.record("main", "feature", api.ResultClean)
	b.sees("h1", "clean")

	moved := sideOf("moved").Commit
	push := fmt.Sprintf(`{"ref":"refs/heads/feature","before":%q,"after":%q,
		"repository":{"full_name":"acme/shop","default_branch":"main","pushed_at":%d}}`,
		opened.Claim.Head, moved, opened.Claim.RequestedAt.Add(time.Minute).Unix())
	s.second().deliver(hook, "push", push)

	b.sees("main", string(moved))
	b.sees("h1", "unchecked")
	b.follow(click(".back"))
	b.sees(`[id="branch:feature"]`, moved.Short())
}

// deliver sends a webhook as GitHub does.
func (s *site) deliver(hook api.Project, event, body string) {
	signature := hmac.New(sha256.New, []byte(hook.WebhookSecret))
	signature.Write([]byte(body))
	delivery := httptest.NewRequestWithContext(
		s.t.Context(),
		http.MethodPost,
		hook.WebhookPath,
		strings.NewReader(body),
	)
	delivery.Header.Set("Content-Type", "application/json")
	delivery.Header.Set("X-GitHub-Event", event)
	delivery.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	answer := httptest.NewRecorder()
	s.routes.ServeHTTP(answer, delivery)
	equal(s.t, "the status of "+answer.Body.String(), answer.Code, http.StatusOK)
}
