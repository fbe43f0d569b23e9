package claim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

var administrator = api.Actor{Principal: "admin"}

func askedWith(token api.TokenID) func(*claim.Request) {
	return func(r *claim.Request) { r.Token = token }
}

func TestErasingAPathLeavesAClaimItsOthers(t *testing.T) {
	f := newFixture(t)
	holder := f.acquire(active, "holder", "b.txt leak.env")
	forBoth := f.acquire(queued, "both", "c.txt leak.env")
	forKept := f.acquire(queued, "kept", "b.txt")
	forErased := f.acquire(queued, "erased", "leak.env")
	around := f.acquire(queued, "around", "*.env")

	erased := f.Erase(scopeOf(t, "leak.env"), administrator, f.now)
	if !slices.Equal(erased, []*claim.Claim{holder, forBoth, forErased}) ||
		!holder.Scope.Equal(scopeOf(t, "b.txt")) || !forBoth.Scope.Equal(scopeOf(t, "c.txt")) {
		t.Errorf("erased %v, leaving %v and %v", erased, holder.Scope.Scopes(), forBoth.Scope.Scopes())
	}
	f.expect(active, holder, forBoth, around)
	f.expect(queued, forKept)
	f.expect(api.StateReleased, forErased)
	f.release(holder, false)
	f.expect(active, forKept)
}

func TestRevokingATokenWithdrawsWhatItQueued(t *testing.T) {
	f := newFixture(t)
	held := f.acquire(active, "holder", "a.go", askedWith("tok_revoked"))
	first := f.acquire(queued, "first", "a.go b.go", askedWith("tok_revoked"))
	second := f.acquire(queued, "second", "b.go", askedWith("tok_revoked"))
	unrecorded := f.acquire(queued, "older release", "b.go")
	other := f.acquire(queued, "other", "b.go", askedWith("tok_kept"))

	f.WithdrawRevoked([]api.Token{{ID: "tok_strangers", Principal: "stranger"}}, administrator, f.now)
	f.expect(queued, first, second, unrecorded, other)
	f.WithdrawRevoked([]api.Token{{ID: "tok_revoked", Principal: "pat"}}, administrator, f.now)
	f.expect(api.StateReleased, first, second, unrecorded)
	f.expect(active, held, other)
	if other.Fence != held.Fence+1 {
		t.Errorf("a withdrawn claim was granted on the way: the fences are %d and %d", held.Fence, other.Fence)
	}
}

func TestAWaitEndsWithItsToken(t *testing.T) {
	f := newFixture(t)
	f.acquire(active, "holder", "a.go", ttl(20*time.Minute))
	ends := func(d time.Duration) func(*claim.Request) {
		return func(r *claim.Request) { r.TokenEnds = new(f.now.Add(d)) }
	}
	early := f.acquire(queued, "early", "a.go", ends(10*time.Minute))
	late := f.acquire(queued, "late", "a.go", ends(time.Hour))
	f.pass(25 * time.Minute)
	f.expect(api.StateExpired, early)
	f.expectTime("the end of the wait", early.EndedAt, 10*time.Minute)
	f.mentions(early.EndReason, "the token that asked for it expired")
	f.expect(active, late)
}
