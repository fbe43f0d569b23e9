package claim

import (
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

const leftUnfinished = "its holder left the work unfinished"

// WhyUnfinished is the reason for a claim's end, for a reader who already knows that its work is unfinished.
func (c *Claim) WhyUnfinished() string { return strings.TrimPrefix(c.EndReason, leftUnfinished+": ") }

// LeaveUnfinished frees a claim's scope and keeps its work as a lease that ran out would: nothing lands it or
// builds on it unless it is named. Repeating it succeeds.
func (b *Board) LeaveUnfinished(
	c *Claim, proof Proof, why string, position api.Position, now time.Time,
) (Outcome, error) {
	if err := proof.check(c); err != nil {
		return Outcome{}, err
	}
	reason := leftUnfinished
	if why != "" {
		reason += ": " + why
	}
	switch {
	case c.State == api.StateActive:
		b.move(c, position, now)
		b.end(c, api.StateExpired, proof.Actor, reason, now)
	case c.State == api.StateQueued:
		return b.Release(c, proof, false, position, now)
	case c.State == api.StateBroken:
		return Outcome{Claim: c}, b.Ended(c, now)
	case c.AwaitsLanding():
		b.amendEnd(c, api.StateExpired, proof.Actor, reason, position, now)
	}
	return Outcome{Claim: c}, nil
}

// FinishResumed is a release as done that also finishes the work which an expired claim left.
func (b *Board) FinishResumed(c *Claim, proof Proof, position api.Position, now time.Time) (Outcome, error) {
	if err := proof.check(c); err != nil {
		return Outcome{}, err
	}
	if c.State == api.StateExpired && c.AwaitsLanding() {
		b.amendEnd(c, api.StateDone, proof.Actor, "its holder took the work up again and finished it", position, now)
	}
	return b.Release(c, proof, true, position, now)
}

// Offer makes the work that an ended claim left count as finished, as it is.
func (b *Board) Offer(c *Claim, by api.Actor, now time.Time) {
	if c.AwaitsLanding() && !c.isFinished() {
		c.State, c.EndReason, c.Position.Uncommitted = api.StateDone, by.String()+" offered the work as it is", ""
		b.record(c, api.EventDone, by, c.EndReason, now)
	}
}

// AwaitsLanding reports whether the claim has ended and left work that has not landed.
func (c *Claim) AwaitsLanding() bool { return c.Lingers && c.LandedIn == "" }

func (c *Claim) isFinished() bool { return c.State == api.StateDone && c.Position.Uncommitted == "" }

// amendEnd changes what a lingering claim says of its work. Its scope stays free, and the time of its end stands.
func (b *Board) amendEnd(
	c *Claim, state api.State, actor api.Actor, reason string, position api.Position, now time.Time,
) {
	before := c.Position
	b.move(c, position, now)
	if c.State != state {
		c.State, c.EndReason = state, reason
		b.record(c, api.EventKind(state), actor, reason, now)
	} else if c.Position != before {
		b.record(c, api.EventMoved, actor, "still unfinished, at "+c.Position.Head.Short(), now)
	}
}

// GivenUp is a branch that a claim has left without offering its work: by a release, by force, with time, or for
// another branch. The board keeps no trace of that. Start is where the branch was when the claim was made, and only an
// offer after At covers what came since.
type GivenUp struct {
	Branch string
	Start  api.Commit
	At     time.Time
}

// giveUp is called before a claim leaves its branch in such a way.
func (b *Board) giveUp(c *Claim, at time.Time) {
	if c.AwaitsLanding() && !c.isFinished() {
		// Whoever has offered the branch since took it with this work.
		at = c.EndedAt
	}
	if (c.State == api.StateActive || c.AwaitsLanding()) && c.Position.Branch != "" {
		b.givenUp = append(b.givenUp, GivenUp{c.Position.Branch, c.Start, at})
	}
}

// TakeGivenUp returns and clears the branches that were given up.
func (b *Board) TakeGivenUp() []GivenUp {
	givenUp := b.givenUp
	b.givenUp = nil
	return givenUp
}
