package service

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

// waiter receives its claim's grant, or nil when it should look for itself. It holds
// no database connection.
type waiter chan *api.ClaimResult

// anyChange stands in for a claim's id among the waiters: it is woken by every event.
const anyChange api.ClaimID = ""

// Wait returns a claim once it has left the queue, or after the timeout as it then is.
func (s Claims) Wait(ctx context.Context, a Access, id api.ClaimID, timeout time.Duration) (api.ClaimResult, error) {
	waiting, cancel := context.WithTimeout(ctx, min(timeout, api.MaxWait))
	defer cancel()
	for {
		var (
			leave     func() (*api.ClaimResult, error)
			askedWith api.TokenID
		)
		look := func(t *transaction, c *claim.Claim) (api.ClaimResult, error) {
			if c.State == api.StateQueued && waiting.Err() == nil {
				leave, askedWith = t.lane.join(waiting, id), c.Token
				return api.ClaimResult{}, nil
			}
			return t.board.Result(claim.Outcome{Claim: c}), nil
		}
		result, err := onClaim(ctx, s.core, a, ToRead, id, look)
		if err != nil || leave == nil {
			return result, err
		}
		left, err := leave()
		if err != nil {
			return result, err
		}
		// A grant shows that the token which asked for it was still valid.
		// Anything else needs a new look at the caller's.
		if left != nil && left.Claim.State == api.StateActive && askedWith == a.ID {
			return *left, nil
		}
	}
}

// join registers a waiter until ctx ends. Doing so within a transaction means that no change
// can fall between looking and waiting. The function returned does the waiting.
func (l *lane) join(ctx context.Context, id api.ClaimID) func() (*api.ClaimResult, error) {
	w := make(waiter, 1)
	l.waitersMu.Lock()
	l.waiters[id] = append(l.waiters[id], w)
	l.waitersMu.Unlock()
	context.AfterFunc(ctx, func() {
		l.waitersMu.Lock()
		defer l.waitersMu.Unlock()
		l.waiters[id] = slices.DeleteFunc(l.waiters[id], func(other waiter) bool { return other == w })
		if len(l.waiters[id]) == 0 {
			delete(l.waiters, id)
		}
	})
	return func() (*api.ClaimResult, error) {
		select {
		case granted := <-w:
			return granted, nil
		case <-ctx.Done():
			return nil, nil
		case <-l.service.draining:
			return nil, errShuttingDown()
		}
	}
}

func (l *lane) hasWaiters() bool {
	l.waitersMu.Lock()
	defer l.waitersMu.Unlock()
	return len(l.waiters) > 0
}

// waitedForElsewhere reports whether one of the claims has no waiter here, and so may
// have one on another server.
func (l *lane) waitedForElsewhere(leftQueue []api.ClaimID) bool {
	l.waitersMu.Lock()
	defer l.waitersMu.Unlock()
	return !l.service.options.Local && slices.ContainsFunc(leftQueue, func(id api.ClaimID) bool {
		return l.waiters[id] == nil
	})
}

// wakeWaiters runs after a commit that changed the board. After another server's changes
// any waiter's claim may have moved.
func (l *lane) wakeWaiters(leftQueue []api.ClaimID, caughtUp bool) {
	l.waitersMu.Lock()
	defer l.waitersMu.Unlock()
	if caughtUp {
		leftQueue = slices.Collect(maps.Keys(l.waiters))
	}
	for _, id := range leftQueue {
		switch c := l.board.Find(id); {
		case l.waiters[id] == nil:
		case c == nil:
			l.send(id, nil)
		case c.State != api.StateQueued:
			l.send(id, new(l.board.Result(claim.Outcome{Claim: c})))
		}
	}
	l.send(anyChange, nil)
}

func (l *lane) wakeEveryone() {
	l.waitersMu.Lock()
	defer l.waitersMu.Unlock()
	for id := range l.waiters {
		l.send(id, nil)
	}
}

func (l *lane) send(id api.ClaimID, result *api.ClaimResult) {
	for _, w := range l.waiters[id] {
		w <- result
	}
	delete(l.waiters, id)
}
