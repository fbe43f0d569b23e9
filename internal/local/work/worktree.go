package work

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/local/runner"
	"github.com/overlane/overlane/internal/text"
)

// prepare makes the branch and its worktree afresh. It replaces only what an earlier try at this step has left.
func (t *supervision) prepare(ctx context.Context) (event, error) {
	if err := t.takeJob(ctx); err != nil {
		return nil, err
	}
	t.show("is being prepared")
	start, err := t.latestBase(ctx)
	if err != nil {
		return nil, err
	}
	// Not in the git directory, where the tools refuse to edit, nor in the checkout, whose builds would see it.
	repo := t.w.Repo
	clone := filepath.Base(repo.MainRoot()) + "-" + home.Digest(repo.CommonDir, 8)
	dir := t.w.Home.Path("work", clone, url.PathEscape(t.Name))
	if tip, err := repo.Tip(ctx, t.Name); err != nil {
		return nil, err
	} else if t.Worktree == "" && (tip != "" || exists(dir)) {
		return prepared{failure: "somebody else's work is in the branch " + t.Name + " or in " + dir}, nil
	}
	t.Worktree = dir
	failure, err := t.makeWorktree(ctx, start)
	if err != nil {
		return nil, err
	} else if failure != "" {
		return prepared{failure: failure}, t.discard(ctx, start)
	}
	// It is in the queue from now on, as a branch at work.
	var opening api.OpenRequest
	opening.Branch, opening.Head = t.Name, start
	_, err = t.own.Client.OpenBranch(ctx, opening)
	return prepared{}, err
}

// latestBase lets tasks that start together share one fetch.
func (s *supervisor) latestBase(ctx context.Context) (api.Commit, error) {
	asked := time.Now()
	s.worktrees.Lock()
	defer s.worktrees.Unlock()
	if began := time.Now(); s.remote != "" && s.fetchedAt.Before(asked) {
		if _, err := s.w.Repo.Fetch(ctx, git.FetchRequest{Remote: s.remote, Branches: []string{s.base}}); err != nil {
			return "", err
		}
		s.fetchedAt = began
	}
	return s.baseCommit(ctx)
}

// makeWorktree checks the branch out at a commit, and returns why overlane.prepare failed, if it did.
func (t *supervision) makeWorktree(ctx context.Context, at api.Commit) (failure string, err error) {
	t.own, t.Whole = nil, false
	if err := t.save(); err != nil {
		return "", err
	}
	if err := t.w.Repo.AddWorktree(ctx, t.Worktree, t.Name, at, &t.worktrees); err != nil {
		return "", err
	}
	if err := t.enter(ctx); err != nil {
		return "", err
	}
	output, err := t.openLog(prepareLog)
	if err != nil {
		return "", err
	}
	defer output.Close()
	furnisher := runner.Local{
		Repo: t.w.Repo, Home: t.w.Home, Timeout: t.Timeout, Secrets: []string{t.w.Client.Token, t.forgeToken},
	}
	job := runner.Job{Commit: at, Base: api.Side{Ref: t.base, Commit: at}, Branches: []string{t.Name}}
	included, result := furnisher.Furnish(ctx, t.Worktree, job, output)
	if result.Outcome != api.RunPassed {
		return result.Reason, ctx.Err()
	}
	// What the preparation made is no work of the agent's.
	made, err := t.own.Repo.Leftovers(ctx)
	if err == nil && len(made.Edited) > 0 {
		err = t.own.Repo.UndoEdits(ctx)
	}
	t.Placed, t.Whole = slices.Sorted(slices.Values(slices.Concat(included, made.New, made.Repositories))), err == nil
	return "", err
}

func (t *supervision) hasWorktree() bool { return t.Whole && exists(t.Worktree) }

