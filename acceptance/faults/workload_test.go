//go:build unix

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
)

const (
	workers        = 8
	answersPerTick = 14
	project        = "contended"
)

// The newer version of src/e.go has ten more lines at its top.
var olderFile, newerFile = api.Blob(strings.Repeat("1", 40)), api.Blob(strings.Repeat("2", 40))

// linesOf claims lines of src/e.go, numbered as in its older version. The first version given is their home.
func linesOf(from, to int, versions ...api.Blob) api.Scope {
	lines := &api.Lines{Ranges: []api.LineRange{{From: from, To: to}}}
	for _, blob := range versions {
		shift := map[api.Blob]int{newerFile: 10}[blob]
		ranges := []api.LineRange{{From: from + shift, To: to + shift}}
		lines.Versions = append(lines.Versions, api.Version{Blob: blob, Ranges: ranges})
	}
	return api.Scope{Kind: api.ScopeFile, Pattern: "src/e.go", Lines: lines}
}

// Each bit is a kind of path: src/a.go, src/b.go, src/c.md, docs/d.md, and the rest of each scope.
// The top three are places in src/e.go: after line 2, after line 4, and line 20.
var contendedScopes = []struct {
	api.Scope
	covers uint8
}{
	{api.Scope{Kind: api.ScopeFile, Pattern: "src/a.go"}, 0b0001},
	{api.Scope{Kind: api.ScopeFile, Pattern: "src/b.go"}, 0b0010},
	{api.Scope{Kind: api.ScopeFile, Pattern: "src/c.md"}, 0b0100},
	{api.Scope{Kind: api.ScopeFile, Pattern: "docs/d.md"}, 0b1000},
	{api.Scope{Kind: api.ScopeFile, Pattern: "go.mod"}, 0b1_0000},
	{api.Scope{Kind: api.ScopeDirectory, Pattern: "src"}, 0b1110_0111},
	{api.Scope{Kind: api.ScopeGlob, Pattern: "**/*.md"}, 0b1100},
	{api.Scope{Kind: api.ScopeFile, Pattern: "src/e.go"}, 0b1110_0000},
	{linesOf(1, 2, olderFile, newerFile), 0b0010_0000},
	{linesOf(3, 4, newerFile, olderFile), 0b0110_0000},
	{linesOf(5, 9, olderFile, newerFile), 0b0100_0000},
	{linesOf(20, 20, newerFile), 0b1000_0000},
}

// workload is clients that contend for a few paths through three servers, and a clock
// that moves as they are answered. A seed fixes their choices, though not their timing.
type workload struct {
	*balancer
	t        *testing.T
	database string
	servers  [3]*server
	stop     context.CancelFunc
	running  sync.WaitGroup
}

func minutes(n minute) api.Duration { return api.Duration(time.Duration(n) * time.Minute) }

func newWorkload(t *testing.T, database string) *workload {
	w := &workload{t: t, database: database, balancer: &balancer{
		began: time.Now(), random: rand.New(rand.NewPCG(*seed, 0)), mishaps: make(chan mishap),
		transport: http.Transport{MaxIdleConnsPerHost: workers},
	}}
	for i := range w.servers {
		w.startServer(i)
	}
	owner := w.servers[0].newProject(t, project)
	must(owner.SetPolicy(t.Context(), api.PolicyChange{QueueTimeout: minutes(queueTimeout)}))(t)
	must(
		owner.SetRule(
			t.Context(),
			api.RuleChange{
				Rule: api.Rule{Limits: api.Limits{Lease: minutes(holdLimit), HoldLimit: minutes(holdLimit)}},
			},
		),
	)(t)
	check(t, execute(t.Context(), database, `SET LOCAL synchronous_commit = on;
		CREATE TABLE clock AS SELECT 0 AS minutes;
		CREATE OR REPLACE FUNCTION overlane_now() RETURNS timestamptz LANGUAGE sql VOLATILE AS
			$$ SELECT timestamptz '`+epoch.Format(time.RFC3339)+`' + minutes * interval '1 minute' FROM clock $$`))
	return w
}

func (w *workload) startServer(i int) {
	w.servers[i] = startServer(w.t, w.database)
	w.hosts[i].Store(new(strings.TrimPrefix(w.servers[i].URL, "http://")))
}

func (w *workload) start() {
	var ctx context.Context
	ctx, w.stop = context.WithCancel(w.t.Context())
	w.t.Cleanup(w.running.Wait)
	for i := range uint64(workers) {
		c := w.servers[0].client(project)
		c.Transport, c.Agent = w.balancer, fmt.Sprint("worker-", i)
		w.running.Go(func() {
			for random := rand.New(rand.NewPCG(*seed, i+1)); ctx.Err() == nil; {
				useOneClaim(ctx, c, random)
			}
		})
	}
	w.running.Go(func() { w.keepTime(ctx) })
}

