package merges

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/text"
)

// footing is the commit that a branch is to stand on: its targets, merged in memory.
type footing struct {
	commit api.Commit
	taken  []branch.Target
}

// beyond returns those of the commits that the footing does not have in its history.
func (f footing) beyond(graph *branch.Graph, commits []api.Commit) []api.Commit {
	return slices.DeleteFunc(slices.Clone(commits), func(id api.Commit) bool {
		return slices.ContainsFunc(f.taken, func(t branch.Target) bool { return graph.Contains(t.Commit, id) })
	})
}

// combine merges the targets. One that is not required and conflicts with the rest is left out, since that conflict
// is somebody else's to resolve. If a required one does, that is returned as stuck.
func (s *syncing) combine(
	ctx context.Context, g *gathered, targets []branch.Target, as git.Committer,
) (f footing, stuck string, err error) {
	f = footing{commit: targets[0].Commit, taken: targets[:1:1]}
	leftOut := map[string]bool{}
	for _, t := range targets[1:] {
		without := f.beyond(g.Graph, t.Old)
		switch {
		case len(f.beyond(g.Graph, []api.Commit{t.Commit})) == 0:
			continue
		case slices.ContainsFunc(t.Parents, func(name string) bool { return leftOut[name] }):
			leftOut[t.Ref] = true
			continue
		case len(without) == 0 && g.Graph.Contains(t.Commit, f.commit):
			f.commit, f.taken = t.Commit, append(f.taken, t)
			continue
		}
		merged, verdict, err := g.sandbox.Merge(ctx, git.Joining{
			Pair: git.Pair{A: f.commit, B: t.Commit}, Without: without, As: as,
			Result: git.NewCommit{Message: fmt.Sprintf("Merge %s, for %s to build on", t.Ref, g.Subject.Ref)},
		})
		if err != nil {
			return f, "", err
		}
		if verdict.Result == api.ResultClean {
			f.commit, f.taken = merged, append(f.taken, t)
			continue
		}
		why := fmt.Sprintf("%s does not merge with %s and the rest yet (%s), so it has to sync first",
			t.Ref, targets[0].Ref, cmp.Or(text.List(fileNames(verdict.Files), 3), oneLine(verdict.Reason)))
		if leftOut[t.Ref] = true; t.Required {
			return f, why, nil
		}
		s.result.Warnings = append(s.result.Warnings, why+"; it was not brought in")
	}
	return f, "", nil
}

// bringIn puts the subject on its base, its parents and some further work, and reports whether that moved it.
func (s *syncing) bringIn(ctx context.Context, g *gathered, further []api.Side) (moved bool, err error) {
	me, plan := g.Subject, g.PlanSync(further)
	if plan.Current {
		return false, nil
	}
	merger, err := g.merger(ctx)
	if err != nil {
		return false, err
	}
	as, err := merger.AsUser(ctx)
	if err != nil {
		return false, err
	}
	f, stuck, err := s.combine(ctx, g, plan.Targets, as)
	if err != nil {
		return false, err
	}
	lacks := func(t branch.Target) bool { return !g.Graph.Contains(me.Commit, t.Commit) }
	old := me.Old
	if slot := slices.IndexFunc(plan.Targets, lacks); stuck != "" && s.Merge && slot >= 0 {
		// Merging them one at a time makes their conflict this branch's to resolve.
		f, old = footing{plan.Targets[slot].Commit, plan.Targets[slot : slot+1]}, nil
	} else if stuck != "" {
		s.result.Outcome, s.result.Message = api.SyncWaiting, stuck+"; to resolve that here instead, add --merge"
		return false, nil
	}
	if !slices.ContainsFunc(f.taken, lacks) && len(old) == 0 {
		return false, nil
	}
	for _, t := range f.taken {
		g.NoteBuiltOn(t.Side)
	}
	// The server has to know whose commits these are before the branch has them.
	if err := g.report(ctx); err != nil {
		return false, err
	}
	byMerge, err := s.mustMerge(ctx, g, plan)
	if err != nil {
		return false, err
	}
	if byMerge {
		err = s.change(ctx, g, "merge", f, f.beyond(g.Graph, old), as)
	} else {
		err = s.change(ctx, g, "rebase", f, f.beyond(g.Graph, me.Others), merger.Temporary)
	}
	return err == nil && s.result.Outcome != api.SyncConflict, err
}

