// Package syncer moves a branch onto the work that it has to build on.
package syncer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/handoff"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Options say how to sync.
type Options struct {
	// Merge merges instead of rebasing.
	Merge bool
	Base  string
	// Fetch is always done on a team server, where the base and the branches are the remote's.
	Fetch bool
	// Also names further branches to bring in, such as an unfinished one.
	Also []string
	// Autostash carries uncommitted edits across.
	Autostash bool
}

// mostSyncRounds bounds a sync while others keep moving. Two are usual when there is a conflict to follow.
const mostSyncRounds = 4

// syncing is the sync of one branch.
type syncing struct {
	Options
	w      *checkout.Workspace
	result api.SyncResult
	// inWorktree says that the branch is checked out here, so that git's own commands can help.
	inWorktree bool
	dirty      []string
}

func (o Options) fetches(w *checkout.Workspace) bool {
	return o.Fetch || !w.Local && len(w.Repo.Remotes()) > 0
}

func newSyncing(w *checkout.Workspace, o Options, name string, head api.Commit) *syncing {
	return &syncing{Options: o, w: w, result: api.SyncResult{Warnings: []string{}, Synced: api.Synced{
		Branch: name, Outcome: api.SyncCurrent, Before: head, After: head, BroughtIn: []api.Side{}, Files: []string{},
	}}}
}

// Sync brings into the branch that is checked out all that it has to build on, and then judges it.
// It goes on with a sync that stopped at a conflict, once that is resolved.
func Sync(ctx context.Context, w *checkout.Workspace, o Options) (api.SyncResult, error) {
	if err := w.NeedRepo(); err != nil {
		return api.SyncResult{}, err
	}
	if err := w.Repo.SettleMove(ctx); err != nil {
		return api.SyncResult{}, err
	}
	op := w.Repo.Stopped(ctx)
	s := newSyncing(w, o, cmp.Or(op.Branch, w.Repo.Branch), w.Repo.Head)
	s.inWorktree = true
	err := s.run(ctx, op)
	return s.result, err
}

func (s *syncing) warn(format string, args ...any) {
	s.result.Warnings = append(s.result.Warnings, fmt.Sprintf(format, args...))
}

// run brings in the base, the parents and the hand-off first. Only then does a conflict with an earlier branch
// count, since commits that are about to be left behind can make one.
func (s *syncing) run(ctx context.Context, op git.Operation) (err error) {
	if op.Command != "" {
		if err := s.resume(ctx, op); err != nil || s.result.Outcome == api.SyncConflict {
			return err
		}
		if err := s.w.Reopen(ctx); err != nil {
			return err
		}
	}
	switch s.dirty, err = s.w.Repo.Dirty(ctx); {
	case err != nil:
		return err
	case s.w.Repo.Branch == "":
		return api.Fail(api.CodeInvalid, "HEAD is detached, so there is no branch to sync").Run("git branch")
	case len(s.dirty) > 0 && !s.Autostash:
		return s.busy(s.w.Repo, s.dirty, "uncommitted changes")
	}
	granted, err := s.grants(ctx)
	q := facts.Question{Ref: facts.CheckedOut, Base: s.Base, Fetch: s.fetches(s.w), CatchUp: true, Sides: s.Also}
	for round, again := 0, true; again && err == nil; round++ {
		again, err = facts.With(ctx, s.w, q,
			func(l *facts.Look) (bool, error) { return s.round(ctx, l, granted, round) })
		if q.Fetch = false; err == nil {
			err = s.w.Reopen(ctx)
		}
	}
	return err
}

