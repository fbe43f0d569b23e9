package claim

import (
	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
)

// QueueBehind returns the queued claims that wait for a live claim, directly or behind another that does.
func (b *Board) QueueBehind(c *Claim) map[*Claim]bool {
	behind := map[*Claim]bool{}
	var ahead scope.Index[*Claim]
	ahead.Add(c, c.Scope)
	blocked := func(queued *Claim) bool {
		for other := range ahead.Candidates(queued.Scope) {
			if b.blocks(other, queued) {
				return true
			}
		}
		return false
	}
	// One pass finds all but those that a later claim went ahead of.
	for found := -1; found < len(behind); {
		found = len(behind)
		for _, queued := range b.arrivals {
			if queued.State == api.StateQueued && !behind[queued] && blocked(queued) {
				behind[queued] = true
				ahead.Add(queued, queued.Scope)
			}
		}
	}
	return behind
}
