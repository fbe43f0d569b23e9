package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
)

// EventRange bounds a page of events: those with After < seq < Before.
type EventRange struct {
	After, Before int64
	NewestFirst   bool
	Since         time.Time
	Limit         int
}

// Events returns a page of the activity log. It applies the filter's kind, claim, task
// and principal.
func (q Queries) Events(ctx context.Context, project ProjectID, r EventRange, f api.ActivityFilter) ([]api.Event, error) {
	order := `ASC`
	if r.NewestFirst {
		order = `DESC`
	}
	return collect(ctx, q, func(row pgx.CollectableRow) (api.Event, error) {
		var e api.Event
		err := row.Scan(&e.Seq, &e.At, &e.Kind, &e.Actor.Principal, &e.Actor.Agent, &e.Claim, &e.Task, &e.Scope, &e.Detail)
		e.At = e.At.UTC()
		return e, err
	}, `SELECT e.seq, e.at, e.kind, e.principal, e.agent, coalesce(c.id, ''), coalesce(c.task, ''), coalesce(c.scope, '[]'), e.detail
		FROM events e LEFT JOIN LATERAL (SELECT * FROM all_claims WHERE project_id = $1 AND seq = e.claim_seq LIMIT 1) c ON true
		WHERE e.project_id = $1 AND e.seq > $2 AND e.seq < $3 AND e.at >= $4 AND $5 IN ('', e.kind)
			AND ($6 = '' OR e.claim_seq = (SELECT seq FROM all_claims WHERE project_id + 0 = $1 AND id = $6))
			AND $7 IN ('', c.task) AND $8 IN ('', e.principal, c.principal)
		ORDER BY e.seq `+order+` LIMIT $9`, project, r.After, r.Before, r.Since, f.Kind, f.Claim, f.Task, f.Principal, r.Limit)
}
