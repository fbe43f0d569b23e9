package httpapi_test

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/server/httpapi"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/service"
	"github.com/overlane/overlane/internal/server/store"
)

const adminToken = "the-administrators-token"

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// cluster is some servers on one database.
type cluster struct {
	t        *testing.T
	database string
	servers  []*httpapi.Server
	urls     []string
	stores   []*store.Store
	log      lockedBuffer
	counter  atomic.Int64
}

type lockedBuffer struct {
	sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.buffer.String()
}

// newCluster opens the stores all at once, so every test also races the migration.
func newCluster(t *testing.T, size int) *cluster {
	c := &cluster{t: t, database: pgtest.Database(t), stores: make([]*store.Store, size)}
	errs := make([]error, size)
	var opening sync.WaitGroup
	for i := range size {
		opening.Go(func() { c.stores[i], errs[i] = store.Open(t.Context(), c.database) })
	}
	opening.Wait()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	for _, db := range c.stores {
		metrics := httpapi.NewMetrics()
		log := slog.New(slog.NewTextHandler(&c.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		s := service.New(db, service.Options{Observe: metrics.Observe, Queue: metrics, Log: log})
		must(s.Accounts.InstallAdministrator(t.Context(), "admin", adminToken, false))(t)
		routes := httpapi.New(httpapi.Options{Service: s, Metrics: metrics})
		listening := httptest.NewServer(routes)
		t.Cleanup(func() { s.Drain(); listening.Close(); s.Close(); db.Close() })
		c.servers, c.urls = append(c.servers, routes), append(c.urls, listening.URL)
	}
	return c
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// project makes a project and returns the administrator's client for it.
func (c *cluster) project(provider api.Provider) client.Client {
	admin := client.Client{
		URL:     c.urls[0],
		Token:   adminToken,
		Agent:   "main",
		Project: "github.com/acme/shop" + strconv.FormatInt(c.counter.Add(1), 10),
	}
	must(
		admin.CreateProject(
			c.t.Context(),
			api.ProjectRequest{
				Name:       admin.Project,
				Connection: api.Connection{Provider: provider, WebhookSecret: webhookSecret},
			},
		),
	)(c.t)
	return admin
}

func (c *cluster) member(admin client.Client, r api.TokenRequest) (client.Client, api.TokenID) {
	token := must(admin.CreateToken(c.t.Context(), r))(c.t)
	admin.Token = token.Secret
	return admin, token.ID
}

// as is the same caller as another agent, on one of the servers.
func (c *cluster) as(caller client.Client, agent string, server int) client.Client {
	caller.Agent, caller.URL = agent, c.urls[server%len(c.urls)]
	return caller
}

// raw sends a request to the first server. Each comes from an address of its own unless
// it is given one, so that only the test of the throttle meets it.
func (c *cluster) raw(token, method, target, body string, adjust ...func(*http.Request)) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(c.t.Context(), method, target, strings.NewReader(body))
	r.RemoteAddr = "client" + strconv.FormatInt(c.counter.Add(1), 10) + ":1"
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for _, change := range adjust {
		change(r)
	}
	w := httptest.NewRecorder()
	c.servers[0].ServeHTTP(w, r)
	return w
}

func files(names ...string) api.AcquireRequest {
	var r api.AcquireRequest
	for _, name := range names {
		r.Scope = append(r.Scope, api.Scope{Kind: api.ScopeFile, Pattern: name})
	}
	return r
}

func commit(digit string) api.Commit { return api.Commit(strings.Repeat(digit, 40)) }

func expectFailure(t *testing.T, want api.Code, err error) {
	t.Helper()
	failure, ok := errors.AsType[*api.Failure](err)
	if !ok || failure.Cause.Code != want {
		t.Fatalf("got %v, want a failure with code %s", err, want)
	}
}
