package claim_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

const (
	active = api.StateActive
	queued = api.StateQueued
)

func TestTheLongestWaiterGoesFirst(t *testing.T) {
	f := newFixture(t)
	f.setRule(api.RuleChange{Rule: api.Rule{Limits: api.Limits{Lease: api.Duration(2 * time.Hour)}}})
	a := f.acquire(active, "a", "x.go")
	b := f.acquire(queued, "b", "x.go")
	f.pass(time.Hour)
	f.release(a, false)
	c := f.acquire(queued, "c", "x.go")
	f.expect(active, b)
	if b.Fence != a.Fence+1 || !slices.Equal(f.View(c).BlockedBy, []api.ClaimID{b.ID}) {
		t.Errorf("fences %d then %d; c is blocked by %v", a.Fence, b.Fence, f.View(c).BlockedBy)
	}
}

func TestSharedAndNarrowClaimsCannotStarveAWideOne(t *testing.T) {
	f := newFixture(t)
	reader := f.acquire(active, "r1", "src/a.go", shared)
	f.acquire(active, "r0", "docs/", shared)
	f.acquire(active, "r2", "docs/", shared)
	wide := f.acquire(queued, "w", "src/")
	laterShared := f.acquire(queued, "r3", "src/a.go", shared)
	laterNarrow := f.acquire(queued, "n", "src/b.go")
	f.acquire(active, "u", "unrelated.go")

	f.release(reader, false)
	f.expect(active, wide)
	f.expect(queued, laterShared, laterNarrow)
	f.release(wide, false)
	f.expect(active, laterShared, laterNarrow)
}

func TestAClaimIsGrantedWholeOrNotAtAll(t *testing.T) {
	f := newFixture(t)
	x, y := f.acquire(active, "a", "x.go"), f.acquire(active, "b", "y.go")
	both := f.acquire(queued, "c", "x.go y.go")
	f.release(y, false)
	f.expect(queued, both)
	f.release(x, false)
	f.expect(active, both)
}

func TestAHolderNeverConflictsWithItself(t *testing.T) {
	f := newFixture(t)
	f.acquire(active, "a", "src/")
	f.acquire(active, "a", "src/a.go")
	f.acquire(queued, "a", "src/b.go", task("another"))
}

func TestAnIdenticalRequestKeepsItsClaimAndPlace(t *testing.T) {
	for _, held := range []int{0, 40} {
		f := newFixture(t)
		for i := range held {
			f.acquire(active, "b", "other"+strconv.Itoa(i))
		}
		f.acquire(active, "a", "x.go")
		first := f.acquire(queued, "b", "x.go y.go")
		if again := f.acquire(queued, "b", "y.go x.go", task("")); again != first {
			t.Errorf("holding %d others, a repeat made %s beside %s", held, again.ID, first.ID)
		}
	}
}

func TestARetryFindsItsClaimEvenAfterItEnded(t *testing.T) {
	f := newFixture(t)
	r := f.request("a", "x.go", ttl(time.Second))
	first, _ := f.Acquire(r, nil, f.now)
	if again, err := f.Acquire(r, first.Claim, f.now); err != nil || again.Claim != first.Claim {
		t.Fatalf("the retry gave %v, %v", again.Claim, err)
	}
	f.pass(time.Minute)
	_, err := f.Acquire(r, first.Claim, f.now)
	f.failure(api.CodeEnded, err)

	r.Scope = scopeOf(t, "y.go")
	_, err = f.Acquire(r, first.Claim, f.now)
	f.failure(api.CodeInvalid, err)
}

func TestWideningPassesThoseWhoWaitOnYou(t *testing.T) {
	f := newFixture(t)
	first := f.acquire(active, "a", "src/a.go")
	waiter := f.acquire(queued, "b", "src/")
	indirect := f.acquire(queued, "c", "src/b.go")
	second := f.acquire(active, "a", "src/b.go")
	f.release(first, false)
	f.expect(queued, waiter, indirect)
	f.release(second, false)
	f.expect(active, waiter)
}

func TestAPassedClaimWaitsForTheOneThatPassedIt(t *testing.T) {
	f := newFixture(t)
	first := f.acquire(active, "a", "a.go")
	other := f.acquire(active, "z", "z.go")
	passed := f.acquire(queued, "b", "a.go b.go")
	passer := f.acquire(queued, "a", "b.go z.go")
	f.release(first, false)
	f.expect(queued, passed, passer)
	f.release(other, false)
	f.expect(active, passer)
	f.expect(queued, passed)
}

