package merges

import (
	"cmp"
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/lines"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// SyncOptions say how to sync.
type SyncOptions struct {
	// Merge merges instead of rebasing.
	Merge bool
	Base  string
	// Fetch is always done on a team server, where the base and the branches are the remote's.
	Fetch bool
	// Also names further branches to bring in, such as an unfinished one.
	Also []string
}

// mostSyncRounds bounds a sync while others keep moving. Two are usual when there is a conflict to follow.
const mostSyncRounds = 4

// syncing is the sync of one branch.
type syncing struct {
	SyncOptions
	w      *checkout.Workspace
	result api.SyncResult
	// worktree opens the checkout to change, once there is something to change.
	worktree func() (*git.Repo, error)
}

func (o SyncOptions) fetches(w *checkout.Workspace) bool {
	return o.Fetch || !w.Local && len(w.Repo.Remotes()) > 0
}

func newSyncing(w *checkout.Workspace, o SyncOptions, name string, head api.Commit) *syncing {
	return &syncing{SyncOptions: o, w: w, result: api.SyncResult{Warnings: []string{}, Synced: api.Synced{
		Branch: name, Outcome: api.SyncCurrent, Before: head, After: head, BroughtIn: []api.Side{}, Files: []string{},
	}}}
}

// Sync brings into the branch that is checked out all that it has to build on, and then judges it.
// It goes on with a sync that stopped at a conflict, once that is resolved.
func Sync(ctx context.Context, w *checkout.Workspace, o SyncOptions) (api.SyncResult, error) {
	if err := w.NeedRepo(); err != nil {
		return api.SyncResult{}, err
	}
	o.Fetch = o.fetches(w)
	op := w.Repo.Stopped()
	s := newSyncing(w, o, cmp.Or(op.Branch, w.Repo.Branch), w.Repo.Head)
	s.worktree = func() (*git.Repo, error) { return w.Repo, nil }
	if op.Command != "" {
		if err := cmp.Or(s.resume(ctx, op), w.Reopen(ctx)); err != nil || s.result.Outcome == api.SyncConflict {
			return s.result, err
		}
	}
	dirty, err := w.Repo.Dirty(ctx)
	switch {
	case err != nil:
		return s.result, err
	case w.Repo.Branch == "":
		return s.result, api.Fail(api.CodeInvalid, "HEAD is detached, so there is no branch to sync").Run("git branch")
	case len(dirty) > 0:
		return s.result, s.busy(w.Repo, dirty, "uncommitted changes")
	}
	err = s.run(ctx, checkedOut)
	return s.result, err
}

// run brings in the base, the parents and the hand-off first. Only then does a conflict with an earlier branch
// count, since commits that are about to be left behind can make one.
func (s *syncing) run(ctx context.Context, ref string) error {
	granted, err := s.grants(ctx, ref)
	if err != nil {
		return err
	}
	q := question{ref: ref, base: s.Base, fetch: s.Fetch, sides: s.Also}
	for _, result := range granted {
		q.commits = append(q.commits, commitsOf(result.Handoff)...)
	}
	for round, again := 0, true; again && err == nil; round++ {
		again, err = with(ctx, s.w, q, func(g *gathered) (bool, error) { return s.round(ctx, g, granted, round) })
		q.fetch, err = false, cmp.Or(err, s.w.Reopen(ctx))
	}
	return err
}

// round reports whether it moved the branch, so that the facts have to be gathered again.
func (s *syncing) round(
	ctx context.Context, g *gathered, granted []api.ClaimResult, round int,
) (moved bool, err error) {
	view, err := g.view()
	switch {
	case g.Subject == nil:
		return false, api.Fail(api.CodeInvalid, "%s is the base, which only landing moves; sync in a branch",
			view.Base.Ref).Run("git branch")
	case err != nil:
		return false, err
	case view.Behind != "" && g.canFetch():
		return false, api.Fail(api.CodeFailed, "%s", view.Behind).
			Do(api.Action{Verb: api.DoSync, Base: g.Asked.Base, Fetch: true})
	case g.Subject.Unpulled != "" && g.here():
		return false, api.Fail(api.CodeFailed, "%s", mergecheck.DescribeUnpulled(g.Subject.Branch)).Do(g.pull())
	case round == 0:
		further, err := s.further(ctx, g, granted)
		if err == nil {
			moved, err = s.bringIn(ctx, g, further)
		}
		if failed := g.Subject.Failed; moved && failed != nil {
			// The new head has no evidence against it, which is not to say that it is mended.
			s.result.Warnings = append(s.result.Warnings,
				"before this sync "+mergecheck.DescribeFailure(*failed)+"; run that here to see why")
		}
		if err != nil || moved || s.result.Outcome == api.SyncConflict {
			return moved, err
		}
	}
	verdict, err := g.checkAndJudge(ctx, nil, checkMissing)
	if err != nil {
		return false, err
	}
	wantsSync := verdict.Action != nil && verdict.Action.Verb == api.DoSync
	view, _ = g.view()
	if earlier := mergecheck.MustFollow(g.Subject.Branch, view, g.evidence); (wantsSync || len(earlier) > 0) &&
		round < mostSyncRounds && s.result.Outcome != api.SyncWaiting {
		if moved, err = s.bringIn(ctx, g, earlier); err != nil || moved || s.result.Outcome == api.SyncConflict {
			return moved, err
		}
	}
	s.result.Readiness, s.result.Warnings = &verdict, append(s.result.Warnings, verdict.Warnings...)
	switch next := verdict.Action; {
	case wantsSync && round < mostSyncRounds || s.result.Outcome == api.SyncWaiting:
		// What it would take cannot be had yet.
		s.result.Advise(branch.Caller{Flags: g.flags("")}.Wait())
	case next != nil && (next.Verb != api.DoRelease || len(granted) == 0):
		// Just after a hand-off the work is still to be done, whatever the branch has already.
		s.result.Advise(*next)
	}
	return false, nil
}

// grants returns the active claims, of the branch or of this agent, that have earlier work on their scope.
func (s *syncing) grants(ctx context.Context, ref string) (granted []api.ClaimResult, err error) {
	if ref != checkedOut {
		return nil, nil
	}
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
		}
		if result.Handoff = lines.Handoff(ctx, s.w.Repo, result.Claim, result.Handoff); len(result.Handoff) > 0 {
			granted = append(granted, result)
		}
	}
	return granted, err
}

