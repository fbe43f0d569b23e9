package daemon

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/service"
	"github.com/overlane/overlane/internal/server/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestIdleMeansAnHourWithNoLiveClaimAndNoRequest(t *testing.T) {
	ctx, database := t.Context(), pgtest.Database(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := store.Open(ctx, database)
	check(err)
	defer db.Close()
	s := service.New(db, service.Options{Local: true})
	defer s.Close()
	_, err = s.Accounts.InstallAdministrator(ctx, "owner", "token", false)
	check(err)
	owner, err := s.Auth.Authenticate(ctx, "token", "")
	check(err)
	_, err = s.Claims.Acquire(ctx, service.Access{Caller: owner, Project: "p"},
		api.AcquireRequest{Scope: []api.Scope{{Kind: api.ScopeFile, Pattern: "a"}}})
	check(err)

	watch := &idleWatch{store: db}
	after := func(minutes time.Duration, want bool) {
		t.Helper()
		pgtest.Advance(t, database, minutes*time.Minute)
		if got := watch.tooLong(ctx); got != want {
			t.Fatalf("idle is %t", got)
		}
	}
	after(0, false)
	after(29, false) // The claim has a minute left.
	after(59, false)
	watch.counting(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(),
		httptest.NewRequest(http.MethodGet, "/", nil))
	after(2, false)
	after(59, false)
	after(1, true)
}
