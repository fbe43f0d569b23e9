package claim

import (
	"time"

	"github.com/overlane/overlane/api"
)

// Event is an entry for the activity log.
type Event struct {
	At     time.Time
	Kind   api.EventKind
	Actor  api.Actor
	Claim  int64 // its Seq, or 0
	Detail string
}

// Log adds an event that concerns no claim.
func (b *Board) Log(kind api.EventKind, actor api.Actor, detail string, now time.Time) {
	b.changes.Events = append(b.changes.Events, Event{At: now, Kind: kind, Actor: actor, Detail: detail})
}

func (b *Board) record(c *Claim, kind api.EventKind, actor api.Actor, detail string, at time.Time) {
	if b.changes.Claims == nil {
		b.changes.Claims = map[api.ClaimID]*Claim{}
	}
	b.changes.Claims[c.ID] = c
	b.changes.Events = append(b.changes.Events, Event{At: at, Kind: kind, Actor: actor, Claim: c.Seq, Detail: detail})
}
