package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
)

// Each look-up below takes its keys one at a time, so that it costs what was asked for however long the record is.

// Readings returns the readings of some branches. Unless they are wanted whole, their commits are left out.
func (tx *Tx) Readings(ctx context.Context, names []string, whole bool) ([]api.Reading, error) {
	return collect(ctx, tx.Queries, pgx.RowToStructByNameLax[api.Reading],
		`SELECT branch, pushed, head, forks, examined, stopped, unread, CASE WHEN $3 THEN commits END AS commits
		FROM unnest($2::text[]) wanted,
			LATERAL (SELECT * FROM readings WHERE project_id = $1 AND branch = wanted LIMIT 2) r`,
		tx.Version.Project, names, whole)
}

// Marks returns the marks of those of the commits that have one.
func (tx *Tx) Marks(ctx context.Context, commits []api.Commit) ([]api.Mark, error) {
	return collect(ctx, tx.Queries, pgx.RowToStructByName[api.Mark], `SELECT commit, revisions, was_base
		FROM unnest($2::text[]) wanted,
			LATERAL (SELECT * FROM marks WHERE project_id = $1 AND commit = wanted LIMIT 1) m`,
		tx.Version.Project, plain(commits))
}

// Changes returns some changes, and where their revisions had landed by a time.
func (tx *Tx) Changes(
	ctx context.Context, ids []api.ChangeID, asOf time.Time,
) (changes []api.Change, landed []api.LandedRevision, err error) {
	changes, err = collect(ctx, tx.Queries, pgx.RowToStructByNameLax[api.Change],
		`SELECT id, branch, depth, finished, folded
		FROM unnest($2::text[]) wanted,
			LATERAL (SELECT * FROM changes WHERE project_id = $1 AND id = wanted LIMIT 1) c`,
		tx.Version.Project, plain(ids))
	if err != nil {
		return nil, nil, err
	}
	landed, err = collect(ctx, tx.Queries, pgx.RowToStructByNameLax[api.LandedRevision],
		`SELECT change, key, base, landed_in AS "in"
		FROM unnest($2::text[]) wanted,
			LATERAL (SELECT * FROM landed WHERE project_id = $1 AND change = wanted OFFSET 0) l
		WHERE landed_at <= $3`,
		tx.Version.Project, plain(ids), asOf)
	return changes, landed, err
}

// AddToRecord stores what a checkout found at a time. A commit keeps the first revisions reported for it, so two
// checkouts that read it at once cannot undo each other. A reading may leave out its commits if its head is unchanged.
func (tx *Tx) AddToRecord(ctx context.Context, r api.Record, seenAt time.Time) error {
	batch, project := &pgx.Batch{}, tx.Version.Project
	for _, c := range r.Changes {
		batch.Queue(`INSERT INTO changes AS c VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (project_id, id) DO UPDATE
			SET finished = CASE WHEN c.branch = $7 THEN $5 ELSE c.finished OR $5 AND c.branch = $3 END,
				folded = c.folded OR $6, branch = CASE WHEN c.branch = $7 THEN $3 ELSE c.branch END`,
			project, c.ID, c.Branch, c.Depth, c.Finished, c.Folded, c.TakenFrom)
	}
	for _, m := range r.Marks {
		batch.Queue(`INSERT INTO marks AS m VALUES ($1, $2, coalesce($3::jsonb, '[]'), $4)
			ON CONFLICT (project_id, commit) DO UPDATE
			SET was_base = m.was_base OR $4,
				revisions = CASE m.revisions WHEN '[]' THEN excluded.revisions ELSE m.revisions END`,
			project, m.Commit, m.Revisions, m.WasBase)
	}
	for _, l := range r.Landed {
		batch.Queue(`INSERT INTO landed VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			project, l.Change, l.Key, l.Base, l.In, tx.Now)
	}
	for _, g := range r.Readings {
		batch.Queue(`INSERT INTO readings AS r
			VALUES ($1, $2, $3, $4, coalesce($5::jsonb, '[]'), $6, coalesce($7::jsonb, '[]'), $8, $9, $10, $11)
			ON CONFLICT (project_id, branch, pushed) DO UPDATE
			SET (head, forks, examined, unread, read_at) = ($4, excluded.forks, $6, $9, $10),
				commits = CASE WHEN r.head = $4 AND $7 IS NULL THEN r.commits ELSE excluded.commits END,
				stopped = $8 OR r.head = $4 AND r.stopped, touched = coalesce($11, r.touched)
			WHERE r.read_at <= $10 OR $8 AND r.head = $4`,
			project, g.Branch, g.Pushed, g.Head, g.Forks, g.Examined, g.Commits, g.Stopped, g.Unread, seenAt, g.Touched)
	}
	return tx.conn.SendBatch(ctx, batch).Close()
}

// DropFromBase notes that a base has lost some commits, and takes back the landings in them. It names the branches
// whose landings those were.
func (tx *Tx) DropFromBase(ctx context.Context, commits []api.Commit) ([]string, error) {
	return collect(ctx, tx.Queries, pgx.RowTo[string], `WITH
			marked AS (INSERT INTO marks SELECT DISTINCT $1::bigint, lost, '[]'::jsonb, true
				FROM unnest($2::text[]) lost
				ON CONFLICT (project_id, commit) DO UPDATE SET was_base = true),
			uncounted AS (DELETE FROM landings WHERE project_id = $1 AND landed_in = ANY($2)),
			undone AS (DELETE FROM landed WHERE project_id = $1 AND landed_in = ANY($2) RETURNING change)
		SELECT branch FROM changes WHERE project_id = $1 AND id IN (SELECT change FROM undone)
		UNION SELECT name FROM branches WHERE project_id = $1 AND landed_in = ANY($2)`,
		tx.Version.Project, plain(commits))
}
