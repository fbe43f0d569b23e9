package claim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Event is an entry for the activity log. It does not repeat its claim's scope, which
// is that of the claim's next event with a ScopeBefore, or else the claim's own.
type Event struct {
	At     time.Time
	Kind   api.EventKind
	Actor  api.Actor
	Claim  int64 // its Seq, or 0
	Detail string
	// Branch is set when the event is part of a branch's story.
	Branch string
	// ScopeBefore is set when the event changed its claim's scope.
	ScopeBefore []api.Scope
	// Refused is set for a request that became no claim.
	Refused *Refused
}

// Refused is what a request asked for in vain.
type Refused struct {
	Task  string      `json:"task"`
	Scope []api.Scope `json:"scope"`
}

// Log adds an event that concerns no claim.
func (b *Board) Log(kind api.EventKind, actor api.Actor, detail string, now time.Time) {
	b.changes.Events = append(b.changes.Events, Event{At: now, Kind: kind, Actor: actor, Detail: detail})
}

// LogOn is Log for an event in a branch's story.
func (b *Board) LogOn(branch string, kind api.EventKind, actor api.Actor, detail string, now time.Time) {
	b.Log(kind, actor, detail, now)
	b.lastEvent().Branch = branch
}

func (b *Board) record(c *Claim, kind api.EventKind, actor api.Actor, detail string, at time.Time) {
	if b.changes.Claims == nil {
		b.changes.Claims = map[api.ClaimID]*Claim{}
	}
	b.changes.Claims[c.ID] = c
	b.changes.Events = append(b.changes.Events, Event{At: at, Kind: kind, Actor: actor, Claim: c.Seq, Detail: detail})
}

// recordScopeChange is record for every change of a claim's scope, so that its earlier events keep theirs.
func (b *Board) recordScopeChange(
	c *Claim, before scope.Set, kind api.EventKind, actor api.Actor, detail string, at time.Time,
) {
	b.record(c, kind, actor, detail, at)
	b.lastEvent().ScopeBefore = ScopeInLog(before.Scopes())
}

// refuse logs why a holder did not get a scope, and returns that error.
func (b *Board) refuse(holder Holder, asked scope.Set, err error, now time.Time) error {
	detail := err.Error()
	// These refusals' own messages have advice for the holder, and times that are relative to now.
	if failure, ok := errors.AsType[*api.Failure](err); ok && len(failure.Overlaps) > 0 {
		first, verb := failure.Overlaps[0], "held"
		if first.State == api.StateQueued {
			verb = "was queued for"
		}
		apart := text.NumberedApart(first)
		first.Asked = api.LineRange{} // It would be worded for the asker.
		detail = fmt.Sprintf("%s %s %s in %s", first.Holder, verb, text.Place(first), first.Claim)
		if apart {
			detail += ", numbered in another version of the file"
		}
		if failure.Cause.Code == api.CodeDeadlock {
			detail += ", and waiting for it would have been a deadlock"
		}
	}
	b.changes.Events = append(b.changes.Events, Event{
		At: now, Kind: api.EventRefused, Actor: holder.Actor, Detail: detail,
		Refused: &Refused{Task: holder.Task, Scope: ScopeInLog(asked.Scopes())},
	})
	return err
}

func (b *Board) lastEvent() *Event { return &b.changes.Events[len(b.changes.Events)-1] }

// inLog names a claim in another's event.
func (c *Claim) inLog() string { return string(c.ID) + " of " + c.Holder.Actor.String() }

// mostRangesInLog keeps a claim that is widened edit by edit from filling the log with the square of its ranges.
const mostRangesInLog = 200

// ScopeInLog is a scope as the activity log keeps it: without the versions of its lines and, if
// those are many, with one range for each file, from its first line to its last.
func ScopeInLog(scopes []api.Scope) []api.Scope {
	ranges := 0
	for _, s := range scopes {
		if s.Lines != nil {
			ranges += len(s.Ranges)
		}
	}
	kept := slices.Clone(scopes)
	for i, s := range scopes {
		if s.Lines == nil {
			continue
		}
		kept[i].Lines = &api.Lines{Ranges: s.Ranges}
		if ranges > mostRangesInLog {
			span := s.Ranges[0]
			for _, r := range s.Ranges {
				span = api.LineRange{From: min(span.From, r.From), To: max(span.To, r.To)}
			}
			kept[i].Ranges = []api.LineRange{span}
		}
	}
	return kept
}
