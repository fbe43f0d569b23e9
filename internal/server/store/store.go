// Package store holds all of Overlane's SQL: the schema's migration, the project lock
// and notifications. It is the only user of pgx.
//
// A request must not get slower as a table grows, whenever its plan was made. Two idioms see to that:
//
//   - "project_id + 0 = $1" keeps the planner off the indexes that start with project_id, which would read the whole
//     project. The indexes meant for such a query have that same expression.
//   - "unnest($2) wanted, LATERAL (… LIMIT n)" looks keys up one at a time. The LIMIT, or OFFSET 0, keeps the planner
//     from turning it into a join.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrNotFound says that the row asked for does not exist.
var ErrNotFound = errors.New("not found")

const (
	defaultLockConnections = 12
	readConnections        = 4
	connectTimeout         = 5 * time.Second
	pingTimeout            = 2 * time.Second
)

// Store is a connection pool to one Overlane database.
type Store struct {
	Queries
	// Transactions under a project lock have their own pool, so slow reads cannot delay a grant.
	locks, reads *pgxpool.Pool
	// pooled is set behind a pooler, where no session state outlives a transaction.
	pooled bool
}

// Queries is the SQL that runs alike on the pool and within a project's transaction.
type Queries struct {
	db interface {
		Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
		Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
		QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	}
}

// Open connects, checks that the database is fit for use, and migrates it.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("reading the database URL: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultLockConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// After a failover, connections to the old primary may fall silent instead of closing.
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)
	s := &Store{}
	if s.pooled, err = behindPooler(ctx, config.ConnConfig); err != nil {
		return nil, fmt.Errorf("connecting to the database: %w", err)
	}
	if s.pooled {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	if err := migrate(ctx, config.ConnConfig); err != nil {
		return nil, err
	}
	if s.locks, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	config = config.Copy()
	config.MaxConns = readConnections
	// Reads are few and their filters vary, so each is planned for its arguments and today's tables.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	if s.reads, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		s.locks.Close()
		return nil, err
	}
	s.db = s.reads
	return s, nil
}

// behindPooler relies on a pooler making up the process id that it announces.
func behindPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var backend uint32
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&backend)
	return backend != conn.PgConn().PID(), err
}

// Close waits for the queries under way and disconnects.
func (s *Store) Close() {
	s.locks.Close()
	s.reads.Close()
}

// Now reads the database's clock.
func (q Queries) Now(ctx context.Context) (now time.Time, err error) {
	err = q.db.QueryRow(ctx, "SELECT overlane_now()").Scan(&now)
	return now.UTC(), err
}

// PostgreSQL's codes for the errors that have a remedy of their own.
const (
	diskFull       = "53100"
	duplicateTable = "42P07"
)

// sqlState is the code of an error from the database, or "".
func sqlState(err error) string {
	if rejected, ok := errors.AsType[*pgconn.PgError](err); ok {
		return rejected.Code
	}
	return ""
}

// DiskFull reports whether the database had no room for a write.
func DiskFull(err error) bool { return sqlState(err) == diskFull }

// Transient reports whether trying again may help: whether the error is anything other
// than the database rejecting the statement itself.
func Transient(err error) bool {
	state := sqlState(err)
	if state == "" {
		return true
	}
	switch state[:2] {
	case "08", "25", "40", "53", "55", "57", "58": // connection, standby, rollback, resources, lock, shutdown, system
		return true
	}
	return false
}

func collect[T any](ctx context.Context, q Queries, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := q.db.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.AppendRows([]T{}, rows, scan)
}

func one[T any](found []T, err error) (T, error) {
	var none T
	if err != nil {
		return none, err
	}
	if len(found) == 0 {
		return none, ErrNotFound
	}
	return found[0], nil
}

// exec runs a statement and reports whether it touched a row.
func (q Queries) exec(ctx context.Context, sql string, args ...any) (bool, error) {
	tag, err := q.db.Exec(ctx, sql, args...)
	return tag.RowsAffected() > 0, err
}

func utc(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}
