package api

import "time"

// Result is the verdict of a merge check.
type Result string

// A check that could not run is failed, never clean or conflict.
const (
	ResultClean    Result = "clean"
	ResultConflict Result = "conflict"
	ResultFailed   Result = "failed"
)

// Side is one of the two commits of a check.
type Side struct {
	Ref    string `json:"ref"`
	Commit Commit `json:"commit"`
}

// Check is the evidence of one merge of two commits.
type Check struct {
	ID           int64      `json:"id,omitempty" doc:"Set once recorded."`
	A            Side       `json:"a" doc:"The side whose committed attributes applied."`
	B            Side       `json:"b"`
	Result       Result     `json:"result" enum:"clean,conflict,failed"`
	Files        []string   `json:"files" required:"false" doc:"At most 1000. A name that is not UTF-8 is quoted as git quotes it."`
	FileCount    int        `json:"file_count" required:"false"`
	Reason       string     `json:"reason" required:"false"`
	OrderMatters bool       `json:"order_matters,omitempty" doc:"The sides' attributes differ, so this says nothing of the reverse merge."`
	UntouchedBy  []Commit   `json:"untouched_by,omitempty" doc:"The sides that changed none of the files since they left the base."`
	GitVersion   string     `json:"git_version" required:"false"`
	ReportedBy   string     `json:"reported_by" required:"false"`
	ReportedAt   *time.Time `json:"reported_at,omitempty"`
}

// CheckList is a number of checks.
type CheckList struct {
	Checks []Check `json:"checks"`
}

// Conflicts is the outcome of a run of merge checks.
type Conflicts struct {
	// Checks has those against the base first.
	Checks []Check `json:"checks"`
	Base   string  `json:"base"`
	// Ran counts the checks made now; the rest were already on record.
	Ran      int      `json:"ran"`
	Warnings []string `json:"warnings"`
	Next     string   `json:"next"`
	Action   *Action  `json:"action,omitempty"`
}

// CheckLookup asks for the evidence on every pair of one of Commits and one of With.
type CheckLookup struct {
	Commits []Commit `json:"commits"`
	With    []Commit `json:"with"`
}

// BranchClaim is a claim that keeps a branch open.
type BranchClaim struct {
	ID     ClaimID `json:"id"`
	State  State   `json:"state" enum:"active,done,expired"`
	Holder Actor   `json:"holder"`
	Start  Commit  `json:"start" doc:"The head when the claim was made."`
}

// Branch is what the server was last told about a branch.
type Branch struct {
	Name       string        `json:"name"`
	Head       Commit        `json:"head" doc:"The tip in its holder's checkout."`
	Pushed     Commit        `json:"pushed"`
	Unpushed   bool          `json:"unpushed,omitempty" doc:"head differs from pushed, and is the later news."`
	Pull       int           `json:"pull,omitempty" doc:"The number of its pull request."`
	LandedHead Commit        `json:"landed_head,omitempty" doc:"A tip that has nothing which the base lacks."`
	Closed     bool          `json:"closed,omitempty" doc:"The provider merged or deleted the branch at landed_head."`
	Claims     []BranchClaim `json:"claims"`
}

// Branches is the base and the branches that claims may keep open, the earliest claimed first.
type Branches struct {
	Base      Side     `json:"base"`
	BaseFixed bool     `json:"base_fixed" doc:"The policy names the base."`
	Branches  []Branch `json:"branches"`
	Local     bool     `json:"local" doc:"On the local server, the caller's repository is the truth."`
	Principal string   `json:"principal" doc:"The caller."`
	CanReport bool     `json:"can_report" doc:"The caller's role may report heads and record checks."`
}

// BaseReport moves the base. It is ignored unless the server still has the tip Was.
type BaseReport struct {
	Side
	Was Commit `json:"was" required:"false"`
}

// Landing says that a branch's tip has nothing which the base lacks.
type Landing struct {
	Branch string    `json:"branch"`
	Head   Commit    `json:"head"`
	In     Commit    `json:"in" doc:"The commit of the base that holds the work."`
	Claims []ClaimID `json:"claims,omitempty" doc:"The ended claims whose work this was."`
}

// BranchReport tells the server what a checkout shows.
type BranchReport struct {
	Base     *BaseReport `json:"base,omitempty"`
	Heads    []Position  `json:"heads,omitempty"`
	Landings []Landing   `json:"landings,omitempty"`
	Gone     []string    `json:"gone,omitempty" doc:"Branches whose pushed commits the remote no longer has."`
}

// CloseRequest gives up on the finished or expired work of a branch.
type CloseRequest struct {
	Branch string `json:"branch"`
}

// ReasonCode says why a branch is not ready.
type ReasonCode string

// The reasons.
const (
	ReasonQueued      ReasonCode = "queued"
	ReasonUnchecked   ReasonCode = "unchecked"
	ReasonCheckFailed ReasonCode = "check_failed"
	ReasonConflict    ReasonCode = "conflict"
	ReasonEnded       ReasonCode = "ended"
	ReasonBehind      ReasonCode = "behind"
)

// Reason is one thing in the way of a merge.
type Reason struct {
	Code    ReasonCode `json:"code" enum:"queued,unchecked,check_failed,conflict,ended,behind"`
	Message string     `json:"message"`
	With    string     `json:"with,omitempty" doc:"The other branch."`
	Files   []string   `json:"files,omitempty"`
}

// Readiness is the verdict on one branch.
type Readiness struct {
	Ready    bool     `json:"ready"`
	Branch   Side     `json:"branch"`
	Covers   []Side   `json:"covers" doc:"The base and the open branches that it was judged against."`
	Reasons  []Reason `json:"reasons"`
	Warnings []string `json:"warnings"`
	Next     string   `json:"next"`
	Action   *Action  `json:"action,omitempty"`
}

// Blocked is a branch that cannot land as it is.
type Blocked struct {
	Branch   Side     `json:"branch"`
	Result   Result   `json:"result" enum:"conflict,failed"`
	RebaseOn []string `json:"rebase_on"`
	Files    []string `json:"files"`
	Reason   string   `json:"reason"`
}

// Plan is an order in which to land the open branches.
type Plan struct {
	Base     Side      `json:"base"`
	Order    []Side    `json:"order"`
	Blocked  []Blocked `json:"blocked"`
	Warnings []string  `json:"warnings"`
	Next     string    `json:"next"`
	Action   *Action   `json:"action,omitempty"`
}
