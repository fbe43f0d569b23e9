package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/replay"
	"github.com/overlane/overlane/internal/text"
)

// bringIn puts the branch that is checked out on its base, its parents and some further work, and reports whether
// that moved it.
func (s *syncing) bringIn(ctx context.Context, l *facts.Look, further []branch.Want) (moved bool, err error) {
	me, r, repo := l.Subject, replay.New(l), s.w.Repo
	b, err := s.rebuild(ctx, l, r, me, further)
	if b == nil || err != nil {
		return false, err
	}
	if err := rehearse(ctx, l, b); err != nil {
		return false, err
	}
	if err := l.NeedRecord("a sync"); err != nil {
		return false, err
	}
	if err := r.Keep(ctx, l.BaseTip(me.Base), b.head); err != nil {
		return false, err
	}
	move := git.Move{Branch: me.Ref, From: me.Commit, To: b.head, Reason: reflogReason}
	if err := s.clearTheWay(ctx, l, b, &move); err != nil {
		return false, err
	}
	l.Expect(me, append(l.History.Since([]api.Commit{b.head}, l.BaseTip(me.Base)), b.picks...), b.byGit)
	if err := l.Tell(ctx); err != nil {
		return false, err
	}
	if err := s.keepLost(ctx, l, me); err != nil {
		return false, err
	}
	note := facts.Syncing{From: me.Commit, Before: s.result.Before, Own: me.Own}
	var conflicts []string
	if b.byGit {
		conflicts, err = s.handToGit(ctx, b, note)
	} else {
		err = repo.MoveHead(ctx, move)
	}
	if errors.Is(err, git.ErrMoved) {
		return false, api.Fail(api.CodeFailed, "%s moved meanwhile, so nothing was changed", me.Ref).Run(api.DoSync)
	} else if err != nil {
		return false, api.Fail(api.CodeFailed, "%v", err).Run("git status")
	}
	s.result.BroughtIn = append(s.result.BroughtIn, b.broughtIn...)
	return len(conflicts) == 0, s.conclude(ctx, l.History, b.command, note, conflicts)
}

const (
	reflogReason      = "overlane: sync"
	untrackedInTheWay = "files that git does not track, and that a sync would overwrite"
)

func (s *syncing) handToGit(ctx context.Context, b *rebuilt, note facts.Syncing) (conflicts []string, err error) {
	repo := s.w.Repo
	if tip, err := repo.Tip(ctx, s.result.Branch); err != nil {
		return nil, err
	} else if tip != note.From {
		return nil, git.ErrMoved
	}
	if err := note.Save(repo); err != nil {
		return nil, err
	}
	if b.command == git.Merge {
		return repo.Merge(ctx, b.head, b.message)
	}
	return repo.Pick(ctx, b.head, b.picks)
}

// clearTheWay refuses what would cost uncommitted work, and has the move carry the edits that it touches.
func (s *syncing) clearTheWay(ctx context.Context, l *facts.Look, b *rebuilt, move *git.Move) error {
	repo := s.w.Repo
	if len(s.dirty) > 0 && b.byGit {
		return s.busy(repo, s.dirty, "uncommitted changes, which cannot come along through a conflict")
	} else if len(s.dirty) > 0 {
		if touched, err := repo.DirtyIn(ctx, move.Files()); err != nil {
			return err
		} else if len(touched) > 0 {
			if move.Edits, err = s.carry(ctx, l, *move); err != nil {
				return err
			}
		}
	}
	steps := []git.Span{move.Files()}
	for _, id := range b.picks {
		steps = append(steps, git.Span{From: l.History.Commit(id).Parents[0], To: id})
	}
	unsaved, err := repo.Unsaved(ctx, steps...)
	if err == nil && len(unsaved) > 0 {
		return s.busy(repo, unsaved, untrackedInTheWay)
	}
	return err
}

// carry applies the uncommitted edits to the new head in memory, so that they are never anywhere but in the files.
func (s *syncing) carry(ctx context.Context, l *facts.Look, move git.Move) (*git.CarriedEdits, error) {
	before, err := s.w.Repo.SaveEdits(ctx)
	if err != nil || before == "" {
		return nil, err
	}
	onto := func(edits api.Commit) (api.Commit, git.Verdict) {
		return l.History.Join(move.To, branch.Span{Tip: edits, Behind: []api.Commit{move.From}})
	}
	after, verdict := onto(before)
	if after == "" {
		return nil, s.busy(s.w.Repo, verdict.Files, "uncommitted changes that conflict with the sync")
	}
	staged, _ := onto(l.History.Commit(before).Parents[1])
	edits := &git.CarriedEdits{Before: before, After: after, Staged: cmp.Or(staged, after)}
	return edits, l.Merger.Keep(ctx, []api.Commit{edits.After, edits.Staged}, move.To)
}

// keepLost names the commits that are left behind with nothing in their place, and gives them a ref.
func (s *syncing) keepLost(ctx context.Context, l *facts.Look, me *branch.Branch) error {
	if len(me.Lost) == 0 {
		return nil
	}
	ref, err := s.w.Repo.KeepReachable(ctx, me.Commit)
	s.warn("it left behind %s: %s; they are kept in %s", me.Stale, describe(l.History, me.Lost), ref)
	return err
}

// keepEmptied does the same for own commits of which the new head has no copy.
func (s *syncing) keepEmptied(ctx context.Context, history *git.History, note facts.Syncing) error {
	emptied := branch.NotCopied(history, note.Own, note.From, s.result.After)
	if len(emptied) == 0 {
		return nil
	}
	ref, err := s.w.Repo.KeepReachable(ctx, note.From)
	s.warn("%s became empty and is left out; the old head is kept in %s", describe(history, emptied), ref)
	return err
}

func describe(history *git.History, commits []api.Commit) string {
	described := make([]string, len(commits))
	for i, id := range commits {
		described[i] = fmt.Sprintf("%s %.50q", id.Short(), history.Commit(id).Subject)
	}
	return text.List(described, 3)
}

// conclude puts the end of a move, a rebase or a merge into the result.
func (s *syncing) conclude(
	ctx context.Context, history *git.History, command git.Command, note facts.Syncing, conflicts []string,
) (err error) {
	repo := s.w.Repo
	if len(conflicts) > 0 {
		s.result.Outcome, s.result.Files = api.SyncConflict, text.FileNames(conflicts)
		s.result.Message = "resolve the conflicts and git add the files; sync then goes on with the " + string(command)
		again := api.Action{Verb: api.DoSync, Base: s.Base}
		if s.Merge {
			again.Words = []string{"--merge"}
		}
		s.result.Advise(again)
		return nil
	}
	if repo.Stopped(ctx).Command != "" {
		return nil
	}
	facts.ForgetSyncing(repo)
	if s.result.After, err = repo.Tip(ctx, s.result.Branch); err != nil {
		return err
	}
	return s.moved(ctx, history, command, note)
}

func (s *syncing) moved(ctx context.Context, history *git.History, command git.Command, note facts.Syncing) error {
	if s.result.Outcome = api.SyncMerged; command == git.Merge {
		return nil
	}
	s.result.Outcome = api.SyncRebased
	return s.keepEmptied(ctx, history, note)
}
