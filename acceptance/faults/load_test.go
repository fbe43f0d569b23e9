//go:build unix

package faults

import (
	"fmt"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/store"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// countingWrites counts the requests that have been written out in full.
func countingWrites(written *atomic.Int64) http.RoundTripper {
	return transportFunc(func(r *http.Request) (*http.Response, error) {
		trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { written.Add(1) }}
		return http.DefaultTransport.RoundTrip(r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
	})
}

// holdLock takes a project's lock as a server does, and then does nothing.
func holdLock(t *testing.T, database, project string) (unlock func()) {
	db := must(store.Open(t.Context(), database))(t)
	tx := must(db.Lock(t.Context(), project, nil, nil))(t)
	unlock = sync.OnceFunc(func() {
		tx.Close(t.Context())
		db.Close()
	})
	t.Cleanup(unlock)
	return unlock
}

func TestShutdownSendsWaitersToAnotherServer(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	leaving, staying := startServer(t, database), startServer(t, database)
	c := staying.newProject(t, "shop")
	first, second := acquire(t, c, "a.go", api.StateActive), acquire(t, c, "a.go", api.StateQueued)

	waiter, sentAway := leaving.client("shop"), make(chan int, 1)
	waiter.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
		if len(sentAway) > 0 {
			r = r.Clone(r.Context())
			r.URL.Host = strings.TrimPrefix(staying.URL, "http://")
			return http.DefaultTransport.RoundTrip(r)
		}
		response, err := http.DefaultTransport.RoundTrip(r)
		if err == nil {
			sentAway <- response.StatusCode
		}
		return response, err
	})
	// The waiter is known to have arrived once its server asks for the lock.
	unlock, conn := holdLock(t, database, "shop"), connect(t, database)
	granted := awaitGrant(t, waiter, second.ID)
	eventually(t, "the waiter has arrived", func() bool {
		return queryOne[bool](t, conn,
			`SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`)
	})
	unlock()
	if code := leaving.end(syscall.SIGTERM); code != 0 {
		t.Errorf("exit code %d after SIGTERM", code)
	}
	first.release(t, c)
	granted()
	if status := <-sentAway; status != http.StatusServiceUnavailable {
		t.Errorf("the waiter was sent away with status %d", status)
	}
}

func TestWaitersHoldNoConnection(t *testing.T) {
	t.Parallel()
	const waiters = 60
	database := pgtest.Database(t)
	// Were a waiter to keep this one connection, nothing else would be answered.
	c := startServer(t, database+"&pool_max_conns=1").newProject(t, "shop")
	var (
		written atomic.Int64
		holders []held
		grants  []func() api.Claim
	)
	waiter := c
	waiter.Transport = countingWrites(&written)
	for i := range waiters {
		path := fmt.Sprintf("%d.go", i)
		holders = append(holders, acquire(t, c, path, api.StateActive))
		grants = append(grants, awaitGrant(t, waiter, acquire(t, c, path, api.StateQueued).ID))
	}
	eventually(t, "all are waiting", func() bool { return written.Load() == waiters })
	const mostOpen = 1 + 4 + 1 + 1 // for locks, for reads, to listen, and this one
	if open := queryOne[int](t, connect(t, database), `SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend'`); open > mostOpen {
		t.Errorf("%d connections are open for %d waiters", open, waiters)
	}
	for i, h := range holders {
		h.release(t, c)
		grants[i]()
	}
}

func TestOverloadIsRefusedAndStarvesNobody(t *testing.T) {
	t.Parallel()
	const flood = 2400 // a project takes 2,048 and one transaction's 256
	database := pgtest.Database(t)
	s := startServer(t, database)
	hot, calm := s.newProject(t, "hot"), s.newProject(t, "calm")
	// Unlike a server's, this hold on the lock has no time limit.
	blocker := connect(t, database)
	must(blocker.Exec(t.Context(), `SELECT pg_advisory_lock(hashtextextended('hot', 0))`))(t)

	var (
		requests  sync.WaitGroup
		refusals  atomic.Int64
		transport = &http.Transport{DisableKeepAlives: true}
	)
	defer requests.Wait()
	defer blocker.Close(t.Context())
	for i := range flood {
		var refusedAt time.Time
		c := hot
		c.Agent = fmt.Sprint("agent-", i)
		c.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
			if pause := time.Since(refusedAt); pause < time.Second {
				t.Errorf("a client came back %s after Retry-After: 1", pause)
			}
			response, err := transport.RoundTrip(r)
			if err == nil && response.StatusCode == http.StatusTooManyRequests &&
				response.Header.Get("Retry-After") == "1" {
				refusedAt = time.Now()
				refusals.Add(1)
			}
			return response, err
		})
		requests.Go(func() {
			if _, err := c.Acquire(t.Context(), requestFor(fmt.Sprintf("%d.go", i))); err != nil {
				t.Error(err)
			}
		})
	}
	// No request of the hot project can end yet, so the refusals did not wait their turn.
	eventually(t, "the excess is refused", func() bool { return refusals.Load() >= flood-2048-256 })
	acquire(t, calm, "a.go", api.StateActive).release(t, calm)

	check(t, blocker.Close(t.Context()))
	requests.Wait()
	if granted := len(must(hot.Claims(t.Context(), api.ClaimFilter{}))(t).Claims); granted != flood {
		t.Errorf("%d requests made %d claims", flood, granted)
	}

	// So many expiries take one commit several round trips.
	pgtest.Advance(t, database, time.Hour)
	must(hot.Claims(t.Context(), api.ClaimFilter{}))(t)
	stored := queryOne[[]int](t, connect(t, database), `SELECT ARRAY[(SELECT count(*) FROM claims),
		(SELECT count(*) FROM claim_history WHERE state = 'expired'), (SELECT count(*) FROM events WHERE kind = 'expired')]`)
	if want := []int{0, flood, flood}; !slices.Equal(stored, want) {
		t.Errorf("live claims, expired ones and their events: %v, want %v", stored, want)
	}
}

func TestFrozenServerLosesTheLock(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	c := startServer(t, database).newProject(t, "shop")
	holdLock(t, database, "shop")
	c.RetryFor = time.Nanosecond // one attempt
	acquire(t, c, "a.go", api.StateActive)
}
