package mergecheck

import (
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
)

// Branch is a branch at the head that counts.
type Branch struct {
	api.Side
	// Rev is how a git command names that head, such as origin/main.
	Rev    string
	Claims []api.BranchClaim
}

// View is the base and the open branches, as one caller sees them.
type View struct {
	Base Branch
	Open []Branch // the earliest claimed first
	// Behind says why the caller's base is not the newest one known, if it is not.
	Behind   string
	Warnings []string
}

// Add counts a branch at a head, if it is open there. With no head to count, it only warns.
func (v *View) Add(b api.Branch, head api.Commit, rev string) {
	switch {
	case head != "" && OpenAt(b, head):
		v.Open = append(v.Open, Branch{Side: api.Side{Ref: b.Name, Commit: head}, Rev: rev, Claims: b.Claims})
	case head == "" && b.Head != "" && OpenAt(b, b.Head):
		v.Warnings = append(v.Warnings, fmt.Sprintf("%s is open but has not been pushed, or origin no longer has it, so it is in no pair", b.Name))
	}
}

// Find returns the open branch of a name.
func (v View) Find(name string) (Branch, bool) {
	slot := v.slot(name)
	if slot < 0 {
		return Branch{}, false
	}
	return v.Open[slot], true
}

func (v View) slot(name string) int {
	return slices.IndexFunc(v.Open, func(b Branch) bool { return b.Ref == name })
}

// Pair is two sides to merge. A is the base, or the branch claimed earlier.
type Pair struct{ A, B api.Side }

// Other returns the side that is not the given one.
func (p Pair) Other(side api.Side) api.Side {
	if p.A.Ref == side.Ref {
		return p.B
	}
	return p.A
}

// InClaimOrder puts the base, or else the branch claimed earlier, first.
func (v View) InClaimOrder(p Pair) Pair {
	a, b := v.slot(p.A.Ref), v.slot(p.B.Ref)
	if p.A.Ref != v.Base.Ref && (p.B.Ref == v.Base.Ref || b >= 0 && (a < 0 || b < a)) {
		return Pair{p.B, p.A}
	}
	return p
}

// Pairs returns the open pairs: each branch with the base, then every two branches.
func (v View) Pairs() []Pair {
	var pairs []Pair
	for _, b := range v.Open {
		pairs = append(pairs, Pair{v.Base.Side, b.Side})
	}
	for i, earlier := range v.Open {
		for _, later := range v.Open[i+1:] {
			pairs = append(pairs, Pair{earlier.Side, later.Side})
		}
	}
	return pairs
}

// PairsOf pairs any branch with the base and each other open one. A branch that is not
// open counts as claimed last; the base is in no pair.
func (v View) PairsOf(subject api.Side) []Pair {
	if subject.Ref == v.Base.Ref {
		return nil
	}
	pairs := []Pair{{v.Base.Side, subject}}
	own := v.slot(subject.Ref)
	for i, other := range v.Open {
		if own < 0 || i < own {
			pairs = append(pairs, Pair{other.Side, subject})
		} else if i > own {
			pairs = append(pairs, Pair{subject, other.Side})
		}
	}
	return pairs
}

// Lookup asks for the evidence on all open pairs.
func (v View) Lookup() api.CheckLookup {
	commits := []api.Commit{v.Base.Commit}
	for _, b := range v.Open {
		commits = append(commits, b.Commit)
	}
	return api.CheckLookup{Commits: commits, With: commits}
}

// LookupFor asks for the evidence that judging one branch takes: its own pairs, and the
// others' with the base, which tell an inherited conflict.
func (v View) LookupFor(subject api.Side) api.CheckLookup {
	return api.CheckLookup{Commits: v.Lookup().Commits, With: []api.Commit{subject.Commit, v.Base.Commit}}
}
