package mergecheck

import (
	"slices"

	"github.com/overlane/overlane/api"
)

// Attempt is the outcome of merging a branch onto the work landed so far.
type Attempt struct {
	Result api.Result
	Merged api.Commit // when clean
	Files  []string
	Reason string
	// Parent is set, and nothing was merged, when a branch that it is stacked on has not landed.
	Parent string
}

// Merger is what planning needs from a repository.
type Merger interface {
	// Merge merges a branch's own work into onto, in memory.
	Merge(onto api.Commit, branch api.Side) (Attempt, error)
	// Changed lists the files that a branch's own commits changed.
	Changed(branch api.Side) ([]string, error)
}

// Plan lands the open branches one after another. Pairwise evidence only chooses the
// order: a conflict can need two other branches to appear, so each step is a real merge.
func Plan(view View, evidence Evidence, merger Merger) (api.Plan, error) {
	plan := api.Plan{
		Base:     view.Base.Side,
		Order:    []api.Side{},
		Blocked:  []api.Blocked{},
		Warnings: append([]string{}, view.Warnings...),
	}
	conflicts := conflictsOf(view, evidence)
	tip, waiting := view.Base.Commit, landingOrder(view, conflicts)
	var attempts []Attempt
	// One branch may resolve what another conflicts with, so go round until none lands.
	for landed := -1; landed < len(plan.Order); {
		landed, attempts = len(plan.Order), nil
		var left []api.Side
		for _, b := range waiting {
			attempt := Attempt{Result: api.ResultConflict, Parent: firstOf(view.Describe(b).Parents, left)}
			if attempt.Parent == "" {
				var err error
				if attempt, err = merger.Merge(tip, b); err != nil {
					return plan, err
				}
			}
			if attempt.Result == api.ResultClean {
				tip, plan.Order = attempt.Merged, append(plan.Order, b)
			} else {
				left, attempts = append(left, b), append(attempts, attempt)
			}
		}
		waiting = left
	}

	for i, b := range waiting {
		a := attempts[i]
		blocked := api.Blocked{
			Branch:   b,
			Result:   a.Result,
			RebaseOn: []string{},
			Files:    append([]string{}, a.Files...),
			Reason:   a.Reason,
			Parent:   a.Parent,
		}
		if blocked.Result == api.ResultConflict && a.Parent == "" {
			var err error
			if blocked.RebaseOn, err = culprits(blocked, plan, conflicts[b.Ref], merger); err != nil {
				return plan, err
			}
		}
		plan.Blocked = append(plan.Blocked, blocked)
	}
	return plan, nil
}

// firstOf returns the first of the names that is among the sides, or "".
func firstOf(names []string, sides []api.Side) string {
	for _, name := range names {
		if slices.ContainsFunc(sides, func(side api.Side) bool { return side.Ref == name }) {
			return name
		}
	}
	return ""
}

// conflictsOf maps each branch to those that it conflicts with, the base included. A stack's conflicts within
// itself are left out, and so are a stale branch's with the base: its own work may well be clean.
func conflictsOf(view View, evidence Evidence) map[string][]string {
	conflicts := map[string][]string{}
	if len(evidence) == 0 {
		return conflicts
	}
	for _, p := range view.Pairs() {
		if check, _ := evidence.On(p); check.Result == api.ResultConflict {
			if later := view.Describe(p.B); !slices.Contains(later.Parents, p.A.Ref) &&
				(later.Stale == "" || p.A != view.Base.Side) {
				conflicts[p.A.Ref] = append(conflicts[p.A.Ref], p.B.Ref)
				conflicts[p.B.Ref] = append(conflicts[p.B.Ref], p.A.Ref)
			}
		}
	}
	return conflicts
}

// landingOrder puts first a large set of branches that do not conflict in pairs, found by always taking the one
// that shuts out the fewest. Ties go to the earliest. A branch with nothing of its own is left out.
func landingOrder(view View, conflicts map[string][]string) []api.Side {
	possible, chosen := map[string]bool{}, map[string]bool{}
	for _, b := range view.Open {
		possible[b.Ref] = !b.Empty && !slices.Contains(conflicts[b.Ref], view.Base.Ref)
		chosen[b.Ref] = b.Empty
	}
	for len(conflicts) > 0 {
		best, fewest := "", len(view.Open)
		for _, b := range view.Open {
			shutOut := len(slices.DeleteFunc(slices.Clone(conflicts[b.Ref]),
				func(other string) bool { return !possible[other] }))
			if possible[b.Ref] && shutOut < fewest &&
				!slices.ContainsFunc(b.Parents, func(parent string) bool { return !chosen[parent] }) {
				best, fewest = b.Ref, shutOut
			}
		}
		if best == "" {
			break
		}
		chosen[best], possible[best] = true, false
		for _, other := range conflicts[best] {
			possible[other] = false
		}
	}
	var first, rest []api.Side
	for _, b := range view.Open {
		switch {
		case b.Empty:
		case chosen[b.Ref]:
			first = append(first, b.Side)
		default:
			rest = append(rest, b.Side)
		}
	}
	return append(first, rest...)
}

// culprits names whom a blocked branch must rebase on: the base if it conflicts with
// that, else its conflicts that land, else those whose changes add up to the conflict.
func culprits(blocked api.Blocked, plan api.Plan, conflicts []string, merger Merger) ([]string, error) {
	if slices.Contains(conflicts, plan.Base.Ref) {
		return []string{plan.Base.Ref}, nil
	}
	var pairwise, touching, all []string
	for _, landed := range plan.Order {
		if all = append(all, landed.Ref); slices.Contains(conflicts, landed.Ref) {
			pairwise = append(pairwise, landed.Ref)
		}
	}
	if len(pairwise) > 0 {
		return pairwise, nil
	}
	for _, landed := range plan.Order {
		changed, err := merger.Changed(landed)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(blocked.Files, func(file string) bool { return slices.Contains(changed, file) }) {
			touching = append(touching, landed.Ref)
		}
	}
	if len(touching) > 0 {
		return touching, nil
	}
	return append([]string{}, all...), nil
}
