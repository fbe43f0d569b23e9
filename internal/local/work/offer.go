package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/syncer"
	"github.com/overlane/overlane/internal/text"
)

// footing is the commit on which the task's unfinished work begins. The record knows that also when the task or a
// parent has since been rebased.
func (t *supervision) footing(ctx context.Context) (api.Commit, error) {
	// Without the base's newest commit, nothing can be said of whose the others are.
	question := facts.Question{Ref: facts.CheckedOut, CatchUp: true}
	return facts.With(ctx, t.own, question, func(l *facts.Look) (api.Commit, error) {
		below := []api.Commit{l.BaseTip(l.BaseName())}
		if b := l.Subject; b != nil {
			below = slices.Concat(below, b.Borrowed, b.Old, l.Finished(b))
		}
		return t.own.Repo.Fork(ctx, t.own.Repo.Head, below...)
	})
}

// changed gives the lines that the task has changed since it was last offered, committed or not. Half way through a
// sync that cannot be told.
//
// To claim the offered lines again would bring in the work that others have built on them since, and tie it to this
// task's: all would then land or fail together. So a claim on the task's name takes the offer back instead.
func (t *supervision) changed(ctx context.Context) (scopes []api.Scope, err error) {
	if t.own.Repo.Branch != t.Name || t.own.Repo.Stopped(ctx).Command != "" {
		return nil, nil
	}
	if t.foot, err = t.footing(ctx); err != nil {
		return nil, err
	}
	if t.Offered != "" {
		scopes = checkout.FileScopes([]string{".overlane/tasks/" + t.Name})
	}
	paths, err := t.own.Repo.ChangedSince(ctx, t.foot)
	if paths = slices.DeleteFunc(paths, t.isPlaced); err != nil || len(paths) == 0 {
		return scopes, err
	}
	lines, err := claims.SinceScopes(ctx, t.own, t.foot, paths)
	return append(scopes, lines...), err
}

// claim waits for the lines that were refused, and for those that were changed without a claim. For a branch that is
// to be mended, that also takes back the offer before its head moves.
func (t *supervision) claim(ctx context.Context) (event, error) {
	stopped := t.own.Repo.Stopped(ctx).Command != ""
	if !stopped && t.own.Repo.Branch != t.Name {
		return halted{"its agent has left the branch; check " + t.Name + " out again in its worktree"}, nil
	}
	refused, err := claims.Refused(t.own)
	if err != nil {
		return nil, err
	}
	changed, err := t.changed(ctx)
	if err != nil {
		return nil, err
	}
	wanted := slices.Concat(refused, changed)
	owesSync, err := t.acquire(ctx, wanted)
	if failure, ok := errors.AsType[*api.Failure](err); ok &&
		(failure.Cause.Code == api.CodeDeadlock || failure.Cause.Code == api.CodeCap) {
		// A task that holds nothing is in nobody's way, and can ask for all at once.
		if err := t.endClaims(ctx, "it has given way, and waits for its lines"); err != nil {
			return nil, err
		}
		owesSync, err = t.acquire(ctx, wanted)
	}
	if err != nil {
		return nil, err
	}
	return claimed{owesSync: owesSync || stopped}, claims.ForgetRefused(t.own)
}

func (t *supervision) acquire(ctx context.Context, wanted []api.Scope) (owesSync bool, err error) {
	live, err := t.own.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	if err != nil {
		return false, err
	}
	held := slices.DeleteFunc(live.Claims, func(c api.Claim) bool { return c.State != api.StateActive })
	for scopes := range slices.Chunk(claims.Uncovered(ctx, t.own, wanted, held), api.MaxScopes) {
		r := api.AcquireRequest{Scope: scopes}
		r.Branch = t.Name
		result, err := claims.Acquire(ctx, t.own, r)
		if err == nil && result.Claim.State == api.StateQueued {
			t.show("waits for " + text.Scopes(scopes, 2))
			result, err = claims.Wait(ctx, t.own, result.Claim.ID, 0)
		}
		if err != nil {
			return false, err
		}
		owesSync = owesSync || result.Action != nil && result.Action.Verb == api.DoSync
	}
	return owesSync, nil
}

// commit commits what the agent left or, half way through a sync, stages it for the sync to go on with.
func (t *supervision) commit(ctx context.Context) (event, error) {
	repo := t.own.Repo
	left, err := t.leftovers(ctx)
	if err != nil {
		return nil, err
	}
	// git add would resolve any conflict, so only one whose markers the agent has removed is taken for resolved.
	unresolved := slices.DeleteFunc(left.Unmerged, func(name string) bool { return slices.Contains(t.Marked, name) })
	if unresolved = append(unresolved, t.withMarkers(t.Marked)...); len(unresolved) > 0 {
		return committed{unresolved: unresolved}, nil
	}
	changed, stopped := slices.Concat(left.Edited, left.New), repo.Stopped(ctx).Command != ""
	if err := repo.Stage(ctx, changed); err != nil {
		return nil, err
	}
	if t.Marked = nil; stopped {
		return committed{newFiles: left.New}, nil
	}
	if len(changed) > 0 {
		objection, err := repo.CommitStaged(ctx, t.title())
		if err != nil || objection != "" {
			return committed{objection: objection}, err
		}
		if err := t.own.Reopen(ctx); err != nil {
			return nil, err
		}
	}
	empty, err := t.isEmpty(ctx)
	return committed{newFiles: left.New, head: t.own.Repo.Head, empty: empty}, err
}

