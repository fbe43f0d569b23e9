package branch

import (
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
)

// Refuse makes a refusal with no files.
func Refuse(name string, reason api.ReasonCode, format string, args ...any) api.Refused {
	return api.Refused{Branch: name, Reason: reason, Message: fmt.Sprintf(format, args...), Files: []string{}}
}

// WorkID is the same for two heads of a branch if only a sync lies between them.
func (s *State) WorkID(b *Branch) (id string) {
	for _, own := range b.Own {
		if !s.Repo.Commit(own).isMerge() {
			id += fmt.Sprint(s.Revisions(own))
		}
	}
	return id
}

// Unit returns a branch with those that it took turns with, which land together, in the order of State.Branches.
func (s *State) Unit(b *Branch) []*Branch {
	if len(b.With) == 0 {
		return []*Branch{b}
	}
	return slices.DeleteFunc(slices.Clone(s.Branches),
		func(other *Branch) bool { return other != b && !slices.Contains(b.With, other.Ref) })
}

// Turns puts the own commits of a unit in the order in which they were made.
func (s *State) Turns(unit []*Branch) []Run {
	pending := map[*Branch][]api.Commit{}
	for _, b := range unit {
		pending[b] = b.Own
	}
	return s.inOrder(pending, nil)
}

// Whole returns all the work of a unit as one run, if one of its branches has it all.
func (s *State) Whole(unit []*Branch) (Run, bool) {
	for _, b := range unit {
		if !slices.ContainsFunc(unit, func(other *Branch) bool {
			return slices.ContainsFunc(other.Own, func(id api.Commit) bool { return s.Lacks(b, id) })
		}) {
			borrowed := setOf(b.Borrowed)
			return Run{b, slices.DeleteFunc(s.unlanded(b, b.History), func(id api.Commit) bool {
				owner := s.changeOf(id).Branch
				return !slices.Contains(b.Own, id) && (!borrowed[id] || !slices.Contains(b.With, owner))
			})}, true
		}
	}
	return Run{}, false
}

// AsItIs returns the commit whose merge would add just a run's commits to a history that already has some others, and
// all that this commit brings. It is "" when that would also bring copies, helpers or commits to be left behind.
func (s *State) AsItIs(run Run, merged map[api.Commit]bool) (tip api.Commit, brings []api.Commit) {
	b, own := run.Branch, setOf(run.Commits)
	tips := []api.Commit{run.Commits[len(run.Commits)-1]}
	if tips[0] == b.Own[len(b.Own)-1] {
		tips = []api.Commit{b.Commit, tips[0]}
	}
	for _, tip := range tips {
		below := b.upTo(tip)
		brought := slices.DeleteFunc(slices.Clone(b.Commits),
			func(c *Commit) bool { return !below[c.ID] || merged[c.ID] })
		bringsMore := slices.ContainsFunc(brought, func(c *Commit) bool { return !own[c.ID] && s.hasWork(c) })
		if !bringsMore && allIn(below, run.Commits) {
			return tip, idsOf(brought)
		}
	}
	return "", nil
}
