package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
)

const checkColumns = `id, a_ref, a_commit, b_ref, b_commit, result, files, file_count, reason, order_matters,
	untouched_by, git_version, reported_by, reported_at`

func scanCheck(row pgx.CollectableRow) (api.Check, error) {
	var c api.Check
	err := row.Scan(&c.ID, &c.A.Ref, &c.A.Commit, &c.B.Ref, &c.B.Commit, &c.Result, &c.Files, &c.FileCount,
		&c.Reason, &c.OrderMatters, &c.UntouchedBy, &c.GitVersion, &c.ReportedBy, &c.ReportedAt)
	c.ReportedAt = utc(c.ReportedAt)
	return c, err
}

// AddChecks appends evidence, and sets the ID of each check.
func (tx *Tx) AddChecks(ctx context.Context, checks []api.Check) error {
	ids, err := collect(ctx, tx.Queries, pgx.RowTo[int64],
		`INSERT INTO checks (project_id, a_ref, a_commit, b_ref, b_commit,
			result, files, file_count, reason, order_matters, untouched_by, git_version, reported_by, reported_at)
		SELECT $1, a->>'ref', a->>'commit', b->>'ref', b->>'commit',
			result, files, file_count, reason, order_matters IS TRUE, untouched_by, git_version,
			reported_by, reported_at
		FROM json_to_recordset($2) AS c(a jsonb, b jsonb, result text, files text[], file_count integer, reason text,
			order_matters boolean, untouched_by text[], git_version text, reported_by text, reported_at timestamptz)
		RETURNING id`,
		tx.Version.Project, checks)
	slices.Sort(ids)
	for i, id := range ids {
		checks[i].ID = id
	}
	return err
}

// Checks returns, for the pairs asked about in either order, each reporter's last verdict
// and last failure.
func (q Queries) Checks(ctx context.Context, project ProjectID, lookup api.CheckLookup) ([]api.Check, error) {
	return collect(ctx, q, scanCheck,
		`SELECT DISTINCT ON (a_commit, b_commit, reported_by, result = 'failed') `+checkColumns+`
		FROM checks WHERE project_id = $1 AND voided_at IS NULL
			AND (a_commit = ANY($2) AND b_commit = ANY($3) OR a_commit = ANY($3) AND b_commit = ANY($2))
		ORDER BY a_commit, b_commit, reported_by, result = 'failed', id DESC`,
		project, plain(lookup.Commits), plain(lookup.With))
}

// Checks is Queries.Checks for a short list in With. It looks up one pair at a time, because a transaction reuses
// plans that may have been made while the table was small.
func (tx *Tx) Checks(ctx context.Context, lookup api.CheckLookup) ([]api.Check, error) {
	return collect(ctx, tx.Queries, scanCheck, `SELECT c.* FROM unnest($2::text[]) one, unnest($3::text[]) other,
			LATERAL (VALUES (one, other), (other, one)) pair(a, b),
			LATERAL (SELECT DISTINCT ON (reported_by, result = 'failed') `+checkColumns+` FROM checks
				WHERE project_id = $1 AND a_commit = pair.a AND b_commit = pair.b AND voided_at IS NULL
				ORDER BY reported_by, result = 'failed', id DESC) c`,
		tx.Version.Project, plain(lookup.Commits), plain(lookup.With))
}

// VoidCheck voids a check, and its reporter's earlier ones of the same commits, which
// would otherwise stand again.
func (tx *Tx) VoidCheck(ctx context.Context, id int64) (api.Check, error) {
	return one(collect(ctx, tx.Queries, scanCheck, `WITH
		named AS (SELECT * FROM checks WHERE project_id = $1 AND id = $2),
		voided AS (UPDATE checks c SET voided_at = $3 FROM named n
			WHERE c.project_id = $1 AND c.id <= n.id AND c.reported_by = n.reported_by AND c.voided_at IS NULL
				AND (c.a_commit, c.b_commit) IN ((n.a_commit, n.b_commit), (n.b_commit, n.a_commit)))
		SELECT `+checkColumns+` FROM named`, tx.Version.Project, id, tx.Now))
}
