package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/internal/mergecheck"
)

// BaseName returns the base branch as last reported.
func (tx *Tx) BaseName(ctx context.Context) (name string, err error) {
	err = tx.db.QueryRow(ctx, `SELECT base_name FROM projects WHERE id = $1`, tx.Version.Project).Scan(&name)
	return name, err
}

// SaveBaseName stores which branch is the base.
func (tx *Tx) SaveBaseName(ctx context.Context, name string) error {
	_, err := tx.exec(ctx, `UPDATE projects SET base_name = $2 WHERE id = $1`, tx.Version.Project, name)
	return err
}

// BranchRecords returns a record for each name; one never reported has only its name.
func (tx *Tx) BranchRecords(ctx context.Context, names []string) (map[string]mergecheck.Record, error) {
	found, err := collect(ctx, tx.Queries, pgx.RowToStructByName[mergecheck.Record],
		`SELECT name, head, head_at, pushed, pushed_at, pull, landed_head, closed, provider_at
		FROM unnest($2::text[]) wanted, LATERAL (SELECT * FROM branches WHERE project_id = $1 AND name = wanted LIMIT 1) b`,
		tx.Version.Project, names)
	records := make(map[string]mergecheck.Record, len(names))
	for _, name := range names {
		records[name] = mergecheck.Record{Name: name}
	}
	for _, r := range found {
		records[r.Name] = r
	}
	return records, err
}

// SaveBranch stores a record.
func (tx *Tx) SaveBranch(ctx context.Context, r mergecheck.Record) error {
	_, err := tx.exec(ctx, `INSERT INTO branches VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (project_id, name) DO UPDATE SET head = $3, head_at = $4, pushed = $5, pushed_at = $6,
			pull = $7, landed_head = $8, closed = $9, provider_at = $10, updated_at = DEFAULT`,
		tx.Version.Project, r.Name, r.Head, r.HeadAt, r.Pushed, r.PushedAt, r.Pull, r.LandedHead, r.Closed, r.ProviderAt)
	return err
}
