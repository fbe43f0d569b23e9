// Package forgetest runs a forge on loopback for a test: the real Gitea, or a stand-in for GitHub. Both are set up
// by the same calls, and any failure ends the test.
//
//	repo := forgetest.Gitea(t).NewRepo(t)
//	repo.Protect("main", forgetest.Protection{Approvals: 1})
//	pull := repo.Propose("feat", "main", gittest.Files{"a": "1"})
//	repo.Review(pull.Number, forgetest.Reviewer, forge.Approved)
package forgetest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

// User is one of the users that every server has.
type User string

// Owner administers each repository, Outsider can only read it, and the others can write to it.
const (
	Owner    User = "owner"
	Lander   User = "lander"
	Author   User = "author"
	Reviewer User = "reviewer"
	Outsider User = "outsider"
)

func users() []User { return []User{Owner, Lander, Author, Reviewer, Outsider} }

// Server is a forge. It lasts as long as the test that started it, whose subtests can share it.
type Server struct {
	Kind api.Provider
	URL  string
	// TokenVariable is where Overlane looks for this forge's token.
	TokenVariable string

	backend backend
	apiPath string
	tokens  map[User]string
	repos   atomic.Int64
	mu      sync.Mutex
	traps   []trap
}

// backend is what differs between the forges.
type backend interface {
	http.Handler
	start(t testing.TB)
	stop(t testing.TB)
	protect(r *Repo, branch string, p Protection)
	allow(r *Repo, merge, squash, rebase bool)
}

type trap struct {
	suffix string
	spring func(w http.ResponseWriter, r *http.Request)
}

func newServer(t testing.TB, kind api.Provider, variable, apiPath string, b backend) *Server {
	s := &Server{Kind: kind, TokenVariable: variable, apiPath: apiPath, backend: b, tokens: map[User]string{}}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.route(r)(w, r) }))
	t.Cleanup(front.Close)
	s.URL = front.URL
	return s
}

func (s *Server) route(r *http.Request) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, trap := range s.traps {
		if r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, trap.suffix) {
			s.traps = append(s.traps[:i:i], s.traps[i+1:]...)
			return trap.spring
		}
	}
	return s.backend.ServeHTTP
}

// Before runs a function once, just before the forge gets the next write to a path that ends so, such as "/merge".
// It runs on the server's goroutine.
func (s *Server) Before(pathSuffix string, do func()) {
	s.setTrap(pathSuffix, func(w http.ResponseWriter, r *http.Request) {
		do()
		s.backend.ServeHTTP(w, r)
	})
}

// Overtake is Before for a merge that is to go through all the same. Gitea puts one off for a moment after its target
// has moved, so the request is held until it does not.
func (s *Server) Overtake(do func()) {
	s.setTrap("/merge", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for do(); r.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			reply := httptest.NewRecorder()
			r.Body = io.NopCloser(bytes.NewReader(body))
			if s.backend.ServeHTTP(reply, r); reply.Code != http.StatusMethodNotAllowed {
				w.WriteHeader(reply.Code)
				_, _ = reply.Body.WriteTo(w)
				return
			}
		}
	})
}

// LoseReply lets the forge carry out the next such write, and then drops the connection. The function that it returns
// reports whether that has happened.
func (s *Server) LoseReply(pathSuffix string) (fired func() bool) {
	return s.lose(pathSuffix, func(r *http.Request) { s.backend.ServeHTTP(httptest.NewRecorder(), r) })
}

// LoseRequest is LoseReply for a write that the forge never gets.
func (s *Server) LoseRequest(pathSuffix string) (fired func() bool) {
	return s.lose(pathSuffix, func(*http.Request) {})
}

// Refuse answers the next such write in the forge's place, as one does that is slow to take in a push.
func (s *Server) Refuse(pathSuffix, message string) {
	s.setTrap(pathSuffix, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusMethodNotAllowed)
		_ = json.NewEncoder(w).Encode(map[string]string{"message": message})
	})
}

func (s *Server) lose(pathSuffix string, first func(*http.Request)) func() bool {
	var fired atomic.Bool
	s.setTrap(pathSuffix, func(_ http.ResponseWriter, r *http.Request) {
		first(r)
		fired.Store(true)
		panic(http.ErrAbortHandler)
	})
	return fired.Load
}

func (s *Server) setTrap(suffix string, spring http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.traps = append(s.traps, trap{suffix, spring})
}

// Stop kills the forge. Its address answers 502 until Start.
func (s *Server) Stop(t testing.TB) { s.backend.stop(t) }

// Start brings a stopped forge back, with all that it had.
func (s *Server) Start(t testing.TB) { s.backend.start(t) }

// Token returns a user's token, which has every scope.
func (s *Server) Token(u User) string { return s.tokens[u] }

// Call makes a request of the forge's API that must succeed. The bodies in and out may be nil.
func (s *Server) Call(t testing.TB, u User, method, path string, in, out any) {
	t.Helper()
	s.call(t, "Bearer "+s.tokens[u], method, path, in, out)
}

func (s *Server) call(t testing.TB, authorization, method, path string, in, out any) {
	t.Helper()
	var body bytes.Buffer
	if in != nil {
		must(t, json.NewEncoder(&body).Encode(in))
	}
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+s.apiPath+path, &body)
	must(t, err)
	request.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if must(t, err); response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s %s", method, path, response.Status, reply)
	}
	if out != nil {
		must(t, json.Unmarshal(reply, out))
	}
}

// Eventually waits up to a minute for what a real forge does in the background.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Clock is a forge.Clock that moves only when somebody sleeps on it or advances it.
type Clock struct{ elapsed atomic.Int64 }

// Now implements forge.Clock.
func (c *Clock) Now() time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

// Advance moves the clock.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// Sleep implements forge.Clock.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	c.Advance(d)
	return ctx.Err()
}

type object = map[string]any

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
