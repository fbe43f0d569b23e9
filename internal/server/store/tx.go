package store

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

// ProjectID is a project's key in the database.
type ProjectID int64

// Version identifies one state of a project. A board that was loaded at an equal version
// is current.
type Version struct {
	Project ProjectID
	// A restore or a failover can take a project back and then forward to the same event
	// number, but not without changing one of these two.
	started time.Time
	table   uint32

	LastEvent int64
}

// Follows reports whether this state grew out of the earlier one.
func (v Version) Follows(earlier Version) bool {
	return v.Project == earlier.Project && v.table == earlier.table && v.started.Equal(earlier.started) &&
		v.LastEvent >= earlier.LastEvent
}

// Tx is a transaction that holds one project's lock.
type Tx struct {
	Queries
	conn   *pgxpool.Conn
	name   string
	pooled bool

	// Version.Project is 0 when there is no such project.
	Version  Version
	Counters claim.Counters
	// Now is the database's time, read after the lock was taken.
	Now time.Time
	// ValidTokens is those of the tokens asked about that are neither revoked nor expired.
	ValidTokens []api.TokenID
	// Archived is those of the claims asked about that have left the board.
	Archived map[api.ClaimID]*claim.Claim
}

// The lock and the reads are separate statements under READ COMMITTED. In one statement,
// or at a higher isolation level, a waiter's snapshot would miss the last holder's commit.
const (
	beginSQL = `BEGIN ISOLATION LEVEL READ COMMITTED`
	// The timeout frees the lock of a server that froze while holding it. Left to choose,
	// Postgres plans the statements that take arrays anew on each run, which costs more
	// than running them; and a plan made while a table was small must not scan it later.
	// A grant that a crash can take back is worse than none, whatever the database's default.
	lockSQL = `SELECT set_config('idle_in_transaction_session_timeout', '15s', true),
		set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
		set_config('jit', 'off', true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END,
		pg_advisory_xact_lock(hashtextextended($1, 0))`
	// The + 0 keeps the planner to the index on id.
	readSQL = `SELECT id, pg_postmaster_start_time(), tableoid, last_event, last_seq, last_fence, overlane_now(),
			ARRAY(SELECT t.id FROM tokens t WHERE t.id = ANY($2) AND ` + tokenIsValid + `),
			ARRAY(SELECT to_json(h) FROM unnest($3::text[]) wanted,
				LATERAL (SELECT * FROM claim_history h WHERE h.id = wanted AND h.project_id + 0 = p.id LIMIT 1) h)
		FROM projects p WHERE name = $1`
	// Rows are found one key at a time. Given seq = ANY($2), a plan made for a small table
	// takes only project_id to the index, and reads the project's every row ever after.
	deleteSQL = `DELETE FROM claims WHERE ctid = ANY(ARRAY(
		SELECT (SELECT ctid FROM claims WHERE project_id = $1 AND seq = wanted LIMIT 1)
		FROM unnest($2::bigint[]) wanted))`
)

// Lock begins a transaction, waits for the project's lock, and reads in the same round
// trip all that the usual request needs. End it with Commit, and always Close it.
func (s *Store) Lock(ctx context.Context, project string, tokens []api.TokenID, claims []api.ClaimID) (*Tx, error) {
	conn, err := s.locks.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	tx := &Tx{Queries: Queries{db: conn}, conn: conn, name: project, pooled: s.pooled}
	var archived []claimRow
	batch := &pgx.Batch{}
	batch.Queue(beginSQL)
	batch.Queue(lockSQL, project)
	batch.Queue(readSQL, project, plain(tokens), plain(claims)).QueryRow(func(row pgx.Row) error {
		v := &tx.Version
		err := row.Scan(&v.Project, &v.started, &v.table, &v.LastEvent, &tx.Counters.Seq,
			&tx.Counters.Fence, &tx.Now, &tx.ValidTokens, &archived)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		return err
	})
	if err = conn.SendBatch(ctx, batch).Close(); err == nil {
		tx.Now = tx.Now.UTC()
		tx.Archived, err = claimsByID(archived)
	}
	if err != nil {
		tx.Close(ctx)
		return nil, err
	}
	return tx, nil
}

// rowsPerTrip bounds the memory of a commit, which may hold the expiry of a whole board.
const rowsPerTrip = 2000

