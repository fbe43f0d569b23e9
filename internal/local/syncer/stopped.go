package syncer

import (
	"context"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

// resume goes on with a sync that git's own rebase or merge has stopped in.
func (s *syncing) resume(ctx context.Context, op git.Operation) error {
	repo := s.w.Repo
	note, ours := facts.StoppedSync(repo, op)
	if !ours {
		return facts.UnderWay(op)
	}
	s.result.Before, s.result.After = note.Before, op.From
	conflicts, err := repo.Unmerged(ctx)
	switch {
	case err != nil || len(conflicts) > 0:
	case op.AtConflict:
		conflicts, err = repo.Continue(ctx, op)
	default:
		return abortCutShort(ctx, repo, op)
	}
	if err != nil {
		return err
	}
	merger, err := repo.NewMerger()
	if err != nil {
		return err
	}
	defer merger.Close()
	return s.conclude(ctx, merger.History(ctx), op.Command, note, conflicts)
}

// abortCutShort is for a git that was killed, perhaps between taking a commit off its list and applying it. Going on
// could skip that commit.
func abortCutShort(ctx context.Context, repo *git.Repo, op git.Operation) error {
	dirty, err := repo.Dirty(ctx)
	if err != nil {
		return err
	} else if len(dirty) > 0 {
		return api.Fail(api.CodeInvalid, "a sync was cut short here, and %s changed since; the branch itself is as "+
			"it was, so save what you want of that and abort the rebase", text.List(text.FileNames(dirty), 5)).
			Run("git rebase", "--abort")
	}
	return repo.Abort(ctx, op)
}