// isEmpty reports whether the task has no work. Its commits can lie under those of a branch that it took turns with,
// and once it has been offered it is for the queue to say what became of them.
func (t *supervision) isEmpty(ctx context.Context) (bool, error) {
	if t.own.Repo.Head != t.foot || t.Offered != "" {
		return false, nil
	}
	return facts.With(ctx, t.own, facts.Question{Ref: facts.CheckedOut}, func(l *facts.Look) (bool, error) {
		return l.Subject != nil && l.Subject.Empty, nil
	})
}

var conflictMarkers = regexp.MustCompile(`(?m)^(<{7,}|>{7,}) `)

func (t *supervision) withMarkers(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		content, _ := os.ReadFile(filepath.Join(t.Worktree, name)) // A file that is gone has none.
		return !conflictMarkers.Match(content)
	})
}

func (t *supervision) sync(ctx context.Context) (event, error) {
	t.show("is being synced")
	continued := t.own.Repo.Stopped(ctx).Command != ""
	result, err := claims.Sync(ctx, t.own, syncer.Options{Fetch: t.remote != ""})
	if err != nil || result.Outcome != api.SyncConflict {
		return synced{continued: continued}, err
	}
	conflicts, err := t.own.Repo.Unmerged(ctx)
	t.Marked = t.withMarkers(conflicts)
	return synced{conflicts: conflicts, continued: continued}, err
}

func (s *supervisor) pushRemote() string { return cmp.Or(s.w.Repo.PushRemote(), s.remote) }

// offer does all else first, since the end of the last claim is what lets the branch land.
func (t *supervision) offer(ctx context.Context) (event, error) {
	head, steer := t.own.Repo.Head, api.SteerRequest{Branch: t.Name, Reason: "for review"}
	if t.Hold {
		if _, err := t.own.Client.Hold(ctx, steer); err != nil {
			return nil, err
		}
	}
	if err := t.publish(ctx, head); err != nil {
		return nil, err
	}
	ended, err := claims.End(ctx, t.own, claims.Ending{})
	if err != nil {
		return nil, err
	} else if ended.Unfinished {
		return nil, errors.New("its worktree has changed since the commit")
	}
	// A branch that needed no claim, or that failed at this very head, has to be offered in so many words.
	e, _, err := t.entry(ctx)
	if err == nil && !t.Hold && (e.State == api.EntryWorking || e.State == api.EntryUnfinished ||
		e.State == api.EntryFailed && head == t.Offered) {
		_, err = t.own.Client.Resume(ctx, api.SteerRequest{Branch: t.Name})
	}
	return offered{head: head, held: t.Hold}, err
}

// lastPush is what the next push may replace: its own last, and any merge commits that a lander has added to that.
func (t *supervision) lastPush(ctx context.Context) api.Commit {
	if t.forge == nil {
		return t.Pushed
	}
	return t.w.Repo.PastBridges(ctx, t.pushRemote(), t.Name, t.Pushed)
}

func (t *supervision) publish(ctx context.Context, head api.Commit) error {
	if t.remote == "" {
		return nil
	}
	t.show("is being pushed")
	if err := t.own.Repo.Publish(ctx, t.pushRemote(), t.Name, t.lastPush(ctx), head); errors.Is(err, git.ErrMoved) {
		return fmt.Errorf("somebody else has pushed to %s; pull that into its worktree", t.Name)
	} else if err != nil {
		return err
	}
	t.Pushed = head
	if err := t.save(); err != nil || t.forge == nil {
		return err
	}
	_, err := t.forge.OpenPull(ctx, forge.NewPull{
		Branch: t.Name, Target: t.base, Title: t.title(), Body: "The task was:\n\n" + forge.QuoteBlock(t.Prompt),
	})
	return err
}

// entry has no state if the branch is not in the queue.
func (t *supervision) entry(ctx context.Context) (e api.Entry, asOf time.Time, err error) {
	q, err := t.w.Client.Queue(ctx, api.QueueFilter{Branch: t.Name})
	e, _ = q.Find(t.Name)
	return e, q.AsOf, err
}

// await returns once the queue has said something that makes a difference.
func (t *supervision) await(ctx context.Context) (event, error) {
	for stalled := false; ; {
		e, asOf, err := t.entry(ctx)
		if err != nil {
			return nil, err
		}
		news := heard{Entry: e, closed: e.State == "", stalled: stalled}
		if then := decide(t.progress, news); then.Stage != awaiting || then.Outcome != "" {
			return news, nil
		}
		if stalled, err = t.board.wait(ctx, e, asOf, t.show); err != nil {
			return nil, err
		}
	}
}