// Commit stores a board's changes with their events and ends the transaction, usually in
// one round trip. With notify, it wakes the project's waiters on other servers.
func (tx *Tx) Commit(ctx context.Context, changes claim.Changes, counters claim.Counters, notify bool) error {
	batch := &pgx.Batch{}
	// Every changed claim has an event, so the claims run out no later than the events.
	claims := slices.Collect(maps.Values(changes.Claims))
	for events := range slices.Chunk(changes.Events, rowsPerTrip) {
		if batch.Len() > 0 {
			if err := tx.conn.SendBatch(ctx, batch).Close(); err != nil {
				return err
			}
			batch = &pgx.Batch{}
		}
		n := min(len(claims), rowsPerTrip)
		if err := tx.queueClaims(batch, claims[:n]); err != nil {
			return err
		}
		claims = claims[n:]
		tx.queueEvents(batch, events, counters)
	}
	// NOTIFY serialises commits across the whole cluster, so it is sent only when needed.
	if notify && !tx.pooled {
		batch.Queue(`SELECT pg_notify($1, $2)`, channel, tx.name)
	}
	batch.Queue(`COMMIT`)
	return tx.conn.SendBatch(ctx, batch).Close()
}

// Close rolls back unless Commit has run, and returns the connection.
func (tx *Tx) Close(ctx context.Context) {
	if tx.conn.Conn().PgConn().TxStatus() != 'I' {
		// If this fails too, the pool drops the connection, which also rolls back.
		_, _ = tx.conn.Exec(ctx, `ROLLBACK`)
	}
	tx.conn.Release()
}

func (tx *Tx) queueClaims(batch *pgx.Batch, claims []*claim.Claim) error {
	var (
		replaced       []int64
		kept, archived []claimRow
	)
	for _, c := range claims {
		if c.Seq <= tx.Counters.Seq {
			replaced = append(replaced, c.Seq)
		}
		if c.OnBoard() {
			kept = append(kept, rowOf(tx.Version.Project, c))
		} else {
			archived = append(archived, rowOf(tx.Version.Project, c))
		}
	}
	if len(replaced) > 0 {
		batch.Queue(deleteSQL, tx.Version.Project, replaced)
	}
	insert := func(sql string, rows []claimRow) error {
		if len(rows) == 0 {
			return nil
		}
		encoded, err := json.Marshal(rows)
		batch.Queue(sql, encoded)
		return err
	}
	return errors.Join(insert(`INSERT INTO claims SELECT * FROM json_populate_recordset(NULL::claims, $1)`, kept),
		insert(`INSERT INTO claim_history SELECT * FROM json_populate_recordset(NULL::claims, $1)`, archived))
}

func (tx *Tx) queueEvents(batch *pgx.Batch, events []claim.Event, counters claim.Counters) {
	n := len(events)
	at, claims := make([]time.Time, n), make([]int64, n)
	kinds, principals, agents, details := make([]string, n), make([]string, n), make([]string, n), make([]string, n)
	for i, e := range events {
		at[i], kinds[i], claims[i], details[i] = e.At, string(e.Kind), e.Claim, e.Detail
		principals[i], agents[i] = e.Actor.Principal, e.Actor.Agent
	}
	batch.Queue(`WITH counted AS (UPDATE projects
			SET last_event = $2 + cardinality($5::timestamptz[]), last_seq = $3, last_fence = $4 WHERE id = $1)
		INSERT INTO events SELECT $1, $2::bigint + n, at, kind, principal, agent, claim_seq, detail
		FROM unnest($5, $6::text[], $7::text[], $8::text[], $9::bigint[], $10::text[])
			WITH ORDINALITY AS e(at, kind, principal, agent, claim_seq, detail, n)`,
		int64(tx.Version.Project), tx.Version.LastEvent, counters.Seq, counters.Fence,
		at, kinds, principals, agents, claims, details)
	for _, e := range events {
		// Few events have these. As three more arrays above, they would cost every request.
		if tx.Version.LastEvent++; e.ScopeBefore != nil || e.Refused != nil || e.Branch != "" {
			batch.Queue(`UPDATE events SET scope_before = $3, refused = $4, branch = nullif($5, '')
				WHERE project_id = $1 AND seq = $2`,
				int64(tx.Version.Project), tx.Version.LastEvent, e.ScopeBefore, e.Refused, e.Branch)
		}
	}
}

// plain spares pgx its slow, reflecting path for slices of named strings.
func plain[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}
