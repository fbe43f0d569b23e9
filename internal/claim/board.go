package claim

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/scope"
)

// Counters are the last sequence number and fence that a project gave out.
type Counters struct {
	Seq, Fence int64
}

// Changes is what a board has done since it was last asked.
type Changes struct {
	Claims map[api.ClaimID]*Claim
	Events []Event
	// LeftQueue lists the claims whose wait is over, one way or the other.
	LeftQueue []api.ClaimID
}

// Board is one project's live claims, and the ended ones that linger: see Claim.Lingers. They are indexed so that a
// request costs what it overlaps and not what the project holds. Call Settle before any other method that has the
// time as an argument. A Board is not safe for concurrent use.
type Board struct {
	settings policy.Settings
	counters Counters

	byID     map[api.ClaimID]*Claim
	arrivals []*Claim // by Seq

	active, queued, lingering scope.Index[*Claim]
	leases, lingerings        dueHeap

	byAgent     map[api.Actor][]*Claim // live ones
	byPrincipal map[string]int
	queueDepth  int

	// A queued claim watches just one of its blockers, so an end wakes few of a long queue.
	watches   map[*Claim]*Claim
	watchers  map[*Claim][]*Claim
	unwatched []*Claim

	changes Changes
	givenUp []GivenUp
}

// NewBoard returns an empty board with the default policy.
func NewBoard() *Board {
	return &Board{
		settings:    policy.Settings{Policy: policy.Default()},
		byID:        map[api.ClaimID]*Claim{},
		byAgent:     map[api.Actor][]*Claim{},
		byPrincipal: map[string]int{},
		watches:     map[*Claim]*Claim{},
		watchers:    map[*Claim][]*Claim{},
	}
}

// Restore brings the board up to a stored state, given the claims that differ from it.
// It makes no changes of its own.
func (b *Board) Restore(settings policy.Settings, counters Counters, claims []*Claim) {
	if !settings.SameOverlapPolicy(b.settings) {
		b.unwatched = b.queue()
	}
	b.settings, b.counters = settings, counters
	for _, c := range claims {
		if old := b.byID[c.ID]; old != nil {
			b.unwatched = append(b.unwatched, b.takeWatchers(old)...)
			b.unfile(old)
			b.forget(old)
		}
		if c.OnBoard() {
			b.remember(c)
			b.file(c)
		}
		if c.State == api.StateQueued {
			b.unwatched = append(b.unwatched, c)
		}
	}
}

// TakeChanges returns and clears what has changed.
func (b *Board) TakeChanges() Changes {
	changes := b.changes
	b.changes = Changes{}
	return changes
}

// Settings returns the policy and the rules in force.
func (b *Board) Settings() policy.Settings { return b.settings }

// Counters returns the last numbers given out.
func (b *Board) Counters() Counters { return b.counters }

// Size counts the live claims.
func (b *Board) Size() (active, queued int) { return len(b.leases) - b.queueDepth, b.queueDepth }

// Find returns a claim that is on the board, or that left it since the last TakeChanges.
func (b *Board) Find(id api.ClaimID) *Claim { return cmp.Or(b.byID[id], b.changes.Claims[id]) }

// Configure puts new settings in force. Granted claims keep their terms.
func (b *Board) Configure(settings policy.Settings, now time.Time) {
	unchanged := settings.SameOverlapPolicy(b.settings)
	b.settings = settings
	if unchanged {
		return
	}
	for _, c := range b.queue() {
		if settings.AllowsAll() {
			b.promote(c, now)
		} else {
			b.reconsider(c, now)
		}
	}
}

func (b *Board) queue() []*Claim {
	return slices.DeleteFunc(slices.Clone(b.arrivals), func(c *Claim) bool { return c.State != api.StateQueued })
}

func (b *Board) arrivalSlot(seq int64) int {
	slot, _ := slices.BinarySearchFunc(b.arrivals, seq, func(c *Claim, seq int64) int {
		return cmp.Compare(c.Seq, seq)
	})
	return slot
}

func (b *Board) remember(c *Claim) {
	b.byID[c.ID] = c
	b.arrivals = slices.Insert(b.arrivals, b.arrivalSlot(c.Seq), c)
}

func (b *Board) forget(c *Claim) {
	delete(b.byID, c.ID)
	slot := b.arrivalSlot(c.Seq)
	if slot > len(b.arrivals)/2 {
		b.arrivals = slices.Delete(b.arrivals, slot, slot+1)
		return
	}
	// Old claims are the likeliest to end, so the gap is closed from the nearer end.
	copy(b.arrivals[1:], b.arrivals[:slot])
	b.arrivals[0], b.arrivals = nil, b.arrivals[1:]
}

// file enters a claim in the indexes of its state. Unfile it before changing its
// state or scope.
func (b *Board) file(c *Claim) {
	index, due := b.indexesOf(c)
	index.Add(c, c.Scope)
	heap.Push(due, c)
	if !c.State.Live() {
		return
	}
	c.agentSlot = int32(len(b.byAgent[c.Holder.Actor]))
	b.byAgent[c.Holder.Actor] = append(b.byAgent[c.Holder.Actor], c)
	b.byPrincipal[c.Holder.Principal]++
	if c.State == api.StateQueued {
		b.queueDepth++
	}
}

func (b *Board) unfile(c *Claim) {
	index, due := b.indexesOf(c)
	index.Remove(c, c.Scope)
	heap.Remove(due, int(c.dueSlot))
	if !c.State.Live() {
		return
	}
	held := b.byAgent[c.Holder.Actor]
	last := len(held) - 1
	held[c.agentSlot], held[last].agentSlot = held[last], c.agentSlot
	held[last] = nil
	b.byAgent[c.Holder.Actor] = held[:last]
	if last == 0 {
		delete(b.byAgent, c.Holder.Actor)
	}
	b.byPrincipal[c.Holder.Principal]--
	if c.State == api.StateQueued {
		b.queueDepth--
		b.unwatch(c)
	}
}

func (b *Board) indexesOf(c *Claim) (*scope.Index[*Claim], *dueHeap) {
	switch c.State {
	case api.StateActive:
		return &b.active, &b.leases
	case api.StateQueued:
		return &b.queued, &b.leases
	default:
		return &b.lingering, &b.lingerings
	}
}

func inArrivalOrder(claims []*Claim) []*Claim {
	slices.SortFunc(claims, func(a, b *Claim) int { return cmp.Compare(a.Seq, b.Seq) })
	return claims
}
