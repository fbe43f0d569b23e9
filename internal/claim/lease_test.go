package claim_test

import (
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

func TestExpiriesAreDatedWhenTheyFellDue(t *testing.T) {
	f := newFixture(t)
	a := f.acquire(active, "a", "x", ttl(3*time.Second))
	b := f.acquire(queued, "b", "x", ttl(time.Minute))
	c := f.acquire(queued, "c", "x")
	f.pass(10 * time.Minute)
	f.expect(api.StateExpired, a, b)
	f.expectTime("a's end", a.EndedAt, 3*time.Second)
	f.expectTime("b's grant", b.GrantedAt, 3*time.Second)
	f.expectTime("c's grant", c.GrantedAt, 63*time.Second)
	f.expectTime("c's expiry", c.ExpiresAt, 63*time.Second+30*time.Minute)

	_, err := f.renew(a)
	f.mentions(f.failure(api.CodeEnded, err).Cause.Message, "2030-01-01T00:00:03Z", "lease of 3s ran out",
		"held by pat/c")
}

func TestNoRenewalReachesPastTheHoldLimitOfTheGrant(t *testing.T) {
	f := newFixture(t)
	f.setRule(api.RuleChange{Preset: api.PresetHackathon})
	c := f.acquire(active, "a", "x")
	f.setRule(api.RuleChange{Preset: api.PresetOrg})
	f.expectTime("the expiry after the rule changed", c.ExpiresAt, 30*time.Minute)

	f.pass(time.Minute)
	outcome, err := f.renew(c)
	if err != nil {
		t.Fatal(err)
	}
	f.expectTime("the renewed expiry", c.ExpiresAt, 2*time.Hour)
	f.mentions(outcome.Warnings[0], "hold limit")
	f.pass(2 * time.Hour)
	f.mentions(c.EndReason, "hold limit of 2h")
}

func TestALongTTLIsCappedAndSaysSo(t *testing.T) {
	f := newFixture(t)
	outcome, _ := f.Acquire(f.request("a", "x", ttl(5*time.Hour)), nil, f.now)
	f.expectTime("the expiry", outcome.Claim.ExpiresAt, 30*time.Minute)
	f.mentions(outcome.Warnings[0], "5h", "capped", "30m")
}

func TestAQueuedClaimGivesUpAtTheQueueTimeout(t *testing.T) {
	f := newFixture(t)
	f.setRule(api.RuleChange{Rule: api.Rule{Limits: api.Limits{Lease: api.Duration(8 * time.Hour)}}})
	f.acquire(active, "a", "x")
	wide := f.acquire(queued, "b", "x y")
	f.pass(time.Hour)
	behindIt := f.acquire(queued, "c", "y")
	f.pass(210 * time.Minute)
	f.expect(api.StateExpired, wide)
	f.mentions(wide.EndReason, "queue timeout of 4h")
	f.expectTime("the next grant", behindIt.GrantedAt, 4*time.Hour)
}

func TestOnlyTheHolderRenewsOrReleases(t *testing.T) {
	f := newFixture(t)
	f.acquire(active, "first", "w")
	c := f.acquire(active, "a", "x")
	good := proofFor(c)
	for want, proofs := range map[api.Code][]claim.Proof{
		api.CodeNotHolder:  {{Actor: good.Actor}, {Actor: api.Actor{Principal: "eve", Agent: "a"}, Secret: good.Secret}},
		api.CodeStaleFence: {{Actor: good.Actor, Secret: good.Secret, Fence: c.Fence - 1}},
	} {
		for _, proof := range proofs {
			_, err := f.Renew(c, proof, 0, api.Position{}, f.now)
			f.failure(want, err)
			_, err = f.Release(c, proof, false, api.Position{}, f.now)
			f.failure(want, err)
		}
	}
	good.Actor.Agent, good.Fence = "the next CI job", c.Fence
	for range 2 {
		if _, err := f.Release(c, good, false, api.Position{}, f.now); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFinishedAndExpiredWorkLingers(t *testing.T) {
	f := newFixture(t)
	done, abandoned := f.acquire(active, "a", "src/a.go", on("done")), f.acquire(active, "b", "src/b.go",
		on("abandoned"))
	f.acquire(active, "c", "src/c.go", on("expired"), ttl(time.Second))
	f.acquire(active, "d", "docs/d.md", on("elsewhere"), ttl(time.Second))
	f.release(done, true)
	f.release(abandoned, false)
	f.pass(time.Second)

	handoff := f.Result(claim.Outcome{Claim: f.acquire(active, "e", "src/")}).Handoff
	if len(handoff) != 2 || handoff[0].Branch != "done" || handoff[1].Branch != "expired" {
		t.Fatalf("hand-off = %+v", handoff)
	}
	f.release(done, false)
	f.expect(api.StateReleased, done)
	for _, step := range []struct {
		pass time.Duration
		open int
	}{{claim.LingerFor - time.Second, 2}, {time.Second, 0}} {
		f.pass(step.pass)
		if open := len(f.OnBranches()); open != step.open {
			t.Fatalf("after %v, %d claims keep a branch open, want %d", f.now.Sub(start), open, step.open)
		}
	}
}
