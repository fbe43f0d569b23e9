package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/overlane/overlane/migrations"
)

// versionTable records the migrations applied. The first release used goose's default name,
// goose_db_version, which another program in the same database may use too.
const versionTable = "overlane_db_version"

// prepareVersionTable takes over the first release's record, or checks that a new one can be made.
func prepareVersionTable(ctx context.Context, db *sql.DB) error {
	var (
		exists, firstRelease, mayCreate bool
		role, schema                    string
	)
	err := db.QueryRowContext(ctx, `SELECT to_regclass('`+versionTable+`') IS NOT NULL,
			to_regclass('goose_db_version') IS NOT NULL AND to_regprocedure('overlane_now()') IS NOT NULL,
			coalesce(has_schema_privilege(current_schema(), 'CREATE'), false),
			quote_ident(current_user), coalesce(quote_ident(current_schema()), '')`).
		Scan(&exists, &firstRelease, &mayCreate, &role, &schema)
	switch {
	case err != nil || exists:
		return err
	case schema == "":
		return fmt.Errorf("the role %[1]s can use no schema of its search_path; have the database's owner run: "+
			"CREATE SCHEMA AUTHORIZATION %[1]s; or: GRANT USAGE, CREATE ON SCHEMA public TO %[1]s", role)
	case !mayCreate:
		return fmt.Errorf("the role %[1]s may not create tables in the schema %[2]s; have the database's owner run: "+
			"GRANT CREATE ON SCHEMA %[2]s TO %[1]s", role, schema)
	case firstRelease:
		// Statements sent together are one transaction.
		_, err = db.ExecContext(ctx, `CREATE TABLE `+versionTable+` (LIKE goose_db_version INCLUDING ALL);
			INSERT INTO `+versionTable+` (version_id, is_applied, tstamp)
				SELECT version_id, is_applied, tstamp FROM goose_db_version ORDER BY id;`+markAsNewer())
	}
	return err
}

// markAsNewer is the SQL that makes the first release, which looks only in its own table, refuse the database.
func markAsNewer() string {
	return fmt.Sprintf(`INSERT INTO goose_db_version (version_id, is_applied)
		SELECT %d, true WHERE NOT EXISTS (SELECT FROM goose_db_version WHERE version_id > 1)`, migrations.Latest())
}

// TurnAwayFirstRelease has the first release say that this database is too new for it, where it would try
// to create its tables. It takes goose's default name, so it is for a database that no other program uses.
func (s *Store) TurnAwayFirstRelease(ctx context.Context) error {
	_, err := s.exec(ctx, `CREATE TABLE IF NOT EXISTS goose_db_version (LIKE `+versionTable+` INCLUDING ALL)`)
	if err == nil {
		_, err = s.exec(ctx, markAsNewer())
	}
	return err
}
