package claim

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// liveNear yields the live claims that may overlap a scope, the active ones first.
func (b *Board) liveNear(s scope.Set) iter.Seq[*Claim] {
	return func(yield func(*Claim) bool) {
		for _, index := range [...]*scope.Index[*Claim]{&b.active, &b.queued} {
			for c := range index.Candidates(s) {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// blocks reports whether a queued claim has to wait for c.
func (b *Board) blocks(c, queued *Claim) bool {
	return c.conflictsBefore(queued) &&
		b.settings.Rules.OverlapOf(c.Scope, queued.Scope, b.settings.Policy.Overlap) != api.OverlapAllow
}

// reconsider grants a queued claim, or has it watch its latest blocker: in a plain
// queue that is the one whose end lets it in.
func (b *Board) reconsider(queued *Claim, at time.Time) {
	// In a deep queue that one arrived shortly before. Searching the index for it would
	// make loading the queue, or its expiry, cost the square of its depth.
	const nearby = 64
	slot := b.arrivalSlot(queued.Seq)
	for _, c := range slices.Backward(b.arrivals[max(0, slot-nearby):slot]) {
		if c.State.Live() && b.blocks(c, queued) {
			b.watch(queued, c)
			return
		}
	}
	var latest *Claim
	for c := range b.liveNear(queued.Scope) {
		if (latest == nil || c.Seq > latest.Seq) && b.blocks(c, queued) {
			latest = c
		}
	}
	if latest == nil {
		b.promote(queued, at)
		return
	}
	b.watch(queued, latest)
}

// rescope gives a live claim a scope that covers no more than before, and grants what need no longer wait.
func (b *Board) rescope(c *Claim, s scope.Set, kind api.EventKind, by api.Actor, detail string, now time.Time) {
	before := c.Scope
	b.unfile(c)
	c.Scope = s
	b.file(c)
	b.recordScopeChange(c, before, kind, by, detail, now)
	if c.State == api.StateQueued {
		b.reconsider(c, now)
	}
	b.moveQueueBehind(c, now)
}

// moveQueueBehind reconsiders the claims that watch one which has ended or narrowed.
// The event of each that is granted names that claim.
func (b *Board) moveQueueBehind(c *Claim, at time.Time) {
	for _, waiter := range inArrivalOrder(b.takeWatchers(c)) {
		b.reconsider(waiter, at)
		if waiter.State == api.StateActive {
			b.lastEvent().Detail += " for " + c.inLog()
		}
	}
}

func (b *Board) promote(c *Claim, at time.Time) {
	b.unfile(c)
	b.changes.LeftQueue = append(b.changes.LeftQueue, c.ID)
	b.grant(c, "after waiting "+text.Span(at.Sub(c.RequestedAt)), at)
}

// grant activates a claim that is not filed.
func (b *Board) grant(c *Claim, detail string, at time.Time) {
	limits := b.settings.Rules.LimitsFor(c.Scope)
	b.counters.Fence++
	c.State, c.Fence = api.StateActive, b.counters.Fence
	c.GrantedAt, c.HoldUntil = at, at.Add(time.Duration(limits.HoldLimit))
	c.startLease(limits, at)
	b.file(c)
	b.record(c, api.EventGranted, c.Holder.Actor, detail, at)
}

func (c *Claim) startLease(limits api.Limits, at time.Time) {
	lease := time.Duration(limits.Lease)
	if c.TTL != 0 {
		lease = min(lease, c.TTL)
	}
	c.RenewedAt, c.ExpiresAt = at, at.Add(min(lease, c.HoldUntil.Sub(at)))
}

func (b *Board) watch(queued, blocker *Claim) {
	b.unwatch(queued)
	b.watches[queued] = blocker
	b.watchers[blocker] = append(b.watchers[blocker], queued)
}

func (b *Board) unwatch(queued *Claim) {
	if blocker := b.watches[queued]; blocker != nil {
		b.watchers[blocker] = slices.DeleteFunc(b.watchers[blocker], func(c *Claim) bool { return c == queued })
		delete(b.watches, queued)
	}
}

func (b *Board) takeWatchers(blocker *Claim) []*Claim {
	watchers := b.watchers[blocker]
	delete(b.watchers, blocker)
	for _, queued := range watchers {
		delete(b.watches, queued)
	}
	return watchers
}

// wait is one step of a chain of holders: the queued claim waits for the blocker.
type wait struct{ queued, blocker *Claim }

// waitingOn finds every holder that waits, directly or not, on the given one, each
// with the first step of its way there.
func (b *Board) waitingOn(target Holder) map[Holder]wait {
	waits := map[Holder]wait{}
	for frontier := []Holder{target}; len(frontier) > 0 && len(waits) < b.queueDepth; frontier = frontier[1:] {
		for _, held := range b.byAgent[frontier[0].Actor] {
			if held.Holder != frontier[0] {
				continue
			}
			for queued := range b.queued.Candidates(held.Scope) {
				if _, seen := waits[queued.Holder]; !seen && b.blocks(held, queued) {
					waits[queued.Holder] = wait{queued, held}
					frontier = append(frontier, queued.Holder)
				}
			}
		}
	}
	return waits
}

// place is where a request would find itself among the claims it conflicts with.
type place struct {
	blockers []*Claim // in arrival order
	// refused says that the policy for one of them is to refuse.
	refused bool
	passed  []int64
	waits   map[Holder]wait
}

// placeOf lets the request pass each queued claim whose holder already waits on the
// requester. Waiting for such a claim would close a cycle; passing it adds none. The policy
// given is for the overlaps that no rule decides.
func (b *Board) placeOf(request *Claim, policy api.OverlapPolicy) place {
	var s place
	for c := range b.liveNear(request.Scope) {
		if !c.mayConflict(request) || !c.overlaps(request) {
			continue
		}
		applies := b.settings.Rules.OverlapOf(c.Scope, request.Scope, policy)
		if applies == api.OverlapAllow {
			continue
		}
		if s.waits == nil {
			s.waits = b.waitingOn(request.Holder)
		}
		if _, waiting := s.waits[c.Holder]; waiting && c.State == api.StateQueued {
			s.passed = append(s.passed, c.Seq)
		} else {
			s.blockers, s.refused = append(s.blockers, c), s.refused || applies == api.OverlapRefuse
		}
	}
	slices.Sort(s.passed)
	inArrivalOrder(s.blockers)
	return s
}

// deadlock refuses a request that would wait for a holder who waits on the requester.
func (s place) deadlock(request *Claim) error {
	slot := slices.IndexFunc(s.blockers, func(c *Claim) bool { _, waiting := s.waits[c.Holder]; return waiting })
	if slot < 0 {
		return nil
	}
	blocker := s.blockers[slot]
	steps := []string{fmt.Sprintf("%s would wait for %s of %s", request.Holder, blocker.ID, blocker.Holder)}
	for blocker.Holder != request.Holder {
		step := s.waits[blocker.Holder]
		blocker = step.blocker
		steps = append(steps, fmt.Sprintf("whose %s waits for %s of %s", step.queued.ID, blocker.ID, blocker.Holder))
	}
	failure := api.Fail(api.CodeDeadlock,
		"deadlock: %s; ask for less than %[3]s covers, or commit what you have in %[2]s, release it with a hold, and "+
			"lift that with overlane queue resume once the work is whole",
		strings.Join(steps, ", "), blocker.ID, s.blockers[slot].ID)
	failure.Overlaps = overlapsOf(request.Scope, s.blockers[slot:slot+1])
	return failure.Do(api.Action{Verb: api.DoRelease, Done: true, Claim: blocker.ID, Words: []string{"--hold"}})
}
