package claim

import (
	"container/heap"
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Proof is what a caller shows to act as a claim's holder. The agent need not match,
// so that the secret can carry a claim from one CI job to the next.
type Proof struct {
	Actor  api.Actor
	Secret SecretHash
	Fence  int64 // 0 when not named
}

func (p Proof) check(c *Claim) error {
	if p.Actor.Principal != c.Holder.Principal || !p.Secret.equal(c.Secret) {
		return api.Fail(api.CodeNotHolder,
			"%s belongs to %s; only its holder, with its secret, can renew or release it", c.ID, c.Holder).
			Run(api.DoList, "--mine")
	}
	if p.Fence != 0 && p.Fence != c.Fence {
		return api.Fail(api.CodeStaleFence, "fence %d is stale: %s has fence %d", p.Fence, c.ID, c.Fence).
			Do(api.Action{Verb: api.DoShow, Claim: c.ID})
	}
	return nil
}

// checkLive refuses anybody but the holder of a live claim.
func (b *Board) checkLive(c *Claim, proof Proof, now time.Time) error {
	if err := proof.check(c); err != nil {
		return err
	}
	if !c.State.Live() {
		return b.Ended(c, now)
	}
	return nil
}

// Renew restarts the lease, under today's rule but the hold limit of the grant.
func (b *Board) Renew(c *Claim, proof Proof, ttl time.Duration, position api.Position, now time.Time) (Outcome, error) {
	if err := b.checkLive(c, proof, now); err != nil {
		return Outcome{}, err
	}
	if ttl != 0 {
		c.TTL = ttl
	}
	b.move(c, position, now)
	return Outcome{Claim: c, Warnings: b.restartLease(c, proof.Actor, now)}, nil
}

func (b *Board) restartLease(c *Claim, by api.Actor, now time.Time) (warnings []string) {
	limits := b.settings.Rules.LimitsFor(c.Scope)
	detail := "while queued"
	if c.State == api.StateActive {
		c.startLease(limits, now)
		heap.Fix(&b.leases, int(c.dueSlot))
		detail = "for " + text.Span(c.ExpiresAt.Sub(now))
	}
	b.record(c, api.EventRenewed, by, detail, now)
	return leaseWarnings(c, limits, now)
}

// Release ends a claim for its holder. Repeating a release succeeds.
func (b *Board) Release(c *Claim, proof Proof, done bool, position api.Position, now time.Time) (Outcome, error) {
	if err := proof.check(c); err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Claim: c}
	switch {
	case c.State == api.StateActive && done:
		b.move(c, position, now)
		b.end(c, api.StateDone, proof.Actor, "its holder finished the work", now)
	case c.State == api.StateActive:
		b.end(c, api.StateReleased, proof.Actor, "its holder released it", now)
	case c.State == api.StateQueued:
		b.end(c, api.StateReleased, proof.Actor, "its holder withdrew it from the queue", now)
	case c.State == api.StateExpired || c.State == api.StateBroken:
		return outcome, b.releaseLost(c, proof.Actor, done, position, now)
	case c.AwaitsLanding() && !done:
		b.close(c, proof.Actor, "its holder gave up the finished work", now)
		c.State, c.EndReason = api.StateReleased, "its holder gave up the finished work"
	}
	if done && c.State == api.StateReleased {
		outcome.Warnings = []string{fmt.Sprintf("%s is not done but released, because %s", c.ID, c.EndReason)}
	}
	return outcome, nil
}

// releaseLost tells a holder that its claim had already ended. What it says of the
// work still counts: where it stands if done, and that it is given up if not.
func (b *Board) releaseLost(c *Claim, actor api.Actor, done bool, position api.Position, now time.Time) error {
	failure := b.Ended(c, now)
	switch {
	case !c.AwaitsLanding():
	case done:
		b.move(c, position, now)
		b.record(c, api.EventMoved, actor, "finished after its lease, at "+c.Position.Head.Short(), now)
	default:
		b.close(c, actor, "its holder gave up the work", now)
		failure.Cause.Message += "; it no longer keeps its branch open"
	}
	return failure
}

// Widen adds to an active claim's scope, or refuses: a claim cannot half wait. Lines that the
// claim already has take the numbering now given, also in a queued claim.
func (b *Board) Widen(c *Claim, proof Proof, more scope.Set, now time.Time) (Outcome, error) {
	if err := b.checkLive(c, proof, now); err != nil {
		return Outcome{}, err
	}
	wider, err := scope.NewSet(slices.Concat(c.Scope.Scopes(), more.Scopes()))
	if err != nil {
		return Outcome{}, api.Invalid("scope", "%v", err)
	}
	if wider.Equal(c.Scope) {
		b.restate(c, more, proof.Actor, now)
		return Outcome{Claim: c}, nil
	}
	if c.State != api.StateActive {
		return Outcome{}, api.Invalid("claim", "%s is queued; only an active claim can be widened", c.ID).
			Do(api.Action{Verb: api.DoWait, Claim: c.ID})
	}
	if err := b.NeedVersions(more); err != nil {
		return Outcome{}, err
	}
	limits := b.settings.Rules.LimitsFor(more)
	if err := b.checkCaps(c.Holder.Actor, limits, 0); err != nil {
		return Outcome{}, b.refuse(c.Holder, more, err, now)
	}
	added := &Claim{Holder: c.Holder, Mode: c.Mode, Scope: more}
	if blockers := b.placeOf(added, b.settings.Policy.Overlap).blockers; len(blockers) > 0 {
		return Outcome{}, b.refuse(c.Holder, more, refusal(added, blockers, now), now)
	}
	b.unfile(c)
	before := c.Scope
	c.Scope = wider
	// Otherwise widening would be a way around a stricter rule on the added paths.
	c.HoldUntil = now.Add(min(c.HoldUntil.Sub(now), time.Duration(limits.HoldLimit)))
	c.startLease(b.settings.Rules.LimitsFor(wider), now)
	b.file(c)
	b.recordScopeChange(c, before, api.EventWidened, proof.Actor, "by "+text.Scopes(more.Scopes(), 3), now)
	return Outcome{Claim: c}, nil
}

// Ended tells a holder when and why its claim ended, and who has the scope now.
func (b *Board) Ended(c *Claim, now time.Time) *api.Failure {
	view, overlaps := b.View(c), overlapsOf(c.Scope, b.inTheWay(c))
	failure := api.Fail(api.CodeEnded, "%s", text.Ended(view, overlaps, now))
	failure.Claim, failure.Overlaps = &view, overlaps
	return failure.Do(acquireAgain(c))
}
