package httpapi_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/service"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

func TestEachEventKeepsThePathsItHadThen(t *testing.T) {
	c, ctx := newCluster(t, 2), t.Context()
	admin := c.project("")
	held := must(admin.Acquire(ctx, files("a")))(t)
	proof := api.Proof{Secret: held.Secret}
	must(admin.Widen(ctx, held.Claim.ID, api.WidenRequest{Proof: proof, Scope: files("b").Scope}))(t)
	must(admin.Renew(ctx, held.Claim.ID, api.RenewRequest{Proof: proof}))(t)
	refused := files("b", "z")
	refused.NoQueue = true
	_, err := c.as(admin, "other", 1).Acquire(ctx, refused)
	expectFailure(t, api.CodeOverlap, err)
	must(admin.Widen(ctx, held.Claim.ID, api.WidenRequest{Proof: proof, Scope: files("c").Scope}))(t)
	must(c.as(admin, "main", 1).Erase(ctx, "a"))(t)
	must(admin.Release(ctx, held.Claim.ID, api.ReleaseRequest{Proof: proof}))(t)

	for path, want := range map[string][]string{
		".": {"granted a", "widened a, b", "renewed a, b", "refused b, z",
			"widened a, b, c", "narrowed b, c", "released b, c"},
		"c": {"widened a, b, c", "narrowed b, c", "released b, c"},
		"z": {"refused b, z"},
	} {
		var got []string
		for _, e := range wholeLog(t, admin, api.ActivityFilter{PathFilter: api.PathFilter{Path: path}}) {
			got = append(got, string(e.Kind)+" "+text.Scopes(e.Scope, 9))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the events on %s are %q, want %q", path, got, want)
		}
	}
}

func (c *cluster) execute(sql string) {
	conn := must(pgx.Connect(c.t.Context(), c.database))(c.t)
	defer conn.Close(c.t.Context())
	must(conn.Exec(c.t.Context(), sql))(c.t)
}

// padLog adds ended claims of the principal "filler", each on a file of its own and with two events.
func (c *cluster) padLog(claims int) {
	c.execute(fmt.Sprintf(`WITH n AS (SELECT *, overlane_now() AS now FROM projects, generate_series(1, %[1]d) n),
		ended AS (INSERT INTO claim_history
			(project_id, seq, id, principal, agent, task, state, mode, scope, secret_hash,
				requested_at, expires_at, ended_at)
			SELECT id, last_seq + n, 'clm_' || last_seq + n, 'filler', 'bot', 'filling', 'released', 'exclusive',
				json_build_array(json_build_object('kind', 'file', 'pattern', 'pad/' || n)), '', now, now, now FROM n),
		logged AS (INSERT INTO events SELECT id, last_event + 2 * n - step, now, kind, 'filler', 'bot', last_seq + n, ''
			FROM n, (VALUES (1, 'granted'), (0, 'released')) e(step, kind))
		UPDATE projects SET last_seq = last_seq + %[1]d, last_event = last_event + 2 * %[1]d`, claims))
}

// wholeLog pages through all that a filter selects, backwards.
func wholeLog(t *testing.T, from client.Client, f api.ActivityFilter) (events []api.Event) {
	for {
		page := must(from.Activity(t.Context(), f))(t)
		events = append(page.Events, events...)
		if f.Before = page.NextBefore; f.Before == 0 {
			return events
		}
	}
}

