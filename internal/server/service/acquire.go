package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/text"
)

// Acquire grants, queues or refuses a claim.
func (s Claims) Acquire(ctx context.Context, a Access, r api.AcquireRequest) (api.ClaimResult, error) {
	secret := r.Secret
	if secret == "" {
		secret = api.ClaimSecretPrefix + rand.Text()
	}
	request, err := s.readAcquire(ctx, a, r, secret)
	if err != nil {
		return api.ClaimResult{}, err
	}
	n := needs{permission: ToWrite, claims: append(knownIDs(r.Known), request.ID)}
	return locked(ctx, s.core, a, n, func(t *transaction) (result api.ClaimResult, err error) {
		earlier, err := t.lookUp(request.ID)
		if err != nil {
			return result, err
		}
		outcome, err := t.board.Acquire(request, earlier, t.now)
		if err != nil {
			return result, err
		}
		result = t.board.Result(outcome)
		if r.Secret == "" && outcome.Claim.ID == request.ID {
			result.Secret = secret
		}
		result.Changed, err = t.changedOf(r.Known)
		return result, err
	})
}

func (s Claims) readAcquire(ctx context.Context, a Access, r api.AcquireRequest, secret string) (claim.Request, error) {
	request := claim.Request{
		ID: api.ClaimIDFor(secret), Secret: claim.HashSecret(secret), Token: a.ID, TokenEnds: a.ExpiresAt,
		Holder: claim.Holder{Actor: a.Actor(), Task: strings.TrimSpace(r.Task)},
		Label:  r.Label, Mode: cmp.Or(r.Mode, api.ModeExclusive), TTL: time.Duration(r.TTL),
		Position: r.Position, NoQueue: r.NoQueue, Automatic: r.Automatic, Separate: r.Separate,
	}
	err := text.FirstInvalid(
		text.Line("task", request.Holder.Task, api.MaxNameLength),
		text.Line("label", r.Label, api.MaxLabelLength),
		text.OneOf("mode", request.Mode, api.ModeExclusive, api.ModeShared),
		policy.CheckDuration("ttl", r.TTL),
		checkPosition(r.Position),
		checkKnown(r.Known),
	)
	if err != nil {
		return request, err
	}
	if len(secret) < api.MinSecretLength {
		return request, api.Invalid("secret", "must be at least %d characters long", api.MinSecretLength)
	}
	ofModules, err := s.moduleScopes(ctx, a, r.Modules, len(r.ModulePaths) > 0)
	if err != nil {
		return request, err
	}
	request.Scope, err = readScope("scope", slices.Concat(r.Scope, ofModules, r.ModulePaths))
	return request, err
}

func checkKnown(known []api.KnownClaim) error {
	if len(known) > api.MaxKnownClaims {
		return api.Invalid("known", "has %d entries; the limit is %d", len(known), api.MaxKnownClaims)
	}
	if slot := slices.IndexFunc(known, func(k api.KnownClaim) bool { return !k.ID.WellFormed() }); slot >= 0 {
		return api.Invalid("known", "%q is not a claim id", known[slot].ID)
	}
	return nil
}

func knownIDs(known []api.KnownClaim) []api.ClaimID {
	ids := make([]api.ClaimID, len(known), len(known)+1)
	for i, k := range known {
		ids[i] = k.ID
	}
	return ids
}

// changedOf returns the claims that are no longer as their holder last saw them.
func (t *transaction) changedOf(known []api.KnownClaim) ([]api.Claim, error) {
	var changed []api.Claim
	for _, k := range known {
		c, err := t.lookUp(k.ID)
		if err != nil {
			return nil, err
		}
		if c != nil && c.State != k.State {
			changed = append(changed, t.board.View(c))
		}
	}
	return changed, nil
}
