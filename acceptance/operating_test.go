//go:build unix

package acceptance

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/server/localpg"
	"github.com/overlane/overlane/internal/server/pgtest"
)

// says holds a command's output, on either stream, to some phrases.
func (out output) says(t *testing.T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(out.stdout+out.stderr, phrase) {
			t.Errorf("it did not say %q:\n%s%s", phrase, out.stdout, out.stderr)
		}
	}
}

// writeProgram writes through a child, so that no other test's fork holds the file open when it is run.
func writeProgram(t *testing.T, path, content string) {
	t.Helper()
	write := exec.Command("sh", "-c", `cat > "$0" && chmod 755 "$0"`, path)
	write.Stdin = strings.NewReader(content)
	check(t, write.Run())
}

func runSQL(t *testing.T, database, statements string) {
	t.Helper()
	db, err := pgx.Connect(t.Context(), database)
	check(t, err)
	defer db.Close(t.Context())
	_, err = db.Exec(t.Context(), statements)
	check(t, err)
}

// awaitExit waits for a server that is not this process's child, which nobody may have reaped yet.
func awaitExit(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(40 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if syscall.Kill(pid, 0) != nil || strings.Contains(string(status), "zombie") {
			return
		}
	}
	t.Fatalf("the server %d still runs", pid)
}

func TestTheLocalServerIgnoresTheUsersPostgresAndFollowsItsDirectory(t *testing.T) {
	u, _ := newUser(t)
	u = u.with("PGSSLMODE=verify-full", "PGUSER=alice", "PGOPTIONS=-c search_path=nowhere", "PGSERVICE=absent",
		"PGREQUIREAUTH=scram-sha-256", "PGTARGETSESSIONATTRS=standby", "PGDATA=/nowhere", "PGPORT=1")
	held, first := u.acquire(0, "a.go"), u.serverPID()

	state, movedState := u.local.Path(".."), u.local.Path("..")+"-moved"
	check(t, os.Rename(state, movedState))
	moved := u.with("OVERLANE_HOME=" + movedState)
	t.Cleanup(func() { _, _ = home.Dir(movedState).Local().Stop(context.Background()) })
	moved.run(0, "claim", "renew", "--claim", string(held.ID))
	awaitExit(t, first)
	moved.run(0, "claim", "renew", "--claim", string(held.ID))

	second := moved.serverPID()
	check(t, os.Rename(movedState, state+"-deleted"))
	_ = os.RemoveAll(state + "-deleted") // The server may still be adding files.
	moved.acquire(0, "a.go", "--agent", "other")
	third := moved.serverPID()
	awaitExit(t, second)
	if moved.serverPID() != third {
		t.Error("the old server took the new one down with it")
	}
}

func TestUpgradeCarriesTheDataOverAndKeepsTheOldCopy(t *testing.T) {
	u, _ := newUser(t)
	held := u.acquire(0, "a.go")
	u.run(0, "server", "stop")

	// Only one Postgres need be installed: the newer one is the same, but for the version that it gives.
	installed, err := localpg.FindBinaries(t.Context())
	check(t, err)
	newer, err := os.MkdirTemp("/tmp", "newer-postgres-") // where the account that root borrows can reach it
	check(t, err)
	defer os.RemoveAll(newer)
	script := fmt.Sprintf(`case "$1" in --version) echo 'postgres (PostgreSQL) 99.0'; exit;; esac
		exec '%s'/"${0##*/}" "$@"`, installed)
	install := func(program, script string) { writeProgram(t, filepath.Join(newer, program), "#!/bin/sh\n"+script) }
	for _, program := range []string{"postgres", "initdb", "pg_dump"} {
		install(program, script)
	}
	check(t, os.Chmod(newer, 0o755))
	replaced := u.with("OVERLANE_POSTGRES_BIN=" + newer)
	replaced.run(1, "claim", "list").says(t, "is PostgreSQL 99", "next: overlane server upgrade")

	install("pg_restore", "echo no room; exit 1")
	replaced.run(1, "server", "upgrade").says(t, "the data is as it was", "no room")
	replaced.run(1, "server", "upgrade", "--from", newer).says(t, "--from", "needed once more")
	u.run(0, "claim", "renew")

	install("pg_restore", script)
	oldCopy := u.local.Path("postgres.before-upgrade")
	replaced.run(0, "server", "upgrade").says(t, "to 99", oldCopy)
	_, err = os.Stat(filepath.Join(oldCopy, "cluster", "data", "PG_VERSION"))
	check(t, err)

	// An upgrade that is killed between its last two renames is finished by the next start.
	check(t, os.Rename(u.local.Path("postgres"), u.local.Path("postgres.upgraded")))
	if next := u.acquire(6, "a.go", "--agent", "other"); u.state(held.ID) != api.StateActive || next.Seq != held.Seq+1 {
		t.Errorf("after the upgrade came %+v", next)
	}
}

