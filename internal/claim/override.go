package claim

import (
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
)

// Break ends anybody's live claim.
func (b *Board) Break(c *Claim, by api.Actor, why string, now time.Time) error {
	if !c.State.Live() {
		return b.Ended(c, now)
	}
	reason := by.Principal + " broke it"
	if why != "" {
		reason += fmt.Sprintf(", saying %q", why)
	}
	b.end(c, api.StateBroken, by, reason, now)
	return nil
}

// Erase releases the live claims that name exactly this path.
func (b *Board) Erase(path scope.Set, by api.Actor, now time.Time) []*Claim {
	pattern := path.Scopes()[0].Pattern
	var erased []*Claim
	for c := range b.liveNear(path) {
		if slices.ContainsFunc(c.Scope.Scopes(), func(s api.Scope) bool { return s.Kind != api.ScopeGlob && s.Pattern == pattern }) {
			erased = append(erased, c)
		}
	}
	// From the back of the queue, so that none of them is granted on the way.
	for _, c := range slices.Backward(inArrivalOrder(erased)) {
		b.end(c, api.StateReleased, by, fmt.Sprintf("%s erased %s", by.Principal, pattern), now)
	}
	return erased
}
