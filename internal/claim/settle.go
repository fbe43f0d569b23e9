package claim

import (
	"cmp"
	"fmt"
	"time"

	"github.com/overlane/overlane/api"
)

const (
	// LingerFor is how long finished or expired work keeps its branch open.
	LingerFor = 7 * 24 * time.Hour
	// mostLingering bounds a board's memory; past it, the oldest work is closed early.
	mostLingering = 20_000
)

// Settle applies all that fell due up to now, in order and dated when it fell due, so
// the outcome does not depend on when or how often anybody looked.
func (b *Board) Settle(now time.Time) {
	for _, c := range b.unwatched {
		if b.byID[c.ID] == c && c.State == api.StateQueued {
			b.reconsider(c, now)
		}
	}
	b.unwatched = nil

	for c := b.firstDue(); c != nil && !c.dueAt().After(now); c = b.firstDue() {
		if c.State.Live() {
			b.end(c, api.StateExpired, c.Holder.Actor, expiryReason(c), c.ExpiresAt)
		} else {
			b.close(c, c.Holder.Actor, "7 days have passed since the claim ended", c.dueAt())
		}
	}
}

// NextDue returns when Settle next has something to do.
func (b *Board) NextDue() (time.Time, bool) {
	if c := b.firstDue(); c != nil {
		return c.dueAt(), true
	}
	return time.Time{}, false
}

func (b *Board) firstDue() *Claim {
	lease, lingering := b.leases.first(), b.lingerings.first()
	if lease == nil || lingering != nil && dueBefore(lingering, lease) {
		return lingering
	}
	return lease
}

func expiryReason(c *Claim) string {
	switch {
	case c.State == api.StateQueued && !c.TokenEnds.IsZero():
		return "the token that asked for it expired"
	case c.State == api.StateQueued:
		return fmt.Sprintf("it waited for the whole queue timeout of %s", api.Duration(c.ExpiresAt.Sub(c.RequestedAt)))
	case c.ExpiresAt.Equal(c.HoldUntil):
		return fmt.Sprintf("it reached its hold limit of %s", api.Duration(c.HoldUntil.Sub(c.GrantedAt)))
	}
	return fmt.Sprintf("its lease of %s ran out", api.Duration(c.ExpiresAt.Sub(c.RenewedAt)))
}

// end takes a live claim to a final state and lets the queue behind it move.
func (b *Board) end(c *Claim, state api.State, actor api.Actor, reason string, at time.Time) {
	if c.State == api.StateQueued {
		b.changes.LeftQueue = append(b.changes.LeftQueue, c.ID)
	}
	b.unfile(c)
	leavesWork := c.State == api.StateActive && (state == api.StateDone || state == api.StateExpired)
	if !leavesWork {
		b.giveUp(c, at)
	}
	c.Lingers = leavesWork && (c.Position.Branch != "" || c.Position.Head != "")
	c.State, c.EndedAt, c.EndReason = state, at, reason
	// Each final state has the event of its own name.
	b.record(c, api.EventKind(state), actor, reason, at)
	if c.Lingers {
		b.file(c)
	} else {
		b.forget(c)
	}
	if len(b.lingerings) > mostLingering {
		oldest := b.lingerings.first()
		b.close(oldest, oldest.Holder.Actor, fmt.Sprintf("a project keeps at most %d ended claims open", mostLingering),
			at)
	}
	b.moveQueueBehind(c, at)
}

func (c *Claim) dueAt() time.Time {
	if c.State.Live() {
		return c.ExpiresAt
	}
	return c.EndedAt.Add(LingerFor)
}

func dueBefore(a, b *Claim) bool {
	return cmp.Or(a.dueAt().Compare(b.dueAt()), cmp.Compare(a.Seq, b.Seq)) < 0
}

// dueHeap implements heap.Interface with the claim that falls due first on top.
type dueHeap []*Claim

func (h dueHeap) first() *Claim {
	if len(h) == 0 {
		return nil
	}
	return h[0]
}

func (h dueHeap) Len() int           { return len(h) }
func (h dueHeap) Less(i, j int) bool { return dueBefore(h[i], h[j]) }

func (h dueHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].dueSlot, h[j].dueSlot = int32(i), int32(j)
}

func (h *dueHeap) Push(item any) {
	c := item.(*Claim)
	c.dueSlot = int32(len(*h))
	*h = append(*h, c)
}

func (h *dueHeap) Pop() any {
	last := len(*h) - 1
	c := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return c
}
