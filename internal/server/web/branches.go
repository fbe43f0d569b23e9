package web

import (
	"cmp"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/server/service"
)

// branches is one base and its branches, at the heads last reported.
type branches struct {
	at    service.Snapshot
	state *branch.State
	view  mergecheck.View
}

// readBranches takes the base from the address, or else from the first of the named branches that is open.
func (v *visit) readBranches(named ...string) (b branches, err error) {
	if b.at, err = v.snapshot(); err != nil {
		return b, err
	}
	known, err := v.Service.Merges.Branches(v.r.Context(), v.Access, api.BranchFilter{})
	if err != nil {
		return b, err
	}
	known.Base.Ref = cmp.Or(known.Base.Ref, "the base")
	b.state = branch.Recorded(known)
	base := v.r.URL.Query().Get("base")
	for _, name := range named {
		if found := b.state.Find(name); found != nil && found.Fate == branch.Open {
			base = cmp.Or(base, found.Base)
		}
	}
	if slices.Contains(b.Bases(), base) {
		b.state.Asked.Base = base
	}
	b.view = b.state.View(b.state.BaseName())
	return b, nil
}

// Base is the one that the page is about.
func (b branches) Base() api.Side { return b.view.Base.Side }

// Bases names the project's base, and then those that some branch has in its place.
func (b branches) Bases() []string {
	names := []string{b.state.ProjectBase}
	for _, base := range b.state.Known.Bases {
		names = append(names, base.Ref)
	}
	return names
}

// withFate lists the base's branches that have one of some fates.
func (b branches) withFate(fates ...branch.Fate) (found []namedBranch) {
	for _, one := range b.state.Branches {
		if one.Base == b.Base().Ref && slices.Contains(fates, one.Fate) {
			found = append(found, namedBranch{one})
		}
	}
	return found
}

// command addresses an action to this base, in a way that works in any clone.
func (b branches) command(action api.Action) string {
	if action.Branch == "" && b.Base().Ref != b.state.ProjectBase {
		action.Base = b.Base().Ref
	}
	// On a team server the reader's clone may never have seen the branch.
	action.Fetch = action.Fetch || action.Verb == api.DoConflicts && !b.state.Known.Local
	return action.String()
}

// CheckAll is the command that reports the base and checks every pair.
func (b branches) CheckAll() string { return b.command(api.Action{Verb: api.DoConflicts, All: true}) }

// evidenceFor reads the checks on which the verdicts for some branches rest. All open pairs would be millions.
func (v *visit) evidenceFor(view mergecheck.View, subjects ...api.Side) (mergecheck.Evidence, error) {
	evidence, seen := mergecheck.Evidence{}, map[api.Commit]bool{}
	for _, subject := range subjects {
		seen[subject.Commit] = true
	}
	for unseen := subjects; len(unseen) > 0; {
		for some := range slices.Chunk(unseen, branchesPerPage) {
			found, err := v.Service.Merges.Checks(v.r.Context(), v.Access, view.LookupFor(some...))
			if err != nil {
				return nil, err
			}
			evidence.Add(found.Checks...)
		}
		unseen = nil
		for _, subject := range subjects {
			unseen = append(unseen, mergecheck.Unseen(subject, mergecheck.Wanted(subject, view, evidence), seen)...)
		}
	}
	return evidence, nil
}

// namedBranch is a branch as the template "branch" draws it.
type namedBranch struct{ *branch.Branch }

// Holders names those who have claimed it.
func (b namedBranch) Holders() (holders []string) {
	for _, c := range b.Claims {
		holders = append(holders, c.Holder.String())
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}

// Deleted tells a branch that is gone from one that was never pushed.
func (b namedBranch) Deleted() bool { return b.Fate == branch.Gone }
