package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/claim"
)

// Repository is what has been reported about a project's repository as a whole.
type Repository struct {
	BaseName, BaseRemote, ForgeID string
}

// Repository returns what was last saved.
func (tx *Tx) Repository(ctx context.Context) (Repository, error) {
	return one(collect(ctx, tx.Queries, pgx.RowToStructByName[Repository],
		`SELECT base_name, base_remote, forge_id FROM projects WHERE id = $1`, tx.Version.Project))
}

// SaveRepository stores all of it.
func (tx *Tx) SaveRepository(ctx context.Context, r Repository) error {
	_, err := tx.exec(ctx, `UPDATE projects SET base_name = $2, base_remote = $3, forge_id = $4 WHERE id = $1`,
		tx.Version.Project, r.BaseName, r.BaseRemote, r.ForgeID)
	return err
}

const branchColumns = `name, head, head_at, pushed, pushed_at, remote, gone, pull, provider_at, opened_at,
	landed_head, landed_in, closed, named_base, target, configured_base, built_on, stack, verification, landed_at, withdrawn_at`

// BranchRecords returns a record for each name; one never reported has only its name.
func (tx *Tx) BranchRecords(ctx context.Context, names []string) (map[string]branch.Record, error) {
	found, err := collect(ctx, tx.Queries, pgx.RowToStructByName[branch.Record], `SELECT `+branchColumns+`
		FROM unnest($2::text[]) wanted, LATERAL (SELECT * FROM branches WHERE project_id = $1 AND name = wanted LIMIT 1) b`,
		tx.Version.Project, names)
	records := make(map[string]branch.Record, len(names))
	for _, name := range names {
		records[name] = branch.Record{Name: name}
	}
	for _, r := range found {
		records[r.Name] = r
	}
	return records, err
}

// OpenedBranches names the branches that were opened, and of which there has been news since a time.
func (tx *Tx) OpenedBranches(ctx context.Context, since time.Time, f api.BranchFilter) ([]string, error) {
	return collect(ctx, tx.Queries, pgx.RowTo[string],
		`SELECT name FROM branches WHERE project_id = $1 AND opened_at > '0001-01-01Z' AND updated_at > $2
			AND (NOT $3 OR name = ANY($4) OR landed_in = ''
				OR landed_head <> CASE WHEN head_at > pushed_at THEN head ELSE pushed END)`,
		tx.Version.Project, since, f.Open, f.Also)
}

// BranchesAt names the branches that had one of the commits as a head, for an archived claim or under another branch.
func (tx *Tx) BranchesAt(ctx context.Context, commits []api.Commit) ([]string, error) {
	return collect(ctx, tx.Queries, pgx.RowTo[string], `SELECT h.branch FROM unnest($2::text[]) wanted,
			LATERAL (SELECT branch FROM claim_history WHERE head = wanted AND project_id + 0 = $1 LIMIT 100) h
			WHERE h.branch IS NOT NULL
		UNION SELECT name FROM branches WHERE project_id = $1 AND (built_on && $2::text[] OR landed_head = ANY($2))`,
		tx.Version.Project, plain(commits))
}

// LastClaimsOn returns the last few archived claims that were granted on each branch, in arrival order.
func (tx *Tx) LastClaimsOn(ctx context.Context, names []string) ([]*claim.Claim, error) {
	return collect(ctx, tx.Queries, scanClaim, `SELECT to_json(c) FROM unnest($2::text[]) wanted,
		LATERAL (SELECT * FROM claim_history WHERE branch = wanted AND project_id + 0 = $1 AND granted_at IS NOT NULL
			ORDER BY seq DESC LIMIT 20) c
		ORDER BY c.seq`, tx.Version.Project, names)
}

// SaveBranches stores records.
func (tx *Tx) SaveBranches(ctx context.Context, records []branch.Record) error {
	batch := &pgx.Batch{}
	for _, r := range records {
		batch.Queue(`INSERT INTO branches (project_id, `+branchColumns+`)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22)
			ON CONFLICT (project_id, name) DO UPDATE SET updated_at = DEFAULT, (`+branchColumns+`) =
				($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22)`,
			tx.Version.Project, r.Name, r.Head, r.HeadAt, r.Pushed, r.PushedAt, r.Remote, r.Gone, r.Pull, r.ProviderAt,
			r.OpenedAt, r.LandedHead, r.LandedIn, r.Closed, r.NamedBase, r.Target, r.ConfiguredBase,
			plain(r.BuiltOn), r.Stack, r.Verification, r.LandedAt, r.WithdrawnAt)
	}
	return tx.conn.SendBatch(ctx, batch).Close()
}
