package store

import (
	"context"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/scope"
)

// claimRow is a row of claims or claim_history. Rows travel as JSON, which lets one
// statement write any number of them; a zero value is a NULL.
type claimRow struct {
	ProjectID   ProjectID     `json:"project_id"`
	Seq         int64         `json:"seq"`
	ID          api.ClaimID   `json:"id"`
	Fence       int64         `json:"fence,omitzero"`
	Principal   string        `json:"principal"`
	Agent       string        `json:"agent"`
	Task        string        `json:"task"`
	Label       string        `json:"label,omitzero"`
	State       api.State     `json:"state"`
	Mode        api.Mode      `json:"mode"`
	Scope       []api.Scope   `json:"scope"`
	SecretHash  string        `json:"secret_hash"`
	Automatic   bool          `json:"automatic,omitzero"`
	Separate    bool          `json:"separate,omitzero"`
	Lingers     bool          `json:"lingers,omitzero"`
	TTL         time.Duration `json:"ttl_ns,omitzero"`
	Passed      []int64       `json:"passed,omitzero"`
	Branch      string        `json:"branch,omitzero"`
	Head        api.Commit    `json:"head,omitzero"`
	Pushed      api.Commit    `json:"pushed,omitzero"`
	Base        string        `json:"base,omitzero"`
	Remote      string        `json:"remote,omitzero"`
	Uncommitted string        `json:"uncommitted,omitzero"`
	Token       api.TokenID   `json:"token_id,omitzero"`
	TokenEnds   time.Time     `json:"token_ends,omitzero"`
	Start       api.Commit    `json:"start,omitzero"`
	LandedIn    api.Commit    `json:"landed_in,omitzero"`
	RequestedAt time.Time     `json:"requested_at"`
	GrantedAt   time.Time     `json:"granted_at,omitzero"`
	RenewedAt   time.Time     `json:"renewed_at,omitzero"`
	ExpiresAt   time.Time     `json:"expires_at"`
	HoldUntil   time.Time     `json:"hold_until,omitzero"`
	MovedAt     time.Time     `json:"moved_at,omitzero"`
	EndedAt     time.Time     `json:"ended_at,omitzero"`
	EndReason   string        `json:"end_reason,omitzero"`
}

func rowOf(project ProjectID, c *claim.Claim) claimRow {
	return claimRow{
		ProjectID: project, Seq: c.Seq, ID: c.ID, Fence: c.Fence,
		Principal: c.Holder.Principal, Agent: c.Holder.Agent, Task: c.Holder.Task, Label: c.Label,
		State: c.State, Mode: c.Mode, Scope: c.Scope.Scopes(), SecretHash: hex.EncodeToString(c.Secret[:]),
		Automatic: c.Automatic, Separate: c.Separate, Lingers: c.Lingers, TTL: c.TTL, Passed: c.Passed,
		Branch: c.Position.Branch, Head: c.Position.Head, Pushed: c.Position.Pushed, Base: c.Position.Base,
		Remote: c.Position.Remote, Uncommitted: c.Position.Uncommitted,
		Token: c.Token, TokenEnds: c.TokenEnds, Start: c.Start, LandedIn: c.LandedIn,
		RequestedAt: c.RequestedAt, GrantedAt: c.GrantedAt, RenewedAt: c.RenewedAt, ExpiresAt: c.ExpiresAt,
		HoldUntil: c.HoldUntil, MovedAt: c.MovedAt, EndedAt: c.EndedAt, EndReason: c.EndReason,
	}
}

