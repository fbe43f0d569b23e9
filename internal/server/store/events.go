package store

import (
	"context"
	"sort"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

// nextScopeChange joins the claim c to its first change of scope after an event, which is given as SQL.
func nextScopeChange(event string) string {
	return ` LEFT JOIN LATERAL (SELECT seq, scope_before FROM events WHERE project_id = $1 AND claim_seq = c.seq
		AND seq > ` + event + ` AND scope_before IS NOT NULL ORDER BY seq LIMIT 1) change ON true `
}

// logSQL is the events of the project $1 with $2 < seq < $3, each with what its claim or refusal was
// then. A scope can be large, and events with one scope_key have the same, so it need be read only once.
var logSQL = `SELECT e.seq, e.at, e.kind, e.principal, e.agent, e.detail, coalesce(c.id, '') AS claim,
		coalesce(c.principal, CASE WHEN e.refused IS NULL THEN '' ELSE e.principal END) AS holder,
		coalesce(c.agent, CASE WHEN e.refused IS NULL THEN '' ELSE e.agent END) AS holder_agent,
		coalesce(c.task, e.refused->>'task', '') AS task,
		coalesce(change.scope_before, c.scope, e.refused->'scope', '[]') AS scope,
		coalesce(change.seq, -c.seq, e.seq) AS scope_key, coalesce(e.branch, '') AS branch
	FROM events e
		LEFT JOIN LATERAL (SELECT * FROM all_claims WHERE project_id = $1 AND seq = e.claim_seq LIMIT 1) c ON true` +
	nextScopeChange(`e.seq`) + `WHERE e.project_id = $1 AND e.seq > $2 AND e.seq < $3`

// EventRange bounds a page of events: those with After < seq < Before.
type EventRange struct {
	After, Before int64
	NewestFirst   bool
	Limit         int
}

// Events returns a page of the activity log. It applies the filter's kind, claim, task,
// principal and brevity, by reading through the range.
func (q Queries) Events(
	ctx context.Context, project ProjectID, r EventRange, f api.ActivityFilter,
) ([]api.Event, error) {
	order := `ASC`
	if r.NewestFirst {
		order = `DESC`
	}
	leftOut := []string{}
	if f.Brief {
		leftOut = []string{string(api.EventChecked), string(api.EventMoved), string(api.EventLander)}
	}
	scopes := map[int64][]api.Scope{}
	return collect(ctx, q, func(row pgx.CollectableRow) (e api.Event, err error) {
		var scopeKey int64
		err = row.Scan(&e.Seq, &e.At, &e.Kind, &e.Actor.Principal, &e.Actor.Agent, &e.Detail,
			&e.Claim, &e.Holder.Principal, &e.Holder.Agent, &e.Task, &e.Branch, &scopeKey, &e.Scope)
		if e.Scope != nil {
			scopes[scopeKey] = claim.ScopeInLog(e.Scope)
		}
		e.At, e.Scope = e.At.UTC(), scopes[scopeKey]
		return e, err
	}, `SELECT seq, at, kind, principal, agent, detail, claim, holder, holder_agent, task, branch, scope_key,
			CASE row_number() OVER (PARTITION BY scope_key ORDER BY seq `+order+`) WHEN 1 THEN scope END
		FROM (SELECT * FROM (`+logSQL+`) e
			WHERE $4 IN ('', kind) AND kind <> ALL($9) AND $5 IN ('', claim) AND ($6 = '' OR task ~ $6)
				AND ($7 = '' OR principal ~ $7 OR holder ~ $7)
			ORDER BY seq `+order+` LIMIT $8) page
		ORDER BY seq `+order, project, r.After, r.Before, f.Kind, f.Claim,
		inAnyCase(f.Task), inAnyCase(f.Principal), r.Limit, leftOut)
}

// EventsBefore returns the number of the last event, up to last, that happened before a time.
// It finds it by halving: a transaction logs what fell due first, so events are in order of time.
func (q Queries) EventsBefore(ctx context.Context, project ProjectID, last int64, t time.Time) (_ int64, err error) {
	found := sort.Search(int(last), func(after int) (reached bool) {
		if err == nil {
			// An event that has been pruned is older than any that is left.
			err = q.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM events
				WHERE project_id = $1 AND seq = $2 AND at >= $3)`, project, after+1, t).Scan(&reached)
		}
		return reached
	})
	return int64(found), err
}
