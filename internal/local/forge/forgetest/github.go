package forgetest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/gittest"
)

// Usage is what a user has asked of the stand-in for GitHub.
type Usage struct {
	// Counted leaves out the requests that were answered with 304, and Limited are those that a limit refused.
	Counted, All, Writes, Limited int
}

// github stands in for GitHub Enterprise Server's addresses and github.com's limits. Its routes and shapes follow
// GitHub's OpenAPI description of version 2022-11-28. Where that gives no wording for a refusal, the wording is from
// what users have reported.
type github struct {
	t      testing.TB
	server *Server
	clock  forge.Clock
	dir    string
	routes *http.ServeMux

	mu     sync.Mutex
	down   bool
	lastID int64
	repos  map[string]*repository
	meters map[User]*meter
}

// meter has GitHub's limits: 5,000 counted requests in an hour, and 900 points and 80 writes in a minute.
type meter struct {
	Usage
	hourEnds, minuteEnds time.Time
	used, points, writes int
}

type request struct {
	*http.Request
	user User
	repo *repository
	pull *pull
	// in has the fields of every body that the stand-in takes.
	in struct {
		Name, Head, Base, Title, Body, State, Event, Context, Description, SHA string
		Draft                                                                  bool
		Labels                                                                 []string
		Commit                                                                 api.Commit `json:"commit_id"`
		URL                                                                    string     `json:"target_url"`
		Method                                                                 string     `json:"merge_method"`
		CommitTitle                                                            string     `json:"commit_title"`
		CommitMessage                                                          string     `json:"commit_message"`
		Variables                                                              struct{ Owner, Name, Ref string }
	}
	header http.Header
}

type handler func(*request) (status int, body any)

// GitHub starts the stand-in, whose limits go by the clock. A nil clock is the real one.
func GitHub(t testing.TB, clock forge.Clock) *Server {
	if clock == nil {
		clock = forge.WallClock{}
	}
	g := &github{
		t: t, clock: clock, dir: t.TempDir(), routes: http.NewServeMux(),
		repos: map[string]*repository{}, meters: map[User]*meter{},
	}
	g.server = newServer(t, api.ProviderGitHub, "GH_TOKEN", "/api/v3", g)
	for _, u := range users() {
		g.server.tokens[u], g.meters[u] = "made-up-token-of-"+string(u), &meter{}
	}
	g.addRoutes()
	g.routes.HandleFunc("/"+string(Owner)+"/", g.serveGit)
	g.routes.HandleFunc("/"+string(Outsider)+"/", g.serveGit)
	return g.server
}

// Usage returns what a user has asked of the stand-in for GitHub so far.
func (s *Server) Usage(u User) (usage Usage) {
	s.standIn(func(g *github) { usage = g.meters[u].Usage })
	return usage
}

// Exhaust uses up a user's hour on the stand-in for GitHub, as another program with the same token would.
func (s *Server) Exhaust(u User) {
	s.standIn(func(g *github) { g.meters[u].used, g.meters[u].hourEnds = 5000, g.clock.Now().Add(time.Hour) })
}

func (s *Server) standIn(do func(*github)) {
	g := s.backend.(*github)
	g.mu.Lock()
	defer g.mu.Unlock()
	do(g)
}

func (g *github) start(testing.TB) { g.server.standIn(func(*github) { g.down = false }) }
func (g *github) stop(testing.TB)  { g.server.standIn(func(*github) { g.down = true }) }

func (g *github) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.down || err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	// CGI takes no chunked body.
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	g.routes.ServeHTTP(w, r)
}

func (g *github) serveGit(w http.ResponseWriter, r *http.Request) {
	program, _ := exec.LookPath("git")
	env := append(gittest.Env(), "GIT_PROJECT_ROOT="+g.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=somebody")
	(&cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: env}).ServeHTTP(w, r)
	if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		g.followPushes()
	}
}

func (g *github) handle(pattern string, h handler) {
	g.routes.HandleFunc(strings.Replace(pattern, " ~", " /api/v3/repos/{owner}/{repo}", 1),
		func(w http.ResponseWriter, r *http.Request) {
			status, body := g.answer(&request{Request: r, header: w.Header()}, h)
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			w.WriteHeader(status)
			if status != http.StatusNotModified && status != http.StatusNoContent {
				_ = json.NewEncoder(w).Encode(body) // An error means that the client has gone.
			}
		})
}

func refuse(status int, message string) (int, any) {
	return status, object{"message": message, "status": strconv.Itoa(status)}
}

func (g *github) answer(r *request, h handler) (int, any) {
	for u, token := range g.server.tokens {
		if r.Header.Get("Authorization") == "Bearer "+token {
			r.user = u
		}
	}
	if r.user == "" {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	m := g.meters[r.user]
	if message := m.admit(r, g.clock.Now()); message != "" {
		m.Limited++
		return refuse(http.StatusForbidden, message)
	}
	status, body := g.dispatch(r, h)
	if r.Method == http.MethodGet && status == http.StatusOK {
		encoded, _ := json.Marshal(body)
		tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(encoded))
		if r.header.Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
			return http.StatusNotModified, nil
		}
	}
	m.used++
	m.Counted++
	return status, body
}

func (m *meter) admit(r *request, now time.Time) (refusal string) {
	if !now.Before(m.hourEnds) {
		m.hourEnds, m.used = now.Add(time.Hour), 0
	}
	if !now.Before(m.minuteEnds) {
		m.minuteEnds, m.points, m.writes = now.Add(time.Minute), 0, 0
	}
	m.All++
	if m.points++; r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/graphql") {
		m.points, m.writes, m.Writes = m.points+4, m.writes+1, m.Writes+1
	}
	r.header.Set("X-Ratelimit-Limit", "5000")
	r.header.Set("X-Ratelimit-Remaining", strconv.Itoa(max(0, 4999-m.used)))
	r.header.Set("X-Ratelimit-Reset", strconv.FormatInt(m.hourEnds.Unix(), 10))
	switch {
	case r.user != Lander:
		// The others set tests up, faster than GitHub would let them.
	case m.used >= 5000:
		return "API rate limit exceeded for user ID 2."
	case m.points > 900 || m.writes > 80:
		r.header.Set("Retry-After", "60")
		return "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
	}
	return ""
}

func (g *github) dispatch(r *request, h handler) (int, any) {
	if r.ContentLength > 0 && json.NewDecoder(r.Body).Decode(&r.in) != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	if name := r.PathValue("repo"); name != "" {
		if r.repo = g.repos[r.PathValue("owner")+"/"+name]; r.repo == nil {
			return refuse(http.StatusNotFound, "Not Found")
		}
	}
	if r.PathValue("number") != "" {
		number, _ := strconv.Atoi(r.PathValue("number"))
		if number < 1 || number > len(r.repo.pulls) {
			return refuse(http.StatusNotFound, "Not Found")
		}
		r.pull = r.repo.pulls[number-1]
	}
	return h(r)
}

// page cuts out the page that was asked for, and links to the next.
func (r *request) page(all []object) []object {
	query := r.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(size, 100), max(number, 1)
	if len(all) > number*size {
		query.Set("page", strconv.Itoa(number+1))
		r.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
	}
	return append([]object{}, all[min(len(all), (number-1)*size):min(len(all), number*size)]...)
}

func (g *github) nextID() int64 {
	g.lastID++
	return g.lastID
}

func account(u User) object {
	return object{"login": u, "id": slices.Index(users(), u) + 1, "type": "User"}
}
