//go:build unix

package faults

import (
	"flag"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
)

var (
	seed       = flag.Uint64("seed", 1, "seeds the clients' choices and the order of faults")
	faultCount = flag.Int("faults", 18, "how many faults TestHistoryUnderFaults injects")
)

func (w *workload) replaceServer(i int, signal syscall.Signal) {
	w.hosts[i].Store(nil)
	w.servers[i].end(signal)
	w.startServer(i)
}

func (w *workload) inflict(m mishap) {
	for range 6 {
		select {
		case w.mishaps <- m:
		case <-w.t.Context().Done():
		}
	}
}

func TestHistoryUnderFaults(t *testing.T) {
	t.Parallel()
	// With these settings a crash loses the last commits, unless the product asks for better.
	db := newPostgres(t, map[string]string{"synchronous_commit": "off", "wal_writer_delay": "10s"})
	db.start(t)
	w := newWorkload(t, db.url())
	random := rand.New(rand.NewPCG(*seed, workers+1))
	faults := []struct {
		name   string
		inject func()
	}{
		{"kill -9 a server", func() { w.replaceServer(random.IntN(len(w.servers)), syscall.SIGKILL) }},
		{"restart PostgreSQL", func() { check(t, db.cluster.Stop()); db.start(t) }},
		{"crash PostgreSQL", func() { db.crash(t); db.start(t) }},
		{"kill -9 a PostgreSQL backend", func() { db.killBackend(t) }},
		{"cut the database's connections", db.cut},
		{"drop the database's replies to commits", func() {
			db.commitsToSwallow.Store(3)
			eventually(t, "the replies are dropped", func() bool { return db.commitsToSwallow.Load() <= 0 })
		}},
		{"drop the servers' replies", func() { w.inflict(dropReply) }},
		{"cut the clients' connections", func() { w.inflict(hangUp) }},
		{"let requests race their retries", func() { w.inflict(giveUpEarly) }},
	}
	evidence := newLander(w)
	w.start()
	injected := map[string]int{}
	for n := range *faultCount {
		if n%len(faults) == 0 {
			random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		}
		w.proceed(30 + random.Int64N(60))
		evidence.checkAndRecord(n)
		fault := faults[n%len(faults)]
		fault.inject()
		injected[fault.name]++
	}
	w.proceed(60)
	evidence.checkAndRecord(*faultCount)
	t.Logf("%d faults: %v", *faultCount, injected)
	w.verify()
}

func (w *workload) sawAFenceTwice() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	granted := map[int64]api.ClaimID{}
	for _, op := range w.history {
		for _, s := range op.Output.(answer).claims {
			if other, taken := granted[s.fence]; taken && other != s.id && s.fence != 0 {
				return true
			}
			granted[s.fence] = s.id
		}
	}
	return false
}

func TestCheckerFailsWithoutTheLock(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	// Only projects use the one-key form, so the servers' check at start still passes.
	shadow(t, database, `CREATE FUNCTION public.pg_advisory_xact_lock(bigint) RETURNS void LANGUAGE sql AS ''`)
	w := newWorkload(t, database)
	// These keys are a second line of defence: they would fail the loser of each race.
	check(t, execute(t.Context(), database, `
		ALTER TABLE events DROP CONSTRAINT events_pkey;
		ALTER TABLE claims DROP CONSTRAINT claims_pkey;
		ALTER TABLE claim_history DROP CONSTRAINT claim_history_pkey;
		DROP INDEX claim_history_id`))
	w.start()
	eventually(t, "two servers have granted at once", w.sawAFenceTwice)
	w.finish()
	if verdict := porcupine.CheckOperationsTimeout(model(), w.history, longestWait); verdict != porcupine.Illegal {
		t.Fatalf("the verdict on a history without the lock is %s", verdict)
	}
}

func TestModelRejectsEachBrokenPromise(t *testing.T) {
	type step struct {
		call
		answer
	}
	asks := func(v verb, id api.ClaimID, a answer) step { return step{call{verb: v, id: id, covers: 1, ttl: 1}, a} }
	active := func(id api.ClaimID, seq, fence int64, expires minute) answer {
		return showing(sighting{id: id, state: api.StateActive, seq: seq, fence: fence, expires: expires})
	}
	var (
		granted  = asks(verbAcquire, "a", active("a", 1, 1, 1))
		lost     = asks(verbAcquire, "a", answer{lost: true})
		released = asks(verbRelease, "a",
			showing(sighting{id: "a", state: api.StateReleased, seq: 1, fence: 1, expires: 1}))
		tick = step{call: call{verb: verbTick}}
	)
	for name, c := range map[string]struct {
		legal bool
		steps []step
	}{
		"a grant after a release":     {true, []step{granted, released, asks(verbAcquire, "b", active("b", 2, 2, 1))}},
		"a grant after an expiry":     {true, []step{granted, tick, asks(verbAcquire, "b", active("b", 2, 2, 2))}},
		"a lost request, applied":     {true, []step{lost, asks(verbList, "", active("a", 1, 1, 1))}},
		"a lost request, not applied": {true, []step{lost, asks(verbList, "", answer{})}},
		"a double grant":              {false, []step{granted, asks(verbAcquire, "b", active("b", 2, 2, 1))}},
		"a lost claim":                {false, []step{granted, asks(verbList, "", answer{})}},
		"a duplicate from a retry":    {false, []step{granted, released, asks(verbAcquire, "a", active("a", 2, 2, 1))}},
		"a fence that repeats":        {false, []step{granted, released, asks(verbAcquire, "b", active("b", 2, 1, 1))}},
		"a renewal after the expiry":  {false, []step{granted, tick, asks(verbRenew, "a", active("a", 1, 1, 2))}},
	} {
		var history []porcupine.Operation
		for i, s := range c.steps {
			history = append(history,
				porcupine.Operation{Input: s.call, Output: s.answer, Call: int64(2 * i), Return: int64(2*i + 1)})
		}
		if legal := porcupine.CheckOperations(model(), history); legal != c.legal {
			t.Errorf("%s: legal is %v", name, legal)
		}
	}
}
