package api

import "time"

// EventKind says what an event records.
type EventKind string

// The kinds of event. Later releases may add more.
const (
	EventQueued   EventKind = "queued"
	EventGranted  EventKind = "granted"
	EventRenewed  EventKind = "renewed"
	EventWidened  EventKind = "widened"
	EventNarrowed EventKind = "narrowed"
	EventRefused  EventKind = "refused"
	EventReleased EventKind = "released"
	EventDone     EventKind = "done"
	EventExpired  EventKind = "expired"
	EventBroken   EventKind = "broken"
	EventMoved    EventKind = "moved"
	EventLanded   EventKind = "landed"
	EventClosed   EventKind = "closed"
	EventOpened   EventKind = "opened"
	EventUnlanded EventKind = "unlanded"
	EventVerified EventKind = "verified"
	EventChecked  EventKind = "checked"
	EventVoided   EventKind = "voided"
	EventPolicy   EventKind = "policy"
	EventRule     EventKind = "rule"
	EventModule   EventKind = "module"
	EventToken    EventKind = "token"
	EventProject  EventKind = "project"

	// These come from the merge queue. EventRejected is a branch that a lander turned away without a run.
	EventHeld     EventKind = "held"
	EventResumed  EventKind = "resumed"
	EventApproved EventKind = "approved"
	EventBumped   EventKind = "bumped"
	EventRejected EventKind = "rejected"
	EventLander   EventKind = "lander"
)

// EventKinds lists every kind of event.
func EventKinds() []EventKind {
	return []EventKind{
		EventQueued, EventGranted, EventRenewed, EventWidened, EventReleased, EventDone,
		EventExpired, EventBroken, EventMoved, EventLanded, EventClosed, EventChecked,
		EventVoided, EventPolicy, EventRule, EventModule, EventToken, EventProject,
		EventNarrowed, EventRefused, EventOpened, EventUnlanded, EventVerified,
		EventHeld, EventResumed, EventApproved, EventBumped, EventRejected, EventLander,
	}
}

// Event is one line of a project's activity log.
type Event struct {
	Seq    int64     `json:"seq" doc:"Counts from 1 in commit order, without gaps."`
	At     time.Time `json:"at"`
	Kind   EventKind `json:"kind"`
	Actor  Actor     `json:"actor" doc:"Who did it; for a grant or an expiry, the holder."`
	Claim  ClaimID   `json:"claim"`
	Holder Actor     `json:"holder,omitzero" required:"false" doc:"Whose claim it is, or whose request was refused."`
	Task   string    `json:"task"`
	Scope  []Scope   `json:"scope" doc:"The claim's scope once this had happened, or what a refused request asked for."`
	Detail string    `json:"detail"`
	Branch string    `json:"branch,omitempty" doc:"The branch that it opened, steered, refused, landed or closed."`
}

// ActivityFilter selects events. Without After, a page holds the newest ones.
type ActivityFilter struct {
	Kind      EventKind `query:"kind"`
	Claim     ClaimID   `query:"claim"`
	Task      string    `query:"task"`
	Principal string    `query:"principal"`
	Brief     bool      `query:"brief" doc:"Leave out the events of the kinds checked, moved and lander."`
	PathFilter
	// Since selects only events this recent.
	Since  Duration
	Before int64 `query:"before" doc:"Only events with a lower seq."`
	After  int64 `query:"after" doc:"The oldest events with a higher seq."`
	// Wait, with After, is how long to wait for a new event.
	Wait  Duration
	Limit int `query:"limit" doc:"At most 1000; 50 by default."`
}

// Activity is one page of events, the oldest first.
type Activity struct {
	Events     []Event `json:"events"`
	NextBefore int64   `json:"next_before,omitempty" doc:"Pass as before for older events; absent when there are none."`
	NextAfter  int64   `json:"next_after" doc:"Pass as after for newer events."`
}
