package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/policy"
)

// Project is a project's own row.
type Project struct {
	ID ProjectID
	api.Project
}

func (q Queries) projects(ctx context.Context, where string, args ...any) ([]Project, error) {
	return collect(ctx, q, func(row pgx.CollectableRow) (Project, error) {
		var p Project
		err := row.Scan(&p.ID, &p.Name, &p.Provider, &p.WebhookSecret, &p.CreatedAt)
		p.CreatedAt = p.CreatedAt.UTC()
		return p, err
	}, `SELECT id, name, provider, webhook_secret, created_at FROM projects `+where, args...)
}

// Projects lists every project, by name.
func (q Queries) Projects(ctx context.Context) ([]Project, error) {
	return q.projects(ctx, `ORDER BY name`)
}

// Project finds a project by name.
func (q Queries) Project(ctx context.Context, name string) (Project, error) {
	return one(q.projects(ctx, `WHERE name = $1`, name))
}

// CreateProject makes a project with the default policy, unless the name is taken.
func (q Queries) CreateProject(
	ctx context.Context, name string, c api.Connection, by api.Actor,
) (created bool, err error) {
	return q.exec(ctx, `WITH made AS (
			INSERT INTO projects (name, provider, webhook_secret, policy, last_event) VALUES ($1, $2, $3, $4, 1)
			ON CONFLICT (name) DO NOTHING RETURNING id, created_at)
		INSERT INTO events SELECT id, 1, created_at, $5, $6, $7, 0, 'created' FROM made`,
		name, c.Provider, c.WebhookSecret, policy.Default(), api.EventProject, by.Principal, by.Agent)
}

// Connect changes the project's provider.
func (tx *Tx) Connect(ctx context.Context, c api.Connection) error {
	_, err := tx.exec(ctx, `UPDATE projects SET provider = $2, webhook_secret = $3 WHERE id = $1`,
		tx.Version.Project, c.Provider, c.WebhookSecret)
	return err
}

// DeleteProject removes the project with all that belongs to it.
func (tx *Tx) DeleteProject(ctx context.Context) error {
	_, err := tx.exec(ctx, `WITH
		live AS (DELETE FROM claims WHERE project_id = $1),
		ended AS (DELETE FROM claim_history WHERE project_id = $1),
		activity AS (DELETE FROM events WHERE project_id = $1),
		activity_index AS (DELETE FROM event_index WHERE project_id = $1),
		evidence AS (DELETE FROM checks WHERE project_id = $1)
		DELETE FROM projects WHERE id = $1`, tx.Version.Project)
	return err
}

// Settings loads the project's policy and rules.
func (tx *Tx) Settings(ctx context.Context) (settings policy.Settings, err error) {
	var rules []api.Rule
	if err = tx.db.QueryRow(ctx, `SELECT policy, rules FROM projects WHERE id = $1`, tx.Version.Project).
		Scan(&settings.Policy, &rules); err != nil {
		return settings, err
	}
	settings.Rules, err = policy.NewRules(rules)
	return settings, err
}

// SaveSettings stores the project's policy and rules.
func (tx *Tx) SaveSettings(ctx context.Context, settings policy.Settings) error {
	_, err := tx.exec(ctx, `UPDATE projects SET policy = $2, rules = $3 WHERE id = $1`,
		tx.Version.Project, settings.Policy, settings.Rules.List())
	return err
}

// FirstDelivery records a webhook delivery, and reports whether it is new.
func (tx *Tx) FirstDelivery(ctx context.Context, hash []byte) (bool, error) {
	return tx.exec(ctx, `INSERT INTO deliveries (project_id, hash) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		tx.Version.Project, hash)
}
