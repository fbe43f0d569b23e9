package store

import (
	"context"
	"path"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
)

// EventsPerBlock divides the log: event n lies in block n / EventsPerBlock. The stored index depends on it.
const EventsPerBlock = 256

// IndexField is a part of an event that the index lists. A path's field is its api.ScopeKind.
type IndexField string

// The fields that a filter matches whole.
const (
	ByKind      IndexField = "kind"
	ByClaim     IndexField = "claim"
	ByTask      IndexField = "task"
	ByPrincipal IndexField = "principal"
)

// The field "block" marks a block as indexed. The order keeps two servers that index at once from a deadlock.
var indexSQL = `WITH e AS (SELECT seq / $4 AS block, * FROM (` + logSQL + `) e)
	INSERT INTO event_index
	SELECT $1, field, value, block FROM e, LATERAL (VALUES ('kind', kind), ('claim', claim), ('task', task),
		('principal', principal), ('principal', holder)) v(field, value) WHERE value <> ''
	UNION SELECT $1, s.kind, s.pattern, block FROM (SELECT DISTINCT ON (block, scope_key) block, scope FROM e) e,
		json_to_recordset(scope) s(kind text, pattern text)
	UNION SELECT $1, 'block', '', generate_series(($2 + 1) / $4, $3 / $4 - 1)
	ORDER BY 2, 3, 4 ON CONFLICT DO NOTHING`

// IndexEvents indexes a project's full blocks that are new, and returns the first block that is not full.
func (q Queries) IndexEvents(ctx context.Context, project ProjectID) (int64, error) {
	const blocksAtOnce = 32
	for {
		var next, filling int64
		err := q.db.QueryRow(ctx, `SELECT greatest(
				(SELECT max(block) + 1 FROM event_index WHERE project_id = $1 AND field = 'block' AND value = ''),
				coalesce((SELECT min(seq) FROM events WHERE project_id = $1), last + 1) / $2), (last + 1) / $2
			FROM coalesce((SELECT last_event FROM projects WHERE id = $1), 0) last`,
			project, EventsPerBlock).Scan(&next, &filling)
		if err != nil || next >= filling {
			return filling, err
		}
		after, before := next*EventsPerBlock-1, min(next+blocksAtOnce, filling)*EventsPerBlock
		if _, err := q.exec(ctx, indexSQL, project, after, before, EventsPerBlock); err != nil {
			return 0, err
		}
	}
}

// RefreshEventIndex forgets the blocks that were pruned, and indexes the new ones so that no reader has many to do.
func (s *Store) RefreshEventIndex(ctx context.Context) error {
	projects, err := s.Projects(ctx)
	if err != nil {
		return err
	}
	for _, p := range projects {
		if _, err := s.exec(ctx, `DELETE FROM event_index WHERE project_id = $1
			AND block < coalesce((SELECT min(seq) / $2 FROM events WHERE project_id = $1), block + 1)`,
			p.ID, EventsPerBlock); err != nil {
			return err
		}
		if _, err := s.IndexEvents(ctx, p.ID); err != nil {
			return err
		}
	}
	return nil
}

// BlocksWith lists the indexed blocks in which some event has this value, in any case. It spells the value
// a letter at a time, and follows only the beginnings that the index has, so it never reads all of a field.
func (q Queries) BlocksWith(ctx context.Context, project ProjectID, field IndexField, value string) ([]int64, error) {
	return collect(ctx, q, pgx.RowTo[int64], `WITH RECURSIVE spelled(start, letters) AS (
			SELECT '' COLLATE "C", 0
			UNION ALL SELECT start || letter, letters + 1
			FROM spelled, jsonb_array_elements_text($3::jsonb -> letters) letter
			WHERE starts_with((SELECT value FROM event_index WHERE project_id = $1 AND field = $2
				AND value >= start || letter ORDER BY value LIMIT 1), start || letter))
		SELECT block FROM event_index WHERE project_id = $1 AND field = $2
			AND value = ANY(ARRAY(SELECT start FROM spelled WHERE letters = jsonb_array_length($3)))`,
		project, field, casesOf(value))
}

// IndexedScope is a scope with the blocks that mention it.
type IndexedScope struct {
	Kind    api.ScopeKind
	Pattern string
	Blocks  []int64
}

// ScopesNear lists every indexed glob, and the files and directories at, above and below a path. The root is "".
func (q Queries) ScopesNear(ctx context.Context, project ProjectID, prefix string) ([]IndexedScope, error) {
	above := []string{"."}
	// In the order of bytes, what lies below "a" is between "a/" and "a0".
	from, to := prefix+"/", prefix+"0"
	if prefix == "" {
		from, to = "", "\U0010ffff"
	}
	for p := path.Clean(prefix); p != "."; p = path.Dir(p) {
		above = append(above, p)
	}
	return collect(ctx, q, pgx.RowToStructByPos[IndexedScope], `SELECT field, value, array_agg(block) FROM (
			SELECT * FROM event_index WHERE project_id = $1 AND field = 'glob'
			UNION ALL SELECT * FROM event_index WHERE project_id = $1 AND field IN ('file', 'directory')
				AND value = ANY($2)
			UNION ALL SELECT * FROM event_index WHERE project_id = $1 AND field IN ('file', 'directory')
				AND value >= $3 AND value < $4
		) near GROUP BY field, value`, project, above, from, to)
}
