package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

const (
	mostInTimeline   = 16
	mostWaitsCounted = 2000
	mostCostlyPaths  = 8
)

// History is what was held and waited for in a period that ends now.
type History struct {
	Since, Now time.Time
	// Claims is the newest of those that were live in the period, in arrival order.
	Claims []api.Claim
	// Costly is the paths that were waited for longest, the worst first.
	Costly []PathCost
	// Waits counts the waits behind Costly; with Partial, older ones were left out.
	Waits   int
	Partial bool
}

// PathCost is the time that claims which named a path spent in the queue.
type PathCost struct {
	Scope  api.Scope
	Waited time.Duration
	Waits  int
}

// History looks back over a period. It reads outside the project's lock.
func (s Claims) History(ctx context.Context, a Access, period time.Duration) (History, error) {
	at, err := s.Snapshot(ctx, a, ToRead)
	if err != nil {
		return History{}, err
	}
	h := History{Since: at.Now.Add(-period), Now: at.Now}
	newest, err := s.store.NewestClaims(ctx, at.project, h.Since, mostInTimeline)
	if err != nil {
		return h, err
	}
	for _, c := range slices.Backward(newest) {
		h.Claims = append(h.Claims, c.Wire())
	}
	waits, err := s.store.NewestWaits(ctx, at.project, h.Since, mostWaitsCounted+1)
	h.Waits, h.Partial = min(len(waits), mostWaitsCounted), len(waits) > mostWaitsCounted
	h.Costly = costliest(waits[:h.Waits], h.Since, h.Now)
	return h, err
}

func costliest(waits []*claim.Claim, since, now time.Time) []PathCost {
	byScope := map[api.Scope]PathCost{}
	for _, c := range waits {
		until := cmp.Or(c.GrantedAt, c.EndedAt, now)
		waited := max(0, min(until.Sub(c.RequestedAt), until.Sub(since)))
		for _, s := range c.Scope.Scopes() {
			s.Lines = nil // Waits for different lines add up to the cost of their file.
			byScope[s] = PathCost{Scope: s, Waited: byScope[s].Waited + waited, Waits: byScope[s].Waits + 1}
		}
	}
	costs := slices.SortedFunc(maps.Values(byScope), func(a, b PathCost) int {
		return cmp.Or(cmp.Compare(b.Waited, a.Waited), cmp.Compare(a.Scope.Pattern, b.Scope.Pattern))
	})
	return costs[:min(len(costs), mostCostlyPaths)]
}
