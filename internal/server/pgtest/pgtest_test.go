package pgtest

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func TestMain(m *testing.M) { os.Exit(Wrap(m).Run()) }

const createClock = `CREATE FUNCTION overlane_now() RETURNS timestamptz LANGUAGE sql VOLATILE AS 'SELECT clock_timestamp()'`

func TestAdvanceAddsUpInOneDatabaseOnly(t *testing.T) {
	moved, still := Database(t), Database(t)
	ahead := map[string]func() time.Duration{}
	for _, database := range []string{moved, still} {
		conn, err := pgx.Connect(t.Context(), database)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		if _, err := conn.Exec(t.Context(), createClock); err != nil {
			t.Fatal(err)
		}
		ahead[database] = func() time.Duration {
			var now, wall time.Time
			if err := conn.QueryRow(t.Context(), "SELECT overlane_now(), clock_timestamp()").Scan(&now,
				&wall); err != nil {
				t.Fatal(err)
			}
			return now.Sub(wall).Round(time.Minute)
		}
		ahead[database]() // the statement is now prepared, with the old clock inlined
	}

	Advance(t, moved, 400*24*time.Hour)
	var moves sync.WaitGroup
	for range 8 {
		moves.Go(func() {
			if err := AdvanceClock(t.Context(), moved, time.Hour); err != nil {
				t.Error(err)
			}
		})
	}
	moves.Wait()
	if got, want := ahead[moved](), (400*24+8)*time.Hour; got != want {
		t.Errorf("the moved clock is %v ahead, want %v", got, want)
	}
	if got := ahead[still](); got != 0 {
		t.Errorf("the other database's clock is %v ahead", got)
	}
}

func TestAdvanceNeedsAClock(t *testing.T) {
	err := AdvanceClock(t.Context(), Database(t), time.Hour)
	if err == nil || !strings.Contains(err.Error(), "overlane_now") {
		t.Errorf("got %v, want an error that names the missing function", err)
	}
}
