// Package mergecheck says which evidence stands for a pair of branches, whether a branch is ready, and in what
// order to land them. It is pure.
package mergecheck

import (
	"slices"

	"github.com/overlane/overlane/api"
)

// Branch is a branch at the head that counts.
type Branch struct {
	api.Side
	// Rev is how a git command in the caller's clone names that head, such as origin/main.
	Rev    string
	Claims []api.BranchClaim
	Queued []api.ClaimID
	// Parents names the open branches that it is stacked on, directly or not, the lowest first.
	Parents []string
	// With names the branches that it took turns with. Each holds work of the other, so they land together.
	With []string
	// Withdrawn says that its landing was reset away.
	Withdrawn bool
	// Empty says that it has no commits of its own to land.
	Empty bool
	// Stale, if set, says what it holds that has to be left behind.
	Stale string
	// Unpulled is a pushed head of it that this clone's own branch has never had.
	Unpulled api.Commit
	// Failed is the verify run that it failed at this head.
	Failed *api.Verification
}

// Progress is how far a branch's claims have got.
type Progress int

// A branch is Unfinished when its last claim expired or ended with uncommitted edits, or its landing was reset away.
const (
	Unclaimed Progress = iota
	AtWork
	Unfinished
	Done
)

// Progress reads the branch's claims.
func (b Branch) Progress() Progress {
	active := func(c api.BranchClaim) bool { return c.State == api.StateActive }
	switch {
	case len(b.Queued) > 0 || slices.ContainsFunc(b.Claims, active):
		return AtWork
	case len(b.Claims) == 0:
		return Unclaimed
	}
	if last := b.Claims[len(b.Claims)-1]; b.Withdrawn || last.State == api.StateExpired ||
		last.Midway && last.Head == b.Commit {
		return Unfinished
	}
	return Done
}

// IsDone reports whether all its claims are done.
func (b Branch) IsDone() bool { return b.Progress() == Done }

// Unfinished reports whether it was left half done.
func (b Branch) Unfinished() bool { return b.Progress() == Unfinished }

// View is one base and its open branches, as one caller sees them.
type View struct {
	Base Branch
	// Open has parents before their children, and otherwise the earliest opened first.
	Open []Branch
	// Unopened is the branch that was asked about, if it is not open.
	Unopened Branch
	Peers    api.Peers
	// Behind says why the caller's base is not the newest one known, if it is not.
	Behind   string
	Warnings []string
}

// Find returns the open branch of a name.
func (v View) Find(name string) (Branch, bool) {
	slot := v.slot(name)
	if slot < 0 {
		return Branch{}, false
	}
	return v.Open[slot], true
}

// Describe returns what is known of a subject, open or not.
func (v View) Describe(subject api.Side) Branch {
	if b, open := v.Find(subject.Ref); open {
		return b
	}
	if v.Unopened.Side == subject {
		return v.Unopened
	}
	return Branch{Side: subject}
}

func (v View) slot(name string) int {
	return slices.IndexFunc(v.Open, func(b Branch) bool { return b.Ref == name })
}

// Pair is two sides to merge. A is the base, or the earlier branch.
type Pair struct{ A, B api.Side }

// Other returns the side that is not the given one.
func (p Pair) Other(side api.Side) api.Side {
	if p.A.Ref == side.Ref {
		return p.B
	}
	return p.A
}

// inOrder puts the base, or else the earlier branch, first.
func (v View) inOrder(p Pair) Pair {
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
// open counts as opened last; the base is in no pair.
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

// LookupFor asks for the evidence on the pairs of some branches.
func (v View) LookupFor(subjects ...api.Side) api.CheckLookup {
	lookup := api.CheckLookup{Commits: v.Lookup().Commits}
	for _, subject := range subjects {
		lookup.With = append(lookup.With, subject.Commit)
	}
	return lookup
}

// Units returns the view with one branch, the last, for each set of branches that land together.
func (v View) Units() View {
	stands := map[string]bool{}
	units := slices.DeleteFunc(slices.Clone(v.Open), func(b Branch) bool {
		stands[b.Ref] = !slices.ContainsFunc(b.With,
			func(name string) bool { return !slices.Contains(b.Parents, name) })
		return !stands[b.Ref]
	})
	for i, b := range units {
		units[i].Parents = slices.DeleteFunc(slices.Clone(b.Parents), func(name string) bool { return !stands[name] })
	}
	v.Open = units
	return v
}
