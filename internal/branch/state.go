// Package branch decides which base and head count, whose work each commit is, what has landed, who stands on whom,
// what a hand-off lists and what to do next. It is pure: it is given what the server knows, a clone's refs, and a
// Repository that answers questions about commits, which never change.
//
// A checkout calls Count, looks up the record that State.Lookup names, and calls State.Complete. Somebody with no
// checkout has Recorded.
package branch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Clone is what a checkout shows.
type Clone struct {
	// Branch is the one checked out, or "".
	Branch string
	Head   api.Commit
	// Local and Tracking are the tips of the clone's own branches and of the remotes'.
	Local, Tracking map[string]api.Commit
	// Remote names the remote that the base is read from, or is "" when there is none. URL is where that is,
	// spelled as a project's name, and Vouched says that it is known to be the project's.
	Remote, URL string
	Vouched     bool
	// Default is the remote's default branch, or that of a bare repository's HEAD.
	Default string
	// Upstream is the base's tip on a remote called upstream, if that is another one.
	Upstream api.Commit
	// Fetched lists the URLs whose refs have just been fetched.
	Fetched []string
	// Bare marks a clone that keeps the remote's branches as its own.
	Bare, Shallow bool
	// Bases maps a branch to its gh-merge-base.
	Bases map[string]string
	// PushRemote names the remote to which the clone's own branches go.
	PushRemote string
}

// Asked is what the caller wants judged.
type Asked struct {
	// Branch is a branch's name, or any other revision; "" when it is all the open branches.
	Branch string
	// Commit fixes the head, for a revision and for what is checked out.
	Commit api.Commit
	// Otherwise is the head to take when the branch has none here.
	Otherwise api.Commit
	Base      string
	// CheckedOut says that no branch was named.
	CheckedOut bool
}

// Detached is the Branch that is asked about when none is checked out.
const Detached = "HEAD"

// Facts is all that the server and a checkout say.
type Facts struct {
	Known api.Branches
	Clone
	Asked Asked
	Repo  Repository
}

// Fate says whether a branch still counts.
type Fate int

// The fates. Only an Open branch is in the merge checks of others.
const (
	Open Fate = iota
	// Landed has nothing that its base lacks, and nobody at work on it.
	Landed
	// Gone was deleted, and GivenUp released or closed.
	Gone
	GivenUp
	// Elsewhere has commits only in a clone that the caller cannot see.
	Elsewhere
	// Unopened was asked about, or is known only from the past.
	Unopened
)

// Branch is a branch at the head that counts, with all that was found out about it.
type Branch struct {
	mergecheck.Branch
	Record api.Branch
	Base   string
	Fate   Fate
	// LandedIn is where the last of its work has landed. It is set only while it has no other.
	LandedIn api.Commit
	// Partial says that its holder has commits beyond the head, which are not pushed.
	Partial bool
	History
	Work

	// local is the name under which the clone has it, which is another after a rename.
	local string
	// last is its last reading, and moved says that its commits had to be found anew.
	last  api.Reading
	moved bool
	// news is the base's commits that have not been searched for its work.
	news []api.Commit
	// former marks a branch that the server did not list, and that is known for its commits in others.
	former bool
}

// State is the bases and the branches, as one caller sees them.
type State struct {
	Facts
	// Branches has parents before their children, and otherwise the earliest opened first.
	Branches []*Branch
	// Subject is the branch that was asked about. It is nil if none was, or if that is a base.
	Subject *Branch
	// ProjectBase is the base of the branches that have none of their own.
	ProjectBase string
	// OnRemote is Tracking as git has it, before a bare clone's own tips are counted in.
	OnRemote map[string]api.Commit
	Warnings []string
	// Unseen names the open branches whose commits this clone cannot get. Every view warns of them.
	Unseen []string
	// Report is what the server has yet to hear.
	Report api.BranchReport
	// Reasons says why each commit that was seen for the first time was taken for whose.
	Reasons []string

	bases   map[string]*base
	byName  map[string]*Branch
	claimed map[string]bool
	// rewritten has the former tip of each base that has lost commits.
	rewritten []api.Side
	// subjectIsRemembered says that the subject's work was claimed once, and so stays its own though it is not open.
	subjectIsRemembered bool

	marks     map[api.Commit]api.Mark
	changes   map[api.ChangeID]*api.Change
	landed    map[landing]api.Commit
	hasLanded map[api.ChangeID]bool
	// newKeys has the key of each commit that is seen for the first time.
	newKeys map[api.Commit]string
}

type base struct {
	mergecheck.Branch
	// behind says why this is not the newest tip known, if it is not.
	behind string
	// unsure says that the record may have landings which this tip lacks.
	unsure bool
	// news has its commits since each of some earlier ones.
	news map[api.Commit][]api.Commit
}

