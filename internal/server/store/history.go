package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

// Landing is a branch's arrival in its base.
type Landing struct {
	Branch, Base string
	In           api.Commit
	At           time.Time
	// Offered is nil for work that landed without having been offered.
	Offered *api.Act
}

// AddLandings stores those that are new.
func (tx *Tx) AddLandings(ctx context.Context, landings []Landing) error {
	batch := &pgx.Batch{}
	for _, l := range landings {
		batch.Queue(`INSERT INTO landings VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			tx.Version.Project, l.Branch, l.In, l.Base, l.At, l.Offered)
	}
	return tx.conn.SendBatch(ctx, batch).Close()
}

// Landings returns those on a base since a time.
func (q Queries) Landings(ctx context.Context, project ProjectID, base string, since time.Time) ([]Landing, error) {
	return collect(ctx, q, pgx.RowToStructByPos[Landing], `SELECT branch, base, landed_in, landed_at, offered
		FROM landings WHERE project_id + 0 = $1 AND landed_at >= $3 AND base = $2`, project, base, since)
}

// RunCounts counts the runs that passed or failed.
type RunCounts struct {
	Ended, Failed int
	// Flaky counts the runs of commits that both failed and passed one command.
	Flaky int
}

// CountRuns counts those on a base that have ended since a time.
func (q Queries) CountRuns(ctx context.Context, project ProjectID, base string, since time.Time) (RunCounts, error) {
	return one(collect(ctx, q, pgx.RowToStructByPos[RunCounts], `SELECT
			coalesce(sum(ended), 0), coalesce(sum(failed), 0),
			coalesce(sum(ended) FILTER (WHERE failed > 0 AND failed < ended), 0)
		FROM (SELECT count(*) AS ended, count(*) FILTER (WHERE outcome <> 'passed') AS failed FROM runs
			WHERE project_id + 0 = $1 AND ended_at >= $3 AND base = $2 AND outcome NOT IN ('stopped', 'broken')
			GROUP BY commit, command) commits`, project, base, since))
}

// FileConflicts counts the pairs of branches that were found in conflict in a file.
type FileConflicts struct {
	File  string
	Pairs int
}

// ConflictedFiles returns the files with the most conflicts since a time. A pair that was checked again counts once.
func (q Queries) ConflictedFiles(
	ctx context.Context, project ProjectID, since time.Time, limit int,
) ([]FileConflicts, error) {
	return collect(ctx, q, pgx.RowToStructByPos[FileConflicts], `SELECT file,
			count(DISTINCT (least(a_ref, b_ref), greatest(a_ref, b_ref)))
		FROM checks, unnest(files) file
		WHERE project_id + 0 = $1 AND result = 'conflict' AND reported_at >= $2 AND voided_at IS NULL
		GROUP BY file ORDER BY 2 DESC, 1 LIMIT $3`, project, since, limit)
}

// BranchEvents returns the last events that steered, refused or landed a branch, the newest first.
func (q Queries) BranchEvents(ctx context.Context, project ProjectID, name string, limit int) ([]api.Event, error) {
	return collect(ctx, q, func(row pgx.CollectableRow) (e api.Event, err error) {
		err = row.Scan(&e.Seq, &e.At, &e.Kind, &e.Actor.Principal, &e.Actor.Agent, &e.Detail, &e.Branch)
		return e, err
	}, `SELECT seq, at, kind, principal, agent, detail, branch FROM events
		WHERE branch = $2 AND project_id + 0 = $1 ORDER BY seq DESC LIMIT $3`, project, name, limit)
}

// BranchClaims returns the last claims on a branch, the newest first.
func (q Queries) BranchClaims(ctx context.Context, project ProjectID, name string, limit int) ([]*claim.Claim, error) {
	return collect(ctx, q, scanClaim, `SELECT to_json(c) FROM all_claims c
		WHERE branch = $2 AND project_id + 0 = $1 AND granted_at IS NOT NULL ORDER BY seq DESC LIMIT $3`,
		project, name, limit)
}

// Touched returns the files of a branch's own commits, or ErrNotFound if no checkout has named them.
func (q Queries) Touched(ctx context.Context, project ProjectID, name string) (api.Touched, error) {
	return one(collect(ctx, q, pgx.RowTo[api.Touched], `SELECT touched FROM readings
		WHERE project_id = $1 AND branch = $2 AND touched IS NOT NULL ORDER BY pushed LIMIT 1`, project, name))
}