func TestADeadlockIsRefusedWithItsCycle(t *testing.T) {
	f := newFixture(t)
	x, y, z := f.acquire(active, "a", "x"), f.acquire(active, "b", "y"), f.acquire(active, "c", "z")
	f.acquire(queued, "a", "y")
	f.mentions(f.refuse(api.CodeDeadlock, "b", "x").Cause.Message, string(x.ID), string(y.ID), "pat/a", "pat/b")
	f.acquire(queued, "b", "z")
	failure := f.refuse(api.CodeDeadlock, "c", "x")
	f.mentions(failure.Cause.Message, string(x.ID), string(y.ID), string(z.ID))
	f.mentions(failure.Next, "release --done --claim "+string(z.ID))
}

func TestPolicies(t *testing.T) {
	f := newFixture(t)
	held := f.acquire(active, "a", "src/")
	f.refuse(api.CodeOverlap, "b", "src/x.go", noQueue)
	waiter := f.acquire(queued, "b", "src/x.go")

	f.setOverlap(api.OverlapRefuse)
	for range 20 {
		f.mentions(f.refuse(api.CodeOverlap, "c", "src/y.go").Cause.Message, "pat/a", string(held.ID),
			"2030-01-01T00:30:00Z")
	}
	f.expect(queued, waiter)

	f.setOverlap(api.OverlapAllow)
	f.expect(active, waiter)
	overlaps := f.Result(claim.Outcome{Claim: f.acquire(active, "c", "src/y.go")}).Overlaps
	if len(overlaps) != 1 || overlaps[0].Claim != held.ID || overlaps[0].Example != "src/y.go" {
		t.Errorf("overlaps = %+v", overlaps)
	}
}

func TestCapsCountQueuedClaimsAcrossTasks(t *testing.T) {
	f := newFixture(t)
	f.setRule(api.RuleChange{Rule: api.Rule{Limits: api.Limits{PerAgent: 2, PerPerson: 3}}})
	f.acquire(active, "a", "x")
	waiting := f.acquire(queued, "a", "x", task("second"))
	f.mentions(f.refuse(api.CodeCap, "a", "y", task("third")).Cause.Message, "2 per agent")
	f.acquire(active, "b", "y")
	f.mentions(f.refuse(api.CodeCap, "c", "z").Cause.Message, "3 per person")
	f.release(waiting, false)
	f.acquire(active, "c", "z")
}

func TestWiden(t *testing.T) {
	f := newFixture(t)
	f.setRule(api.RuleChange{Rule: api.Rule{Path: "db", Limits: api.Limits{HoldLimit: api.Duration(time.Minute)}}})
	mine := f.acquire(active, "a", "a.go")
	f.acquire(active, "z", "z.go")
	waiter := f.acquire(queued, "b", "a.go b.go")

	_, err := f.Widen(mine, proofFor(mine), scopeOf(t, "z.go"), f.now)
	f.failure(api.CodeOverlap, err)
	if _, err := f.Widen(mine, proofFor(mine), scopeOf(t, "b.go", "db/1.sql"), f.now); err != nil {
		t.Fatal(err)
	}
	f.refuse(api.CodeOverlap, "c", "db/", noQueue)
	f.pass(time.Minute)
	f.expect(api.StateExpired, mine)
	f.expect(active, waiter)
}

func TestBreakAndErase(t *testing.T) {
	f := newFixture(t)
	held := f.acquire(active, "a", "secret.env")
	next := f.acquire(queued, "b", "secret.env")
	around := f.acquire(queued, "c", ".")
	if granted := f.GrantedWithout(held); !slices.Equal(granted, []*claim.Claim{next}) {
		t.Errorf("breaking would grant %v", granted)
	}
	owner := api.Actor{Principal: "olga"}
	if err := f.Break(held, owner, "stuck", f.now); err != nil {
		t.Fatal(err)
	}
	_, err := f.renew(held)
	f.mentions(f.failure(api.CodeEnded, err).Cause.Message, "olga broke it", "stuck", string(next.ID))

	if erased := f.Erase(scopeOf(t, "secret.env"), owner, f.now); !slices.Equal(erased, []*claim.Claim{next}) {
		t.Errorf("erased %v", erased)
	}
	f.expect(active, around)
}
