package claim

import (
	"slices"
	"time"

	"github.com/overlane/overlane/api"
)

// Unlanded returns the claims that keep branches open, in arrival order: the active
// ones, and the lingering ones whose work is not known to have landed.
func (b *Board) Unlanded() []*Claim {
	var claims []*Claim
	for _, c := range b.arrivals {
		if c.State != api.StateQueued && c.LandedIn == "" && c.Position.Branch != "" {
			claims = append(claims, c)
		}
	}
	return claims
}

// Land records for good that a lingering claim's work is in the base. The claim stays,
// because a new holder's branch may still lack that commit.
func (b *Board) Land(c *Claim, head, in api.Commit, by api.Actor, now time.Time) {
	if !c.Lingers || c.LandedIn != "" {
		return
	}
	c.Position.Head, c.LandedIn = head, in
	b.record(c, api.EventLanded, by, c.Position.Branch+" in "+in.Short(), now)
}

// CloseBranch gives up on the work that ended claims left on a branch.
func (b *Board) CloseBranch(branch string, by api.Actor, why string, now time.Time) []*Claim {
	closed := slices.DeleteFunc(b.Unlanded(), func(c *Claim) bool { return !c.Lingers || c.Position.Branch != branch })
	for _, c := range closed {
		b.close(c, by, why, now)
	}
	return closed
}

func (b *Board) close(c *Claim, by api.Actor, why string, at time.Time) {
	b.unfile(c)
	b.forget(c)
	c.Lingers = false
	b.record(c, api.EventClosed, by, why, at)
}

// handoffTo lists the newest work that earlier holders left on a claim's scope.
func (b *Board) handoffTo(c *Claim) []api.Handoff {
	var earlier []*Claim
	for other := range b.lingering.Candidates(c.Scope) {
		if other.overlaps(c) {
			earlier = append(earlier, other)
		}
	}
	earlier = inArrivalOrder(earlier)[max(0, len(earlier)-api.MaxListedClaims):]
	handoff := make([]api.Handoff, len(earlier))
	for i, e := range earlier {
		handoff[i] = api.Handoff{
			Claim: e.ID, Branch: e.Position.Branch, Head: e.Position.Head, Start: e.Start, LandedIn: e.LandedIn,
			Holder: e.Holder.Actor, Task: e.Holder.Task, State: e.State, Uncommitted: e.Position.Uncommitted,
		}
	}
	return handoff
}
