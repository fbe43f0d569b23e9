// Package service is what an Overlane server does, apart from HTTP: it authorises a
// caller, applies the rules in a transaction under the project's lock, and wakes waiters.
//
// A refusal or a bad request is an *api.Failure. Any other error is the database's.
package service

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/store"
)

// Options configure a Service.
type Options struct {
	// Local makes this one user's own server, which creates projects on first use.
	Local bool
	// Observe, if set, is told what each transaction changed. It must not keep the claims.
	Observe func(claim.Changes)
	Queue   QueueObserver
	Log     *slog.Logger
}

// Service serves any number of projects, with a field for each of its jobs. Several may share one database.
type Service struct {
	*core
	Claims   Claims
	Merges   Merges
	Queue    Queue
	Settings Settings
	Projects Projects
	Accounts Accounts
	Log      Log
}

type (
	// Claims grants, holds, ends and lists claims.
	Claims struct{ *core }
	// Merges keeps the branches and the evidence on them.
	Merges struct{ *core }
	// Queue keeps the merge queue: holds and approvals, the landers' leases, and the runs.
	Queue struct{ *core }
	// Settings keeps a project's policy, rules and modules.
	Settings struct{ *core }
	// Projects creates and deletes projects.
	Projects struct{ *core }
	// Accounts keeps a project's tokens.
	Accounts struct{ *core }
	// Log reads the activity log.
	Log struct{ *core }
)

// core is what every job of the service shares: the store, the callers and the lanes.
type core struct {
	Auth    *auth.Authenticator
	store   *store.Store
	options Options
	// diskFull holds from a write that found no room until one succeeds.
	diskFull atomic.Bool

	mu       sync.Mutex
	lanes    map[string]*lane
	idleLife time.Duration

	draining chan struct{}
	drain    func()
	ctx      context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// New starts a service. Close it before the store.
func New(db *store.Store, options Options) *Service {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	s := &core{
		Auth:     auth.New(db),
		store:    db,
		options:  options,
		lanes:    map[string]*lane{},
		draining: make(chan struct{}),
	}
	s.idleLife = defaultIdleLife
	s.drain = sync.OnceFunc(func() { close(s.draining) })
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.running.Go(s.listen)
	return &Service{s, Claims{s}, Merges{s}, Queue{s}, Settings{s}, Projects{s}, Accounts{s}, Log{s}}
}

// Drain sends waiters away to reconnect. Other requests are still served.
func (s *core) Drain() { s.drain() }

// Close stops the service; requests still pending fail.
func (s *core) Close() {
	s.drain()
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.running.Wait()
}

// Local reports whether this is one user's own server.
func (s *core) Local() bool { return s.options.Local }

// DiskFull reports whether the last attempt to write found the database's disk full.
func (s *core) DiskFull() bool { return s.diskFull.Load() }

// Ready returns an error unless the service can take requests.
func (s *core) Ready(ctx context.Context) error {
	select {
	case <-s.draining:
		return errShuttingDown()
	default:
		_, err := s.store.Now(ctx)
		return err
	}
}

// CountLive counts the live claims of all projects.
func (s *core) CountLive(ctx context.Context) (active, queued int, err error) {
	return s.store.CountLive(ctx)
}

// Explain turns any error of the service into what its caller may be told.
func (s *core) Explain(err error) *api.Failure {
	if failure, ok := errors.AsType[*api.Failure](err); ok {
		return failure
	}
	if errors.Is(err, context.Canceled) {
		return api.Fail(api.CodeUnavailable, "the request was cancelled")
	}
	s.options.Log.Error("request failed", "error", err)
	if store.DiskFull(err) {
		s.diskFull.Store(true)
		// Not as unavailable, which clients try again for a while.
		return api.Fail(api.CodeInternal,
			"the disk of the server's database is full; free some space there and try again")
	}
	if !errors.Is(err, errBug) && store.Transient(err) {
		return api.Fail(api.CodeUnavailable, "the server cannot reach its database; try again")
	}
	return api.Fail(api.CodeInternal, "the server failed; its log has the cause")
}

func errShuttingDown() error {
	return api.Fail(api.CodeUnavailable, "the server is shutting down; try again")
}

func (s *core) listen() {
	for {
		err := s.store.Listen(s.ctx, s.wake)
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(time.Second):
			s.options.Log.Warn("listening for other servers again", "error", err)
		}
	}
}
