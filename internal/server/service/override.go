package service

import (
	"context"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/text"
)

// Break ends anybody's claim.
func (s Claims) Break(ctx context.Context, a Access, id api.ClaimID, r api.BreakRequest) (api.ClaimResult, error) {
	rule := func(t *transaction, c *claim.Claim) (claim.Outcome, error) {
		return claim.Outcome{Claim: c}, t.board.Break(c, a.Actor(), r.Reason, t.now)
	}
	result, err := s.change(ctx, a, ToBreak, id, text.Line("reason", r.Reason, api.MaxLabelLength), rule)
	result.Advise(api.Run(api.DoList))
	return result, err
}

// PreviewBreak says who would lose a claim and who would be granted next.
func (s Claims) PreviewBreak(ctx context.Context, a Access, id api.ClaimID) (api.BreakPreview, error) {
	return onClaim(ctx, s.core, a, ToBreak, id, func(t *transaction, c *claim.Claim) (api.BreakPreview, error) {
		if !c.State.Live() {
			return api.BreakPreview{}, t.board.Ended(c, t.now)
		}
		return api.BreakPreview{Claim: t.board.View(c), Granted: t.board.Views(t.board.GrantedWithout(c))}, nil
	})
}

// Erase takes one path out of the claims that name it, and returns those claims.
func (s Claims) Erase(ctx context.Context, a Access, r api.EraseRequest) (api.ClaimList, error) {
	path, err := readScope("path", []api.Scope{{Kind: api.ScopeDirectory, Pattern: r.Path}})
	if err != nil {
		return api.ClaimList{}, err
	}
	return locked(ctx, s.core, a, administering, func(t *transaction) (api.ClaimList, error) {
		return api.ClaimList{Claims: t.board.Views(t.board.Erase(path, a.Actor(), t.now))}, nil
	})
}
