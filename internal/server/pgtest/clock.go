package pgtest

import (
	"context"
	"fmt"
	"testing"
	"time"
)

// advance writes the offset into the function, which PostgreSQL then replans in
// every session, and keeps the sum in its comment. The cast fails where the
// schema has no clock to move.
const advance = `DO $$
DECLARE total bigint;
BEGIN
	LOCK TABLE pg_description IN EXCLUSIVE MODE;
	total := coalesce(obj_description('overlane_now()'::regprocedure, 'pg_proc')::bigint, 0) + (%d);
	EXECUTE format('COMMENT ON FUNCTION overlane_now() IS %%L', total);
	EXECUTE format('CREATE OR REPLACE FUNCTION overlane_now() RETURNS timestamptz LANGUAGE sql VOLATILE AS %%L',
		format('SELECT clock_timestamp() + interval %%L', total || ' microseconds'));
END $$`

// Advance moves a migrated database's clock, overlane_now(), by d.
func Advance(t testing.TB, url string, d time.Duration) {
	t.Helper()
	if err := AdvanceClock(t.Context(), url, d); err != nil {
		t.Fatal(err)
	}
}

// AdvanceClock is Advance where there is no testing.TB. Moves add up, also
// across processes, and hold for connections that are already open.
func AdvanceClock(ctx context.Context, url string, d time.Duration) error {
	if err := execute(ctx, url, fmt.Sprintf(advance, d.Microseconds())); err != nil {
		return fmt.Errorf("moving the database's clock: %w", err)
	}
	return nil
}
