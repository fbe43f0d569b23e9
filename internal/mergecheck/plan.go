package mergecheck

import (
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
)

// Attempt is the outcome of merging a branch onto the work landed so far.
type Attempt struct {
	Result api.Result
	Merged api.Commit // when clean
	Files  []string
	Reason string
}

// Trial is what planning needs from a repository.
type Trial interface {
	// Merge merges head into onto, in memory.
	Merge(onto, head api.Commit) (Attempt, error)
	// Changed lists the files that head changed since it left the base.
	Changed(head api.Commit) ([]string, error)
}

// Plan lands the open branches one after another. Pairwise evidence only chooses the
// order: a conflict can need two other branches to appear, so each step is a real merge.
func Plan(view View, evidence Evidence, trial Trial) (api.Plan, error) {
	plan := api.Plan{Base: view.Base.Side, Order: []api.Side{}, Blocked: []api.Blocked{}, Warnings: append([]string{}, view.Warnings...)}
	rivals := rivalsOf(view, evidence)
	tip, waiting := view.Base.Commit, landingOrder(view, rivals)
	var attempts []Attempt
	// A branch may land only after the one it is stacked on, so go round until none does.
	for landed := -1; landed < len(plan.Order); {
		landed, attempts = len(plan.Order), nil
		var left []api.Side
		for _, b := range waiting {
			attempt, err := trial.Merge(tip, b.Commit)
			if err != nil {
				return plan, err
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
		blocked := api.Blocked{Branch: b, Result: attempts[i].Result, RebaseOn: []string{}, Files: append([]string{}, attempts[i].Files...), Reason: attempts[i].Reason}
		if blocked.Result == api.ResultConflict {
			var err error
			if blocked.RebaseOn, err = culprits(blocked, plan, rivals[b.Ref], trial); err != nil {
				return plan, err
			}
		}
		plan.Blocked = append(plan.Blocked, blocked)
	}
	if len(plan.Order) > 0 {
		first, _ := view.Find(plan.Order[0].Ref)
		plan.Next = fmt.Sprintf("git merge %s  # on %s", api.ShellWord(first.Rev), view.Base.Ref)
	}
	return plan, nil
}

// rivalsOf maps each branch to those that it conflicts with, the base included.
func rivalsOf(view View, evidence Evidence) map[string][]string {
	rivals := map[string][]string{}
	for _, p := range view.Pairs() {
		if check, _ := evidence.On(p); check.Result == api.ResultConflict {
			rivals[p.A.Ref] = append(rivals[p.A.Ref], p.B.Ref)
			rivals[p.B.Ref] = append(rivals[p.B.Ref], p.A.Ref)
		}
	}
	return rivals
}

// landingOrder puts first a large set of branches that do not conflict in pairs, found
// by always taking the one that shuts out the fewest. Ties go to the earliest claimed.
func landingOrder(view View, rivals map[string][]string) []api.Side {
	possible, chosen := map[string]bool{}, map[string]bool{}
	for _, b := range view.Open {
		possible[b.Ref] = !slices.Contains(rivals[b.Ref], view.Base.Ref)
	}
	for {
		best, fewest := "", len(view.Open)
		for _, b := range view.Open {
			shutOut := len(slices.DeleteFunc(slices.Clone(rivals[b.Ref]), func(r string) bool { return !possible[r] }))
			if possible[b.Ref] && shutOut < fewest {
				best, fewest = b.Ref, shutOut
			}
		}
		if best == "" {
			break
		}
		chosen[best], possible[best] = true, false
		for _, rival := range rivals[best] {
			possible[rival] = false
		}
	}
	var first, rest []api.Side
	for _, b := range view.Open {
		if chosen[b.Ref] {
			first = append(first, b.Side)
		} else {
			rest = append(rest, b.Side)
		}
	}
	return append(first, rest...)
}

// culprits names whom a blocked branch must rebase on: the base if it conflicts with
// that, else its rivals that land, else those whose changes add up to the conflict.
func culprits(blocked api.Blocked, plan api.Plan, rivals []string, trial Trial) ([]string, error) {
	if slices.Contains(rivals, plan.Base.Ref) {
		return []string{plan.Base.Ref}, nil
	}
	var pairwise, touching, all []string
	for _, landed := range plan.Order {
		if all = append(all, landed.Ref); slices.Contains(rivals, landed.Ref) {
			pairwise = append(pairwise, landed.Ref)
		}
	}
	if len(pairwise) > 0 {
		return pairwise, nil
	}
	for _, landed := range plan.Order {
		changed, err := trial.Changed(landed.Commit)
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
