package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/scope"
)

// mostWaitersShown bounds the work, and the room on a page, that one long queue takes.
const mostWaitersShown = 4

// OverviewFilter selects a page of live claims.
type OverviewFilter struct {
	api.PathFilter
	// Person is a whole principal, or principal/agent. Agent and Task are any part of a name. Case does not count.
	Person, Agent, Task string
	// Behind selects the queue behind one claim.
	Behind api.ClaimID
	// State is active or queued. Left empty it is active, unless only queued claims match.
	State api.State
	// Page counts from 1. One past the end gives the last.
	Page, PageSize int
}

// Tally counts live claims.
type Tally struct{ Active, Queued int }

// Of returns the count for a live state.
func (t Tally) Of(state api.State) int {
	if state == api.StateQueued {
		return t.Queued
	}
	return t.Active
}

// Overview is one page of a project's live claims, in arrival order.
type Overview struct {
	Snapshot
	Policy api.Policy
	// PolicyByPath says that some rule sets another overlap policy.
	PolicyByPath bool
	// All counts the project's claims, and Matching those that pass the filter.
	All, Matching Tally
	State         api.State
	Page          int
	Entries       []Entry
}

// Entry is a live claim among its neighbours.
type Entry struct {
	api.Claim
	// InTheWay is what a queued claim waits for, or what an active one was allowed to overlap.
	InTheWay []api.Overlap
	// Waiters is the head of the queue behind an active claim.
	Waiters     []Waiter
	MoreWaiters bool
}

// Waiter is a queued claim with the reason for its wait.
type Waiter struct {
	api.Claim
	// Behind is the holder, or another waiter that is itself behind the holder.
	Behind api.Overlap
}

// Overview returns a page of live claims. Only the claims on the page are rendered, so a
// large board holds up its lane for little more than one pass over it.
func (s Claims) Overview(ctx context.Context, a Access, f OverviewFilter) (Overview, error) {
	onPath, err := readPathFilter(f.PathFilter)
	if err != nil {
		return Overview{}, err
	}
	f.Agent, f.Task = strings.ToLower(f.Agent), strings.ToLower(f.Task)
	return locked(ctx, s.core, a, needs{}, func(t *transaction) (Overview, error) {
		settings := t.board.Settings()
		o := Overview{Snapshot: t.snapshot(), Policy: settings.Policy}
		o.PolicyByPath = !settings.AllowsAll() && !settings.AllowsNone()
		o.All.Active, o.All.Queued = t.board.Size()
		matching, queued := f.pick(t.board, onPath)
		o.Matching = Tally{Active: len(matching), Queued: len(queued)}
		o.State = api.StateActive
		if f.State == api.StateQueued || f.State == "" && len(matching) == 0 && len(queued) > 0 {
			o.State, matching = api.StateQueued, queued
		}
		o.Page = max(1, min(f.Page, (len(matching)+f.PageSize-1)/f.PageSize))
		for _, c := range matching[(o.Page-1)*f.PageSize : min(o.Page*f.PageSize, len(matching))] {
			o.Entries = append(o.Entries, entryOf(t.board, c))
		}
		return o, nil
	})
}

func (f OverviewFilter) pick(board *claim.Board, onPath func(scope.Set) bool) (active, queued []*claim.Claim) {
	var behind map[*claim.Claim]bool
	if ahead := board.Find(f.Behind); ahead != nil && ahead.State.Live() {
		behind = board.QueueBehind(ahead)
	}
	for c := range board.After(0) {
		switch {
		case f.Behind != "" && !behind[c]:
		case f.Task != "" && !strings.Contains(strings.ToLower(c.Holder.Task), f.Task):
		case f.Agent != "" && !strings.Contains(strings.ToLower(c.Holder.Agent), f.Agent):
		case f.Person != "" && !strings.EqualFold(f.Person, c.Holder.Principal) &&
			!strings.EqualFold(f.Person, c.Holder.Actor.String()):
		case !c.State.Live() || !onPath(c.Scope):
		case c.State == api.StateActive:
			active = append(active, c)
		default:
			queued = append(queued, c)
		}
	}
	return active, queued
}

func entryOf(board *claim.Board, c *claim.Claim) Entry {
	entry := Entry{Claim: c.Wire(), InTheWay: board.InTheWay(c)}
	if c.State != api.StateActive {
		return entry
	}
	line := []*claim.Claim{c}
	for i := 0; i < len(line) && !entry.MoreWaiters; i++ {
		for _, queued := range board.WaitingFor(line[i], mostWaitersShown+1) {
			switch {
			case slices.Contains(line, queued):
			case len(entry.Waiters) == mostWaitersShown:
				entry.MoreWaiters = true
			default:
				line = append(line, queued)
				entry.Waiters = append(entry.Waiters,
					Waiter{Claim: queued.Wire(), Behind: line[i].Overlap(queued.Scope)})
			}
		}
	}
	slices.SortFunc(entry.Waiters, func(a, b Waiter) int { return cmp.Compare(a.Seq, b.Seq) })
	return entry
}
