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

// Erase takes a path out of the live claims that name exactly it. A claim that names nothing else is released.
func (b *Board) Erase(path scope.Set, by api.Actor, now time.Time) []*Claim {
	pattern := path.Scopes()[0].Pattern
	isErased := func(s api.Scope) bool { return s.Kind != api.ScopeGlob && s.Pattern == pattern }
	var erased []*Claim
	for c := range b.liveNear(path) {
		if slices.ContainsFunc(c.Scope.Scopes(), isErased) {
			erased = append(erased, c)
		}
	}
	reason := fmt.Sprintf("%s erased %s", by.Principal, pattern)
	// From the back of the queue, so that none of them is granted the path on the way.
	for _, c := range slices.Backward(inArrivalOrder(erased)) {
		if rest := slices.DeleteFunc(c.Scope.Scopes(), isErased); len(rest) > 0 {
			narrower, _ := scope.NewSet(rest) // Part of a valid set is valid.
			b.rescope(c, narrower, api.EventNarrowed, by, reason, now)
		} else {
			b.end(c, api.StateReleased, by, reason, now)
		}
	}
	return erased
}

// WithdrawRevoked ends the queued claims that revoked tokens asked for. One that was stored
// without its token goes with any token of its principal. Active claims stay, since their
// holders may still be at work, or about to renew them with a new token.
func (b *Board) WithdrawRevoked(revoked []api.Token, by api.Actor, now time.Time) {
	for _, c := range slices.Backward(slices.Clone(b.arrivals)) {
		if c.State == api.StateQueued && slices.ContainsFunc(revoked, c.askedWith) {
			b.end(c, api.StateReleased, by, by.Principal+" revoked the token that asked for it", now)
		}
	}
}

// HeldWith returns the active claims that some tokens asked for, in arrival order.
func (b *Board) HeldWith(tokens []api.Token) []*Claim {
	return slices.DeleteFunc(slices.Clone(b.arrivals), func(c *Claim) bool {
		return c.State != api.StateActive || !slices.ContainsFunc(tokens, c.askedWith)
	})
}

func (c *Claim) askedWith(t api.Token) bool {
	return t.ID == c.Token || c.Token == "" && t.Principal == c.Holder.Principal
}
