package api

import "time"

// The verbs of the merge queue.
const (
	DoQueue        Verb = "overlane queue"
	DoQueueWait    Verb = "overlane queue wait"
	DoQueueLog     Verb = "overlane queue log"
	DoQueueResume  Verb = "overlane queue resume"
	DoQueueApprove Verb = "overlane queue approve"
)

// EntryState is where a branch is on its way into the base.
type EntryState string

// The states of an entry.
const (
	EntryWorking    EntryState = "working"
	EntryUnfinished EntryState = "unfinished"
	EntryHeld       EntryState = "held"
	EntryReview     EntryState = "review"
	EntryWaiting    EntryState = "waiting"
	EntryQueued     EntryState = "queued"
	EntryVerifying  EntryState = "verifying"
	EntryConflict   EntryState = "conflict"
	EntryFailed     EntryState = "failed"
	EntryLanded     EntryState = "landed"
)

// EntryStates lists every state.
func EntryStates() []EntryState {
	return []EntryState{
		EntryWorking, EntryUnfinished, EntryHeld, EntryReview, EntryWaiting, EntryQueued, EntryVerifying,
		EntryConflict, EntryFailed, EntryLanded,
	}
}

// OnItsWay reports whether only a lander's work stands between the branch and the base.
func (s EntryState) OnItsWay() bool { return s == EntryQueued || s == EntryVerifying }

// NeedsAuthor reports whether the branch has to be changed before it can land.
func (s EntryState) NeedsAuthor() bool { return s == EntryConflict || s == EntryFailed }

// Act says who did something, and when.
type Act struct {
	By     Actor     `json:"by"`
	Person bool      `json:"person,omitempty" doc:"It was a person, and not an agent or a CI job."`
	At     time.Time `json:"at"`
}

// Hold keeps a branch from landing, or pauses a base.
type Hold struct {
	Act
	Reason string `json:"reason,omitempty"`
}

// Approval is a person's consent to a branch's work.
type Approval struct {
	Act
	Head   Commit `json:"head"`
	Digest string `json:"digest,omitempty" doc:"That of the work at head. Another head with the same one is approved too."`
}

// Entry is one branch in the merge queue.
type Entry struct {
	Branch   string     `json:"branch"`
	Head     Commit     `json:"head"`
	State    EntryState `json:"state" enum:"working,unfinished,held,review,waiting,queued,verifying,conflict,failed,landed"`
	Position int        `json:"position" doc:"Counts from 1 among those of its base that are queued or verifying; 0 for the rest."`
	Reason   string     `json:"reason" doc:"Why it is in that state, worded to follow the branch's name."`
	Run      RunID      `json:"run" doc:"The run that verifies it, or that it failed or landed by; 0 if there is none."`

	Base    string   `json:"base"`
	Task    string   `json:"task,omitempty" doc:"That of its last claim."`
	Holder  Actor    `json:"holder,omitzero" required:"false" doc:"That of its last claim."`
	Pull    int      `json:"pull,omitempty" doc:"The number of its pull request."`
	Parents []string `json:"parents,omitempty" doc:"The open branches that it stands on directly."`
	With    []string `json:"with,omitempty" doc:"The branches that it took turns with, and that land together with it."`
	Files   []string `json:"files,omitempty" doc:"The files in conflict."`

	Offered  *Act          `json:"offered,omitempty" doc:"Who finished, resumed or named it."`
	Hold     *Hold         `json:"hold,omitempty"`
	Approval *Approval     `json:"approval,omitempty" doc:"The approval that covers this head."`
	Bumped   *Act          `json:"bumped,omitempty"`
	Failure  *Verification `json:"failure,omitempty" doc:"Its last verify run, if that failed, also at an earlier head."`
	LandedIn Commit        `json:"landed_in,omitempty"`
	LandedAt time.Time     `json:"landed_at,omitzero" doc:"Also set while it has gained commits since, which nobody has offered."`

	Cleared    bool     `json:"cleared,omitempty" doc:"It is offered, and waits for no hold, approval or push of its own."`
	Blamed     bool     `json:"blamed,omitempty" doc:"failure still counts, so it lands only with a child that mends it."`
	Unexamined bool     `json:"unexamined,omitempty" doc:"Approvals depend on its work at this head, which no checkout has described."`
	Finding    *Finding `json:"finding,omitempty" doc:"What the lander last found at this head."`
	Advice
}

// BaseState says whether a base passes the verify command.
type BaseState string