// useOneClaim ignores errors: the balancer has recorded them for the model to judge.
func useOneClaim(ctx context.Context, c client.Client, random *rand.Rand) {
	secret, scope := fmt.Sprintf("secret-%016x", random.Uint64()), contendedScopes[random.IntN(len(contendedScopes))]
	asked := call{
		id: api.ClaimIDFor(secret), covers: scope.covers, ttl: 1 + minute(random.IntN(7)),
		shared: random.IntN(3) == 0, noQueue: random.IntN(5) == 0, done: random.IntN(2) == 0,
	}
	if scope.Lines != nil {
		if asked.home = scope.Versions[0].Blob; len(scope.Versions) == 1 {
			asked.omits = olderFile
		}
	}
	to := func(v verb) context.Context {
		asked.verb = v
		return context.WithValue(ctx, callKey{}, asked)
	}
	request := api.AcquireRequest{
		Secret:  secret,
		Task:    secret,
		Scope:   []api.Scope{scope.Scope},
		TTL:     minutes(asked.ttl),
		NoQueue: asked.noQueue,
	}
	if asked.shared {
		request.Mode = api.ModeShared
	}
	if random.IntN(8) == 0 {
		request.Branch = "work" // so that the claim stays on the board after its end
	}
	proof := api.Proof{Secret: secret}
	if _, err := c.Acquire(to(verbAcquire), request); err != nil {
		return
	}
	for range random.IntN(6) {
		switch random.IntN(5) {
		case 0, 1:
			_, _ = c.Renew(to(verbRenew), asked.id, api.RenewRequest{Proof: proof})
		case 2, 3:
			_, _ = c.Show(to(verbShow), asked.id, time.Duration(random.IntN(40))*time.Millisecond)
		default:
			_, _ = c.Claims(to(verbList), api.ClaimFilter{})
		}
	}
	if abandoned := random.IntN(8) == 0; !abandoned {
		_, _ = c.Release(to(verbRelease), asked.id, api.ReleaseRequest{Proof: proof, Done: asked.done})
	}
}

func (w *workload) keepTime(ctx context.Context) {
	for now := 1; ; now++ {
		for due := w.answered.Load() + answersPerTick; w.answered.Load() < due; time.Sleep(2 * time.Millisecond) {
			if ctx.Err() != nil {
				return
			}
		}
		from := w.now()
		// It names the time, so repeating it is safe.
		tick := fmt.Sprintf("SET LOCAL synchronous_commit = on; UPDATE clock SET minutes = greatest(minutes, %d)", now)
		for execute(w.t.Context(), w.database, tick) != nil && w.t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		w.record(call{verb: verbTick}, answer{}, from, w.now())
	}
}

// proceed returns once the clients have had that many more answers.
func (w *workload) proceed(answers int64) {
	w.t.Helper()
	due := w.answered.Load() + answers
	eventually(w.t, "the clients are answered", func() bool { return w.answered.Load() >= due })
}

func (w *workload) finish() {
	w.stop()
	w.running.Wait()
	w.strays.Wait()
}

// audit ends the history with each server's list of all claims.
func (w *workload) audit() {
	for _, s := range w.servers {
		from := w.now()
		all := must(s.client(project).Claims(w.t.Context(), api.ClaimFilter{All: true}))(w.t)
		w.record(call{verb: verbListAll}, answer{claims: sightings(all.Claims)}, from, w.now())
	}
}

// verify finishes, and fails the test unless the model allows the history.
func (w *workload) verify() {
	t := w.t
	t.Helper()
	w.finish()
	w.audit()
	if len(w.internal) > 0 {
		t.Errorf("%d faults were reported as bugs, which no client retries: %s", len(w.internal), w.internal[0])
	}
	lost, ends := 0, map[api.State]int{}
	for _, op := range w.history {
		if op.Output.(answer).lost {
			lost++
		}
	}
	for _, s := range w.history[len(w.history)-1].Output.(answer).claims {
		ends[s.state]++
	}
	t.Logf("seed %d: %d operations, %d with no answer; claims: %v", *seed, len(w.history), lost, ends)
	if ends[api.StateExpired] == 0 || ends[api.StateReleased] == 0 || ends[api.StateDone] == 0 {
		t.Error("the history lacks a way for a claim to end")
	}
	if verdict := porcupine.CheckOperationsTimeout(model(), w.history, 5*longestWait); verdict != porcupine.Ok {
		_, info := porcupine.CheckOperationsVerbose(model(), w.history, longestWait)
		picture := must(os.CreateTemp("", "overlane-history-*.html"))(t)
		defer picture.Close()
		check(t, porcupine.Visualize(model(), info, picture))
		t.Fatalf("the verdict on the history is %s; see %s", verdict, picture.Name())
	}
}
