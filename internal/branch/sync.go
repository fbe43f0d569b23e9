package branch

import (
	"slices"

	"github.com/overlane/overlane/api"
)

// Target is a commit that a sync brings into a branch.
type Target struct {
	api.Side
	// Old is the commits in it that must have no effect.
	Old []api.Commit
	// Required marks the base and the parents. Without one of them the branch cannot be rebuilt.
	Required bool
	// Parents must have been brought in before it.
	Parents []string
}

// SyncPlan says what a branch is to stand on.
type SyncPlan struct {
	// Targets has the base first, and parents before their children.
	Targets []Target
	// Current says that the branch has them all, and nothing to leave behind.
	Current bool
	// Merges lists the branch's own merges, which a rebase would drop along with whatever was done in them.
	Merges []api.Commit
}

// PlanSync plans for the subject's base and parents, and for some further work: that of a hand-off, or of
// branches that it conflicts with.
func (s *State) PlanSync(further []api.Side) (plan SyncPlan) {
	me := s.Subject
	wanted := map[*Branch]bool{}
	var want func(*Branch)
	want = func(b *Branch) {
		if !wanted[b] && b != me {
			wanted[b] = true
			for _, parent := range b.Parents {
				want(s.Find(parent))
			}
		}
	}
	var loose []Target
	for _, side := range further {
		if b := s.Find(side.Ref); b != nil && b.Fate == Open {
			want(b)
		} else if s.Graph.Has(side.Commit) {
			loose = append(loose, Target{Side: side})
		}
	}
	plan.Targets = []Target{{Side: s.bases[me.Base].Side, Required: true}}
	below := s.stackOf(me)
	for _, b := range s.Branches {
		required := below[b] && b != me
		followed := s.Graph.Has(b.Commit) && (wanted[b] || required && !b.Unfinished())
		if followed {
			plan.Targets = append(plan.Targets,
				Target{Side: b.Side, Old: b.Old, Required: required, Parents: b.Parents})
		}
		// What it holds of a parent that is unfinished, or ahead of what is pushed, stays as it is.
		for _, head := range me.Held[b.Ref] {
			if !followed || !s.Graph.Contains(b.Commit, head) {
				plan.Targets = append(plan.Targets, Target{Side: api.Side{Ref: b.Ref, Commit: head}, Required: true})
			}
		}
	}
	plan.Targets = append(plan.Targets, loose...)
	// The top of a stack brings the rest of it.
	all := slices.Clone(plan.Targets)
	plan.Targets = slices.DeleteFunc(plan.Targets, func(t Target) bool {
		return t.Ref != me.Base && slices.ContainsFunc(all, func(top Target) bool {
			return top.Commit != t.Commit && len(top.Old) == 0 && (top.Required || !t.Required) &&
				s.Graph.Contains(top.Commit, t.Commit)
		})
	})
	plan.Current = len(me.Old) == 0 &&
		!slices.ContainsFunc(all, func(t Target) bool { return !s.Graph.Contains(me.Commit, t.Commit) })
	plan.Merges = slices.DeleteFunc(slices.Clone(me.Own), func(id api.Commit) bool {
		return s.Graph.IsPlain(id) || s.Graph.keepsFirstParent(id)
	})
	return plan
}
