package merges

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

func newSyncing(w *checkout.Workspace, o SyncOptions, name string, head api.Commit) *syncing {
	o.Fetch = o.Fetch || !w.Local && len(w.Repo.Remotes()) > 0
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
	ctx context.Context,
	g *gathered,
	granted []api.ClaimResult,
	round int,
) (moved bool, err error) {
	view, err := g.view()
	switch {
	case g.Subject == nil:
		return false, api.Fail(
			api.CodeInvalid,
			"%s is the base, which only landing moves; sync in a branch",
			view.Base.Ref,
		).Run(
			"git branch",
		)
	case err != nil:
		return false, err
	case view.Behind != "" && g.canFetch():
		return false, api.Fail(
			api.CodeFailed,
			"%s",
			view.Behind,
		).Do(
			api.Action{Verb: api.DoSync, Base: g.Asked.Base, Fetch: true},
		)
	case g.Subject.Unpulled != "" && g.here():
		return false, api.Fail(api.CodeFailed, "%s", mergecheck.DescribeUnpulled(g.Subject.Branch)).Do(g.pull())
	case round == 0:
		further, err := s.further(ctx, g, granted)
		if err == nil {
			moved, err = s.bringIn(ctx, g, further)
		}
		if failed := g.Subject.Failed; moved && failed != nil {
			// The new head has no evidence against it, which is not to say that it is mended.
			s.result.Warnings = append(
				s.result.Warnings,
				"before this sync "+mergecheck.DescribeFailure(*failed)+"; run that here to see why",
			)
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
			return nil, api.Fail(
				api.CodeInvalid,
				"%s is not an open branch of %s whose commits are here",
				ref,
				g.BaseName(),
			).Run(
				api.DoPlan,
			)
		}
		sides = append(sides, b.Side)
	}
	return sides, nil
}

// marker tells a rebase or a merge that sync started from one of the user's own. It has the head at which that began,
// and then the one before the whole sync.
func marker(repo *git.Repo) string { return filepath.Join(repo.GitDir, "overlane", "syncing") }

// headBeforeSync returns the head before a sync that has stopped half way in this worktree, or "".
func headBeforeSync(repo *git.Repo, op git.Operation) api.Commit {
	saved, _ := os.ReadFile(marker(repo))
	if before, ours := strings.CutPrefix(string(saved), string(op.From)+" "); ours {
		return api.Commit(before)
	}
	return ""
}

// stoppedSync reports whether a sync has stopped half way in this worktree.
func stoppedSync(repo *git.Repo) bool { return headBeforeSync(repo, repo.Stopped()) != "" }

func errUnderWay(op git.Operation) error {
	return api.Fail(
		api.CodeInvalid,
		"a git %s is under way here; finish or abort it first",
		op.Command,
	).Run(
		"git status",
	)
}

func (s *syncing) resume(ctx context.Context, op git.Operation) error {
	repo := s.w.Repo
	if s.result.Before = headBeforeSync(repo, op); s.result.Before == "" {
		return errUnderWay(op)
	}
	s.result.After = op.From
	conflicts, err := repo.Unmerged(ctx)
	if err != nil || len(conflicts) > 0 {
		return cmp.Or(err, s.note(ctx, repo, op.Command, conflicts))
	}
	if op.AtConflict {
		conflicts, err = repo.Continue(ctx, op)
		return cmp.Or(err, s.note(ctx, repo, op.Command, conflicts))
	}
	// git was killed, perhaps between taking a commit off its list and applying it. Going on could skip that commit.
	if dirty, err := repo.Dirty(ctx); err != nil || len(dirty) > 0 {
		return cmp.Or(
			err,
			error(
				api.Fail(
					api.CodeInvalid,
					"a sync was cut short here, and %s changed since; the branch itself is as it was, "+
						"so save what you want of that and abort the rebase",
					text.List(fileNames(dirty), 5),
				).Run(
					"git rebase",
					"--abort",
				),
			),
		)
	}
	return repo.Abort(ctx, op)
}

// note puts the end of a rebase or a merge into the result.
func (s *syncing) note(ctx context.Context, repo *git.Repo, command string, conflicts []string) (err error) {
	if len(conflicts) > 0 {
		s.result.Outcome, s.result.Files = api.SyncConflict, fileNames(conflicts)
		s.result.Message = "resolve the conflicts and git add the files; sync then goes on with the " + command
		again := api.Action{Verb: api.DoSync, Base: s.Base}
		if s.Merge {
			again.Words = []string{"--merge"}
		}
		s.result.Advise(again)
		return nil
	}
	if repo.Stopped().Command != "" {
		return nil
	}
	os.Remove(marker(repo))
	s.result.Outcome = map[string]api.SyncOutcome{"rebase": api.SyncRebased, "merge": api.SyncMerged}[command]
	s.result.After, err = repo.Tip(ctx, s.result.Branch)
	return err
}

// SyncAll syncs every local branch whose claims are done, parents first, wherever it is checked out. One that is dirty
// or conflicts is left as it is.
func SyncAll(ctx context.Context, w *checkout.Workspace, o SyncOptions) (api.SyncList, error) {
	list := api.SyncList{Branches: []api.Synced{}, Warnings: []string{}}
	if err := w.NeedRepo(); err != nil {
		return list, err
	}
	q := question{base: o.Base, fetch: newSyncing(w, o, "", "").Fetch}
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

// busy refuses to change a worktree that has work of its own in the way.
func (s *syncing) busy(repo *git.Repo, files []string, what string) error {
	s.result.Outcome, s.result.Files, s.result.Message = api.SyncDirty, fileNames(files), repo.Root+" has "+what
	return api.Fail(
		api.CodeInvalid,
		"%s: %s; put them away first",
		s.result.Message,
		text.List(s.result.Files, 5),
	).Run(
		"git status",
	)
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
