//go:build unix

package acceptance

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/store"
)

func TestACommandThatWaitsNeverRunsOnceItsTokenHasEnded(t *testing.T) {
	u, repo := newUser(t)
	database := pgtest.Database(t)
	owner, elsewhere := u.onTeam(database), u.onTeam(database)
	owner.run(0, "project", "create")
	member := func(args ...string) (user, api.TokenID) {
		made := decode[api.NewToken](t,
			owner.run(0, append([]string{"token", "create", "--json", "--for", "bob"}, args...)...))
		return elsewhere.with("OVERLANE_TOKEN=" + made.Secret), made.ID
	}
	for name, end := range map[api.State]func(api.TokenID){
		api.StateReleased: func(id api.TokenID) { owner.run(0, "token", "revoke", string(id)) },
		api.StateExpired:  func(api.TokenID) { pgtest.Advance(t, database, 11*time.Minute) },
	} {
		owner.acquire(0, "a.go", "--agent", "holder")
		bob, token := member("--expires", "10m")
		waiter, _ := bob.startWaiting("claim", "run", "a.go", "--agent", string(name), "--", "touch", "ran")
		queued := decode[api.ClaimList](t, owner.run(0, "claim", "list", "--principal", "bob", "--json")).Claims[0]
		end(token)
		owner.run(0, "claim", "release", "--agent", "holder")

		_ = waiter.Wait() // The exit code says how it ended.
		_, err := os.Stat(repo.Path("ran"))
		code, state := waiter.ProcessState.ExitCode(), owner.state(queued.ID)
		if code != 4 || state != name || err == nil {
			t.Errorf("exit %d, the claim is %s and not %s, and the command ran: %t", code, state, name, err == nil)
		}
	}
}

// The first release did not record which token asked for a claim.
func TestAClaimThatTheFirstReleaseQueuedWaitsOnlyWhileItsPrincipalHasAToken(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/compat/format-1.txtar")
	check(t, err)
	dumped, err := time.Parse(time.RFC3339, strings.TrimSpace(string(archive.Comment)))
	check(t, err)
	dump := archive.Files[slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == "database.sql" })]
	database := pgtest.Database(t)
	db, err := pgx.Connect(t.Context(), database)
	check(t, err)
	defer db.Close(t.Context())
	_, err = db.Exec(t.Context(), string(dump.Data))
	check(t, err)
	tokenEnds := dumped.Add(time.Hour)
	_, err = db.Exec(t.Context(), `UPDATE public.tokens SET expires_at = $1 WHERE principal = 'pat'`, tokenEnds)
	check(t, err)
	pgtest.Advance(t, database, time.Until(dumped))

	migrated, err := store.Open(t.Context(), database)
	check(t, err)
	migrated.Close()
	var waitEnds time.Time
	check(t, db.QueryRow(t.Context(), `SELECT expires_at FROM public.claims WHERE state = 'queued'`).Scan(&waitEnds))
	if !waitEnds.Equal(tokenEnds) {
		t.Errorf("the wait ends at %s, and the token at %s", waitEnds, tokenEnds)
	}
}

func TestRevokingNamesTheClaimsThatStayAndCanBreakThem(t *testing.T) {
	u, _ := newUser(t)
	owner := u.onNewTeam()
	claimWithNewToken := func(path string) (api.TokenID, api.ClaimID) {
		made := decode[api.NewToken](t, owner.run(0, "token", "create", "--json", "--for", "bob"))
		return made.ID, owner.with("OVERLANE_TOKEN="+made.Secret).acquire(0, path, "--agent", path).ID
	}
	token, first := claimWithNewToken("a.go")
	_, second := claimWithNewToken("b.go")
	waiter := owner.acquire(6, "a.go").ID

	out := owner.run(0, "token", "revoke", string(token))
	if said := out.stdout + out.stderr; !strings.Contains(said, string(first)) ||
		!strings.Contains(said, "--break-claims") || strings.Contains(said, string(second)) {
		t.Errorf("revoking one token says: %s", said)
	}
	states := func() []api.State { return []api.State{owner.state(first), owner.state(second), owner.state(waiter)} }
	if got := states(); !slices.Equal(got, []api.State{api.StateActive, api.StateActive, api.StateQueued}) {
		t.Errorf("after revoking, the claims are %s", got)
	}
	owner.run(0, "token", "revoke", string(token), "--break-claims")
	if got := states(); !slices.Equal(got, []api.State{api.StateBroken, api.StateActive, api.StateActive}) {
		t.Errorf("after breaking, the claims are %s", got)
	}
}