func (r claimRow) claim() (*claim.Claim, error) {
	covers, err := scope.NewSet(r.Scope)
	if err != nil {
		return nil, fmt.Errorf("the stored scope of %s: %w", r.ID, err)
	}
	c := &claim.Claim{
		ID: r.ID, Seq: r.Seq, Fence: r.Fence, Label: r.Label, State: r.State, Mode: r.Mode, Scope: covers,
		Holder:    claim.Holder{Actor: api.Actor{Principal: r.Principal, Agent: r.Agent}, Task: r.Task},
		Automatic: r.Automatic, Separate: r.Separate, Lingers: r.Lingers, TTL: r.TTL, Passed: r.Passed,
		Position: api.Position{
			Branch: r.Branch, Head: r.Head, Pushed: r.Pushed, Remote: r.Remote, Base: r.Base,
			Uncommitted: r.Uncommitted,
		},
		Token: r.Token, TokenEnds: r.TokenEnds.UTC(), Start: r.Start, LandedIn: r.LandedIn,
		RequestedAt: r.RequestedAt.UTC(), GrantedAt: r.GrantedAt.UTC(), RenewedAt: r.RenewedAt.UTC(),
		ExpiresAt: r.ExpiresAt.UTC(), HoldUntil: r.HoldUntil.UTC(), MovedAt: r.MovedAt.UTC(),
		EndedAt: r.EndedAt.UTC(), EndReason: r.EndReason,
	}
	_, err = hex.Decode(c.Secret[:], []byte(r.SecretHash))
	return c, err
}

func scanClaim(row pgx.CollectableRow) (*claim.Claim, error) {
	var r claimRow
	if err := row.Scan(&r); err != nil {
		return nil, err
	}
	return r.claim()
}

func claimsByID(rows []claimRow) (map[api.ClaimID]*claim.Claim, error) {
	claims := make(map[api.ClaimID]*claim.Claim, len(rows))
	for _, r := range rows {
		c, err := r.claim()
		if err != nil {
			return nil, err
		}
		claims[c.ID] = c
	}
	return claims, nil
}

// BoardClaims loads the project's whole board.
func (tx *Tx) BoardClaims(ctx context.Context) ([]*claim.Claim, error) {
	return collect(ctx, tx.Queries, scanClaim, `SELECT to_json(c) FROM claims c WHERE project_id = $1 ORDER BY seq`,
		tx.Version.Project)
}

// ClaimsChangedSince loads the claims that have an event after the given one. The LIMIT
// keeps it to one look-up for each, whatever the tables' size when it was planned.
func (tx *Tx) ClaimsChangedSince(ctx context.Context, event int64) ([]*claim.Claim, error) {
	return collect(ctx, tx.Queries, scanClaim, `SELECT to_json(c)
		FROM (SELECT DISTINCT claim_seq FROM events WHERE project_id = $1 AND seq > $2) e,
			LATERAL (SELECT * FROM all_claims WHERE project_id = $1 AND seq = e.claim_seq LIMIT 1) c
		ORDER BY e.claim_seq`, tx.Version.Project, event)
}

// ArchivedClaims returns a page of the claims that have left the board. It applies all
// of the filter but the path.
func (q Queries) ArchivedClaims(
	ctx context.Context, project ProjectID, f api.ClaimFilter, agent string,
) ([]*claim.Claim, error) {
	return collect(ctx, q, scanClaim, `SELECT to_json(c) FROM claim_history c
		WHERE project_id = $1 AND seq > $2 AND ($3 = '' OR task ~ $3) AND ($4 = '' OR principal ~ $4)
			AND $5 IN ('', agent) AND $6 IN ('', branch)
		ORDER BY seq LIMIT $7`, project, f.After, inAnyCase(f.Task), inAnyCase(f.Principal), agent, f.Branch, f.Limit)
}

// ArchivedClaim finds a claim that has left the board.
func (tx *Tx) ArchivedClaim(ctx context.Context, id api.ClaimID) (*claim.Claim, error) {
	return one(collect(ctx, tx.Queries, scanClaim,
		`SELECT to_json(c) FROM claim_history c WHERE id = $2 AND project_id + 0 = $1`, tx.Version.Project, id))
}

// CountLive counts the claims of all projects that have time left.
func (q Queries) CountLive(ctx context.Context) (active, queued int, err error) {
	err = q.db.QueryRow(ctx, `SELECT count(*) FILTER (WHERE state = 'active'), count(*) FILTER (WHERE state = 'queued')
		FROM claims WHERE expires_at > (SELECT overlane_now())`).Scan(&active, &queued)
	return active, queued, err
}
