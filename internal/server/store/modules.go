package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
)

func (q Queries) modules(ctx context.Context, where string, args ...any) ([]api.Module, error) {
	return collect(ctx, q, pgx.RowToStructByPos[api.Module], `SELECT DISTINCT ON (name) name, aliases, kind, scope
		FROM modules WHERE project_id = $1 `+where+` ORDER BY name, indexed`, args...)
}

// Modules returns the code map, by name.
func (q Queries) Modules(ctx context.Context, project ProjectID) ([]api.Module, error) {
	return q.modules(ctx, ``, project)
}

// ModulesCalled returns the modules that have one of the names, or have it as an alias.
func (q Queries) ModulesCalled(ctx context.Context, project ProjectID, names []string) ([]api.Module, error) {
	return q.modules(ctx, `AND (name = ANY($2) OR aliases && $2)`, project, names)
}

// PutModules adds modules, replacing those of the same name and origin.
func (tx *Tx) PutModules(ctx context.Context, modules []api.Module) error {
	_, err := tx.exec(ctx, `INSERT INTO modules SELECT $1, name, kind <> $3, kind, aliases, scope
		FROM json_to_recordset($2) AS m(name text, kind text, aliases text[], scope jsonb)
		ON CONFLICT (project_id, name, indexed) DO UPDATE
		SET kind = excluded.kind, aliases = excluded.aliases, scope = excluded.scope`,
		tx.Version.Project, modules, api.ModuleSet)
	return err
}

// ClearModules removes the indexed modules and, with all, those that were set too.
func (tx *Tx) ClearModules(ctx context.Context, all bool) error {
	_, err := tx.exec(ctx, `DELETE FROM modules WHERE project_id = $1 AND (indexed OR $2)`, tx.Version.Project, all)
	return err
}

// RemoveModule removes the entry that a name stands for, and reports whether there was one.
func (tx *Tx) RemoveModule(ctx context.Context, name string) (bool, error) {
	return tx.exec(ctx, `DELETE FROM modules WHERE project_id = $1 AND name = $2
		AND indexed = (SELECT bool_and(indexed) FROM modules WHERE project_id = $1 AND name = $2)`,
		tx.Version.Project, name)
}
