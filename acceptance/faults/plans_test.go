//go:build unix

package faults

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/server/pgtest"
)

// A connection keeps the plans that it made while the tables were tiny, when any index
// looks as good as any other. This counts the rows that those plans read later.
func TestRequestsDoNotReadWholeTables(t *testing.T) {
	t.Parallel()
	const rowsEach = 5000
	for name, prepare := range map[string]string{"never analysed": "SELECT", "analysed while empty": "VACUUM ANALYZE"} {
		t.Run(name, func(t *testing.T) {
			database := pgtest.Database(t)
			servers := []*server{startServer(t, database), startServer(t, database)}
			clients := []client.Client{servers[0].newProject(t, "shop"), servers[1].client("shop")}
			check(t, execute(t.Context(), database, prepare))
			const commit = "89e6c98d92887913cadf06b2adb97f26cde4849b"
			post, serial := api.Post{Lander: "one", Base: "main"}, int64(0)
			verify := func(c client.Client) {
				serial++
				must(c.Lead(t.Context(), api.LeadRequest{Post: post}))(t)
				run := must(c.StartRun(t.Context(), api.RunRequest{
					Post: post, Serial: serial, Onto: commit, Commit: api.Commit(fmt.Sprintf("%040d", serial)),
					Heads: []api.Side{{Ref: "a", Commit: commit}},
				}))(t)
				must(c.Queue(t.Context(), api.QueueFilter{}))(t)
				must(c.UpdateRun(t.Context(), run.ID,
					api.RunUpdate{Lander: post.Lander, Output: []byte("ok"), Outcome: api.RunPassed}))(t)
				must(c.RunOutput(t.Context(), run.ID, 0))(t)
				must(c.Runs(t.Context(), api.RunFilter{Branch: "a", Limit: 1}))(t)
			}
			work := func() {
				for i := range 10 {
					here, there := clients[i%2], clients[1-i%2]
					h := acquire(t, here, "a.go", api.StateActive)
					must(there.Renew(t.Context(), h.ID, api.RenewRequest{Proof: h.proof}))(t)
					h.release(t, here)
					must(there.Show(t.Context(), h.ID, 0))(t)
					must(here.Checks(t.Context(), api.CheckLookup{Commits: []api.Commit{commit}}))(t)
					verify(here)
				}
			}
			work()
			check(t, execute(t.Context(), database, fmt.Sprintf(`
				SET session_replication_role = replica; -- Checking foreign keys would count as reading.
				CREATE TEMPORARY VIEW filler AS SELECT id, -n AS n FROM projects, generate_series(1, %d) n;
				INSERT INTO claims (project_id, seq, id, principal, agent, task, state, mode, scope, secret_hash, requested_at, expires_at, ended_at)
					SELECT id, n, 'clm_' || n, '', '', '', 'released', '', '[]', '', now(), now(), now() FROM filler;
				INSERT INTO claim_history (project_id, seq, id, principal, agent, task, state, mode, scope, secret_hash, requested_at, expires_at, ended_at)
					SELECT id, n, 'clm_' || n, '', '', '', 'released', '', '[]', '', now(), now(), now() FROM filler;
				INSERT INTO events SELECT id, n, now(), '', '', '', n, '' FROM filler;
				INSERT INTO runs SELECT id, n, '', n, '', '', n, '[]', '', '', '', now(), now() FROM filler;
				INSERT INTO run_branches SELECT id, n, n FROM filler;
				INSERT INTO run_output SELECT id, n, 0, '' FROM filler;
				INSERT INTO checks (project_id, a_commit, b_commit, a_ref, b_ref, result, files, file_count, reason, order_matters, git_version, reported_by, reported_at)
					SELECT id, n, n, '', '', '', '{}', 0, '', false, '', '', now() FROM filler`, rowsEach)))
			work()

			// A session reports what it has read when it ends.
			for _, s := range servers {
				s.end(syscall.SIGTERM)
			}
			conn := connect(t, database)
			eventually(t, "the sessions have ended", func() bool {
				return queryOne[int](t, conn,
					`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()`) == 1
			})
			for _, table := range []string{"claims", "claim_history", "events", "checks", "runs", "run_branches", "run_output"} {
				read := queryOne[int](
					t,
					conn,
					`SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid)::bigint
					FROM pg_stat_user_tables t WHERE relname = '`+table+`'`,
				)
				if read >= rowsEach || read == 0 && table != "checks" {
					t.Errorf("the requests read %d rows of %s, which has about %d", read, table, rowsEach)
				}
			}
		})
	}
}
