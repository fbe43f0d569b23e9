// Package claim decides who holds what: grants, the queue, leases and their ends.
// It is pure. Time is an argument, and a Board reports its changes for others to store.
package claim

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Holder is who a claim belongs to. A holder never conflicts with itself.
type Holder struct {
	api.Actor
	Task string
}

func (h Holder) String() string { return text.Holder(h.Actor, h.Task) }

// SecretHash is all that the server keeps of a claim's secret.
type SecretHash [sha256.Size]byte

// HashSecret hashes a secret. Secrets are random, so a fast hash is enough.
func HashSecret(secret string) SecretHash { return sha256.Sum256([]byte(secret)) }

func (h SecretHash) equal(other SecretHash) bool {
	return subtle.ConstantTimeCompare(h[:], other[:]) == 1
}

// Claim is the whole state of one claim. Only its Board changes it.
type Claim struct {
	ID     api.ClaimID
	Seq    int64
	Fence  int64
	Holder Holder
	Label  string
	State  api.State
	Mode   api.Mode
	Scope  scope.Set
	Secret SecretHash
	// Token is the one that asked for the claim.
	Token api.TokenID
	// TokenEnds is set when the claim's wait was cut short to end with that token.
	TokenEnds time.Time
	Automatic bool
	// Separate marks a claim that belongs to one command, and is no answer to another request.
	Separate bool
	// Lingers marks a done or expired claim that is kept for LingerFor,
	// since its work may still have to land or be handed off.
	Lingers bool
	// TTL is the lease that the holder asked for; zero takes the rule's.
	TTL time.Duration
	// Passed holds the Seq of each earlier queued claim that this one went ahead of, in order.
	Passed []int64

	Position api.Position
	Start    api.Commit
	LandedIn api.Commit

	RequestedAt time.Time
	GrantedAt   time.Time
	RenewedAt   time.Time
	ExpiresAt   time.Time
	HoldUntil   time.Time
	MovedAt     time.Time
	EndedAt     time.Time
	EndReason   string

	dueSlot, agentSlot int32
}

// OnBoard reports whether the rules still need the claim.
func (c *Claim) OnBoard() bool { return c.State.Live() || c.Lingers }

// mayConflict is the cheap half of a conflict; the scopes must overlap too.
func (c *Claim) mayConflict(other *Claim) bool {
	return (c.Mode != api.ModeShared || other.Mode != api.ModeShared) && c.Holder != other.Holder
}

func (c *Claim) overlaps(other *Claim) bool {
	_, ok := c.Scope.Overlap(other.Scope)
	return ok
}

// precedes reports whether the live claim c comes before the queued one.
func (c *Claim) precedes(queued *Claim) bool {
	switch {
	case c.State == api.StateActive:
		return true
	case c.Seq < queued.Seq:
		return !queued.passed(c)
	}
	return c.passed(queued)
}

func (c *Claim) passed(other *Claim) bool {
	_, found := slices.BinarySearch(c.Passed, other.Seq)
	return found
}

// conflictsBefore reports whether c comes first and conflicts, whatever the policy makes of that.
func (c *Claim) conflictsBefore(other *Claim) bool {
	return c.precedes(other) && c.mayConflict(other) && c.overlaps(other)
}

func (b *Board) move(c *Claim, position api.Position, now time.Time) {
	if position.Branch == "" {
		position.Branch = c.Position.Branch
	}
	if position.Branch == c.Position.Branch {
		if position.Head == "" {
			position.Head = c.Position.Head
		}
		if position.Pushed == "" {
			position.Pushed, position.Remote = c.Position.Pushed, c.Position.Remote
		}
		position.Base = cmp.Or(position.Base, c.Position.Base)
	} else {
		b.giveUp(c, now)
	}
	if position != c.Position {
		c.Position, c.MovedAt = position, now
	}
}