func TestAFilterFindsThroughTheIndexWhatReadingTheWholeLogFinds(t *testing.T) {
	c, ctx, random := newCluster(t, 1), t.Context(), rand.New(rand.NewPCG(1, 0))
	admin := c.project("")
	pat, _ := c.member(admin, api.TokenRequest{Principal: "pat"})
	read := func(path string) api.Scope {
		s, _, err := scope.Reader{}.Path(path)
		return must(s, err)(t)
	}
	paths := []string{"a/x.go", "a/b/y.md", "a/", "ab/z.go", "a/**/*.go", "*.md", "c.md"}
	var last api.ClaimID
	for i := range 14 {
		r := api.AcquireRequest{Task: fmt.Sprint("task", i%3), Scope: []api.Scope{read(paths[i%len(paths)])}}
		held := must(pat.Acquire(ctx, r))(t)
		c.padLog(1 + random.IntN(100))
		more := []api.Scope{read(paths[random.IntN(len(paths))])}
		must(pat.Widen(ctx, held.Claim.ID, api.WidenRequest{Proof: api.Proof{Secret: held.Secret}, Scope: more}))(t)
		if i == 9 {
			// The index must stay right about a claim that changes after its events are indexed.
			wholeLog(t, admin, api.ActivityFilter{Kind: api.EventBroken})
			pgtest.Advance(t, c.database, 10*time.Minute)
		}
		last = must(admin.Break(ctx, held.Claim.ID, api.BreakRequest{}))(t).Claim.ID
	}
	all := wholeLog(t, admin, api.ActivityFilter{Limit: api.MaxPageSize})

	expect := func(f api.ActivityFilter, matches func(api.Event) bool) {
		t.Helper()
		want := slices.DeleteFunc(slices.Clone(all), func(e api.Event) bool { return !matches(e) })
		f.Limit = max(5, len(want)/3)
		if got := wholeLog(t, admin, f); len(want) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v finds %d events, want %d", f, len(got), len(want))
		}
		f.After, f.Limit = 1, api.MaxPageSize
		if got := must(admin.Activity(ctx, f))(t).Events; !reflect.DeepEqual(got, want) {
			t.Errorf("%+v finds %d events, want %d", f, len(got), len(want))
		}
	}
	expect(api.ActivityFilter{Claim: last}, func(e api.Event) bool { return e.Claim == last })
	expect(api.ActivityFilter{Principal: "pat"}, func(e api.Event) bool { return e.Holder.Principal == "pat" })
	expect(api.ActivityFilter{Kind: api.EventBroken, Task: "task1"}, func(e api.Event) bool {
		return e.Kind == api.EventBroken && e.Task == "task1"
	})
	expect(api.ActivityFilter{Since: api.Duration(9 * time.Minute)}, func(e api.Event) bool {
		return e.At.After(all[len(all)-1].At.Add(-9 * time.Minute))
	})
	for _, path := range append(paths, "a/b/", "{ab,q}/*.go", "pad/7") {
		s := read(path)
		wanted := must(scope.NewSet([]api.Scope{s}))(t)
		expect(api.ActivityFilter{PathFilter: api.PathFilter{Path: s.Pattern, PathKind: s.Kind}},
			func(e api.Event) bool {
				_, overlaps := wanted.Overlap(must(scope.NewSet(e.Scope))(t))
				return overlaps
			})
	}
}

func TestAFilterThatFewEventsMatchDoesNotReadTheWholeLog(t *testing.T) {
	const claims = 5000
	c, ctx := newCluster(t, 1), t.Context()
	admin := c.project("")
	r := files("rare/a.go")
	r.Task = "rare"
	rare := must(admin.Acquire(ctx, r))(t).Claim.ID
	must(admin.Break(ctx, rare, api.BreakRequest{}))(t)
	c.padLog(claims)
	pgtest.Advance(t, c.database, time.Hour)
	must(admin.SetPolicy(ctx, api.PolicyChange{}))(t)
	if err := c.stores[0].RefreshEventIndex(ctx); err != nil {
		t.Fatal(err)
	}

	before := c.eventsRead()
	filters := []api.ActivityFilter{
		{Kind: api.EventBroken}, {Claim: rare}, {Task: "rare"}, {Principal: "admin"},
		{Since: api.Duration(time.Minute)},
		{PathFilter: api.PathFilter{Path: "rare"}},
		{PathFilter: api.PathFilter{Path: "**/*.go", PathKind: api.ScopeGlob}},
	}
	db := must(store.Open(ctx, c.database))(t)
	s := service.New(db, service.Options{})
	access := service.Access{Caller: must(s.Auth.Authenticate(ctx, adminToken, ""))(t), Project: admin.Project}
	for _, f := range filters {
		if found := len(must(s.Log.Activity(ctx, access, f))(t).Events); found == 0 || found > 4 {
			t.Errorf("%+v finds %d events", f, found)
		}
	}
	s.Close()
	db.Close()
	if read := c.eventsRead() - before; read == 0 || read > claims {
		t.Errorf("%d filters read %d events, and the log has %d", len(filters), read, 2*claims)
	}
}

// eventsRead counts the rows of the log that were read. It ends the database's sessions, since each reports only then.
func (c *cluster) eventsRead() (rows int) {
	c.execute(`SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	conn := must(pgx.Connect(c.t.Context(), c.database))(c.t)
	defer conn.Close(c.t.Context())
	row := conn.QueryRow(c.t.Context(),
		`SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'events'`)
	if err := row.Scan(&rows); err != nil {
		c.t.Fatal(err)
	}
	return rows
}
