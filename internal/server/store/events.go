package store

import (
	"context"
	"sort"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

// scopeAfter is the scope that the claim c had just after an event, given as SQL.
func scopeAfter(event string) string {
	return `coalesce((SELECT scope_before FROM events later WHERE later.project_id = c.project_id
		AND later.claim_seq = c.seq AND later.seq > ` + event + ` AND scope_before IS NOT NULL
		ORDER BY later.seq LIMIT 1), c.scope)`
}

// logSQL is the events of the project $1 with $2 < seq < $3, each with what its claim or refusal was then.
var logSQL = `SELECT e.seq, e.at, e.kind, e.principal, e.agent, e.detail, coalesce(c.id, '') AS claim,
		coalesce(c.principal, CASE WHEN e.refused IS NULL THEN '' ELSE e.principal END) AS holder,
		coalesce(c.agent, CASE WHEN e.refused IS NULL THEN '' ELSE e.agent END) AS holder_agent,
		coalesce(c.task, e.refused->>'task', '') AS task,
		coalesce(` + scopeAfter(`e.seq`) + `, e.refused->'scope', '[]') AS scope
	FROM events e LEFT JOIN LATERAL (SELECT * FROM all_claims WHERE project_id = $1 AND seq = e.claim_seq LIMIT 1) c ON true
	WHERE e.project_id = $1 AND e.seq > $2 AND e.seq < $3`

// EventRange bounds a page of events: those with After < seq < Before.
type EventRange struct {
	After, Before int64
	NewestFirst   bool
	Limit         int
}

// Events returns a page of the activity log. It applies the filter's kind, claim, task
// and principal, by reading through the range.
func (q Queries) Events(ctx context.Context, project ProjectID, r EventRange, f api.ActivityFilter) ([]api.Event, error) {
	order := `ASC`
	if r.NewestFirst {
		order = `DESC`
	}
	return collect(ctx, q, scanEvent, `SELECT * FROM (`+logSQL+`) e
		WHERE $4 IN ('', kind) AND $5 IN ('', claim) AND $6 IN ('', task) AND $7 IN ('', principal, holder)
		ORDER BY seq `+order+` LIMIT $8`, project, r.After, r.Before, f.Kind, f.Claim, f.Task, f.Principal, r.Limit)
}

func scanEvent(row pgx.CollectableRow) (api.Event, error) {
	var e api.Event
	err := row.Scan(&e.Seq, &e.At, &e.Kind, &e.Actor.Principal, &e.Actor.Agent, &e.Detail,
		&e.Claim, &e.Holder.Principal, &e.Holder.Agent, &e.Task, &e.Scope)
	e.At, e.Scope = e.At.UTC(), claim.ScopeInLog(e.Scope)
	return e, err
}

// EventsBefore returns the number of the last event, up to last, that happened before a time.
// It finds it by halving: a transaction logs what fell due first, so events are in order of time.
func (q Queries) EventsBefore(ctx context.Context, project ProjectID, last int64, t time.Time) (_ int64, err error) {
	found := sort.Search(int(last), func(after int) (reached bool) {
		if err == nil {
			// An event that has been pruned is older than any that is left.
			err = q.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM events WHERE project_id = $1 AND seq = $2 AND at >= $3)`,
				project, after+1, t).Scan(&reached)
		}
		return reached
	})
	return int64(found), err
}
