package merges

import (
	"cmp"
	"context"
	"os"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
)

// SyncAll syncs every local branch whose claims are done, parents first, wherever it is checked out. One that is dirty
// or conflicts is left as it is.
func SyncAll(ctx context.Context, w *checkout.Workspace, o SyncOptions) (api.SyncList, error) {
	list := api.SyncList{Branches: []api.Synced{}, Warnings: []string{}}
	if err := w.NeedRepo(); err != nil {
		return list, err
	}
	q := question{base: o.Base, fetch: o.fetches(w)}
	finished, err := with(ctx, w, q, func(g *gathered) (sides []api.Side, err error) {
		for _, b := range g.Branches {
			if b.Fate == branch.Open && b.Progress() == mergecheck.Done && g.Local[b.Ref] == b.Commit &&
				g.Holds(b.Record) &&
				b.Unpulled == "" &&
				(o.Base == "" || b.Base == g.BaseName()) {
				sides = append(sides, b.Side)
			}
		}
		return sides, nil
	})
	for i := 0; i < len(finished) && err == nil; i++ {
		s := newSyncing(w, o, finished[i].Ref, finished[i].Commit)
		s.Fetch = false
		err = s.runElsewhere(ctx)
		list.Branches = append(list.Branches, s.result.Synced)
	}
	if len(finished) > 0 {
		list.Advise(api.Action{Verb: api.DoPlan, Base: o.Base})
	}
	return list, err
}

func (s *syncing) runElsewhere(ctx context.Context) error {
	var repo *git.Repo
	remove := func() {}
	defer func() { remove() }()
	s.worktree = func() (_ *git.Repo, err error) {
		if repo != nil {
			return repo, nil
		}
		if repo, err = s.w.Repo.CheckedOut(ctx, s.result.Branch); err == nil && repo == nil {
			borrowed, removeBorrowed, err := s.w.Repo.Borrow(ctx, s.result.Branch)
			if err != nil {
				s.result.Outcome, s.result.Message = api.SyncDirty, oneLine(err.Error())
				return nil, err
			}
			repo, remove = borrowed, removeBorrowed
		}
		if err != nil {
			return nil, err
		}
		dirty, err := repo.Dirty(ctx)
		if op := repo.Stopped(); err == nil && (len(dirty) > 0 || op.Command != "") {
			repo, err = nil, s.busy(repo, dirty, "uncommitted work")
		}
		return repo, err
	}
	err := s.run(ctx, "refs/heads/"+s.result.Branch)
	switch {
	case s.result.Outcome == api.SyncDirty:
		err = nil
	case repo != nil && repo.Stopped().Command != "":
		s.result.Message = "it was left as it was; run overlane claim sync where it is checked out"
		err = cmp.Or(err, repo.Abort(ctx, repo.Stopped()), os.Remove(marker(repo)))
	}
	return err
}