func TestAWaitingCommandShowsTheDownload(t *testing.T) {
	u, _ := newUser(t)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(5<<20))
		_, _ = w.Write(make([]byte, 5<<20))
	}))
	defer mirror.Close()
	// Data of a version that is not installed leads to a download, as no Postgres at all does.
	u = u.with("OVERLANE_POSTGRES_BIN=", "OVERLANE_POSTGRES_MIRROR="+mirror.URL)
	var out output
	for major := 15; major <= 18 && !strings.Contains(out.stderr, "downloading"); major++ {
		check(t, home.WritePrivate(u.local.Path("postgres", "cluster", "data", "PG_VERSION"), fmt.Sprint(major)))
		out = u.run(1, "claim", "list")
	}
	out.says(t, "note: found no PostgreSQL to use; downloading", "theseus-rs", "note: downloaded 4 of 5 MB", "SHA-256")
}

func TestAFullDiskIsNamedAtOnceAndFailsDoctor(t *testing.T) {
	u, _ := newUser(t)
	database := pgtest.Database(t)
	u = u.onTeam(database)
	u.run(0, "project", "create")
	// The sequence counts the tries, because no rollback takes it back.
	runSQL(t, database, `CREATE SEQUENCE tries;
		CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('tries') = 1 THEN RAISE disk_full USING MESSAGE = 'could not extend file'; END IF;
			RETURN NEW; END $$;
		CREATE TRIGGER no_room BEFORE INSERT ON claims FOR EACH ROW EXECUTE FUNCTION no_room()`)
	u.run(1, "claim", "acquire", "a.go").says(t, "disk of the server's database is full")
	u.run(1, "doctor").says(t, "disk full")
	u.acquire(0, "a.go")
	u.run(0, "doctor")
}

func TestAWronglyPastedTokenIsCalledThat(t *testing.T) {
	u, _ := newUser(t)
	u = u.onNewTeam()
	token := strings.TrimSpace(u.run(0, "token", "create", "--for", "pat").stdout)
	for pasted, flaw := range map[string]string{
		`"` + token + `"`: "quotes", "'" + token + "'": "quotes", "Bearer " +
			"" + token: `"Bearer "`, "TOKEN=" + token: "other text",
		token[:30]: "too short", "${TOKEN}": "not expanded", "tok_abcdefgh": "a token's id",
	} {
		out := u.with("OVERLANE_TOKEN="+pasted).run(4, "claim", "list")
		if out.says(t, "a token's shape", flaw); strings.Contains(out.stderr, token[:20]) {
			t.Errorf("the token was repeated: %s", out.stderr)
		}
	}
	u.with("OVERLANE_TOKEN="+token[:len(token)-1]+"0").run(4, "claim", "list").says(t, "unknown, revoked or expired")
}

func TestADatabaseThatIsSharedOrRestricted(t *testing.T) {
	u, _ := newUser(t)
	database := pgtest.Database(t)
	serve := []string{"serve", "--listen", "127.0.0.1:0", "--database-url"}
	runSQL(t, database, `CREATE ROLE restricted; CREATE TABLE tokens ();
		CREATE TABLE goose_db_version (id serial, version_id bigint, is_applied boolean, tstamp timestamp);
		INSERT INTO goose_db_version (version_id, is_applied) VALUES (0, true), (20240101, true)`)
	restricted := database + "&role=restricted"
	u.run(1, append(serve, restricted)...).says(t, "GRANT CREATE ON SCHEMA public TO restricted")

	runSQL(t, database, `GRANT CREATE ON SCHEMA public TO restricted`)
	u.run(1, append(serve, restricted)...).says(t, "another program's table", "search_path=overlane")

	runSQL(t, database, `CREATE SCHEMA overlane AUTHORIZATION restricted`)
	u.onTeam(restricted+"&search_path=overlane").run(0, "project", "create")

	runSQL(t, database, `DROP TABLE public.tokens`)
	u.onTeam(restricted).run(0, "project", "create")
	runSQL(t, database, `DO $$ BEGIN ASSERT (SELECT count(*) FROM public.goose_db_version) = 2; END $$`)
}

func TestACodeMapOfFiftyThousandDirectories(t *testing.T) {
	const directories = 50_000
	u, repo := newUser(t)
	u = u.onNewTeam()
	// Only git's index has the files, as in a sparse checkout, which spares the test making them.
	var entries strings.Builder
	blob := repo.Rev("HEAD:a.go")
	for i := range directories {
		fmt.Fprintf(&entries, "100644 %s\tservices/team%d/component%d/index.ts\n", blob, i%100, i)
	}
	_, err := repo.Try(entries.String(), "update-index", "--index-info")
	check(t, err)
	u.run(0, "module", "index").says(t, "50101 modules")
	if got := u.acquire(0, "--module", "component49999").Scope[0].Pattern; got != "services/team99/component49999" {
		t.Errorf("claimed %s", got)
	}
	repo.Write(gittest.Files{"export.json": u.run(0, "project", "export").stdout})
	u.run(0, "project", "import", "export.json")
}
