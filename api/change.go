package api

import "time"

// ChangeID names a change.
type ChangeID string

// Change is one piece of a branch's work. It starts as one commit, and stays the same change when that is
// rebased, amended, split or copied to another branch.
type Change struct {
	ID       ChangeID `json:"id"`
	Branch   string   `json:"branch" doc:"Whose work it is."`
	Depth    int      `json:"depth" doc:"One more than that of the deepest change that it was first made on."`
	Finished bool     `json:"finished,omitempty" doc:"Its branch has called it done, so others may build on it."`
	Folded   bool     `json:"folded,omitempty" doc:"It was squashed by hand into another change of its branch."`
	// TakenFrom is only sent, never stored.
	TakenFrom string `json:"taken_from,omitempty" doc:"In a report: the branch that had it, and no longer stands by it."`
}

// Revision is one commit's worth of a change. A copy of the commit holds the same revision, and an edit a new one.
type Revision struct {
	Change ChangeID `json:"change"`
	Key    string   `json:"key" doc:"A digest of the commit's author, date and message, a dash, and one of its changed lines."`
	Depth  int      `json:"depth" doc:"One more than that of the deepest change that it was made on."`
}

// Mark says what a commit holds.
type Mark struct {
	Commit    Commit     `json:"commit"`
	Revisions []Revision `json:"revisions,omitempty" doc:"Several for a squash, and none for a merge that git made alone."`
	WasBase   bool       `json:"was_base,omitempty" doc:"The base once had this commit."`
}

// LandedRevision says which commit of a base holds a revision.
type LandedRevision struct {
	Revision
	Base string `json:"base,omitempty" doc:"Empty for the project's base."`
	In   Commit `json:"in"`
}

// Reading is what a checkout found when it last read a branch. A head is read once.
type Reading struct {
	Branch   string   `json:"branch"`
	Pushed   bool     `json:"pushed,omitempty" doc:"The head is the remote's, and not that of the holder's checkout."`
	Head     Commit   `json:"head"`
	Forks    []Commit `json:"forks,omitempty" doc:"The commits of the base on which it rests."`
	Examined Commit   `json:"examined,omitempty" doc:"The base has been searched for its work up to this commit."`
	Commits  []Commit `json:"commits,omitempty" doc:"What it has beyond the base, the oldest first. Lists of branches leave this out."`
	Stopped  bool     `json:"stopped,omitempty" doc:"A sync stopped at a conflict here, and is replaying commits."`
	Unread   string   `json:"unread,omitempty" doc:"Why its commits cannot be told from the base's."`
	// Touched is only sent, never read back.
	Touched *Touched `json:"touched,omitempty" doc:"In a report of a new head."`
}

// MaxTouchedFiles is how many of a branch's files are named.
const MaxTouchedFiles = 200

// Touched is the files that a branch's own commits touch at a head.
type Touched struct {
	Head  Commit   `json:"head"`
	Files []string `json:"files" doc:"The first 200, in order."`
	Count int      `json:"count"`
}

// RecordLookup asks for the part of the record that bears on some commits and branches.
type RecordLookup struct {
	Commits  []Commit  `json:"commits"`
	Branches []string  `json:"branches,omitempty" doc:"Those whose last readings are wanted whole."`
	AsOf     time.Time `json:"as_of,omitzero" doc:"That of the caller's list of branches. Later landings are left out."`
}

// Record is a part of the record of changes.
type Record struct {
	Marks    []Mark           `json:"marks,omitempty"`
	Changes  []Change         `json:"changes,omitempty"`
	Landed   []LandedRevision `json:"landed,omitempty"`
	Readings []Reading        `json:"readings,omitempty"`
}

// RecordExcerpt answers a RecordLookup.
type RecordExcerpt struct {
	Record
	Branches []Branch `json:"branches,omitempty" doc:"The branches that were asked for, own the changes, or had an unmarked commit as a head."`
}
