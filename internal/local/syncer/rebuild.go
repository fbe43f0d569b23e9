package syncer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/replay"
	"github.com/overlane/overlane/internal/text"
)

// rebuilt is a branch's new history, as far as it could be made in memory.
type rebuilt struct {
	command git.Command
	// head is the new head. If git's own command has to do the rest, it is what that rebases onto or merges.
	head api.Commit
	// byGit says that it has to, for a conflict or a merge driver. picks is what a rebase has yet to apply.
	byGit bool
	picks []api.Commit
	// stop is the verdict on the step that could not be made in memory.
	stop      git.Verdict
	message   string
	broughtIn []api.Side
	// stuck is other branches' work that does not apply, which is theirs to resolve.
	stuck *replay.Result
}

// rebuild returns nil when there is nothing to do, or nothing that can be done yet. Further work that conflicts with
// the base or the rest is left out.
func (s *syncing) rebuild(
	ctx context.Context, l *facts.Look, r *replay.Replayer, me *branch.Branch, further []branch.Want,
) (*rebuilt, error) {
	plan := l.PlanSync(me, further)
	if plan.Current {
		return nil, nil
	}
	if missing := l.MissingLanding(me); missing != "" {
		return nil, api.Fail(api.CodeFailed, "work that %s holds has landed in %s, which this clone's %s lacks",
			me.Ref, missing.Short(), me.Base).Do(api.Action{Verb: api.DoSync, Base: l.Asked.Base, Fetch: true})
	}
	attempt := s.byRebase
	if s.Merge || plan.ByHand != "" {
		attempt = s.byMerge
	}
	b, err := attempt(ctx, l, r, me, plan)
	if err != nil {
		return nil, err
	}
	if b.stuck != nil {
		run := b.stuck.Rest[0]
		why := fmt.Sprintf("%s does not merge with %s and the rest yet (%s), so it has to sync first", run.Branch.Ref,
			me.Base, cmp.Or(text.List(text.FileNames(b.stuck.Verdict.Files), 3), text.OneLine(b.stuck.Verdict.Reason)))
		if fewer := branch.Without(further, run.Branch); len(fewer) < len(further) {
			s.warn("%s; it was not brought in", why)
			return s.rebuild(ctx, l, r, me, fewer)
		} else if !s.Merge && run.Branch != me {
			s.result.Outcome, s.result.Message = api.SyncWaiting, why+"; to resolve that here instead, add --merge"
			return nil, nil
		}
		// Merging them one at a time makes their conflict this branch's to resolve.
		target, behind := l.DirectMerge(me, run)
		plan.BroughtIn = []api.Side{{Ref: run.Branch.Ref, Commit: target}}
		if target == l.BaseTip(me.Base) {
			plan.BroughtIn[0].Ref = me.Base
		}
		if b, err = s.merging(ctx, l, r, me, plan, target, behind); err != nil {
			return nil, err
		}
	}
	if b.broughtIn = plan.BroughtIn; b.head == me.Commit && !b.byGit {
		return nil, nil
	}
	if plan.ByHand != "" && !s.Merge {
		s.warn("it was merged, because a rebase would drop what was done in the merge %s", plan.ByHand.Short())
	}
	return b, nil
}

func (s *syncing) byRebase(
	ctx context.Context, l *facts.Look, r *replay.Replayer, me *branch.Branch, plan branch.SyncPlan,
) (*rebuilt, error) {
	runs, left := plan.Runs, []branch.Run(nil)
	own := slices.IndexFunc(runs, func(run branch.Run) bool { return run.Branch == me })
	if own >= 0 && s.inWorktree && l.History.NeedsDriver(plan.Start) {
		runs, left = runs[:own], runs[own:]
	}
	result, err := r.Runs(ctx, plan.Start, runs, me)
	if err != nil || len(result.Rest) > 0 && result.Rest[0].Branch != me {
		return &rebuilt{stuck: &result}, err
	}
	b := &rebuilt{command: git.Rebase, head: result.Head, stop: result.Verdict}
	for _, run := range append(result.Rest, left...) {
		b.byGit, b.picks = true, append(b.picks, run.Commits...)
	}
	if slices.ContainsFunc(b.picks, func(id api.Commit) bool { return len(l.History.Commit(id).Parents) > 1 }) {
		return s.byMerge(ctx, l, r, me, plan)
	}
	return b, nil
}

func (s *syncing) byMerge(
	ctx context.Context, l *facts.Look, r *replay.Replayer, me *branch.Branch, plan branch.SyncPlan,
) (*rebuilt, error) {
	runs, behind := l.ByMerge(me, plan)
	result, err := r.Runs(ctx, plan.Start, runs, nil)
	if err != nil || len(result.Rest) > 0 {
		return &rebuilt{stuck: &result}, err
	}
	return s.merging(ctx, l, r, me, plan, result.Head, behind)
}

// merging merges a target into a branch. The commits to leave behind go under a helper commit with the target's files,
// so that git takes them as done.
func (s *syncing) merging(
	ctx context.Context, l *facts.Look, r *replay.Replayer, me *branch.Branch, plan branch.SyncPlan,
	target api.Commit, behind []api.Commit,
) (b *rebuilt, err error) {
	behind = slices.DeleteFunc(behind, func(id api.Commit) bool {
		return slices.Contains(me.Forks, id) || l.History.Contains(target, id)
	})
	if len(behind) > 0 {
		target, err = r.Commit(ctx, git.NewCommit{
			Tree: l.History.Commit(target).Tree, Parents: append([]api.Commit{target}, behind...),
			Authored: git.Authored{Message: branch.LeaveBehindSubject + "\n"},
		})
	}
	var names []string
	for _, side := range plan.BroughtIn {
		names = append(names, side.Ref)
	}
	b = &rebuilt{command: git.Merge, head: target}
	b.message = fmt.Sprintf("Merge %s into %s\n", cmp.Or(text.List(names, 5), me.Base), me.Ref)
	if err != nil || l.History.Contains(target, me.Commit) {
		return b, err
	} else if l.History.Contains(me.Commit, target) {
		b.head = me.Commit
		return b, nil
	}
	verdicts, err := l.Merger.Check(ctx, []git.Pair{{A: me.Commit, B: target}}, nil)
	if err != nil {
		return nil, err
	}
	b.stop = verdicts[0]
	if b.byGit = verdicts[0].Result != api.ResultClean || s.inWorktree && l.History.NeedsDriver(me.Commit); !b.byGit {
		b.head, err = r.Commit(ctx, git.NewCommit{
			Tree:     verdicts[0].Tree,
			Parents:  []api.Commit{me.Commit, target},
			Authored: git.Authored{Message: b.message},
		})
	}
	return b, err
}