// open looks at the worktree as it is now, and makes it again if somebody has removed it.
func (t *supervision) open(ctx context.Context) error {
	if !t.hasWorktree() {
		tip, err := t.w.Repo.Resolve(ctx, "refs/heads/"+t.Name)
		if err != nil {
			return err
		}
		failure, err := t.makeWorktree(ctx, tip)
		if failure != "" {
			return errors.New("overlane.prepare: " + failure)
		} else if err != nil {
			return err
		}
		return t.save()
	}
	if !exists(filepath.Join(t.Worktree, ".git")) {
		return fmt.Errorf("%s is no longer a worktree; save what you want of it, and delete it", t.Worktree)
	}
	look := t.enter
	if t.own != nil {
		look = t.own.Reopen
	}
	if err := look(ctx); err != nil {
		return err
	}
	// Half of a sync that was cut short would pass for the agent's edits.
	return t.own.Repo.SettleMove(ctx)
}

func (t *supervision) enter(ctx context.Context) error {
	options := t.Workspace
	options.Dir, options.Task = t.Worktree, t.Name
	options.Project, options.RetryFor = t.w.Client.Project, serverPatience
	own, err := checkout.Open(ctx, options)
	if err == nil {
		t.own = own
		t.holder.Store(new(*own))
	}
	return err
}

// leftovers are the uncommitted changes that are the agent's.
func (t *supervision) leftovers(ctx context.Context) (git.Leftovers, error) {
	left, err := t.own.Repo.Leftovers(ctx)
	left.New = slices.DeleteFunc(left.New, t.isPlaced)
	left.Repositories = slices.DeleteFunc(left.Repositories, t.isPlaced)
	return left, err
}

func (t *supervision) isPlaced(name string) bool {
	_, found := slices.BinarySearch(t.Placed, name)
	return found
}

// remove clears away a task that has landed or changed nothing, unless somebody has worked there since.
func (t *supervision) remove(ctx context.Context) (event, error) {
	if t.hasWorktree() {
		if err := t.open(ctx); err != nil {
			return nil, err
		}
		left, err := t.leftovers(ctx)
		if changed := slices.Concat(left.Edited, left.New, left.Repositories); err != nil || len(changed) > 0 {
			return removed{keptBecause: text.List(changed, 3) + " changed there, and is not committed"}, err
		} else if t.own.Repo.Branch != t.Name {
			return removed{keptBecause: "its branch is no longer checked out there"}, nil
		}
		if err := t.endClaims(ctx, "its task has ended"); err != nil {
			return nil, err
		}
	} else if all, err := t.w.Repo.Worktrees(ctx); err != nil ||
		slices.ContainsFunc(all, func(w git.Worktree) bool { return w.Branch == t.Name && t.Whole }) {
		return removed{keptBecause: "the branch is checked out elsewhere"}, err
	}
	tip, err := t.w.Repo.Tip(ctx, t.Name)
	if err != nil || tip != "" && tip != t.Offered {
		return removed{keptBecause: "the branch has moved since"}, err
	}
	if t.Pushed != "" {
		if err := t.w.Repo.Publish(ctx, t.pushRemote(), t.Name, t.lastPush(ctx), ""); err != nil {
			t.Warn(fmt.Sprintf("%s stays on %s: %v", t.Name, t.pushRemote(), err))
		}
		t.Pushed = ""
	}
	if err := t.discard(ctx, tip); err != nil {
		return nil, err
	}
	if t.LandedIn == "" {
		// Only a person may close it. Otherwise it leaves the queue when a checkout next sees that it is gone.
		_, _ = t.w.Client.CloseBranch(ctx, t.Name)
	}
	return removed{}, nil
}

// discard removes the worktree, and the branch if it is still at a commit.
func (t *supervision) discard(ctx context.Context, at api.Commit) error {
	if t.holder.Store(nil); t.own != nil {
		t.own.ForgetWorktree()
	}
	t.own, t.Whole = nil, false
	if err := t.save(); err != nil {
		return err
	}
	if err := t.w.Repo.RemoveWorktree(ctx, t.Worktree, &t.worktrees); err != nil {
		return err
	}
	if at != "" {
		if err := t.w.Repo.DeleteBranch(ctx, t.Name, at); err != nil {
			return err
		}
	}
	t.Worktree, t.Placed = "", nil
	return nil
}
