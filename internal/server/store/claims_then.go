package store

import (
	"context"
	"time"

	"github.com/overlane/overlane/internal/claim"
)

// claimsAfter selects some claims, given as SQL, each with the scope that it had just after an event.
func claimsAfter(event, claims string) string {
	return `SELECT to_jsonb(c) || jsonb_build_object('scope', coalesce(change.scope_before, c.scope))
		FROM (` + claims + `) c` + nextScopeChange(event)
}

// newestSince selects the last $3 claims to arrive, of those that were live at some moment since $2.
func newestSince(condition string) string {
	return `
		(SELECT * FROM claims WHERE project_id = $1 AND (ended_at IS NULL OR ended_at >= $2) AND ` + condition + `
			ORDER BY seq DESC LIMIT $3)
		UNION ALL
		(SELECT * FROM claim_history WHERE project_id = $1 AND ended_at >= $2 AND ` + condition + `
			ORDER BY seq DESC LIMIT $3)
		ORDER BY seq DESC LIMIT $3`
}

// NewestClaims returns the newest claims that were live at some moment since a time.
func (q Queries) NewestClaims(ctx context.Context, p ProjectID, since time.Time, limit int) ([]*claim.Claim, error) {
	return collect(ctx, q, scanClaim, `SELECT to_json(c) FROM (`+newestSince(`true`)+`) c`, p, since, limit)
}

// NewestWaits returns the newest claims that were queued at some moment since a time, with the scope they asked for.
func (q Queries) NewestWaits(ctx context.Context, p ProjectID, since time.Time, limit int) ([]*claim.Claim, error) {
	waited := newestSince(`(granted_at IS NULL OR granted_at > greatest(requested_at, $2))`)
	return collect(ctx, q, scanClaim, claimsAfter(`0`, waited)+`ORDER BY c.seq DESC`, p, since, limit)
}

// ClaimsHeldAt returns the claims that were active within the second that starts at a time, with their scope
// after the given event, in arrival order.
func (q Queries) ClaimsHeldAt(ctx context.Context, p ProjectID, t time.Time, event int64) ([]*claim.Claim, error) {
	held := claimsAfter(`$3`, `SELECT * FROM claims WHERE project_id = $1 AND (ended_at IS NULL OR ended_at >= $2)
		UNION ALL SELECT * FROM claim_history WHERE project_id = $1 AND ended_at >= $2`)
	return collect(ctx, q, scanClaim, held+`WHERE granted_at < $2 + interval '1 second' ORDER BY c.seq`, p, t, event)
}
