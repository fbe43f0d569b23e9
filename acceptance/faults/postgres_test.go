//go:build unix

package faults

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/internal/server/localpg"
)

// postgres is a cluster that a test may stop and crash. Its relay keeps one address.
type postgres struct {
	*relay
	options localpg.Options
	cluster *localpg.Cluster
}

// openDir is a temporary directory that the account which root lends to PostgreSQL can read.
func openDir(t *testing.T) string {
	dir := must(os.MkdirTemp("/tmp", "overlane-faults-"))(t)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}

func newPostgres(t *testing.T, settings map[string]string) *postgres {
	must(localpg.FindBinaries(t.Context()))(t) // Start would download them.
	access := filepath.Join(openDir(t), "pg_hba.conf")
	check(t, os.WriteFile(access, []byte("local all all trust\nlocal replication all trust\n"), 0o644))
	// A killed process loses nothing that it has written, so fsync would only cost time.
	p := &postgres{relay: newRelay(t), options: localpg.Options{
		Dir: t.TempDir(), Settings: map[string]string{"fsync": "off", "max_connections": "100", "hba_file": access},
	}}
	maps.Copy(p.options.Settings, settings)
	t.Cleanup(func() {
		if p.cluster != nil {
			check(t, p.cluster.Stop())
		}
	})
	return p
}

func (p *postgres) start(t *testing.T) {
	t.Helper()
	p.cluster = must(localpg.Start(t.Context(), p.options))(t)
	p.leadTo(socketOf(t, p.cluster.URL()))
}

func socketOf(t *testing.T, database string) string {
	query := must(url.Parse(database))(t).Query()
	return filepath.Join(query.Get("host"), ".s.PGSQL."+query.Get("port"))
}

func (p *postgres) url() string {
	return "postgres://overlane@" + p.Addr().String() + "/postgres?sslmode=disable"
}

func (p *postgres) dataPath(name string) string {
	return filepath.Join(p.options.Dir, "cluster", "data", name)
}

// crash ends every process of the cluster at once, with no checkpoint and no flush.
func (p *postgres) crash(t *testing.T) {
	var postmaster int
	must(fmt.Sscan(string(must(os.ReadFile(p.dataPath("postmaster.pid")))(t)), &postmaster))(t)
	check(t, syscall.Kill(postmaster, syscall.SIGQUIT))
	<-p.cluster.Exited()
	check(t, p.cluster.Stop())
}

// killBackend has the postmaster end all sessions and recover, without itself restarting.
func (p *postgres) killBackend(t *testing.T) {
	victim, bystander := connect(t, p.cluster.URL()), connect(t, p.cluster.URL())
	check(t, syscall.Kill(int(victim.PgConn().PID()), syscall.SIGKILL))
	eventually(t, "the other sessions have ended", func() bool { return bystander.Ping(t.Context()) != nil })
	eventually(t, "PostgreSQL has recovered", func() bool {
		return execute(t.Context(), p.cluster.URL(), "SELECT") == nil
	})
}

func connect(t *testing.T, database string) *pgx.Conn {
	t.Helper()
	conn := must(pgx.Connect(t.Context(), database))(t)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func execute(ctx context.Context, database, statements string) error {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	return err
}

func queryOne[T any](t *testing.T, conn *pgx.Conn, query string) (value T) {
	t.Helper()
	check(t, conn.QueryRow(t.Context(), query).Scan(&value))
	return value
}

// shadow has new sessions find functions of the schema public before PostgreSQL's own.
func shadow(t *testing.T, database, definition string) {
	t.Helper()
	check(t, execute(t.Context(), database, definition+`;
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = public, pg_catalog', current_database()); END $$`))
}
