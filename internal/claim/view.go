package claim

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Wire returns the claim as the API shows it, without what only a board knows.
func (c *Claim) Wire() api.Claim {
	return api.Claim{
		ID: c.ID, Task: c.Holder.Task, Label: c.Label, State: c.State, Mode: c.Mode, Scope: c.Scope.Shown(),
		Holder: c.Holder.Actor, Seq: c.Seq, Fence: c.Fence, Branch: c.Position.Branch, Head: c.Position.Head,
		Base: c.Position.Base, Uncommitted: c.Position.Uncommitted,
		LandedIn: c.LandedIn, Automatic: c.Automatic, RequestedAt: c.RequestedAt, GrantedAt: optional(c.GrantedAt),
		RenewedAt: optional(c.RenewedAt), ExpiresAt: c.ExpiresAt, HoldUntil: optional(c.HoldUntil),
		EndedAt: optional(c.EndedAt), EndReason: c.EndReason, BlockedBy: []api.ClaimID{},
	}
}

func optional(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// View returns the claim as the API shows it.
func (b *Board) View(c *Claim) api.Claim {
	view := c.Wire()
	if c.State == api.StateQueued {
		view.BlockedBy = idsOf(b.inTheWay(c))
	}
	return view
}

// Views is View for each claim.
func (b *Board) Views(claims []*Claim) []api.Claim {
	views := make([]api.Claim, len(claims))
	for i, c := range claims {
		views[i] = b.View(c)
	}
	return views
}

// Result is the whole answer to a request about one claim.
func (b *Board) Result(o Outcome) api.ClaimResult {
	c := o.Claim
	var inTheWay []*Claim
	if !o.unopposed {
		inTheWay = b.inTheWay(c)
	}
	result := api.ClaimResult{
		Claim: c.Wire(), Overlaps: overlapsOf(c.Scope, inTheWay), Handoff: []api.Handoff{},
		Warnings: append([]string{}, o.Warnings...),
	}
	switch c.State {
	case api.StateQueued:
		result.Claim.BlockedBy = idsOf(inTheWay)
		result.Advise(api.Action{Verb: api.DoWait, Claim: c.ID})
	case api.StateActive:
		result.Handoff = b.handoffTo(c)
	case api.StateDone:
		result.Advise(api.Action{Verb: api.DoReadiness, Claim: c.ID})
	case api.StateExpired, api.StateBroken:
		result.Advise(acquireAgain(c))
	case api.StateReleased:
	}
	return result
}

// inTheWay lists the blockers of a queued claim, and otherwise the active claims that
// conflict with it. It stops at the API's limit, so a long queue costs no more to show.
func (b *Board) inTheWay(c *Claim) []*Claim {
	candidates := b.active.Candidates(c.Scope)
	if c.State == api.StateQueued {
		candidates = b.liveNear(c.Scope)
	}
	var found []*Claim
	for other := range candidates {
		if c.State == api.StateQueued && b.blocks(other, c) || c.State != api.StateQueued && other.conflictsBefore(c) {
			if found = append(found, other); len(found) == api.MaxListedClaims {
				break
			}
		}
	}
	slices.SortStableFunc(inArrivalOrder(found), func(a, b *Claim) int {
		return strings.Compare(string(a.State), string(b.State))
	})
	return found
}

// Holding returns the active claims on a scope, in arrival order.
func (b *Board) Holding(s scope.Set) []*Claim {
	var found []*Claim
	for c := range b.active.Candidates(s) {
		if _, ok := c.Scope.Overlap(s); ok {
			found = append(found, c)
		}
	}
	return inArrivalOrder(found)
}

// InTheWay describes the blockers of a queued claim, or the active claims that conflict
// with an active one.
func (b *Board) InTheWay(c *Claim) []api.Overlap { return overlapsOf(c.Scope, b.inTheWay(c)) }

// WaitingFor returns the first few queued claims that a live claim blocks, in arrival
// order. Those that come too late to be among them are not tested for overlap.
func (b *Board) WaitingFor(c *Claim, most int) []*Claim {
	var first []*Claim
	for queued := range b.queued.Candidates(c.Scope) {
		if (len(first) < most || queued.Seq < first[most-1].Seq) && b.blocks(c, queued) {
			first = inArrivalOrder(append(first, queued))[:min(len(first)+1, most)]
		}
	}
	return first
}

// GrantedWithout returns the queued claims that nothing but this one blocks.
func (b *Board) GrantedWithout(c *Claim) []*Claim {
	return inArrivalOrder(slices.DeleteFunc(slices.Clone(b.watchers[c]), func(queued *Claim) bool {
		return len(b.inTheWay(queued)) > 1
	}))
}

// After yields the claims on the board with a higher sequence number, in order.
func (b *Board) After(seq int64) iter.Seq[*Claim] {
	return slices.Values(b.arrivals[b.arrivalSlot(seq+1):])
}

// Overlap describes the claim to somebody whose scope overlaps it.
func (c *Claim) Overlap(s scope.Set) api.Overlap {
	m, _ := s.Meeting(c.Scope)
	return api.Overlap{
		Claim: c.ID, Example: m.Path, Holder: c.Holder.Actor, Task: c.Holder.Task, State: c.State,
		ExpiresAt: c.ExpiresAt, Lines: m.Theirs, Asked: m.Ours, Reason: m.Reason,
	}
}

func overlapsOf(s scope.Set, others []*Claim) []api.Overlap {
	overlaps := make([]api.Overlap, min(len(others), api.MaxListedClaims))
	for i := range overlaps {
		overlaps[i] = others[i].Overlap(s)
	}
	return overlaps
}

func idsOf(claims []*Claim) []api.ClaimID {
	ids := make([]api.ClaimID, len(claims))
	for i, c := range claims {
		ids[i] = c.ID
	}
	return ids
}

// acquireAgain is the command that asks for an ended claim's scope anew.
func acquireAgain(c *Claim) api.Action {
	const mostSpelledOut = 8
	flags := text.ScopeFlags(c.Scope.Scopes())
	if len(flags) > 2*mostSpelledOut {
		return api.Action{Verb: api.DoShow, Claim: c.ID}
	}
	words := []string{"--task", c.Holder.Task}
	if c.Mode == api.ModeShared {
		words = append(words, "--mode", "shared")
	}
	return api.Run(api.DoAcquire, append(words, flags...)...)
}
