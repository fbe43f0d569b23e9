package service

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/store"
)

const (
	// largestGroup bounds how long one transaction holds the project's lock.
	largestGroup = 256
	// mostPending is where a project's further requests are refused rather than delayed.
	mostPending = 2048
	// backstop is how often a lane with waiters looks for changes that no NOTIFY announced.
	backstop = 250 * time.Millisecond
	// defaultIdleLife is how long an unused lane keeps its board in memory.
	defaultIdleLife = 15 * time.Minute
)

// lane runs one project's requests on this server. Those that arrive during a
// transaction share the next one, and so its lock and its fsync; there is no timer.
// A lane uses one connection at a time, so a busy project cannot starve the others.
type lane struct {
	service *core
	project string
	poke    chan struct{}
	pending []*job // guarded by service.mu

	waitersMu sync.Mutex
	waiters   map[api.ClaimID][]waiter

	// The board mirrors the database at version; nil when it has to be loaded.
	board   *claim.Board
	version store.Version
}

type job struct {
	needs
	ctx    context.Context
	caller auth.Caller
	run    func(*transaction) error
	err    error
	done   chan struct{}
}

func (s *core) submit(ctx context.Context, a Access, n needs, run func(*transaction) error) error {
	j := &job{needs: n, ctx: ctx, caller: a.Caller, run: run, done: make(chan struct{})}
	if err := s.enqueue(a.Project, j); err != nil {
		return err
	}
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.ctx.Done():
		return errShuttingDown()
	}
}

func (s *core) enqueue(project string, j *job) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return errShuttingDown()
	}
	l := s.lanes[project]
	if l == nil {
		l = &lane{service: s, project: project, poke: make(chan struct{}, 1), waiters: map[api.ClaimID][]waiter{}}
		s.lanes[project] = l
		s.running.Go(l.run)
	}
	if len(l.pending) >= mostPending {
		return api.Fail(api.CodeThrottled, "%d requests are already waiting for this project; try again", mostPending)
	}
	l.pending = append(l.pending, j)
	l.nudge()
	return nil
}

// wake has a project's lane look for another server's changes.
func (s *core) wake(project string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.lanes[project]; l != nil {
		l.nudge()
	}
}

func (l *lane) nudge() {
	select {
	case l.poke <- struct{}{}:
	default:
	}
}

func (l *lane) run() {
	timer := time.NewTimer(defaultIdleLife)
	defer timer.Stop()
	for {
		select {
		case <-l.service.ctx.Done():
			return
		case <-l.poke:
		case <-timer.C:
			if l.retire() {
				return
			}
		}
		lookAgain := backstop
		if group := l.takeGroup(); len(group) > 0 || l.hasWaiters() {
			lookAgain = l.serve(group)
		}
		if l.board != nil && !l.hasWaiters() {
			lookAgain = l.service.idleLife
		}
		timer.Reset(lookAgain)
	}
}

// takeGroup also uses up the poke of the jobs that it takes, so that no empty transaction follows.
func (l *lane) takeGroup() []*job {
	l.service.mu.Lock()
	defer l.service.mu.Unlock()
	size := min(len(l.pending), largestGroup)
	if first := slices.IndexFunc(l.pending[:size], func(j *job) bool { return j.alone }); first >= 0 {
		size = max(first, 1)
	}
	group := slices.Clone(l.pending[:size])
	if l.pending = slices.Delete(l.pending, 0, size); len(l.pending) > 0 {
		l.nudge()
	} else if len(l.poke) > 0 {
		<-l.poke
	}
	return group
}

// retire decides under the lock that enqueue holds, so a request either keeps this lane or starts
// the next one. Waiters join only from this lane's own goroutine.
func (l *lane) retire() bool {
	l.service.mu.Lock()
	defer l.service.mu.Unlock()
	if len(l.pending) > 0 || l.hasWaiters() {
		return false
	}
	delete(l.service.lanes, l.project)
	return true
}
