//go:build unix

package faults

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

// startPgBouncer returns the URL of a transaction pooler in front of a cluster. It has
// fewer connections than its clients, and hands them out in turn.
func startPgBouncer(t *testing.T, db *postgres) string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			t.Fatal("this test needs PgBouncer: apt-get install pgbouncer, or brew install pgbouncer")
		}
	}
	dir := openDir(t)
	check(t, os.Chmod(dir, 0o777)) // for its socket
	config := filepath.Join(dir, "pgbouncer.ini")
	check(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
postgres = host=127.0.0.1 port=%d user=overlane
[pgbouncer]
unix_socket_dir = %s
listen_port = 6432
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
server_login_retry = 1
`, db.Addr().(*net.TCPAddr).Port, dir), 0o644))
	pooler := exec.Command(program, config)
	if os.Geteuid() == 0 {
		pooler.Args = append(pooler.Args, "--user", "nobody")
	}
	check(t, pooler.Start())
	t.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
	})
	url := "postgres://overlane@/postgres?sslmode=disable&port=6432&host=" + dir
	eventually(t, "PgBouncer answers", func() bool { return execute(t.Context(), url, "SELECT") == nil })
	return url
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	db := newPostgres(t, nil)
	db.start(t)
	w := newWorkload(t, startPgBouncer(t, db))

	// No notification gets through a pooler, so this waiter has to be woken without one.
	here, there := w.servers[0].newProject(t, "waiting"), w.servers[1].client("waiting")
	first, second := acquire(t, here, "a.go", api.StateActive), acquire(t, there, "a.go", api.StateQueued)
	granted := awaitGrant(t, there, second.ID)
	w.start()
	w.proceed(150)
	first.release(t, here)
	granted()

	w.replaceServer(2, syscall.SIGKILL)
	w.proceed(60)
	db.cut()
	w.proceed(150)
	w.verify()
}

func TestFailoverToASynchronousStandby(t *testing.T) {
	t.Parallel()
	primary := newPostgres(t, map[string]string{"synchronous_standby_names": "*"})
	primary.start(t)
	check(t, primary.cluster.Stop())
	standby := newPostgres(t, map[string]string{"primary_conninfo": primary.url()})
	check(t, errors.Join(
		os.CopyFS(standby.dataPath(""), os.DirFS(primary.dataPath(""))),
		os.Chmod(standby.dataPath(""), 0o700),
		os.WriteFile(standby.dataPath("standby.signal"), nil, 0o600),
	))
	primary.start(t)
	standby.start(t)

	w := newWorkload(
		t,
		fmt.Sprintf("postgres://overlane@%s,%s/postgres?sslmode=disable&target_session_attrs=read-write",
			standby.Addr(), primary.Addr()),
	)
	here, there := w.servers[0].newProject(t, "waiting"), w.servers[1].client("waiting")
	first, second := acquire(t, here, "a.go", api.StateActive), acquire(t, there, "a.go", api.StateQueued)
	granted := awaitGrant(t, there, second.ID)
	w.start()
	w.proceed(200)
	primary.crash(t)
	if !queryOne[bool](t, connect(t, standby.url()), "SELECT pg_promote()") {
		t.Fatal("the standby was not promoted")
	}
	w.proceed(200)
	first.release(t, here)
	granted()
	w.verify()
}

func TestSilentConnectionsAreReplaced(t *testing.T) {
	t.Parallel()
	db := newPostgres(t, nil)
	db.start(t)
	c := startServer(t, db.url()).newProject(t, "shop")
	acquire(t, c, "a.go", api.StateActive)
	db.mute()
	// The pool trusts a connection that it has used within the last second.
	time.Sleep(1200 * time.Millisecond)
	c.RetryFor = time.Nanosecond // one attempt
	acquire(t, c, "a.go", api.StateQueued)
}