// mustMerge also holds when a rebase would lose what was done by hand in one of the branch's merges.
func (s *syncing) mustMerge(ctx context.Context, g *gathered, plan branch.SyncPlan) (bool, error) {
	if s.Merge {
		return true, nil
	}
	pairs := make([]git.Pair, len(plan.Merges))
	for i, id := range plan.Merges {
		pairs[i] = git.Pair{A: g.Graph.Commit(id).Parents[0], B: g.Graph.Commit(id).Parents[1]}
	}
	verdicts, err := g.sandbox.Check(ctx, pairs, nil)
	for i, v := range verdicts {
		if v.Result != api.ResultClean || v.Tree != g.Graph.Commit(plan.Merges[i]).Tree {
			s.result.Warnings = append(
				s.result.Warnings,
				fmt.Sprintf("it was merged, because a rebase would drop what was done in the merge %s",
					plan.Merges[i].Short()),
			)
			return true, nil
		}
	}
	return false, err
}

// change rebases or merges for real. The commits to leave behind go under the footing, so git takes them as done.
func (s *syncing) change(
	ctx context.Context, g *gathered, command string, f footing, behind []api.Commit, as git.Committer,
) error {
	me := g.Subject
	under, err := git.LeaveBehind(ctx, f.commit, behind, as)
	if err != nil {
		return err
	}
	if !g.Graph.Has(under) {
		known := slices.Clone(behind)
		for _, t := range f.taken {
			known = append(known, t.Commit)
		}
		if err := g.sandbox.Keep(ctx, under, known); err != nil {
			return err
		}
	}
	repo, err := s.worktree()
	if err != nil {
		return err
	}
	if tip, err := repo.Tip(ctx, me.Ref); err != nil || tip != me.Commit {
		return cmp.Or(err,
			error(api.Fail(api.CodeFailed, "%s moved meanwhile, so nothing was changed", me.Ref).Run(api.DoSync)))
	}
	if unsaved, err := repo.Unsaved(ctx, f.commit); err != nil || len(unsaved) > 0 {
		return cmp.Or(err, s.busy(repo, unsaved, "files that git does not track, and that a sync would overwrite"))
	}
	if err := s.keepDropped(ctx, g); err != nil {
		return err
	}
	if err := home.WritePrivate(marker(repo), string(me.Commit+" "+s.result.Before)); err != nil {
		return err
	}
	var conflicts []string
	if command == "merge" {
		var names []string
		for _, t := range f.taken {
			names = append(names, t.Ref)
		}
		conflicts, err = repo.Merge(ctx, under, fmt.Sprintf("Merge %s into %s", text.List(names, 5), me.Ref))
	} else {
		conflicts, err = repo.Rebase(ctx, f.commit, under)
	}
	if err != nil {
		return api.Fail(api.CodeFailed, "%v", err).Run("git status")
	}
	for _, t := range f.taken {
		if !g.Graph.Contains(me.Commit, t.Commit) {
			s.result.BroughtIn = append(s.result.BroughtIn, t.Side)
		}
	}
	return s.note(ctx, repo, command, conflicts)
}

// keepDropped names the commits that are left behind with no successor in a parent, and gives them a ref. A rebase
// keeps a commit's author, date and message, by which its successor is known.
func (s *syncing) keepDropped(ctx context.Context, g *gathered) error {
	me, base := g.Subject, g.BaseTip(g.Subject.Base)
	if len(me.Old) == 0 || me.Harmless {
		return nil
	}
	var old, current []api.Commit
	for _, top := range me.Old {
		old = append(old, g.Graph.Since(top, base)...)
	}
	for _, b := range g.Branches {
		if b.Fate == branch.Landed {
			current = append(current, b.LandedHead)
		} else if slices.Contains(me.Parents, b.Ref) {
			current = append(current, g.Graph.Since(b.Commit, base)...)
		}
	}
	current = append(
		slices.DeleteFunc(current, func(id api.Commit) bool { return !g.Graph.Has(id) }),
		g.Graph.Since(base, me.Commit)...)
	authors, err := g.w.Repo.Authors(ctx, slices.Concat(old, current))
	succeeded := map[git.Authored]bool{}
	for _, id := range current {
		succeeded[authors[id]] = true
	}
	var dropped []string
	for _, id := range old {
		if a, plain := authors[id]; plain && !succeeded[a] {
			subject, _, _ := strings.Cut(a.Message, "\n")
			dropped = append(dropped, fmt.Sprintf("%s %.50q", id.Short(), subject))
		}
	}
	if err != nil || len(dropped) == 0 {
		return err
	}
	ref, err := g.w.Repo.KeepReachable(ctx, me.Commit)
	s.result.Warnings = append(s.result.Warnings,
		fmt.Sprintf("it left behind %s: %s; they are kept in %s", me.Stale, text.List(dropped, 3), ref))
	return err
}
