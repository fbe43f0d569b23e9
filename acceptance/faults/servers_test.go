//go:build unix

package faults

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/cli"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/server/daemon"
	"github.com/overlane/overlane/internal/server/pgtest"
)

const (
	adminToken = "ovl_the-fault-tests-administrator"
	// longestWait only keeps a broken run from hanging; no test depends on its length.
	longestWait = 90 * time.Second
)

// TestMain lets the test binary be overlane too, so that -race covers the servers.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "serve" && os.Args[1] != "claim" {
		os.Exit(pgtest.Main(m))
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	go func() {
		// The input ends when the tests do, however they end.
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	os.Exit(cli.Run(ctx, os.Args[1:],
		cli.Environment{In: strings.NewReader(""), Out: os.Stdout, Err: os.Stderr, Serve: daemon.Run}))
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(longestWait); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// server is one `overlane serve` process. One that refused to start has no URL.
type server struct {
	URL     string    `json:"url"`
	Refusal api.Cause `json:"error"`
	process *exec.Cmd
}

func launchServer(t *testing.T, database, listen string) *server {
	t.Helper()
	logPath := filepath.Join(t.TempDir(), "log")
	log := must(os.Create(logPath))(t)
	defer log.Close()
	s := &server{
		process: exec.Command(must(os.Executable())(t), "serve", "--json", "--listen", listen, "--database-url",
			database),
	}
	s.process.Env = append(os.Environ(), "OVERLANE_ADMIN_TOKEN="+adminToken, "GORACE=atexit_sleep_ms=0")
	s.process.Stderr = log
	must(s.process.StdinPipe())(t)
	output := must(s.process.StdoutPipe())(t)
	check(t, s.process.Start())
	t.Cleanup(func() {
		s.end(syscall.SIGKILL)
		logged := must(os.ReadFile(logPath))(t)
		if _, report, raced := bytes.Cut(logged, []byte("DATA RACE")); raced {
			t.Errorf("a data race in %s:%.6000s", s.URL, report)
		} else if t.Failed() {
			t.Logf("the log of %s ends:\n%s", s.URL, logged[max(0, len(logged)-600):])
		}
	})
	check(t, json.NewDecoder(output).Decode(s))
	return s
}

func startServer(t *testing.T, database string) *server {
	t.Helper()
	s := launchServer(t, database, "127.0.0.1:0")
	if s.URL == "" {
		t.Fatalf("the server did not start: %s", s.Refusal.Message)
	}
	return s
}

// end signals the server, unless it has ended, and returns its exit code.
func (s *server) end(signal syscall.Signal) int {
	if s.process.ProcessState == nil {
		_ = s.process.Process.Signal(signal)
		_ = s.process.Wait()
	}
	return s.process.ProcessState.ExitCode()
}

func (s *server) client(project string) client.Client {
	return client.Client{URL: s.URL, Token: adminToken, Project: project, Agent: "tester", RetryFor: longestWait}
}

func (s *server) newProject(t *testing.T, name string) client.Client {
	t.Helper()
	must(s.client("").CreateProject(t.Context(), api.ProjectRequest{Name: name}))(t)
	return s.client(name)
}

// held is a claim with its secret.
type held struct {
	api.Claim
	proof api.Proof
}

// requestFor makes a request of a holder that has no other claim.
func requestFor(path string) api.AcquireRequest {
	return api.AcquireRequest{
		Task:   rand.Text(),
		Secret: rand.Text(),
		Scope:  []api.Scope{{Kind: api.ScopeFile, Pattern: path}},
	}
}

func acquire(t *testing.T, c client.Client, path string, want api.State) held {
	t.Helper()
	r := requestFor(path)
	got := must(c.Acquire(t.Context(), r))(t).Claim
	if got.State != want {
		t.Fatalf("the claim on %s is %s, want %s", path, got.State, want)
	}
	return held{got, api.Proof{Secret: r.Secret}}
}

func (h held) release(t *testing.T, c client.Client) {
	t.Helper()
	must(c.Release(t.Context(), h.ID, api.ReleaseRequest{Proof: h.proof}))(t)
}

// awaitGrant starts to wait for a claim, and returns a function that sees the wait out.
func awaitGrant(t *testing.T, c client.Client, id api.ClaimID) func() api.Claim {
	var (
		result api.ClaimResult
		err    error
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		result, err = c.Show(t.Context(), id, api.MaxWait)
	}()
	return func() api.Claim {
		t.Helper()
		// A wait that is never woken looks again at its timeout, and would pass late.
		select {
		case <-done:
		case <-time.After(api.MaxWait / 2):
			t.Fatalf("the waiter for %s was not woken", id)
		}
		if err != nil || result.Claim.State != api.StateActive {
			t.Fatalf("the wait for %s ended with state %q and error %v", id, result.Claim.State, err)
		}
		return result.Claim
	}
}
