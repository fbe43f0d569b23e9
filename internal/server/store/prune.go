package store

import (
	"context"
	"time"
)

// Each statement deletes a bounded number of rows, so that none holds locks for long.
const pruneBatch = 10_000

// Prune deletes the history that is older than the retention. It takes no project
// lock: no board holds what it deletes.
func (s *Store) Prune(ctx context.Context, retention time.Duration) error {
	now, err := s.Now(ctx)
	if err != nil {
		return err
	}
	projects, err := s.Projects(ctx)
	if err != nil {
		return err
	}
	for _, p := range projects {
		for _, sql := range []string{
			// Events are in order of time, near enough to look only at the oldest.
			`DELETE FROM events WHERE project_id = $1 AND at < $2
				AND seq < (SELECT min(seq) + $3 FROM events WHERE project_id = $1)`,
			`DELETE FROM claim_history WHERE project_id = $1
				AND seq = ANY(ARRAY(SELECT seq FROM claim_history WHERE project_id = $1 AND ended_at < $2 LIMIT $3))`,
			`DELETE FROM checks WHERE id = ANY(ARRAY(SELECT id FROM checks WHERE project_id = $1 AND reported_at < $2 LIMIT $3))`,
			`DELETE FROM deliveries WHERE project_id = $1
				AND hash = ANY(ARRAY(SELECT hash FROM deliveries WHERE project_id = $1 AND received_at < $2 LIMIT $3))`,
			`DELETE FROM branches WHERE project_id = $1 AND name = ANY(ARRAY(SELECT name FROM branches WHERE project_id = $1 AND updated_at < $2
				AND name NOT IN (SELECT unnest(ARRAY[base_name, policy->>'base']) FROM projects WHERE id = $1)
				AND name NOT IN (SELECT base FROM claims WHERE project_id = $1 AND base IS NOT NULL)
				AND name NOT IN (SELECT branch FROM claims WHERE project_id = $1 AND branch IS NOT NULL) LIMIT $3))`,
			`DELETE FROM landings WHERE ctid = ANY(ARRAY(SELECT ctid FROM landings
				WHERE project_id + 0 = $1 AND landed_at < $2 LIMIT $3))`,
			`DELETE FROM runs WHERE project_id = $1 AND started_at < $2
				AND id < (SELECT min(id) + $3 / 100 FROM runs WHERE project_id = $1)`,
			`DELETE FROM queue_branches WHERE project_id = $1 AND name = ANY(ARRAY(SELECT name FROM queue_branches
				WHERE project_id = $1 AND updated_at < $2
					AND name NOT IN (SELECT name FROM branches WHERE project_id = $1)
					AND name NOT IN (SELECT branch FROM claims WHERE project_id = $1 AND branch IS NOT NULL) LIMIT $3))`,
			// The record of changes keeps whatever a branch that was read lately still holds.
			`DELETE FROM readings WHERE ctid = ANY(ARRAY(SELECT ctid FROM readings WHERE project_id = $1 AND read_at < $2
				AND branch NOT IN (SELECT name FROM branches WHERE project_id = $1) LIMIT $3))`,
			`DELETE FROM marks WHERE ctid = ANY(ARRAY(SELECT ctid FROM marks m WHERE project_id = $1 AND made_at < $2
				AND NOT EXISTS (SELECT FROM readings r, jsonb_array_elements_text(r.commits) held
					WHERE r.project_id = $1 AND held = m.commit) LIMIT $3))`,
			`WITH gone AS (DELETE FROM changes WHERE ctid = ANY(ARRAY(SELECT ctid FROM changes c WHERE project_id = $1 AND made_at < $2
					AND NOT EXISTS (SELECT FROM marks m, jsonb_array_elements(m.revisions) held
						WHERE m.project_id = $1 AND held->>'change' = c.id) LIMIT $3)) RETURNING id),
				unlisted AS (DELETE FROM landed WHERE project_id = $1 AND change IN (SELECT id FROM gone))
			SELECT FROM gone`,
		} {
			for more := true; more; {
				if more, err = s.exec(ctx, sql, p.ID, now.Add(-retention), pruneBatch); err != nil {
					return err
				}
			}
		}
	}
	_, err = s.exec(ctx, `DELETE FROM sessions WHERE expires_at < $1`, now)
	return err
}
