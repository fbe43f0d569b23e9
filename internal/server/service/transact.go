package service

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

const transactionTimeout = time.Minute

var errBug = errors.New("a request panicked")

// serve runs a group in one transaction, answers its jobs, and says when the lane
// should look again if it has waiters.
func (l *lane) serve(group []*job) (lookAgain time.Duration) {
	lookAgain, err := l.transact(group)
	for _, j := range group {
		if err != nil {
			j.err = err
		}
		close(j.done)
	}
	if errors.Is(err, errNoProject) {
		l.wakeEveryone()
	}
	if err != nil {
		return backstop
	}
	return lookAgain
}

// transact is the shape of every request: lock, read the clock, catch up, settle what
// fell due, apply, save rows and events, commit.
func (l *lane) transact(group []*job) (lookAgain time.Duration, err error) {
	ctx, cancel := context.WithTimeout(l.service.ctx, transactionTimeout)
	defer cancel()
	tokens, probed := l.wanted(group)
	tx, err := l.service.store.Lock(ctx, l.project, tokens, probed)
	if err != nil {
		return 0, err
	}
	defer tx.Close(ctx)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errBug, cause, debug.Stack())
		}
		// The board may now hold changes that the database does not, or the reverse.
		if err != nil {
			l.board = nil
		}
	}()
	if tx.Version.Project == 0 {
		return 0, errNoProject
	}

	t := &transaction{ctx: ctx, tx: tx, lane: l, now: tx.Now, probed: probed}
	caughtUp, err := l.catchUp(t)
	if err != nil {
		return 0, err
	}
	t.board = l.board
	t.board.Settle(t.now)
	if err := t.noteGivenUp(t.board.TakeGivenUp()); err != nil {
		return 0, err
	}
	for _, j := range group {
		if j.err = l.apply(t, j); j.err != nil {
			if _, refused := errors.AsType[*api.Failure](j.err); !refused {
				return 0, j.err
			}
		}
	}

	changes := t.board.TakeChanges()
	if err := tx.Commit(ctx, changes, t.board.Counters(), l.waitedForElsewhere(changes.LeftQueue)); err != nil {
		return 0, err
	}
	l.version = tx.Version
	if len(changes.Events) > 0 {
		l.service.diskFull.Store(false)
	}
	if caughtUp || len(changes.Events) > 0 {
		l.wakeWaiters(changes.LeftQueue, caughtUp)
	}
	if observe := l.service.options.Observe; observe != nil {
		observe(changes)
	}
	if due, ok := t.board.NextDue(); ok {
		return min(backstop, due.Sub(t.now)), nil
	}
	return backstop, nil
}

// wanted lists what the first read should fetch for a group.
func (l *lane) wanted(group []*job) (tokens []api.TokenID, claims []api.ClaimID) {
	for _, j := range group {
		if !slices.Contains(tokens, j.caller.ID) {
			tokens = append(tokens, j.caller.ID)
		}
		for _, id := range j.claims {
			if l.board == nil || l.board.Find(id) == nil {
				claims = append(claims, id)
			}
		}
	}
	return tokens, claims
}

func (l *lane) apply(t *transaction, j *job) error {
	if j.ctx.Err() != nil {
		return api.Fail(api.CodeUnavailable, "the request was cancelled")
	}
	if err := l.service.Auth.Admit(j.caller, t.tx.ValidTokens); err != nil {
		return err
	}
	result := j.run(t)
	if err := t.noteGivenUp(t.board.TakeGivenUp()); err != nil {
		return err
	}
	return result
}

// catchUp makes the board match the database, and reports whether it had to.
func (l *lane) catchUp(t *transaction) (bool, error) {
	// Past this many events, reading the whole board is the smaller job.
	const mostReplayed = 50_000
	behind := t.tx.Version.LastEvent - l.version.LastEvent
	usable := l.board != nil && t.tx.Version.Follows(l.version) && behind <= mostReplayed
	// An operator moves the fences on after a restore, and that writes no event.
	if usable && behind == 0 && l.board.Counters() == t.tx.Counters {
		return false, nil
	}
	settings, err := t.tx.Settings(t.ctx)
	if err != nil {
		return false, err
	}
	var claims []*claim.Claim
	if usable {
		claims, err = t.tx.ClaimsChangedSince(t.ctx, l.version.LastEvent)
	} else {
		l.board = claim.NewBoard()
		claims, err = t.tx.BoardClaims(t.ctx)
	}
	if err != nil {
		return false, err
	}
	l.board.Restore(settings, t.tx.Counters, claims)
	return true, nil
}