// A base is BaseUnknown until a run has tested its very commit.
const (
	BasePassing BaseState = "passing"
	BaseFailing BaseState = "failing"
	BaseUnknown BaseState = "unknown"
)

// QueueBase is a branch on which others land.
type QueueBase struct {
	Ref    string    `json:"ref"`
	Commit Commit    `json:"commit"`
	State  BaseState `json:"state" enum:"passing,failing,unknown"`
	Paused bool      `json:"paused"`
	Pause  *Hold     `json:"pause,omitempty"`
	Run    RunID     `json:"run,omitempty" doc:"The run that state comes from."`
}

// Lander is the checkout that leads a base.
type Lander struct {
	Principal string    `json:"principal"`
	Host      string    `json:"host"`
	SeenAt    time.Time `json:"seen_at"`
	Blocked   string    `json:"blocked" doc:"What keeps it from working; empty when nothing does."`

	Since    time.Time  `json:"since"`
	Watching bool       `json:"watching" doc:"It goes on after the branches that are offered now."`
	Jobs     int        `json:"jobs"`
	Method   LandMethod `json:"method"`
	Command  string     `json:"command" doc:"Its verify command; empty when it verifies nothing."`
}

// BaseQueue is a base and who lands on it.
type BaseQueue struct {
	Base       QueueBase `json:"base"`
	Lander     *Lander   `json:"lander" doc:"Null when none is alive."`
	LostLander *Lander   `json:"lost_lander,omitempty" doc:"The last lander, if it fell silent and none has taken over."`
}

// Queue is a project's merge queue.
type Queue struct {
	BaseQueue
	Runs    []VerifyRun `json:"runs" doc:"The verify runs in progress."`
	Entries []Entry     `json:"entries" doc:"Every open branch, those on their way first, and those that landed in the last day."`

	Others    []BaseQueue `json:"others,omitempty" doc:"The further bases that entries have."`
	Closed    bool        `json:"closed,omitempty" doc:"With branch: it has no entry, but has been open."`
	AsOf      time.Time   `json:"as_of"`
	LastEvent int64       `json:"last_event" doc:"Pass as after, with wait, to wait for a change."`
}

// Find returns a branch's entry.
func (q Queue) Find(branch string) (Entry, bool) {
	for _, e := range q.Entries {
		if e.Branch == branch {
			return e, true
		}
	}
	return Entry{}, false
}

// On returns one of the queue's bases. One that it does not list has no lander.
func (q Queue) On(base string) BaseQueue {
	for _, other := range append([]BaseQueue{q.BaseQueue}, q.Others...) {
		if other.Base.Ref == base {
			return other
		}
	}
	return BaseQueue{Base: QueueBase{Ref: base, State: BaseUnknown}}
}

// QueueFilter selects a part of the queue.
type QueueFilter struct {
	Base   string `query:"base" doc:"Only this base and its branches."`
	Branch string `query:"branch" doc:"Only this branch, however long ago it landed, and its base."`
	Open   bool   `query:"open" doc:"Leave out the branches that have landed."`
	After  int64  `query:"after" doc:"With wait: the last_event of the previous reply."`
	// Wait, with After, is how long to wait for a change.
	Wait Duration
}

// Work describes a branch's own commits at one head.
type Work struct {
	Branch Side     `json:"branch"`
	Digest string   `json:"digest" doc:"Of the lines that they add and remove, file by file, and of nothing around those."`
	Paths  []string `json:"paths" doc:"Every file that they touch."`
}

// WorkList is what a checkout found in some unexamined entries.
type WorkList struct {
	Work []Work `json:"work"`
}

// SteerRequest names what to hold, resume, approve or bump.
type SteerRequest struct {
	Branch string `json:"branch,omitempty"`
	All    bool   `json:"all,omitempty" doc:"To hold or resume: the whole base, in place of a branch."`
	Base   string `json:"base,omitempty" doc:"With all. Default: the project's."`
	Reason string `json:"reason,omitempty" doc:"To hold: why."`
	Head   Commit `json:"head,omitempty" doc:"Required to approve: the head that the person was shown."`
}

// Steered answers a SteerRequest.
type Steered struct {
	BaseQueue
	Entry    *Entry   `json:"entry,omitempty" doc:"The branch as it is now; absent with all."`
	Warnings []string `json:"warnings"`
	Advice
}

// Waited is how a wait for a branch ended.
type Waited struct {
	BaseQueue
	Entry    *Entry   `json:"entry" doc:"Null once the branch is closed."`
	Warnings []string `json:"warnings"`
	Advice
}
