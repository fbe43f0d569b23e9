package api

import (
	"crypto/sha256"
	"encoding/base32"
	"time"
)

// ClaimID names a claim within its project.
type ClaimID string

const (
	claimIDPrefix   = "clm_"
	claimIDAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	claimIDLength   = len(claimIDPrefix) + 10
)

// ClaimIDFor returns the id of the claim that an acquire with this secret makes. A
// client therefore knows the id before it sends, and a retry finds the same claim.
func ClaimIDFor(secret string) ClaimID {
	sum := sha256.Sum256([]byte("overlane claim id\x00" + secret))
	id := claimIDPrefix + base32.NewEncoding(claimIDAlphabet).EncodeToString(sum[:10])
	return ClaimID(id[:claimIDLength])
}

// WellFormed reports whether the id could name a claim.
func (id ClaimID) WellFormed() bool {
	if len(id) <= len(claimIDPrefix) || len(id) > 64 || id[:len(claimIDPrefix)] != claimIDPrefix {
		return false
	}
	for _, c := range id[len(claimIDPrefix):] {
		if (c < '0' || c > '9') && (c < 'a' || c > 'z') {
			return false
		}
	}
	return true
}

// State is where a claim is in its life.
type State string

// The states of a claim. The last four are final.
const (
	StateQueued   State = "queued"
	StateActive   State = "active"
	StateReleased State = "released"
	StateDone     State = "done"
	StateExpired  State = "expired"
	StateBroken   State = "broken"
)

// Live reports whether the claim is queued or active.
func (s State) Live() bool { return s == StateQueued || s == StateActive }

// Mode says whether a claim tolerates others on its scope.
type Mode string

// Two shared claims never conflict; any other overlapping pair does.
const (
	ModeExclusive Mode = "exclusive"
	ModeShared    Mode = "shared"
)

// Actor is one agent of a principal.
type Actor struct {
	Principal string `json:"principal"`
	Agent     string `json:"agent"`
}

// String gives the actor as principal/agent.
func (a Actor) String() string {
	if a.Agent == "" {
		return a.Principal
	}
	return a.Principal + "/" + a.Agent
}

// Claim is a lease on a scope.
type Claim struct {
	ID          ClaimID    `json:"id"`
	Task        string     `json:"task"`
	Label       string     `json:"label" doc:"The holder's free text. It proves nothing."`
	State       State      `json:"state" enum:"queued,active,released,done,expired,broken"`
	Mode        Mode       `json:"mode" enum:"exclusive,shared"`
	Scope       []Scope    `json:"scope"`
	Holder      Actor      `json:"holder"`
	Seq         int64      `json:"seq" doc:"Arrival order within the project."`
	Fence       int64      `json:"fence" doc:"Rises with every grant in the project; 0 until granted."`
	Branch      string     `json:"branch"`
	Head        Commit     `json:"head"`
	LandedIn    Commit     `json:"landed_in" doc:"The commit of the base that holds the work, once known."`
	Base        string     `json:"base,omitempty" doc:"The branch on which its branch is to land, if that was named."`
	Uncommitted string     `json:"uncommitted,omitempty" doc:"Where its holder left uncommitted edits."`
	Automatic   bool       `json:"automatic" doc:"Made by a hook."`
	RequestedAt time.Time  `json:"requested_at"`
	GrantedAt   *time.Time `json:"granted_at"`
	RenewedAt   *time.Time `json:"renewed_at" doc:"When the current lease began."`
	ExpiresAt   time.Time  `json:"expires_at" doc:"The end of the lease or, while queued, of the wait."`
	HoldUntil   *time.Time `json:"hold_until" doc:"No renewal reaches past this."`
	EndedAt     *time.Time `json:"ended_at"`
	EndReason   string     `json:"end_reason"`
	BlockedBy   []ClaimID  `json:"blocked_by" doc:"At most 100, the active ones first."`
}

// Overlap is another claim in the way, with a path that both cover.
type Overlap struct {
	Claim     ClaimID   `json:"claim"`
	Example   string    `json:"example"`
	Holder    Actor     `json:"holder"`
	Task      string    `json:"task"`
	State     State     `json:"state" enum:"queued,active"`
	ExpiresAt time.Time `json:"expires_at"`
	Lines     LineRange `json:"lines,omitzero" doc:"That claim's lines of example which are in the way, as its holder numbers them."`
	Asked     LineRange `json:"asked,omitzero" doc:"The caller's own lines that meet them."`
	Reason    string    `json:"reason,omitempty" doc:"Why the lines could not be compared, which counts as an overlap."`
}

// Handoff is an earlier holder's work on the scope. The server lists the candidates;
// the CLI drops those that git finds in the new holder's branch, and adds the command.
type Handoff struct {
	Claim       ClaimID `json:"claim"`
	Branch      string  `json:"branch"`
	Head        Commit  `json:"head"`
	Start       Commit  `json:"start" doc:"The head when that claim was made."`
	LandedIn    Commit  `json:"landed_in" doc:"The commit of the base that holds the work, once known."`
	Holder      Actor   `json:"holder"`
	Task        string  `json:"task"`
	State       State   `json:"state" enum:"done,expired"`
	Command     string  `json:"command" doc:"Brings in this work by hand; empty when there is no commit to bring."`
	Unfinished  bool    `json:"unfinished,omitempty" doc:"Its lease expired, so sync leaves it alone unless it is named."`
	Uncommitted string  `json:"uncommitted,omitempty" doc:"Where that holder left uncommitted edits."`
	Unpushed    bool    `json:"unpushed,omitempty" doc:"Its commits are only in its holder's clone, so no sync can bring them."`
	Alongside   bool    `json:"alongside,omitempty" doc:"It was finished while this claim shared the scope with it."`
	Unknown     string  `json:"unknown,omitempty" doc:"Why git could not tell whether the branch has this work."`
}

// ClaimResult answers every request about one claim.
type ClaimResult struct {
	Claim    Claim     `json:"claim"`
	Secret   string    `json:"secret,omitempty" doc:"Only from an acquire that sent none."`
	Overlaps []Overlap `json:"overlaps"`
	Handoff  []Handoff `json:"handoff"`
	Changed  []Claim   `json:"changed,omitempty" doc:"Those of the request's known claims that are in another state now."`
	Warnings []string  `json:"warnings"`
	Next     string    `json:"next"`
	Action   *Action   `json:"action,omitempty"`
}

// ClaimList is one page of claims, in arrival order.
type ClaimList struct {
	Claims    []Claim `json:"claims"`
	NextAfter int64   `json:"next_after,omitempty" doc:"Pass as after for the next page; absent on the last."`
}

// CheckResult lists the active claims on some paths.
type CheckResult struct {
	Claims   []Claim   `json:"claims" doc:"Held by other agents."`
	Overlaps []Overlap `json:"overlaps" doc:"One for each of claims, in the same order."`
	Mine     []Claim   `json:"mine" doc:"Held by the calling agent."`
	Changed  []Claim   `json:"changed,omitempty"`
	Warnings []string  `json:"warnings"`
}
