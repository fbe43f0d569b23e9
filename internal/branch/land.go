package branch

import (
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Batch is the branches that one landing tries, and those that it turns away untried.
type Batch struct {
	mergecheck.View
	Refused []api.Refused
	// Skipped says why a branch that one might expect is in neither.
	Skipped []string
}

// Refuse makes a refusal with no files.
func Refuse(name string, reason api.ReasonCode, format string, args ...any) api.Refused {
	return api.Refused{Branch: name, Reason: reason, Message: fmt.Sprintf(format, args...), Files: []string{}}
}

// RefuseFailed is the refusal of a branch that failed verify.
func RefuseFailed(v api.Verification) api.Refused {
	refused := Refuse(v.Branch.Ref, api.ReasonVerifyFailed, "%s", mergecheck.DescribeFailure(v))
	refused.Output = v.Output
	return refused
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
			held := setOf(b.Held)
			return Run{b, slices.DeleteFunc(s.unlanded(b, b.History), func(id api.Commit) bool {
				owner := s.changeOf(id).Branch
				return !slices.Contains(b.Own, id) && (!held[id] || !slices.Contains(b.With, owner))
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
		brought := slices.DeleteFunc(slices.Clone(b.Commits), func(c *Commit) bool { return !below[c.ID] || merged[c.ID] })
		if !slices.ContainsFunc(brought, func(c *Commit) bool { return !own[c.ID] && s.hasWork(c) }) &&
			!slices.ContainsFunc(run.Commits, func(id api.Commit) bool { return !below[id] }) {
			return tip, idsOf(brought)
		}
	}
	return "", nil
}

// Batch chooses what to land: the subject with the finished branches that it stands on or, if there is no subject,
// every finished branch. A branch that nobody claimed lands only by name, since anybody can open a pull request.
func (s *State) Batch() Batch {
	batch := Batch{View: s.View(s.BaseName())}
	batch.Open = nil
	taken, below := map[string]bool{}, map[string]bool{}
	if s.Subject != nil {
		below = setOf(slices.Concat(s.Subject.Parents, s.Subject.With))
	}
	var candidates []*Branch
	for _, b := range s.Branches {
		named := b == s.Subject
		wanted := b.Fate == Open && b.Base == batch.Base.Ref && b.IsDone() && !b.Partial &&
			(s.Subject == nil || below[b.Ref])
		switch {
		case !named && !wanted:
		case b.Fate == Landed && named:
			batch.Skipped = append(batch.Skipped, fmt.Sprintf("%s has nothing that %s lacks", b.Ref, batch.Base.Ref))
		case b.Unpulled != "":
			batch.Skipped = append(batch.Skipped, mergecheck.DescribeUnpulled(b.Branch)+", so it is left out")
		case b.Unread != "":
			batch.Refused = append(batch.Refused, Refuse(b.Ref, api.ReasonConflict, "%s %s", b.Ref, b.Unread))
		case b.Empty:
			batch.Skipped = append(batch.Skipped, b.Ref+" has no commits of its own, so it is skipped")
		case b.Abandoned != "":
			batch.Refused = append(batch.Refused, Refuse(b.Ref, api.ReasonParent,
				"%s holds commits that %s has given up; a sync leaves them behind", b.Ref, b.Abandoned))
		case b.Failed != nil && !named:
			batch.Refused = append(batch.Refused, RefuseFailed(*b.Failed))
		default:
			candidates, taken[b.Ref] = append(candidates, b), true
		}
	}
	for _, b := range candidates {
		needs := slices.Concat(b.Parents, b.With)
		if missing := slices.IndexFunc(needs, func(name string) bool { return !taken[name] }); missing >= 0 {
			batch.Refused = append(batch.Refused, Refuse(b.Ref, api.ReasonParent,
				"%s is stacked on %s, which %s", b.Ref, needs[missing], whyNotLanding(s.Find(needs[missing]))))
		} else {
			batch.Open = append(batch.Open, b.Branch)
		}
	}
	return batch
}

func whyNotLanding(b *Branch) string {
	switch {
	case b.Failed != nil:
		return "failed verify"
	case !b.IsDone():
		return "is not finished"
	}
	return "cannot land yet"
}

// Without takes a branch out of the batch, and refuses those that stand on it.
func (b Batch) Without(refused api.Refused) Batch {
	b.Refused = append(slices.Clip(b.Refused), refused)
	out := map[string]bool{refused.Branch: true}
	b.Open = slices.DeleteFunc(slices.Clone(b.Open), func(other mergecheck.Branch) bool {
		if slot := slices.IndexFunc(other.Parents, func(name string) bool { return out[name] }); slot >= 0 {
			out[other.Ref] = true
			b.Refused = append(b.Refused, Refuse(other.Ref, api.ReasonParent,
				"%s is stacked on %s, which cannot land", other.Ref, other.Parents[slot]))
		}
		return out[other.Ref]
	})
	return b
}