// round reports whether it moved the branch, so that the facts have to be gathered again.
func (s *syncing) round(ctx context.Context, l *facts.Look, granted []api.ClaimResult, round int) (bool, error) {
	if err := refuse(l); err != nil {
		return false, err
	}
	if round == 0 {
		further, err := s.further(ctx, l, granted)
		if err != nil {
			return false, err
		}
		moved, err := s.bringIn(ctx, l, further)
		if failed := l.Subject.Failed; moved && failed != nil {
			// The new head has no evidence against it, which is not to say that it is mended.
			s.warn("before this sync %s; run that here to see why", mergecheck.DescribeFailure(*failed))
		}
		if err != nil || moved || s.result.Outcome == api.SyncConflict {
			return moved, err
		}
	}
	checker := &checks.Checker{Look: l}
	verdict, err := checker.CheckAndJudge(ctx, nil, checks.CheckMissing)
	if err != nil {
		return false, err
	}
	wantsSync := verdict.Action != nil && verdict.Action.Verb == api.DoSync
	var earlier []branch.Want
	for _, side := range mergecheck.MustFollow(l.Subject.Branch, l.View(l.BaseName()), checker.Evidence) {
		// Work in progress may be left half done, and nobody is there to get a task off it again.
		if b := l.Find(side.Ref); b != nil && (s.w.Task == "" || b.IsDone()) {
			earlier = append(earlier, branch.Want{Branch: b, All: true})
		}
	}
	if (wantsSync || len(earlier) > 0) && round < mostSyncRounds && s.result.Outcome != api.SyncWaiting {
		if moved, err := s.bringIn(ctx, l, earlier); err != nil || moved || s.result.Outcome == api.SyncConflict {
			return moved, err
		}
	}
	s.result.Readiness, s.result.Warnings = &verdict, append(s.result.Warnings, verdict.Warnings...)
	switch next := verdict.Action; {
	case wantsSync && round < mostSyncRounds || s.result.Outcome == api.SyncWaiting:
		// What it would take cannot be had yet.
		s.result.Advise(branch.Caller{Flags: l.Flags("")}.Wait())
	case next != nil && (next.Verb != api.DoRelease || len(granted) == 0 || l.HasNewWork(l.Subject)):
		// Just after a hand-off the work is still to be done, whatever earlier turns have left on the branch.
		s.result.Advise(*next)
	}
	return false, nil
}

// refuse says why the branch that is checked out cannot be synced, if it cannot.
func refuse(l *facts.Look) error {
	view, err := l.BaseView()
	switch {
	case l.Subject == nil:
		return api.Fail(api.CodeInvalid, "%s is the base, which only landing moves; sync in a branch", view.Base.Ref).
			Run("git branch")
	case err != nil:
		return err
	case view.Behind != "" && l.CanFetch():
		return api.Fail(api.CodeFailed, "%s", view.Behind).
			Do(api.Action{Verb: api.DoSync, Base: l.Asked.Base, Fetch: true})
	case l.Subject.Unpulled != "" && l.Here():
		return api.Fail(api.CodeFailed, "%s", mergecheck.DescribeUnpulled(l.Subject.Branch)).Do(l.Pull())
	case l.Subject.Unread != "":
		return api.Fail(api.CodeFailed, "%s %s", l.Subject.Ref, l.Subject.Unread)
	}
	return nil
}

// grants returns the active claims, of the branch or of this agent, that have earlier work on their scope.
func (s *syncing) grants(ctx context.Context) (granted []api.ClaimResult, err error) {
	mine, err := s.w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	if err == nil && len(mine.Claims) == 0 {
		mine, err = s.w.Client.Claims(ctx, api.ClaimFilter{Branch: s.result.Branch})
	}
	for _, c := range mine.Claims {
		if c.State != api.StateActive || c.Branch != s.result.Branch && len(mine.Claims) > 1 {
			continue
		}
		result, err := s.w.Client.Show(ctx, c.ID, 0)
		if err != nil {
			return nil, err
		} else if len(result.Handoff) > 0 {
			granted = append(granted, result)
		}
	}
	return granted, err
}

// further lists the work of the hand-offs, and the branches that were named.
func (s *syncing) further(
	ctx context.Context, l *facts.Look, granted []api.ClaimResult,
) (wants []branch.Want, _ error) {
	for _, result := range granted {
		owed, listed := handoff.Owed(ctx, l, result)
		for _, o := range owed {
			if o.From != nil && !o.Unfinished && o.Unknown == "" {
				wants = append(wants, branch.Want{Branch: o.From})
			}
		}
		for _, h := range listed {
			brought := handoff.Syncs(h) && h.Unknown == "" && l.Find(h.Branch) != nil
			if h.LandedIn == "" && !brought && !slices.Contains(s.Also, h.Branch) {
				s.warn("%s", handoff.Describe(h))
			}
		}
	}
	for _, ref := range s.Also {
		b := l.Find(facts.NameOf(l.Clone, ref))
		if b == nil || b.Fate != branch.Open || b.Base != l.BaseName() || b.Unread != "" {
			return nil, api.Fail(api.CodeInvalid, "%s is not an open branch of %s whose commits are here", ref,
				l.BaseName()).Run(api.DoPlan)
		}
		wants = append(wants, branch.Want{Branch: b, All: true})
	}
	return wants, nil
}

// busy refuses to change a worktree that has work of its own in the way.
func (s *syncing) busy(repo *git.Repo, files []string, what string) error {
	s.result.Outcome, s.result.Files, s.result.Message = api.SyncDirty, text.FileNames(files), repo.Root+" has "+what
	return api.Fail(api.CodeInvalid, "%s: %s; commit them or put them away first",
		s.result.Message, text.List(s.result.Files, 5)).Run("git status")
}