// Complete decides whose each commit is, what has landed and who stands on whom.
func (s *State) Complete(record api.RecordExcerpt) {
	s.marks, s.changes, s.newKeys = map[api.Commit]api.Mark{}, map[api.ChangeID]*api.Change{}, map[api.Commit]string{}
	s.landed, s.hasLanded = map[landing]api.Commit{}, map[api.ChangeID]bool{}
	for _, m := range record.Marks {
		s.marks[m.Commit] = m
	}
	for _, c := range record.Changes {
		s.changes[c.ID] = &c
	}
	for _, l := range record.Landed {
		s.landed[landing{identify(l.Revision), l.Base}], s.hasLanded[l.Change] = l.In, true
	}
	for _, b := range s.Branches {
		if whole := reading(record.Readings, b.Ref, b.last.Head); b.moved && whole.Head == b.last.Head {
			b.last.Commits = whole.Commits
		}
	}
	for _, r := range record.Branches {
		if b := s.Find(r.Name); b == nil && s.bases[r.Name] == nil {
			s.addFormer(r)
		} else if b != nil && b == s.Subject {
			s.subjectIsRemembered = s.fateOfFormer(r) != Unopened
		}
	}
	s.markNewCommits()
	s.takeRecordedLandings()
	s.adoptStrays()
	for _, b := range s.Branches {
		s.markFinished(b)
	}
	for _, name := range slices.Sorted(maps.Keys(s.bases)) {
		s.findLandings(s.bases[name])
	}
	for _, b := range s.Branches {
		s.findOwn(b)
		if !b.former {
			s.settleFate(b)
			s.reportLanding(b)
		}
	}
	s.findStacks()
	s.reportStacks()
	s.reportReadings()
}

func (s *State) addFormer(r api.Branch) {
	b := s.add(fromRecord(r, r.Head))
	b.Fate, b.former, b.Unread = s.fateOfFormer(r), true, "is not open"
	if b.Base = s.OwnBase(r); s.bases[b.Base] == nil {
		b.Base = s.ProjectBase
	}
}

func (s *State) fateOfFormer(r api.Branch) Fate {
	switch {
	case r.Open:
		// It was opened after the list of branches was read.
		return Elsewhere
	case r.GivenUp:
		return GivenUp
	case r.LandedIn != "":
		return Landed
	case len(r.Claims) == 0:
	case s.Tracking[r.Name] != "" || !s.Shared() && r.Pushed != "" && !r.Closed || s.Local[s.localName(r.Name)] != "":
		// Its seven days are over, but it may have been held or unfinished, so nobody else lands its work.
		return Elsewhere
	case r.Deleted() || r.Gone != "" || r.Closed:
		return Gone
	}
	return Unopened
}

func (s *State) has(id api.Commit) bool { return id != "" && s.Repo.Commit(id) != nil }

// note adds to Reasons.
func (s *State) note(format string, args ...any) {
	s.Reasons = append(s.Reasons, fmt.Sprintf(format, args...))
}

// Find returns a branch whatever its fate, or nil.
func (s *State) Find(name string) *Branch { return s.byName[name] }

func (s *State) add(b *Branch) *Branch {
	s.Branches, s.byName[b.Ref] = append(s.Branches, b), b
	return b
}

// Warn adds a warning to every view.
func (s *State) Warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// BaseNames lists the bases that have an open branch, after the project's.
func (s *State) BaseNames() []string {
	names := []string{s.ProjectBase}
	for _, b := range s.Branches {
		if b.Fate == Open && !slices.Contains(names, b.Base) {
			names = append(names, b.Base)
		}
	}
	return names
}

// BaseName is the base that the question is about.
func (s *State) BaseName() string {
	switch {
	case s.Subject != nil:
		return s.Subject.Base
	case s.bases[s.Asked.Branch] != nil:
		return s.Asked.Branch
	}
	return cmp.Or(s.Asked.Base, s.ProjectBase)
}

// BaseTip is a base's commit, or "" when nobody knows it.
func (s *State) BaseTip(name string) api.Commit { return s.bases[name].Commit }

// View returns a base with its open branches. Only those are paired.
func (s *State) View(baseName string) mergecheck.View {
	view := mergecheck.View{Peers: s.Known.Peers, Warnings: slices.Concat(s.Warnings, s.warnOfUnseen())}
	view.Base, view.Behind = s.bases[baseName].Branch, s.bases[baseName].behind
	for _, b := range s.Branches {
		if b.Base == baseName && b.Fate == Open {
			view.Open = append(view.Open, b.Branch)
		} else if b == s.Subject {
			view.Unopened = b.Branch
		}
	}
	return view
}

func listed(known api.Branches) []api.Branch {
	all := slices.Concat(known.Branches, known.Others)
	slices.SortStableFunc(all, func(a, b api.Branch) int { return a.OpenedAt.Compare(b.OpenedAt) })
	return all
}

// fromRecord starts a branch at a head, with what its claims and its last verify run say.
func fromRecord(r api.Branch, head api.Commit) *Branch {
	b := &Branch{Record: r, local: r.Name}
	b.Side, b.Claims, b.Queued, b.Withdrawn = api.Side{Ref: r.Name, Commit: head}, r.Claims, r.Queued, r.Withdrawn
	if v := r.Verification; v != nil && !v.Passed && v.Branch.Commit == head &&
		// A child that did not mend its failed parent has not failed itself.
		!slices.ContainsFunc(v.Parents, func(p api.Side) bool { return !slices.Contains(r.Stack.With, p.Ref) }) {
		b.Failed = v
	}
	return b
}

// Fork is the newest commit of its base that a branch has, or "".
func (s *State) Fork(b *Branch) (fork api.Commit) {
	for _, id := range b.Forks {
		if fork == "" || s.Repo.Contains(id, fork) {
			fork = id
		}
	}
	return fork
}

// CanFetch reports whether there is a remote that has not just been fetched from.
func (s *State) CanFetch() bool { return s.Remote != "" && !s.fetched() }

// LacksPushed reports whether a team has pushed a base or an open branch since this clone last fetched.
func (s *State) LacksPushed() bool {
	return !s.Shared() && (s.bases[s.BaseName()].behind != "" ||
		slices.ContainsFunc(s.Branches, func(b *Branch) bool { return b.Fate == Open && !s.has(b.Commit) }))
}
