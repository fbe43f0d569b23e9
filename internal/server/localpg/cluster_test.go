//go:build unix

package localpg

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func quick(dir string) Options {
	return Options{Dir: dir, Settings: map[string]string{"fsync": "off"}}
}

func mustStart(t *testing.T, o Options) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { must(t, c.Stop()) })
	return c
}

// query returns the first column of the last statement's rows.
func query(t *testing.T, c *Cluster, statements string) (values []string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), c.URL())
	must(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), statements).ReadAll()
	must(t, err)
	for _, row := range results[len(results)-1].Rows {
		values = append(values, string(row[0]))
	}
	return values
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestStartsPrivatelyInAnAwkwardDirectory(t *testing.T) {
	t.Setenv("PGPORT", "1")
	t.Setenv("PGDATA", "/nowhere")
	private := t.TempDir()
	must(t, os.Chmod(private, 0o700))
	dir := filepath.Join(private, strings.Repeat("a long, é name ", 12))
	must(t, os.MkdirAll(filepath.Join(dir, "cluster", stagingName, "half-made"), 0o700))
	c := mustStart(t, Options{Dir: dir})

	got := query(t, c, "SELECT concat_ws('|', current_setting('fsync'), current_setting('data_checksums'), "+
		"current_setting('server_encoding'), current_setting('listen_addresses'))")
	if got[0] != "on|on|UTF8|" {
		t.Errorf("settings are %s", got[0])
	}
	for _, d := range []string{private, dir, c.socketDir} {
		if info, err := os.Stat(d); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is not private: %v, %v", d, info, err)
		}
	}
	must(t, c.Stop())
	<-c.Exited()
	if _, err := os.Stat(c.socketDir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the socket's directory is left: %v", err)
	}
}

func killAll(t *testing.T, c *Cluster) {
	t.Helper()
	children := query(t, c, "SELECT pid FROM pg_stat_activity WHERE backend_type NOT IN ('client backend', "+
		"'autovacuum worker')")
	must(t, c.postmaster.Process.Signal(syscall.SIGSTOP))
	for _, child := range children {
		pid, err := strconv.Atoi(child)
		must(t, err)
		must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	must(t, c.postmaster.Process.Kill())
	<-c.Exited()
}

func TestComesBackWithItsData(t *testing.T) {
	dir := t.TempDir()
	pidFile := filepath.Join(dir, "cluster", pidFileName)
	stranger := exec.Command("sleep", "600")
	a, err := serverAccount()
	must(t, err)
	stranger.SysProcAttr = a.processAttributes() // the same user, or PostgreSQL would not be fooled
	must(t, stranger.Start())
	defer func() {
		must(t, stranger.Process.Kill())
		if _ = stranger.Wait(); stranger.ProcessState.String() != "signal: killed" {
			t.Errorf("the stranger ended by %s", stranger.ProcessState)
		}
	}()
	blameStranger := func() {
		text, err := os.ReadFile(pidFile)
		must(t, err)
		_, rest, _ := strings.Cut(string(text), "\n")
		must(t, os.WriteFile(pidFile, []byte(strconv.Itoa(stranger.Process.Pid)+"\n"+rest), 0o600))
	}

	c := mustStart(t, quick(dir))
	query(t, c, "CREATE TABLE survived (mishap text)")
	for i, mishap := range []struct {
		name   string
		happen func()
	}{
		{"a stop", func() { must(t, c.Stop()) }},
		{"an orphan", func() {}},
		{"an orphan without its socket", func() { must(t, os.RemoveAll(c.socketDir)) }},
		{"a killed postmaster", func() { must(t, c.postmaster.Process.Kill()) }},
		{"all processes killed", func() { killAll(t, c) }},
		{"a reboot that reuses the id", func() { killAll(t, c); blameStranger() }},
		{"a torn pid file", func() { killAll(t, c); must(t, os.Truncate(pidFile, 0)) }},
	} {
		query(t, c, "INSERT INTO survived VALUES ('"+mishap.name+"')")
		mishap.happen()
		old := c
		c = mustStart(t, quick(dir))
		<-old.Exited()
		if got := query(t, c, "SELECT * FROM survived"); len(got) != i+1 {
			t.Fatalf("after %s the rows are %q", mishap.name, got)
		}
	}

	// With the lock held too, a wrong id is waited out and never signalled.
	blameStranger()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Start(cancelled, quick(dir))
	wantError(t, err, "earlier PostgreSQL")
}

func TestFailureQuotesTheLog(t *testing.T) {
	o := quick(t.TempDir())
	o.Settings["shared_buffers"] = "plenty"
	_, err := Start(t.Context(), o)
	wantError(t, err, "postgres.log", "plenty")
}

func TestDamagedDataIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	kept := filepath.Join(dir, "cluster", dataName, "base")
	must(t, os.MkdirAll(kept, 0o700))
	_, err := Start(t.Context(), quick(dir))
	wantError(t, err, "damaged")
	_, err = os.Stat(kept)
	must(t, err)
}
