package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/overlane/overlane/migrations"
)

// The two-key form of an advisory lock never collides with the projects' one-key locks.
const migrationLock = "(1870030194, 1)"

// migrate holds its lock in a transaction of its own while goose works beside it,
// because goose's session lock does not hold behind a transaction pooler.
func migrate(ctx context.Context, config *pgx.ConnConfig) error {
	db := stdlib.OpenDB(*config)
	defer db.Close()
	guard, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer guard.Rollback() //nolint:errcheck // It wrote nothing; ending it frees the lock.
	if _, err := guard.ExecContext(ctx, "SELECT pg_advisory_xact_lock"+migrationLock); err != nil {
		return fmt.Errorf("this database has no working advisory locks, which Overlane needs: %w", err)
	}
	if err := checkFitness(ctx, db); err != nil {
		return err
	}
	if err := prepareVersionTable(ctx, db); err != nil {
		return err
	}

	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName(versionTable))
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the schema version: %w", err)
	}
	if current > known {
		return fmt.Errorf("the database has schema version %d, and this overlane knows only up to %d: "+
			"upgrade overlane; nothing was changed", current, known)
	}
	if _, err := provider.Up(ctx); sqlState(err) == duplicateTable {
		return fmt.Errorf("another program's table has the name of one of Overlane's (%w); "+
			"give Overlane a database of its own, or a schema: run CREATE SCHEMA overlane, "+
			"and add search_path=overlane to the database URL", err)
	} else if err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	return nil
}

// checkFitness runs on a second connection while the migration lock is held.
func checkFitness(ctx context.Context, db *sql.DB) error {
	const oldestPostgres = 15
	var (
		tookHeldLock bool
		encoding     string
		major        int
	)
	err := db.QueryRowContext(ctx, "SELECT pg_try_advisory_xact_lock"+migrationLock+
		", current_setting('server_encoding'), current_setting('server_version_num')::int / 10000").
		Scan(&tookHeldLock, &encoding, &major)
	switch {
	case err != nil:
		return fmt.Errorf("checking the database: %w", err)
	case tookHeldLock:
		return errors.New("this database's advisory locks do not exclude each other, so it could grant a path twice; " +
			"use PostgreSQL itself, through one primary")
	case major < oldestPostgres:
		return fmt.Errorf("this is PostgreSQL %d; Overlane needs %d or later", major, oldestPostgres)
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		return fmt.Errorf("the database's encoding is %s, which cannot hold every path; "+
			"create it with ENCODING 'UTF8'", encoding)
	}
	return nil
}
