package claim_test

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

const (
	histories       = 60
	stepsPerHistory = 120
)

// step makes one random request. It draws the same numbers whatever the board holds, so
// two boards given one seed see one history.
func step(f *fixture, random *rand.Rand) {
	paths := []string{
		"a/x.go",
		"a/y.go",
		"a/",
		"b/x.go",
		"b/",
		"c.md",
		"**/x.go",
		"*.md",
		"a/x.go b/x.go",
		"a/y.go c.md",
	}
	kind, agent, path := random.IntN(12), strconv.Itoa(random.IntN(6)), paths[random.IntN(len(paths))]
	r := f.request(agent, path, ttl(time.Duration(1+random.IntN(30))*time.Minute), on("branch"+agent))
	if random.IntN(4) == 0 {
		r.Mode = api.ModeShared
	}
	target, later := f.Find(
		api.ClaimID("clm_"+strconv.Itoa(f.requests-random.IntN(25))),
	), time.Duration(random.IntN(20))*time.Minute
	// Refusals are as much part of a history as grants.
	switch {
	case kind < 6:
		_, _ = f.Acquire(r, nil, f.now)
	case kind == 6:
		f.pass(later)
	case target == nil || !target.OnBoard():
	case kind == 7:
		_, _ = f.renew(target)
	case kind == 8:
		_, _ = f.Widen(target, proofFor(target), r.Scope, f.now)
	default:
		_, _ = f.Release(target, proofFor(target), kind == 9, api.Position{}, f.now)
	}
}

func inState(f *fixture, state api.State) []*claim.Claim {
	return slices.DeleteFunc(slices.Collect(f.After(0)), func(c *claim.Claim) bool { return c.State != state })
}

func conflict(a, b *claim.Claim) bool {
	_, overlap := a.Scope.Overlap(b.Scope)
	return overlap && a.Holder != b.Holder && (a.Mode == api.ModeExclusive || b.Mode == api.ModeExclusive)
}

// waitsFor is the transitive closure of "has a claim blocked by one of".
func waitsFor(f *fixture) map[[2]claim.Holder]bool {
	waits := map[[2]claim.Holder]bool{}
	for _, q := range inState(f, queued) {
		for _, id := range f.View(q).BlockedBy {
			waits[[2]claim.Holder{q.Holder, f.Find(id).Holder}] = true
		}
	}
	for size := -1; size < len(waits); {
		size = len(waits)
		for first := range maps.Clone(waits) {
			for second := range maps.Clone(waits) {
				if first[1] == second[0] {
					waits[[2]claim.Holder{first[0], second[1]}] = true
				}
			}
		}
	}
	return waits
}

func TestTheQueueNeverGrantsTwiceStrandsAWaiterOrHoldsACycle(t *testing.T) {
	var passes, waiters int
	for seed := range uint64(histories) {
		f, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
		for range stepsPerHistory {
			waitedBefore, lastSeq := waitsFor(f), f.Counters().Seq
			step(f, random)
			checkInvariants(f, seed)
			// A newcomer goes ahead of a conflicting claim only if that one's holder waited on it.
			for c := range f.After(lastSeq) {
				for _, q := range inState(f, queued) {
					if !conflict(c, q) || slices.Contains(f.View(c).BlockedBy, q.ID) {
						continue
					}
					if passes++; !waitedBefore[[2]claim.Holder{q.Holder, c.Holder}] {
						t.Fatalf("seed %d: %s jumped the queue ahead of %s", seed, c.ID, q.ID)
					}
				}
			}
		}
		waiting := inState(f, queued)
		for held := inState(f, active); len(held) > 0; held = inState(f, active) {
			f.release(held[0], false)
		}
		f.expect(api.StateReleased, waiting...)
		waiters += len(waiting)
	}
	if passes < 100 || waiters < 100 {
		t.Errorf("the histories are too tame to show much: %d passes, %d waiters", passes, waiters)
	}
}

func checkInvariants(f *fixture, seed uint64) {
	held := inState(f, active)
	for i, a := range held {
		for _, b := range held[i+1:] {
			if conflict(a, b) || a.Fence == b.Fence {
				f.t.Fatalf("seed %d: %s and %s are both active", seed, a.ID, b.ID)
			}
		}
	}
	for _, q := range inState(f, queued) {
		blockers := f.View(q).BlockedBy
		if len(blockers) == 0 ||
			slices.ContainsFunc(blockers, func(id api.ClaimID) bool { return !conflict(q, f.Find(id)) }) {
			f.t.Fatalf("seed %d: %s is stranded behind %v", seed, q.ID, blockers)
		}
	}
	for pair := range waitsFor(f) {
		if pair[0] == pair[1] {
			f.t.Fatalf("seed %d: %s waits for itself", seed, pair[0])
		}
	}
}

// One history is played on a board that is looked at only when asked, and on two that take
// turns as servers do, catching up from each other's changes, and settle every minute.
func TestTheOutcomeIsTheSameWhoeverLooked(t *testing.T) {
	for seed := range uint64(histories) {
		lone, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
		for range stepsPerHistory {
			step(lone, random)
		}
		lone.pass(5 * time.Hour)
		want := lone.TakeChanges()

		f, standby := newFixture(t), claim.NewBoard()
		got := claim.Changes{Claims: map[api.ClaimID]*claim.Claim{}}
		handOver := func() {
			changes := f.TakeChanges()
			got.Events = append(got.Events, changes.Events...)
			var stored []*claim.Claim
			for id, c := range changes.Claims {
				got.Claims[id], stored = new(*c), append(stored, new(*c))
			}
			standby.Restore(f.Settings(), f.Counters(), stored)
			f.Board, standby = standby, f.Board
			f.Settle(f.now)
		}
		random = rand.New(rand.NewPCG(seed, 0))
		for range stepsPerHistory {
			step(f, random)
			handOver()
		}
		for range 5 * 60 {
			f.pass(time.Minute)
			handOver()
		}

		if !reflect.DeepEqual(got.Events, want.Events) {
			t.Fatalf("seed %d: the logs differ:\n%v\n%v", seed, got.Events, want.Events)
		}
		for id, c := range want.Claims {
			if !reflect.DeepEqual(got.Claims[id].Wire(), c.Wire()) {
				t.Fatalf("seed %d: %+v\nis not %+v", seed, got.Claims[id].Wire(), c.Wire())
			}
		}
	}
}
