package api

import "time"

// BranchClaim is a claim that keeps a branch open.
type BranchClaim struct {
	ID     ClaimID `json:"id"`
	State  State   `json:"state" enum:"active,done,expired,released,broken"`
	Holder Actor   `json:"holder"`
	Start  Commit  `json:"start" doc:"The head when the claim was made."`
	Head   Commit  `json:"head,omitempty" doc:"The head that the claim last recorded."`
	Midway bool    `json:"midway,omitempty" doc:"A hook ended it while edits were uncommitted."`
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

	OpenedAt     time.Time     `json:"opened_at,omitzero" doc:"When it was first claimed or opened."`
	Base         string        `json:"base,omitempty" doc:"Where it is to land, if not on the project's base."`
	BaseFixed    bool          `json:"base_fixed,omitempty" doc:"A flag or a pull request named the base, and not a clone's configuration."`
	Remote       string        `json:"remote,omitempty" doc:"The repository that it was pushed to."`
	Gone         Commit        `json:"gone,omitempty" doc:"The last tip of a branch that the remote no longer has."`
	LandedIn     Commit        `json:"landed_in,omitempty" doc:"The commit that holds landed_head's work. It counts while the base has it."`
	GivenUp      bool          `json:"given_up,omitempty" doc:"Its work will not land. Only from a look-up."`
	Open         bool          `json:"open,omitempty" doc:"A claim keeps it open. Only from a look-up."`
	Queued       []ClaimID     `json:"queued,omitempty"`
	BuiltOn      []Commit      `json:"built_on,omitempty" doc:"Its heads on which other branches have been seen."`
	Stack        Stack         `json:"stack,omitzero"`
	Verification *Verification `json:"verification,omitempty" doc:"The last run of the verify command that it was part of."`
	LandedAt     time.Time     `json:"landed_at,omitzero"`
	Withdrawn    bool          `json:"withdrawn,omitempty" doc:"Its landing was reset away, so it lands only when it is named or resumed."`
}

// Branches is the base and the branches that claims may keep open, the earliest claimed first.
type Branches struct {
	Base      Side     `json:"base"`
	BaseFixed bool     `json:"base_fixed" doc:"The policy names the base."`
	Branches  []Branch `json:"branches"`
	Local     bool     `json:"local" doc:"On the local server, the caller's repository is the truth."`
	Principal string   `json:"principal" doc:"The caller."`
	CanReport bool     `json:"can_report" doc:"The caller's role may report heads and record checks."`

	Others    []Branch  `json:"others,omitempty" doc:"The branches that were opened with no claim, and those whose claims have landed."`
	Bases     []Side    `json:"bases,omitempty" doc:"The bases that branches have in place of the project's."`
	Remote    string    `json:"remote,omitempty" doc:"The repository from which the base was last reported."`
	Verified  bool      `json:"verified,omitempty" doc:"A verify command has been run for the base."`
	Peers     Peers     `json:"peers,omitempty" enum:"all,ahead,none"`
	AsOf      time.Time `json:"as_of,omitzero"`
	LastEvent int64     `json:"last_event,omitempty"`

	KeepsRecord bool      `json:"keeps_record,omitempty" doc:"This server keeps the record of changes."`
	Readings    []Reading `json:"readings,omitempty" doc:"The last readings of these branches and bases."`
}

// BranchFilter selects branches.
type BranchFilter struct {
	Open bool     `query:"open" doc:"Leave out those whose claims have all landed."`
	Also []string `query:"also,explode" doc:"Branches to list all the same."`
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
	Finish bool      `json:"finish,omitempty" doc:"End as done those of the claims that are active and the reporter's own."`
}

// BranchReport tells the server what a checkout shows.
type BranchReport struct {
	Base     *BaseReport `json:"base,omitempty"`
	Heads    []Position  `json:"heads,omitempty"`
	Landings []Landing   `json:"landings,omitempty"`
	Gone     []string    `json:"gone,omitempty" doc:"Branches whose pushed commits the remote no longer has."`

	AsOf          time.Time      `json:"as_of,omitzero" doc:"That of the list of branches read before git was. Of two reports the later one wins."`
	Remote        string         `json:"remote,omitempty" doc:"The repository from which the bases were read."`
	Bases         []BaseReport   `json:"bases,omitempty" doc:"Moves of the bases other than the project's."`
	Undone        []Landing      `json:"undone,omitempty" doc:"Recorded landings whose commit is not in the base."`
	BuiltOn       []Side         `json:"built_on,omitempty" doc:"Heads of branches on which others stand."`
	Notes         []BranchNote   `json:"notes,omitempty"`
	Verifications []Verification `json:"verifications,omitempty"`

	Record  Record   `json:"record,omitzero" doc:"Additions to the record of changes."`
	Dropped []Commit `json:"dropped,omitempty" doc:"Commits that a base has lost. What landed in them is open again."`
	Renamed []Side   `json:"renamed,omitempty" doc:"Branches that have moved under another name, each at the head that it had before."`
	NoList  bool     `json:"no_list,omitempty" doc:"Leave the reply empty."`
}

// CloseRequest gives up on the finished or expired work of a branch.
type CloseRequest struct {
	Branch string `json:"branch"`
}

// Stack says what a branch stands on.
type Stack struct {
	Parents []string `json:"parents,omitempty" doc:"The open branches that it stands on directly."`
	With    []string `json:"with,omitempty" doc:"The branches that it took turns with, and that land together with it."`
	StaleAt Commit   `json:"stale_at,omitempty" doc:"A head that holds commits which their own branch has left behind."`
	EmptyAt Commit   `json:"empty_at,omitempty" doc:"A head that has no commits of its own to land."`
	GoneAt  Commit   `json:"gone_at,omitempty" doc:"The last head of a branch that was deleted in the repository which all share."`
}

// Deleted reports whether the branch's repository no longer has it, and no later head has been heard of.
func (b Branch) Deleted() bool { return b.Stack.GoneAt != "" && b.Stack.GoneAt == b.Head }

// BranchNote is what only a checkout can find out about a branch.
type BranchNote struct {
	Branch string `json:"branch"`
	Stack  Stack  `json:"stack,omitzero"`
	Base   string `json:"base,omitempty" doc:"The base that git's configuration gives it."`
}

// OpenRequest opens a branch that need not have a claim.
type OpenRequest struct {
	Position
	Target string `json:"target,omitempty" doc:"The target of its pull request."`
}

// MaxLookupCommits is the most commits that a BranchLookup may name.
const MaxLookupCommits = 20_000

// BranchLookup asks for the branches, no longer open, that had one of some commits as a head.
type BranchLookup struct {
	Commits []Commit `json:"commits"`
}

// BranchList is a number of branches.
type BranchList struct {
	Branches []Branch `json:"branches"`
}

// Opened answers the opening of a branch.
type Opened struct {
	Branch Branch `json:"branch"`
	Advice
}

// Pruned lists what was left behind by worktrees and branches that no longer exist.
type Pruned struct {
	Claims   []Claim  `json:"claims"`
	Branches []string `json:"branches"`
	DryRun   bool     `json:"dry_run"`
	Warnings []string `json:"warnings"`
}
