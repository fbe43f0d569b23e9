package web_test

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/httpapi"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/service"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/server/web"
)

func TestMain(m *testing.M) {
	code := pgtest.Main(m)
	stopBrowser()
	os.Exit(code)
}

const (
	project = "github.com/acme/shop"
	shop    = "/projects/github.com%2Facme%2Fshop"
)

// site is a server with one project, and direct access to its service.
type site struct {
	t testing.TB
	*service.Service
	routes        *httpapi.Server
	url, database string
	admin         service.Access
	adminToken    string
	editors       map[string]auth.Caller
}

// must panics on an error, which fails the test with the line at fault.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSite(t testing.TB) *site { return startSite(t, false) }

func startSite(t testing.TB, local bool) *site {
	s := &site{t: t, database: pgtest.Database(t), adminToken: auth.NewTokenSecret(),
		editors: map[string]auth.Caller{}}
	s.serve(local)
	must(s.Accounts.InstallAdministrator(t.Context(), "admin", s.adminToken, false))
	s.admin = service.Access{Caller: must(s.Auth.Authenticate(t.Context(), s.adminToken, "")), Project: project}
	must(s.Projects.CreateProject(t.Context(), s.admin.Caller, api.ProjectRequest{Name: project}))
	return s
}

func (s *site) serve(local bool) {
	db := must(store.Open(s.t.Context(), s.database))
	log := slog.New(slog.NewTextHandler(s.t.Output(), nil))
	s.Service = service.New(db, service.Options{Local: local, Log: log})
	s.routes = httpapi.New(httpapi.Options{Service: s.Service})
	s.routes.Handle("/", web.New(web.Options{Service: s.Service, Log: log, Local: local}))
	s.t.Cleanup(func() {
		s.Close()
		db.Close()
	})
	s.url = s.listen(httptest.NewServer(s.routes)).URL
}

