package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// Record returns the marks of some commits, with their changes and the branches that those belong to.
func (s Merges) Record(ctx context.Context, a Access, lookup api.RecordLookup) (api.RecordExcerpt, error) {
	invalid := text.FirstInvalid(checkCommits("commits", lookup.Commits), checkNames("branches", lookup.Branches))
	if invalid != nil {
		return api.RecordExcerpt{}, invalid
	}
	return locked(ctx, s.core, a, needs{}, func(t *transaction) (r api.RecordExcerpt, err error) {
		if r.Readings, err = t.tx.Readings(t.ctx, lookup.Branches, true); err != nil {
			return r, err
		}
		commits := slices.Clone(lookup.Commits)
		for _, reading := range r.Readings {
			commits = append(commits, reading.Commits...)
		}
		if r.Marks, err = t.tx.Marks(t.ctx, distinct(commits)); err != nil {
			return r, err
		}
		var ids []api.ChangeID
		marked := map[api.Commit]bool{}
		for _, m := range r.Marks {
			marked[m.Commit] = true
			for _, revision := range m.Revisions {
				ids = append(ids, revision.Change)
			}
		}
		if r.Changes, r.Landed, err = t.tx.Changes(t.ctx, distinct(ids), cmp.Or(lookup.AsOf, t.now)); err != nil {
			return r, err
		}
		var owners []string
		for _, c := range r.Changes {
			owners = append(owners, c.Branch)
		}
		unmarked := slices.DeleteFunc(lookup.Commits, func(id api.Commit) bool { return marked[id] })
		r.Branches, err = t.formerBranches(owners, unmarked)
		return r, err
	})
}

// FormerBranches finds the branches that had one of some commits as a head, and what became of them.
func (s Merges) FormerBranches(ctx context.Context, a Access, lookup api.BranchLookup) (api.BranchList, error) {
	if err := checkCommits("commits", lookup.Commits); err != nil {
		return api.BranchList{}, err
	}
	return locked(ctx, s.core, a, needs{}, func(t *transaction) (api.BranchList, error) {
		branches, err := t.formerBranches(nil, lookup.Commits)
		return api.BranchList{Branches: branches}, err
	})
}

// formerBranches says what became of some branches, and of those that had one of some commits as a head.
func (t *transaction) formerBranches(names []string, heads []api.Commit) ([]api.Branch, error) {
	if len(heads) > 0 {
		found, err := t.tx.BranchesAt(t.ctx, heads)
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	branches, onBoard := []api.Branch{}, t.board.OnBranches()
	for _, c := range onBoard {
		if c.LandedIn != "" && slices.Contains(heads, c.Position.Head) {
			names = append(names, c.Position.Branch)
		}
	}
	if names = distinct(names); len(names) == 0 {
		return branches, nil
	}
	records, err := t.tx.BranchRecords(t.ctx, names)
	if err != nil {
		return nil, err
	}
	claims := byBranch(onBoard)
	archived, err := t.tx.LastClaimsOn(t.ctx,
		slices.DeleteFunc(slices.Clone(names), func(name string) bool { return claims[name] != nil }))
	maps.Copy(claims, byBranch(archived))
	for _, name := range names {
		branches = append(branches, records[name].Former(claims[name], t.now))
	}
	return branches, err
}
