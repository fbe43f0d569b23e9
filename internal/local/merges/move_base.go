package merges

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

// moveBase pushes first, so that nothing has moved if the remote refuses.
func (l *landing) moveBase(ctx context.Context, plan api.Plan, result *api.LandResult) error {
	repo, name, to := l.w.Repo, plan.Base.Ref, l.chain[len(l.chain)-1]
	from := l.Local[name]
	if l.Bare {
		// The rules count a bare clone's branch at the remote's tip.
		from, _ = repo.Tip(ctx, name)
	}
	follows := l.Graph.Contains(plan.Base.Commit, from) || from == "" && l.Shared()
	err := l.keep(ctx, plan, len(plan.Order))
	if err == nil && follows {
		err = l.checkOverwrites(ctx, name, git.Span{From: from, To: to})
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if l.Push {
		if err := repo.Push(ctx, l.Remote, name, to); errors.Is(err, git.ErrMoved) {
			return err
		} else if err != nil {
			return api.Fail(
				api.CodeFailed,
				"nothing landed, because the push of %s to %s was refused; if the branch is protected, "+
					"let the forge merge and use overlane claim plan --verify (%v)",
				name,
				l.Remote,
				err,
			)
		}
	}
	if follows {
		err = repo.Advance(ctx, name, from, to)
	} else if from != "" {
		err = errors.New("it has commits of its own")
	}
	if err != nil && l.Push {
		result.Warnings, err = append(result.Warnings,
			fmt.Sprintf("%s was pushed, but this clone's own was left where it is: %v", name, err)), nil
	}
	if err == nil {
		result.Base.After = to
	}
	return err
}

// checkOverwrites refuses to move a base that is checked out over somebody's uncommitted work.
func (l *landing) checkOverwrites(ctx context.Context, name string, span git.Span) error {
	worktree, err := l.w.Repo.CheckedOut(ctx, name)
	if err != nil || worktree == nil {
		return err
	}
	status := api.Run("git", "-C", worktree.Root, "status")
	if op := worktree.Stopped(); op.Command != "" {
		return api.Fail(api.CodeFailed, "nothing landed, because a git %s of %s is under way in %s", op.Command, name,
			worktree.Root).Do(status)
	}
	dirty, dirtyErr := worktree.Dirty(ctx)
	inTheWay, err := worktree.Unsaved(ctx, span.To)
	if err = cmp.Or(dirtyErr, err); err == nil && len(dirty) > 0 {
		var changes map[git.Span][]string
		changes, err = l.w.Repo.Changes(ctx, []git.Span{span})
		inTheWay = append(
			inTheWay,
			slices.DeleteFunc(dirty, func(file string) bool { return !slices.Contains(changes[span], file) })...)
	}
	if err != nil || len(inTheWay) == 0 {
		return err
	}
	return api.Fail(api.CodeFailed, "nothing landed, because that would overwrite uncommitted work in %s: %s",
		worktree.Root, text.List(fileNames(inTheWay), 20)).Do(status)
}
