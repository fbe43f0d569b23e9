package claim

import (
	"slices"
	"time"

	"github.com/overlane/overlane/api"
)

// OnBranches returns the claims on the board that have a branch, in arrival order.
func (b *Board) OnBranches() []*Claim {
	return slices.DeleteFunc(slices.Clone(b.arrivals), func(c *Claim) bool { return c.Position.Branch == "" })
}

// Land records that a lingering claim's work is in the base. The claim stays, because a new holder's
// branch may still lack that commit, and because the base may yet lose it.
func (b *Board) Land(c *Claim, head, in api.Commit, by api.Actor, now time.Time) {
	b.land(c, api.EventLanded, head, in, by, now)
}

// LandAlong is Land for a further claim of a branch whose landing is in the log already.
func (b *Board) LandAlong(c *Claim, head, in api.Commit, by api.Actor, now time.Time) {
	b.land(c, api.EventMoved, head, in, by, now)
}

func (b *Board) land(c *Claim, kind api.EventKind, head, in api.Commit, by api.Actor, now time.Time) {
	if !c.Lingers || c.LandedIn == in {
		return
	}
	c.Position.Head, c.LandedIn = head, in
	b.record(c, kind, by, c.Position.Branch+" in "+in.Short(), now)
	if kind == api.EventLanded {
		b.lastEvent().Branch = c.Position.Branch
	}
}

// Finish ends as done an active claim whose branch its own principal has landed.
func (b *Board) Finish(c *Claim, by api.Actor, now time.Time) {
	if c.State == api.StateActive && c.Holder.Principal == by.Principal {
		b.end(c, api.StateDone, by, "its branch has landed", now)
	}
}

// Unland takes back a landing whose commit the base no longer has.
func (b *Board) Unland(c *Claim, in api.Commit, by api.Actor, now time.Time) {
	if c.LandedIn == in {
		c.LandedIn = ""
		b.record(c, api.EventUnlanded, by, "the base no longer has "+in.Short(), now)
	}
}

// SetBase gives a claim that named a base the one that was named since.
func (b *Board) SetBase(c *Claim, base string, by api.Actor, now time.Time) {
	if c.Position.Base != "" && c.Position.Base != base {
		c.Position.Base = base
		b.record(c, api.EventMoved, by, c.Position.Branch+" is to land on "+base, now)
	}
}

// CloseBranch gives up on the work that ended claims left on a branch.
func (b *Board) CloseBranch(branch string, by api.Actor, why string, now time.Time) []*Claim {
	closed := slices.DeleteFunc(b.OnBranches(), func(c *Claim) bool {
		return !c.AwaitsLanding() || c.Position.Branch != branch
	})
	for _, c := range closed {
		b.close(c, by, why, now)
	}
	if len(closed) > 0 {
		b.lastEvent().Branch = branch
	}
	return closed
}

func (b *Board) close(c *Claim, by api.Actor, why string, at time.Time) {
	// Finished work that has only waited too long was not given up.
	if !c.isFinished() || at.Before(c.dueAt()) {
		b.giveUp(c, at)
	}
	b.unfile(c)
	b.forget(c)
	c.Lingers = false
	b.record(c, api.EventClosed, by, why, at)
}

// Work that has landed comes with the base, so its last few claims stand for all of it.
const mostLandedHandedOff = 10

// handoffTo lists the newest work that earlier holders left on a claim's scope.
func (b *Board) handoffTo(c *Claim) []api.Handoff {
	var earlier []*Claim
	for other := range b.lingering.Candidates(c.Scope) {
		if other.overlaps(c) {
			earlier = append(earlier, other)
		}
	}
	handoff, landed := []api.Handoff{}, 0
	for _, e := range slices.Backward(inArrivalOrder(earlier)) {
		if e.LandedIn != "" {
			if landed++; landed > mostLandedHandedOff {
				continue
			}
		}
		handoff = append(handoff, api.Handoff{
			Claim: e.ID, Branch: e.Position.Branch, Head: e.Position.Head, Start: e.Start, LandedIn: e.LandedIn,
			Holder: e.Holder.Actor, Task: e.Holder.Task, State: e.State,
			Unfinished: e.State == api.StateExpired, Uncommitted: e.Position.Uncommitted,
			Alongside: e.Mode == api.ModeShared && c.Mode == api.ModeShared && e.EndedAt.After(c.GrantedAt),
		})
		if len(handoff) == api.MaxPageSize {
			break
		}
	}
	slices.Reverse(handoff)
	return handoff
}