// listen stops a server in front of this one when the test ends.
func (s *site) listen(server *httptest.Server) *httptest.Server {
	s.t.Cleanup(func() {
		s.Drain()
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// second is another server on the same database.
func (s *site) second() *site {
	other := *s
	other.serve(false)
	return &other
}

func (s *site) token(principal string, role api.Role, kind api.TokenKind) api.NewToken {
	return must(s.Accounts.CreateToken(s.t.Context(), s.admin,
		api.TokenRequest{Principal: principal, Role: role, Kind: kind}))
}

func (s *site) as(principal string) service.Access {
	caller, known := s.editors[principal]
	if !known {
		caller = must(s.Auth.Authenticate(s.t.Context(), s.token(principal, api.RoleEditor, api.KindAgent).Secret, ""))
		caller.Agent = "bot"
		s.editors[principal] = caller
	}
	return service.Access{Caller: caller, Project: project}
}

func (s *site) request(principal, path string, r api.AcquireRequest) api.ClaimResult {
	read, _, err := scope.Reader{}.Path(path)
	r.Scope, r.Task = []api.Scope{must(read, err)}, cmp.Or(r.Task, "task-of-"+principal)
	return must(s.Claims.Acquire(s.t.Context(), s.as(principal), r))
}

func (s *site) acquire(principal, path string) api.ClaimResult {
	return s.request(principal, path, api.AcquireRequest{})
}

func (s *site) release(held api.ClaimResult, done bool) {
	must(s.Claims.Release(s.t.Context(), s.as(held.Claim.Holder.Principal), held.Claim.ID,
		api.ReleaseRequest{Proof: api.Proof{Secret: held.Secret}, Done: done}))
}

func (s *site) stateOf(held api.ClaimResult) api.State {
	return must(s.Claims.Wait(s.t.Context(), s.admin, held.Claim.ID, 0)).Claim.State
}

func (s *site) lastEvent() int64 {
	return must(s.Snapshot(s.t.Context(), s.admin, service.ToRead)).LastEvent
}

func (s *site) pass(d time.Duration) { pgtest.Advance(s.t, s.database, d) }

func sideOf(branch string) api.Side {
	return api.Side{Ref: branch, Commit: api.Commit(fmt.Sprintf("%x", sha1.Sum([]byte(branch))))}
}

// open claims a path on a pushed branch, both called name.
func (s *site) open(name string) api.ClaimResult {
	tip := sideOf(name).Commit
	return s.request("dev", name, api.AcquireRequest{Position: api.Position{Branch: name, Head: tip, Pushed: tip}})
}

func (s *site) reportBase() {
	must(s.Merges.Report(s.t.Context(), s.as("ci"), api.BranchReport{Base: &api.BaseReport{Side: sideOf("main")}}))
}

func (s *site) record(a, b string, result api.Result, files ...string) api.Check {
	check := api.Check{A: sideOf(a), B: sideOf(b), Result: result, Files: files, GitVersion: "2.47.1"}
	return must(s.Merges.RecordChecks(s.t.Context(), s.as("ci"), api.CheckList{Checks: []api.Check{check}})).Checks[0]
}

// visitor is a browser without JavaScript.
type visitor struct {
	t      testing.TB
	url    string
	client *http.Client
	// header goes with every request.
	header http.Header
}

func (s *site) stranger() *visitor {
	return &visitor{t: s.t, url: s.url, client: &http.Client{Jar: must(cookiejar.New(nil))}, header: http.Header{}}
}

func (s *site) signIn(token string) *visitor {
	s.t.Helper()
	v := s.stranger()
	v.post("/sign-in", "token", token).is(http.StatusOK).says("Sign out")
	return v
}

func (s *site) owner() *visitor { return s.signIn(s.adminToken) }

func (v *visitor) get(path string) page { return v.send(http.MethodGet, path, "") }

// post takes names and values in turn.
func (v *visitor) post(path string, fields ...string) page {
	values := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		values.Set(fields[i], fields[i+1])
	}
	return v.send(http.MethodPost, path, values.Encode())
}

func (v *visitor) send(method, path, body string) page {
	request := must(http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(body)))
	request.Header, request.Host = v.header.Clone(), v.header.Get("Host")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.client.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	return page{t: v.t, status: response.StatusCode, header: response.Header, at: response.Request.URL.RequestURI(),
		html: string(must(io.ReadAll(response.Body)))}
}

// page is where a request ended up, after any redirects.
type page struct {
	t        testing.TB
	status   int
	header   http.Header
	at, html string
}

// text is the page as it reads, with single spaces.
func (p page) text() string {
	inline := regexp.MustCompile(`</?(a|b|code|q|span|time)\b[^>]*>`).ReplaceAllString(p.html, "")
	bare := regexp.MustCompile(`<[^>]*>`).ReplaceAllString(inline, " ")
	return strings.Join(strings.Fields(html.UnescapeString(bare)), " ")
}

func (p page) is(status int) page {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s has status %d, want %d: %s", p.at, p.status, status, p.text())
	}
	return p
}

// says wants the phrases in this order.
func (p page) says(phrases ...string) page {
	p.t.Helper()
	rest := p.text()
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			p.t.Fatalf("%s does not say %q in its place: %s", p.at, phrase, p.text())
		}
	}
	return p
}

func (p page) omits(phrases ...string) page {
	p.t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(p.text(), phrase) {
			p.t.Errorf("%s says %q: %s", p.at, phrase, p.text())
		}
	}
	return p
}

// find returns the first group of a pattern in the markup.
func (p page) find(pattern string) string {
	p.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.html)
	if match == nil {
		p.t.Fatalf("%s has no %s: %s", p.at, pattern, p.html)
	}
	return html.UnescapeString(match[1])
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// findAll is find for every match.
func (p page) findAll(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.html, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func files(names ...string) (scopes []api.Scope) {
	for _, name := range names {
		scopes = append(scopes, api.Scope{Kind: api.ScopeFile, Pattern: name})
	}
	return scopes
}
