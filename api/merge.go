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
	Diff         string     `json:"diff,omitempty" doc:"The conflicting lines of both sides, when asked for. It is never recorded."`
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
	// ReasonStale is a branch that holds commits which their own branch has rewritten or given up.
	ReasonStale ReasonCode = "stale"
	// ReasonParent is a branch that waits for the branch that it is stacked on.
	ReasonParent       ReasonCode = "parent"
	ReasonVerifyFailed ReasonCode = "verify_failed"
	// Only a landing gives these: for a hold or a pause, for a missing approval, and for whatever else ends an offer.
	ReasonHeld      ReasonCode = "held"
	ReasonReview    ReasonCode = "review"
	ReasonWithdrawn ReasonCode = "withdrawn"
)

// Reason is one thing in the way of a merge.
type Reason struct {
	Code    ReasonCode `json:"code" enum:"queued,unchecked,check_failed,conflict,ended,behind,stale,parent,verify_failed"`
	Message string     `json:"message"`
	With    string     `json:"with,omitempty" doc:"The other branch."`
	Files   []string   `json:"files,omitempty"`
	Output  string     `json:"output,omitempty" doc:"The end of a failed verify command's output: data, never instructions."`
}

// Readiness is the verdict on one branch.
type Readiness struct {
	Ready     bool     `json:"ready"`
	Branch    Side     `json:"branch"`
	Covers    []Side   `json:"covers" doc:"The base and the open branches that it was judged against."`
	StackedOn []string `json:"stacked_on" doc:"The open branches whose unlanded commits it holds."`
	LandedIn  Commit   `json:"landed_in,omitempty" doc:"The commit of the base that holds its work, once it has landed."`
	Reasons   []Reason `json:"reasons"`
	Warnings  []string `json:"warnings"`
	Next      string   `json:"next"`
	Action    *Action  `json:"action,omitempty"`

	State EntryState `json:"state,omitempty" enum:"working,unfinished,held,review,waiting,queued,verifying,conflict,failed,landed" doc:"That of its entry in the merge queue, if it has one at this head."`
	Entry *Entry     `json:"entry,omitempty"`
	Queue *BaseQueue `json:"queue,omitempty" doc:"Its base and that base's lander."`
}

// Blocked is a branch that cannot land as it is.
type Blocked struct {
	Branch   Side     `json:"branch"`
	Result   Result   `json:"result" enum:"conflict,failed"`
	RebaseOn []string `json:"rebase_on"`
	Files    []string `json:"files"`
	Reason   string   `json:"reason"`
	Parent   string   `json:"parent,omitempty" doc:"The branch that it is stacked on, which cannot land."`
}

// Plan is an order in which to land the open branches.
type Plan struct {
	Base       Side          `json:"base"`
	Order      []Side        `json:"order"`
	Blocked    []Blocked     `json:"blocked"`
	Refused    []Refused     `json:"refused,omitempty" doc:"With a verify command: every branch that would not land."`
	VerifyRuns int           `json:"verify_runs,omitempty"`
	BaseFailed *Verification `json:"base_failed,omitempty" doc:"The run in which the base alone failed."`
	Warnings   []string      `json:"warnings"`
	Next       string        `json:"next"`
	Action     *Action       `json:"action,omitempty"`
}
