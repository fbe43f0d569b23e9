// Package pgtest gives each test a database of its own in a real, throw-away
// PostgreSQL cluster, and moves that database's clock.
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
//	func TestMain(m *testing.M) { testscript.Main(pgtest.Wrap(m), commands) }
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// A Runner runs a package's tests, as *testing.M does.
type Runner interface{ Run() int }

// shared is the one cluster of this test binary.
var shared struct {
	inMain    bool
	once      sync.Once
	cluster   *scratchCluster
	err       error
	databases atomic.Int64
}

// Main runs the tests and returns their exit code. If any of them asked for a
// database, it then removes the cluster.
func Main(m Runner) int {
	shared.inMain = true
	code := m.Run()
	if shared.cluster != nil {
		if err := shared.cluster.remove(); err != nil {
			fmt.Fprintln(os.Stderr, "pgtest:", err)
			return max(code, 1)
		}
	}
	return code
}

// Wrap is Main for callers that want to run the tests themselves, such as
// testscript.Main.
func Wrap(m Runner) Runner { return wrapped{m} }

type wrapped struct{ m Runner }

func (w wrapped) Run() int { return Main(w.m) }

// Database returns the URL of a new empty database, dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	database, drop, err := NewDatabase(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Error(err)
		}
	})
	return database
}

// NewDatabase is Database where there is no testing.TB, as in a script's
// set-up. Calling drop only frees the space before Main does.
func NewDatabase(ctx context.Context) (database string, drop func() error, err error) {
	if !shared.inMain {
		return "", nil, errors.New(
			"pgtest: the package's TestMain must call pgtest.Main, or nothing would stop the cluster",
		)
	}
	shared.once.Do(func() { shared.cluster, shared.err = startScratchCluster() })
	if shared.err != nil {
		return "", nil, shared.err
	}
	admin := *shared.cluster.url
	name := fmt.Sprintf("test_%d", shared.databases.Add(1))
	if err := execute(ctx, admin.String(),
		"CREATE DATABASE "+name+" TEMPLATE template0 STRATEGY FILE_COPY"); err != nil {
		return "", nil, err
	}
	created := url.URL{Scheme: admin.Scheme, User: admin.User, Path: "/" + name, RawQuery: admin.RawQuery}
	return created.String(), func() error {
		return execute(context.Background(), admin.String(), "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")
	}, nil
}

// execute runs statements, as one transaction, on a connection of their own.
func execute(ctx context.Context, database, statements string) error {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statements)
	return errors.Join(err, conn.Close(ctx))
}
