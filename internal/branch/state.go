// Package branch decides which base and head count, what has landed, who stands on whom, what a hand-off
// lists and what to do next. It is pure: it is given facts from git and the server as plain values.
//
// A checkout gathers them in three steps, since each says what to ask git next: Facts.Commits, then Count,
// then State.Complete. Somebody with no checkout has Recorded.
package branch

import (
	"cmp"
	"fmt"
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
	// Renamed maps a branch's former name to its present one, and Bases a branch to its gh-merge-base.
	Renamed, Bases map[string]string
	// WasPushed says, for each of Facts.Doubts, whether the remote has been seen with the branch at that commit.
	WasPushed map[api.Side]bool
	Made      []Made
}

// Made is an entry of a branch's reflog, which lists the newest first. Tip was committed on the branch, and after a
// rebase so was all since Onto.
type Made struct {
	Branch    string
	Tip, Onto api.Commit
	// Received marks any other entry, which proves nothing about who made its Tip.
	Received bool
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
	// Also lists further commits that the graph is to hold.
	Also []api.Commit
}

// Facts is all that the server and a checkout say.
type Facts struct {
	Known api.Branches
	Clone
	Asked Asked
	Graph *Graph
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
	// LandedHead is the newest of its heads whose work is in the base, and LandedIn the commit that has it.
	LandedHead, LandedIn api.Commit
	// Partial says that its holder has commits beyond the head, which are not pushed.
	Partial bool
	Work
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
	Warnings    []string
	// Report is what the server has yet to hear.
	Report api.BranchReport

	bases   map[string]*base
	byName  map[string]*Branch
	claimed map[string]bool
}

type base struct {
	mergecheck.Branch
	// behind says why this is not the newest tip known, if it is not.
	behind string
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
	view := mergecheck.View{Peers: s.Known.Peers, Warnings: slices.Clone(s.Warnings)}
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
	b := &Branch{Record: r}
	b.Side, b.Claims, b.Queued = api.Side{Ref: r.Name, Commit: head}, r.Claims, r.Queued
	if v := r.Verification; v != nil && !v.Passed && v.Branch.Commit == head {
		b.Failed = v
	}
	return b
}

// claimedNow tells a branch that an unlanded claim keeps open from one that is listed for its landed claims.
func (s *State) claimedNow(name string) bool {
	if s.claimed == nil {
		s.claimed = map[string]bool{}
		for _, r := range s.Known.Branches {
			s.claimed[r.Name] = true
		}
	}
	return s.claimed[name]
}

func (s *State) warnOfUnpushed(b *Branch) {
	b.Partial = true
	s.Warn("%s has commits that are not pushed; it counts at %s", b.Ref, b.Commit.Short())
}

func (s *State) setElsewhere(b *Branch) {
	if b.Fate = Elsewhere; b.Record.Head != "" && b.Record.Head != b.Record.LandedHead {
		s.Warn("%s is open but has not been pushed, or %s no longer has it, so it is in no pair",
			b.Ref, cmp.Or(s.Remote, "the remote"))
	}
}

// Recorded is the state for somebody with no checkout, who has to take the server's word.
func Recorded(known api.Branches) *State {
	s := &State{
		Facts:       Facts{Known: known},
		ProjectBase: known.Base.Ref,
		bases:       map[string]*base{},
		byName:      map[string]*Branch{},
	}
	for _, side := range append([]api.Side{known.Base}, known.Bases...) {
		s.bases[side.Ref] = &base{Branch: mergecheck.Branch{Side: side}}
	}
	for _, r := range listed(known) {
		head := r.Pushed
		if known.Local {
			head = cmp.Or(r.Head, r.Pushed)
		}
		b := s.add(fromRecord(r, head))
		b.Base, b.LandedHead, b.LandedIn = cmp.Or(r.Base, s.ProjectBase), r.LandedHead, r.LandedIn
		atLanded := r.LandedHead != "" && head == r.LandedHead
		switch {
		case atLanded && r.Closed && r.LandedIn == "", head == "" && r.Gone != "":
			b.Fate = Gone
		case atLanded && (r.Closed || b.Progress() != mergecheck.AtWork), len(r.Claims) > 0 && !s.claimedNow(r.Name):
			b.Fate = Landed
		case head == "":
			s.setElsewhere(b)
		case !known.Local && r.Unpushed:
			s.warnOfUnpushed(b)
		}
		if b.Empty = atLanded || head == s.BaseTip(b.Base); head != "" && r.Stack.StaleAt == head {
			b.Stale = "commits that their own branch has left behind"
		}
	}
	var stacks []stacking
	for _, b := range s.Branches {
		for _, name := range b.Record.Stack.Parents {
			if parent := s.Find(name); parent != nil && parent.Fate == Open {
				stacks = append(stacks, stacking{child: b, parent: parent, doubt: 1})
			}
		}
	}
	s.stack(stacks)
	for _, b := range s.Branches {
		// Parents come first, so theirs are complete already.
		var all []string
		for _, name := range b.Parents {
			all = append(all, s.Find(name).Parents...)
			all = append(all, name)
		}
		seen := map[string]bool{}
		b.Parents = slices.DeleteFunc(all, func(name string) bool {
			repeated := seen[name]
			seen[name] = true
			return repeated
		})
	}
	return s
}
