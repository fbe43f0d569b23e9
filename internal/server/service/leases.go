package service

import (
	"context"
	"errors"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

func proofOf(a Access, p api.Proof) claim.Proof {
	return claim.Proof{Actor: a.Actor(), Secret: claim.HashSecret(p.Secret), Fence: p.Fence}
}

// change applies a rule to one claim and renders the outcome.
func (s Claims) change(
	ctx context.Context, a Access, p Permission, id api.ClaimID, invalid error,
	rule func(*transaction, *claim.Claim) (claim.Outcome, error),
) (api.ClaimResult, error) {
	if invalid != nil {
		return api.ClaimResult{}, invalid
	}
	return onClaim(ctx, s.core, a, p, id, func(t *transaction, c *claim.Claim) (api.ClaimResult, error) {
		outcome, err := rule(t, c)
		if err != nil {
			return api.ClaimResult{}, err
		}
		return t.board.Result(outcome), nil
	})
}

// noteGivenUp keeps some branches' earlier offers from covering later commits.
func (t *transaction) noteGivenUp(givenUp []claim.GivenUp) error {
	for _, left := range givenUp {
		records, err := t.tx.QueueRecords(t.ctx, []string{left.Branch})
		if err != nil {
			return err
		}
		record := records[left.Branch]
		record.GivenUp.Add(left.Start, left.At)
		if err := t.tx.SaveQueueRecords(t.ctx, map[string]queue.Record{left.Branch: record}); err != nil {
			return err
		}
	}
	return nil
}

// Renew restarts a claim's lease.
func (s Claims) Renew(ctx context.Context, a Access, id api.ClaimID, r api.RenewRequest) (api.ClaimResult, error) {
	invalid := text.FirstInvalid(policy.CheckDuration("ttl", r.TTL), checkPosition(r.Position))
	return s.change(ctx, a, ToWrite, id, invalid, func(t *transaction, c *claim.Claim) (claim.Outcome, error) {
		return t.board.Renew(c, proofOf(a, r.Proof), time.Duration(r.TTL), r.Position, t.now)
	})
}

// Release ends a claim for its holder.
func (s Claims) Release(ctx context.Context, a Access, id api.ClaimID, r api.ReleaseRequest) (api.ClaimResult, error) {
	release := func(t *transaction, c *claim.Claim) (claim.Outcome, error) {
		switch proof := proofOf(a, r.Proof); {
		case r.Unfinished:
			return t.board.LeaveUnfinished(c, proof, r.Reason, r.Position, t.now)
		case r.Resumed:
			return t.board.FinishResumed(c, proof, r.Position, t.now)
		default:
			return t.board.Release(c, proof, r.Done, r.Position, t.now)
		}
	}
	return s.change(ctx, a, ToWrite, id, checkRelease(r), func(t *transaction, c *claim.Claim) (claim.Outcome, error) {
		outcome, err := release(t, c)
		if err != nil || !r.Hold || !c.Lingers || c.Position.Branch == "" {
			return outcome, err
		}
		held, err := t.steer(a, c.Position.Branch, func(s *steering) error {
			s.hold(r.Reason)
			return nil
		})
		if failure, ok := errors.AsType[*api.Failure](err); ok && failure.Cause.Code == api.CodeNotFound {
			held.Warnings, err = []string{c.Position.Branch + " is not in the queue, so there is nothing to hold"}, nil
		}
		outcome.Warnings = append(outcome.Warnings, held.Warnings...)
		return outcome, err
	})
}

func checkRelease(r api.ReleaseRequest) error {
	switch err := text.Line("reason", r.Reason, api.MaxLabelLength); {
	case err != nil:
		return err
	case r.Done && r.Unfinished:
		return api.Invalid("unfinished", "cannot go with done")
	case r.Resumed && !r.Done:
		return api.Invalid("resumed", "goes only with done")
	case r.Hold && !r.Done && !r.Unfinished:
		return api.Invalid("hold", "goes only with done or unfinished")
	case r.Reason != "" && !r.Unfinished && !r.Hold:
		return api.Invalid("reason", "goes only with unfinished or hold")
	}
	return checkPosition(r.Position)
}

// Widen adds to an active claim's scope.
func (s Claims) Widen(ctx context.Context, a Access, id api.ClaimID, r api.WidenRequest) (api.ClaimResult, error) {
	more, invalid := readScope("scope", r.Scope)
	return s.change(ctx, a, ToWrite, id, invalid, func(t *transaction, c *claim.Claim) (claim.Outcome, error) {
		return t.board.Widen(c, proofOf(a, r.Proof), more, t.now)
	})
}
