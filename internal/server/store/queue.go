package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/internal/queue"
)

type namedRecord[T any] struct {
	Name   string
	Record T
}

func recordsByName[T any](ctx context.Context, q Queries, sql string, args ...any) (map[string]T, error) {
	found, err := collect(ctx, q, pgx.RowToStructByPos[namedRecord[T]], sql, args...)
	records := make(map[string]T, len(found))
	for _, row := range found {
		records[row.Name] = row.Record
	}
	return records, err
}

func saveRecords[T any](ctx context.Context, tx *Tx, table string, records map[string]T) error {
	if len(records) == 0 {
		return nil
	}
	_, err := tx.exec(ctx, `INSERT INTO `+table+` (project_id, name, record) SELECT $1, key, value FROM jsonb_each($2)
		ON CONFLICT (project_id, name) DO UPDATE SET record = excluded.record, updated_at = DEFAULT`,
		tx.Version.Project, records)
	return err
}

// QueueRecords returns what the queue keeps about some branches.
func (tx *Tx) QueueRecords(ctx context.Context, names []string) (map[string]queue.Record, error) {
	return recordsByName[queue.Record](ctx, tx.Queries, `SELECT name, record FROM unnest($2::text[]) wanted,
		LATERAL (SELECT * FROM queue_branches WHERE project_id = $1 AND name = wanted LIMIT 1) b`,
		tx.Version.Project, names)
}

// SaveQueueRecords stores records by their branches' names.
func (tx *Tx) SaveQueueRecords(ctx context.Context, records map[string]queue.Record) error {
	return saveRecords(ctx, tx, "queue_branches", records)
}

// QueueBases returns what the queue keeps about each of a project's bases.
func (q Queries) QueueBases(ctx context.Context, project ProjectID) (map[string]queue.Base, error) {
	return recordsByName[queue.Base](ctx, q, `SELECT name, record FROM queue_bases WHERE project_id = $1`, project)
}

// SaveQueueBase stores one.
func (tx *Tx) SaveQueueBase(ctx context.Context, name string, base queue.Base) error {
	return saveRecords(ctx, tx, "queue_bases", map[string]queue.Base{name: base})
}

// ProjectsWithQueues names the projects that have had a lander or a pause.
func (q Queries) ProjectsWithQueues(ctx context.Context) ([]string, error) {
	return collect(ctx, q, pgx.RowTo[string],
		`SELECT name FROM projects WHERE id IN (SELECT project_id FROM queue_bases) ORDER BY name`)
}

// LandedLately names the branches that the queue shows as landed.
func (tx *Tx) LandedLately(ctx context.Context) ([]string, error) {
	return collect(ctx, tx.Queries, pgx.RowTo[string],
		`SELECT name FROM branches WHERE project_id = $1 AND landed_at > '0001-01-01Z' AND landed_at > $2`,
		tx.Version.Project, tx.Now.Add(-queue.ShowLandedFor))
}
