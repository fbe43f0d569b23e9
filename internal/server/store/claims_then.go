package store

import (
	"context"
	"time"

	"github.com/overlane/overlane/internal/claim"
)

// claimAfter selects the claim c with the scope that it had just after an event.
func claimAfter(event string) string {
	return `SELECT to_jsonb(c) || jsonb_build_object('scope', ` + scopeAfter(event) + `)`
}

// newestSince selects the last $3 claims to arrive, of those that were live at some moment since $2.
func newestSince(condition string) string {
	return ` FROM (
		(SELECT * FROM claims WHERE project_id = $1 AND (ended_at IS NULL OR ended_at >= $2) AND ` + condition + `
			ORDER BY seq DESC LIMIT $3)
		UNION ALL
		(SELECT * FROM claim_history WHERE project_id = $1 AND ended_at >= $2 AND ` + condition + `
			ORDER BY seq DESC LIMIT $3)
		ORDER BY seq DESC LIMIT $3) c ORDER BY seq DESC`
}

// NewestClaims returns the newest claims that were live at some moment since a time.
func (q Queries) NewestClaims(ctx context.Context, p ProjectID, since time.Time, limit int) ([]*claim.Claim, error) {
	return collect(ctx, q, scanClaim, `SELECT to_json(c)`+newestSince(`true`), p, since, limit)
}

// NewestWaits returns the newest claims that were queued at some moment since a time, with the scope they asked for.
func (q Queries) NewestWaits(ctx context.Context, p ProjectID, since time.Time, limit int) ([]*claim.Claim, error) {
	waited := newestSince(`(granted_at IS NULL OR granted_at > greatest(requested_at, $2))`)
	return collect(ctx, q, scanClaim, claimAfter(`0`)+waited, p, since, limit)
}

// ClaimsHeldAt returns the claims that were active just before a time, with their scope
// after the given event, in arrival order.
func (q Queries) ClaimsHeldAt(ctx context.Context, p ProjectID, t time.Time, event int64) ([]*claim.Claim, error) {
	return collect(ctx, q, scanClaim, claimAfter(`$3`)+` FROM (
			SELECT * FROM claims WHERE project_id = $1 AND (ended_at IS NULL OR ended_at >= $2)
			UNION ALL SELECT * FROM claim_history WHERE project_id = $1 AND ended_at >= $2
		) c WHERE granted_at < $2 ORDER BY seq`, p, t, event)
}
