//go:build unix

package faults

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/localpg"
	"github.com/overlane/overlane/internal/server/pgtest"
)

func runTool(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(filepath.Join(must(localpg.FindBinaries(t.Context()))(t), program), args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", program, err, &stderr)
	}
	return output
}

func expectRefusedUnharmed(t *testing.T, database, cause string) {
	t.Helper()
	// Each dump has a random key of its own on these lines.
	key := regexp.MustCompile(`(?m)^\\(un)?restrict .*`)
	dump := func() []byte { return key.ReplaceAll(runTool(t, "pg_dump", database), nil) }
	before := dump()
	s := launchServer(t, database, "127.0.0.1:0")
	if !strings.Contains(s.Refusal.Message, cause) {
		t.Fatalf("the server is at %q and says %q; want a refusal with %q", s.URL, s.Refusal.Message, cause)
	}
	if code := s.end(0); code != 1 {
		t.Errorf("exit code %d, want 1", code)
	}
	if !bytes.Equal(before, dump()) {
		t.Error("the refused database was changed")
	}
}

func TestLocksThatDoNotExcludeAreRefused(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	// Some databases that speak PostgreSQL's protocol have stubs like these.
	shadow(t, database, `
		CREATE FUNCTION public.pg_advisory_xact_lock(int, int) RETURNS void LANGUAGE sql AS '';
		CREATE FUNCTION public.pg_try_advisory_xact_lock(int, int) RETURNS boolean LANGUAGE sql AS 'SELECT true'`)
	expectRefusedUnharmed(t, database, "advisory locks do not exclude")
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	s := startServer(t, database)
	acquire(t, s.newProject(t, "shop"), "a.go", api.StateActive)
	s.end(syscall.SIGTERM)
	check(t,
		execute(t.Context(), database, `INSERT INTO overlane_db_version (version_id, is_applied) VALUES (9999, true)`))
	expectRefusedUnharmed(t, database, "schema version 9999")
}

// documentedFenceStep is the statement that operators are told to run after a restore.
func documentedFenceStep(t *testing.T) string {
	step := regexp.MustCompile(
		`UPDATE projects SET last_fence[^"]*`,
	).Find(must(os.ReadFile("../../docs/guarantees.md"))(t))
	if step == nil {
		t.Fatal("docs/guarantees.md no longer says how to move fences")
	}
	return string(step)
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	database, backup := pgtest.Database(t), filepath.Join(t.TempDir(), "overlane.dump")
	s := startServer(t, database)
	c := s.newProject(t, "shop")
	kept, queued := acquire(t, c, "a.go", api.StateActive), acquire(t, c, "a.go", api.StateQueued)
	runTool(t, "pg_dump", "--format=custom", "--file", backup, database)
	later := acquire(t, c, "b.go", api.StateActive)

	t.Run("as documented", func(t *testing.T) {
		restored := pgtest.Database(t)
		runTool(t, "pg_restore", "--single-transaction", "--dbname", restored, backup)
		runTool(t, "psql", restored, "-c", documentedFenceStep(t))
		c := startServer(t, restored).client("shop")
		_, err := c.Renew(t.Context(), later.ID, api.RenewRequest{Proof: later.proof})
		if failure, ok := errors.AsType[*api.Failure](err); !ok || failure.Cause.Code != api.CodeUnknownClaim {
			t.Errorf("renewing a claim made after the backup: %v", err)
		}
		kept.release(t, c)
		if next := awaitGrant(t, c, queued.ID)(); next.Fence <= later.Fence {
			t.Errorf("fence %d after the restore, but %d had been issued", next.Fence, later.Fence)
		}
	})

	t.Run("under a running server", func(t *testing.T) {
		runTool(t, "pg_restore", "--single-transaction", "--clean", "--dbname", database, backup)
		if again := acquire(t, c, "b.go", api.StateActive); again.Fence != later.Fence {
			t.Errorf("without the documented step, fence %d should be issued again; got %d", later.Fence, again.Fence)
		}
		runTool(t, "psql", database, "-c", documentedFenceStep(t))
		if moved := acquire(t, c, "c.go", api.StateActive); moved.Fence <= later.Fence+1 {
			t.Errorf("the server kept to the fences in its memory, and issued %d", moved.Fence)
		}
	})
}
