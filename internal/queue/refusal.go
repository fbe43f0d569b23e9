package queue

import (
	"cmp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
)

// Refuse says which of some heads may not land now, given the queue. A failed or conflicting branch may: the lander
// has merged it, and it has passed.
func Refuse(q api.Queue, base string, heads []api.Side) []api.Refused {
	entries := map[string]api.Entry{}
	for _, e := range q.Entries {
		entries[e.Branch] = e
	}
	refused := []api.Refused{}
	for _, head := range heads {
		withdrawn := func(why string) api.Refused {
			return branch.Refuse(head.Ref, api.ReasonWithdrawn, "%s %s", head.Ref, why)
		}
		switch e, open := entries[head.Ref]; {
		case !open || e.Base != base:
			refused = append(refused, withdrawn("is no longer open on "+base))
		case !e.Cleared:
			refused = append(refused, Refusal(e))
		case e.Head != head.Commit:
			refused = append(refused, withdrawn("has moved to "+e.Head.Short()))
		}
	}
	return refused
}

// Refusal says why an entry has not landed, as the result of a landing does.
func Refusal(e api.Entry) api.Refused {
	code := cmp.Or(map[api.EntryState]api.ReasonCode{
		api.EntryConflict: api.ReasonConflict, api.EntryFailed: api.ReasonVerifyFailed, api.EntryHeld: api.ReasonHeld,
		api.EntryReview: api.ReasonReview, api.EntryQueued: api.ReasonHeld,
	}[e.State], api.ReasonWithdrawn)
	if e.State == api.EntryWaiting && e.Cleared {
		code = api.ReasonParent
	}
	refused := branch.Refuse(e.Branch, code, "%s %s", e.Branch, e.Reason)
	if refused.Files = append(refused.Files, e.Files...); e.State == api.EntryFailed {
		refused.Output = e.Failure.Output
	}
	return refused
}