// further lists the work of the hand-offs, and the branches that were named.
func (s *syncing) further(ctx context.Context, g *gathered, granted []api.ClaimResult) (sides []api.Side, err error) {
	for _, result := range granted {
		list, err := g.handoff(ctx, result)
		if err != nil {
			return nil, err
		}
		for _, h := range list {
			if Syncs(h) && h.LandedIn == "" && g.Graph.Has(h.Head) {
				sides = append(sides, api.Side{Ref: cmp.Or(h.Branch, string(h.Head)), Commit: h.Head})
			} else if h.LandedIn == "" && !slices.Contains(s.Also, h.Branch) {
				s.result.Warnings = append(s.result.Warnings, DescribeHandoff(h))
			}
		}
	}
	for _, ref := range s.Also {
		b := g.Find(nameOf(g.Clone, ref))
		if b == nil || b.Fate != branch.Open || b.Base != g.BaseName() || !g.Graph.Has(b.Commit) {
			return nil, api.Fail(api.CodeInvalid, "%s is not an open branch of %s whose commits are here", ref,
				g.BaseName()).Run(api.DoPlan)
		}
		sides = append(sides, b.Side)
	}
	return sides, nil
}

// busy refuses to change a worktree that has work of its own in the way.
func (s *syncing) busy(repo *git.Repo, files []string, what string) error {
	s.result.Outcome, s.result.Files, s.result.Message = api.SyncDirty, fileNames(files), repo.Root+" has "+what
	return api.Fail(api.CodeInvalid, "%s: %s; put them away first", s.result.Message, text.List(s.result.Files, 5)).
		Run("git status")
}
