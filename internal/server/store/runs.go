package store

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
)

// Run is a verify run, and whose it is.
type Run struct {
	api.VerifyRun
	Lander api.LanderID
	Serial int64
}

const runSQL = `SELECT id, lander, serial, base, onto, commit, heads, command, principal, host, started_at, ended_at,
		outcome, detail, bytes,
		(SELECT coalesce(bool_or(o.outcome = 'passed')
				AND bool_or(o.outcome IN ('failed', 'timed_out', 'prepare_failed')), false)
			FROM runs o WHERE o.commit = r.commit AND o.project_id + 0 = r.project_id AND o.command = r.command)
	FROM runs r `

func scanRun(row pgx.CollectableRow) (r Run, err error) {
	var ended *time.Time
	err = row.Scan(&r.ID, &r.Lander, &r.Serial, &r.Base.Ref, &r.Base.Commit, &r.Commit, &r.Heads, &r.Command,
		&r.Principal, &r.Host, &r.StartedAt, &ended, &r.Outcome, &r.Detail, &r.Bytes, &r.Flaky)
	r.StartedAt, r.Branches = r.StartedAt.UTC(), []string{}
	if ended != nil {
		r.EndedAt = ended.UTC()
	}
	for _, head := range r.Heads {
		r.Branches = append(r.Branches, head.Ref)
	}
	return r, err
}

// Run finds one run.
func (q Queries) Run(ctx context.Context, project ProjectID, id api.RunID) (Run, error) {
	return one(collect(ctx, q, scanRun, runSQL+`WHERE project_id = $1 AND id = $2`, project, id))
}

// UnendedRuns returns the runs that no lander has ended, the oldest first.
func (tx *Tx) UnendedRuns(ctx context.Context) ([]Run, error) {
	return collect(ctx, tx.Queries, scanRun, runSQL+`WHERE project_id + 0 = $1 AND ended_at IS NULL ORDER BY id`,
		tx.Version.Project)
}

// Runs returns up to the filter's limit of runs, the newest first.
func (q Queries) Runs(ctx context.Context, project ProjectID, f api.RunFilter) ([]Run, error) {
	if f.Before == 0 {
		f.Before = math.MaxInt64
	}
	if f.Branch == "" {
		return collect(ctx, q, scanRun, runSQL+`WHERE project_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3`,
			project, f.Before, f.Limit)
	}
	return collect(ctx, q, scanRun, `SELECT found.* FROM (SELECT run FROM run_branches
			WHERE branch = $4 AND project_id + 0 = $1 AND run < $2 ORDER BY run DESC LIMIT $3) wanted,
		LATERAL (`+runSQL+`WHERE project_id = $1 AND id = wanted.run LIMIT 1) found ORDER BY id DESC`,
		project, f.Before, f.Limit, f.Branch)
}

// AddRun starts a run, and returns its number.
func (tx *Tx) AddRun(ctx context.Context, r Run) (api.RunID, error) {
	return one(collect(ctx, tx.Queries, pgx.RowTo[api.RunID], `WITH
		counted AS (UPDATE projects SET last_run = last_run + 1 WHERE id = $1 RETURNING last_run),
		run AS (INSERT INTO runs
				(project_id, id, lander, serial, base, onto, commit, heads, command, principal, host, started_at)
			SELECT $1, last_run, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11 FROM counted),
		branches AS (INSERT INTO run_branches
			SELECT DISTINCT $1, last_run, head->>'ref' FROM counted, jsonb_array_elements($7::jsonb) head)
		SELECT last_run FROM counted`,
		tx.Version.Project, r.Lander, r.Serial, r.Base.Ref, r.Base.Commit, r.Commit, r.Heads, r.Command, r.Principal,
		r.Host, tx.Now))
}

// EndRun records a run's outcome.
func (tx *Tx) EndRun(ctx context.Context, id api.RunID, outcome api.RunOutcome, detail string) error {
	_, err := tx.exec(ctx, `UPDATE runs SET outcome = $3, detail = $4, ended_at = $5 WHERE project_id = $1 AND id = $2`,
		tx.Version.Project, id, outcome, detail, tx.Now)
	return err
}

// keptAtEachEnd is how much of a run's output is kept from its start, and from its end.
const keptAtEachEnd = api.MaxRunOutputBytes / 2

// AppendOutput stores what a run printed from an offset on, and deletes what now lies in the middle of too long an
// output. Storing the same again changes nothing.
func (q Queries) AppendOutput(ctx context.Context, project ProjectID, id api.RunID, offset int64, data []byte) error {
	// No piece spans the end of the first half, so that a piece is kept or deleted by its start.
	if room := keptAtEachEnd - offset; room > 0 && room < int64(len(data)) {
		if err := q.AppendOutput(ctx, project, id, offset, data[:room]); err != nil {
			return err
		}
		offset, data = keptAtEachEnd, data[room:]
	}
	_, err := q.exec(ctx, `WITH
		grown AS (UPDATE runs SET bytes = $3::bigint + length($4::bytea)
			WHERE project_id = $1 AND id = $2 AND bytes <= $3 RETURNING bytes),
		middle AS (DELETE FROM run_output USING grown
			WHERE project_id = $1 AND run = $2 AND start >= $5 AND start + length(data) <= bytes - $5)
		INSERT INTO run_output SELECT $1, $2, $3, $4 FROM grown`, project, id, offset, data, int64(keptAtEachEnd))
	return err
}

// Output returns an unbroken stretch of what is kept of a run's output, from an offset or the first byte after it.
func (q Queries) Output(
	ctx context.Context, project ProjectID, r Run, offset int64,
) (start int64, data []byte, err error) {
	const most = 1 << 20
	if offset >= keptAtEachEnd {
		offset = max(offset, r.Bytes-keptAtEachEnd)
	}
	type piece struct {
		Start int64
		Data  []byte
	}
	pieces, err := collect(ctx, q, pgx.RowToStructByPos[piece],
		`WITH first AS (SELECT min(start) AS start FROM run_output
			WHERE project_id = $1 AND run = $2 AND start + length(data) > $3)
		SELECT o.start, data FROM run_output o, first
		WHERE project_id = $1 AND run = $2 AND o.start >= first.start AND o.start < greatest(first.start, $3) + $4
			AND o.start < $5 ORDER BY o.start`,
		project, r.ID, offset, int64(most), r.Bytes)
	if len(pieces) == 0 {
		return offset, []byte{}, err
	}
	for _, p := range pieces {
		if p.Start != pieces[0].Start+int64(len(data)) || len(data) > 0 && p.Start == keptAtEachEnd {
			break
		}
		data = append(data, p.Data...)
	}
	start = max(offset, pieces[0].Start)
	data = data[start-pieces[0].Start:]
	return start, data[:min(len(data), most)], nil
}
