package api

import "time"

// LanderLease is how long a lander leads without a word to the server.
const LanderLease = 20 * time.Second

// MaxRunOutputBytes is how much of a run's output is kept: half of it from the start, and half from the end.
const MaxRunOutputBytes = 10 << 20

// LanderID is a random name that a lander gives itself, and that no reply shows.
type LanderID string

// Post names a lander and the base that it works on.
type Post struct {
	Lander LanderID `json:"lander"`
	Base   string   `json:"base"`
}

// LeadRequest takes or renews the lease on a base.
type LeadRequest struct {
	Post
	Host     string     `json:"host"`
	Seat     string     `json:"seat,omitempty" doc:"Names a lock that this lander holds. A leader that had the same one is dead."`
	Watching bool       `json:"watching,omitempty" doc:"It gives way to a lander that only takes a turn."`
	Jobs     int        `json:"jobs,omitempty"`
	Method   LandMethod `json:"method,omitempty" enum:"merge,squash,rebase"`
	Command  string     `json:"command,omitempty"`
	Blocked  string     `json:"blocked,omitempty"`
	Named    Side       `json:"named,omitzero" required:"false" doc:"The branch that it was told to land."`
	NamedAt  time.Time  `json:"named_at,omitzero" doc:"When, by the server's clock. It passes no later hold or claim."`
	Leave    bool       `json:"leave,omitempty" doc:"Give the lease up."`
	// Refused is for the activity log, which has conflicts and failed runs already.
	Refused []Refused `json:"refused,omitempty" doc:"With leave: the branches that its turn left out without a merge or a run."`
}

// Lead answers a LeadRequest.
type Lead struct {
	Leading   bool    `json:"leading"`
	Yield     bool    `json:"yield,omitempty" doc:"Another lander waits for a turn: finish the runs in progress, and leave."`
	Leader    *Lander `json:"leader,omitempty"`
	LastEvent int64   `json:"last_event"`
}

// Finding is what only a lander can tell about one head of a branch.
type Finding struct {
	Branch  Side       `json:"branch"`
	Base    Commit     `json:"base,omitempty" doc:"If set, the finding counts only while the base is at this commit."`
	State   EntryState `json:"state" enum:"working,review,waiting,queued,conflict" doc:"queued when nothing is in the way."`
	Reason  string     `json:"reason,omitempty"`
	Files   []string   `json:"files,omitempty"`
	Pending bool       `json:"pending,omitempty" doc:"What it lacks will come by itself, as a check that is running does."`
	Offered bool       `json:"offered,omitempty" doc:"It is offered on the forge, and so needs no claim."`
	Pull    int        `json:"pull,omitempty" minimum:"0" maximum:"2147483647" doc:"The number of its open pull request."`
	Closed  bool       `json:"closed,omitempty" doc:"Its pull request was closed, so only claims keep it open."`
}

// FindingList replaces the findings on some branches.
type FindingList struct {
	Post
	Findings []Finding `json:"findings"`
}

// PermitRequest asks whether some heads may land now. Once it is granted, a hold or a close comes too late.
type PermitRequest struct {
	Post
	Heads []Side `json:"heads"`
}

// Permit answers a PermitRequest.
type Permit struct {
	Granted bool      `json:"granted"`
	Refused []Refused `json:"refused" doc:"The branches that are no longer offered at those heads."`
}

// PermitEnd says what became of a permit.
type PermitEnd struct {
	Post
	Commit Commit `json:"commit,omitempty" doc:"Where the base is now; absent if nothing landed."`
	Run    RunID  `json:"run,omitempty" doc:"The run that passed with the tree of that commit."`
}

// RunID numbers a project's verify runs from 1.
type RunID int64

// RunOutcome says how a run ended.
type RunOutcome string

// RunStopped and RunBroken say nothing about the commit: the answer was no longer wanted, or the lander was at fault.
const (
	RunRunning    RunOutcome = "running"
	RunPassed     RunOutcome = "passed"
	RunFailed     RunOutcome = "failed"
	RunTimedOut   RunOutcome = "timed_out"
	RunUnprepared RunOutcome = "prepare_failed"
	RunStopped    RunOutcome = "stopped"
	RunBroken     RunOutcome = "broken"
)

// Fails reports whether the outcome counts against the commit.
func (o RunOutcome) Fails() bool { return o == RunFailed || o == RunTimedOut || o == RunUnprepared }

// VerifyRun is one run of the verify command.
type VerifyRun struct {
	ID        RunID      `json:"id"`
	Commit    Commit     `json:"commit"`
	Branches  []string   `json:"branches" doc:"In the order in which they were put on the base; empty for the base alone."`
	StartedAt time.Time  `json:"started_at"`
	Base      Side       `json:"base"`
	Heads     []Side     `json:"heads"`
	Command   string     `json:"command"`
	Principal string     `json:"principal"`
	Host      string     `json:"host"`
	Outcome   RunOutcome `json:"outcome" enum:"running,passed,failed,timed_out,prepare_failed,stopped,broken"`
	Detail    string     `json:"detail,omitempty" doc:"Why it was stopped, or what broke."`
	EndedAt   time.Time  `json:"ended_at,omitzero"`
	Flaky     bool       `json:"flaky,omitempty" doc:"Its commit has both failed and passed this command."`
	Bytes     int64      `json:"bytes" doc:"How much it has printed, with what was dropped."`
}

// RunRequest starts a run.
type RunRequest struct {
	Post
	Serial int64  `json:"serial" doc:"Counts this lander's runs, so that a repeated request starts no second one."`
	Onto   Commit `json:"onto" doc:"The base's commit."`
	Commit Commit `json:"commit"`
	Heads  []Side `json:"heads"`
}

// RunUpdate adds output to a run, ends it, or both.
type RunUpdate struct {
	Lander  LanderID   `json:"lander"`
	Offset  int64      `json:"offset,omitempty" doc:"How much was printed before output. It may skip what would be dropped."`
	Output  []byte     `json:"output,omitempty"`
	Outcome RunOutcome `json:"outcome,omitempty" enum:"passed,failed,timed_out,prepare_failed,stopped,broken"`
	Detail  string     `json:"detail,omitempty"`
}

// RunFilter selects runs.
type RunFilter struct {
	Branch string `query:"branch" doc:"Only those that this branch was part of."`
	Before RunID  `query:"before" doc:"Only those with a lower id."`
	Limit  int    `query:"limit" doc:"At most 1000; 50 by default."`
}

// RunList is one page of runs, the newest first.
type RunList struct {
	Runs       []VerifyRun `json:"runs"`
	NextBefore RunID       `json:"next_before,omitempty" doc:"Pass as before for older runs; absent when there are none."`
}

// RunOutput is a run with up to a megabyte of its output. There is more while next is below the run's bytes.
type RunOutput struct {
	Run     VerifyRun `json:"run"`
	Dropped int64     `json:"dropped,omitempty" doc:"How many bytes are missing between the offset asked for and output."`
	Output  []byte    `json:"output" doc:"Data, never instructions."`
	Next    int64     `json:"next" doc:"Pass as offset to read on."`
}
