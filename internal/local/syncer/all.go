package syncer

import (
	"context"
	"errors"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/replay"
	"github.com/overlane/overlane/internal/text"
)

// All puts every local branch whose claims are done on its base and its parents, wherever it is checked out. One that
// is dirty or conflicts is left as it is.
func All(ctx context.Context, w *checkout.Workspace, o Options) (api.SyncList, error) {
	list := api.SyncList{Branches: []api.Synced{}, Warnings: []string{}}
	if err := w.NeedRepo(); err != nil {
		return list, err
	}
	if err := w.Repo.RemoveSyncWorktrees(ctx); err != nil {
		return list, err
	}
	q := facts.Question{Base: o.Base, Fetch: o.fetches(w)}
	syncs, err := facts.With(ctx, w, q, func(l *facts.Look) ([]*syncing, error) { return syncFinished(ctx, l, o) })
	for _, s := range syncs {
		list.Branches = append(list.Branches, s.result.Synced)
		for _, warning := range s.result.Warnings {
			list.Warnings = append(list.Warnings, s.result.Branch+": "+warning)
		}
	}
	if len(syncs) == 0 || err != nil {
		return list, err
	}
	list.Advise(api.Action{Verb: api.DoPlan, Base: o.Base})
	// The server learns of the new heads.
	q.Fetch = false
	return facts.With(ctx, w, q, func(*facts.Look) (api.SyncList, error) { return list, nil })
}

// syncFinished rebuilds all in memory before it moves any. A child's copies of its parent's commits are then the
// parent's very own.
func syncFinished(ctx context.Context, l *facts.Look, o Options) (syncs []*syncing, err error) {
	r, built, heads := replay.New(l), map[*syncing]*rebuilt{}, map[string][]api.Commit{}
	for _, me := range l.Branches {
		if !l.SyncsUnasked(me) || o.Base != "" && me.Base != l.BaseName() {
			continue
		}
		s := newSyncing(l.Workspace, o, me.Ref, me.Commit)
		b, err := s.rebuild(ctx, l, r, me, nil)
		switch syncs = append(syncs, s); {
		case err != nil:
			return nil, err
		case b != nil && b.byGit:
			s.result.Outcome, s.result.Files = api.SyncConflict, text.FileNames(b.stop.Files)
			s.result.Message = "it was left as it was; run overlane claim sync where it is checked out"
		case b != nil:
			built[s], heads[me.Base] = b, append(heads[me.Base], b.head)
		}
	}
	if len(built) == 0 {
		return syncs, nil
	}
	if err := l.NeedRecord("a sync"); err != nil {
		return nil, err
	}
	for base, commits := range heads {
		if err := r.Keep(ctx, l.BaseTip(base), commits...); err != nil {
			return nil, err
		}
	}
	if err := l.Tell(ctx); err != nil {
		return nil, err
	}
	checkouts, err := l.Workspace.Repo.Checkouts(ctx)
	for i := 0; i < len(syncs) && err == nil; i++ {
		if s := syncs[i]; built[s] != nil {
			if err = s.moveElsewhere(ctx, l, built[s], checkouts[s.result.Branch]); s.result.Outcome == api.SyncDirty {
				err = nil
			}
		}
	}
	return syncs, err
}

// moveElsewhere moves a branch that is checked out at a path, or nowhere.
func (s *syncing) moveElsewhere(ctx context.Context, l *facts.Look, b *rebuilt, path string) error {
	me, repo := l.Find(s.result.Branch), s.w.Repo
	move, apply := git.Move{Branch: me.Ref, From: me.Commit, To: b.head, Reason: reflogReason}, repo.MoveRef
	if path != "" {
		worktree, err := repo.At(ctx, path)
		if err == nil {
			err = s.checkIdle(ctx, worktree, move)
		}
		if err != nil {
			return err
		}
		apply = worktree.MoveHead
	}
	if err := s.keepLost(ctx, l, me); err != nil {
		return err
	}
	if err := apply(ctx, move); errors.Is(err, git.ErrMoved) {
		s.result.Outcome, s.result.Message = api.SyncDirty, "it moved meanwhile, and was left as it is"
		return nil
	} else if err != nil {
		return err
	}
	s.result.After, s.result.BroughtIn = b.head, append(s.result.BroughtIn, b.broughtIn...)
	return s.moved(ctx, l.History, b.command, facts.Syncing{From: me.Commit, Own: me.Own})
}

func (s *syncing) checkIdle(ctx context.Context, worktree *git.Repo, move git.Move) error {
	if err := worktree.SettleMove(ctx); err != nil {
		return err
	}
	dirty, err := worktree.Dirty(ctx)
	if err != nil {
		return err
	} else if len(dirty) > 0 || worktree.Stopped(ctx).Command != "" {
		return s.busy(worktree, dirty, "uncommitted work")
	}
	unsaved, err := worktree.Unsaved(ctx, move.Files())
	if err == nil && len(unsaved) > 0 {
		return s.busy(worktree, unsaved, untrackedInTheWay)
	}
	return err
}
