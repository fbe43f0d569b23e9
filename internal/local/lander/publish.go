package lander

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

// StartFromRemote is for a landing that is to be pushed. What only this clone's base has was not offered, and is
// left out, unless it is earlier landings.
func (b *Builder) StartFromRemote(ctx context.Context) error {
	l, name := b.look, b.Start.Ref
	pushed := l.OnRemote[name]
	if pushed == "" || pushed == b.Start.Commit || !l.Shared() {
		return nil
	}
	ahead := l.History.Since([]api.Commit{b.Start.Commit}, pushed)
	record, err := l.Workspace.Client.Record(ctx, api.RecordLookup{Commits: ahead})
	if err != nil {
		return err
	}
	var landings, others int
	for id := b.Start.Commit; slices.Contains(ahead, id); id = cmp.Or(l.History.Commit(id).Parents...) {
		if strings.Contains(l.History.Authored(id).Message, "\n"+headTrailer) ||
			slices.ContainsFunc(record.Marks, func(m api.Mark) bool { return m.Commit == id && len(m.Revisions) > 0 }) {
			landings++
		} else {
			others++
		}
	}
	switch {
	case others == 0:
		return nil
	case landings > 0:
		return api.Fail(api.CodeFailed, "%s has landings that %s lacks, mixed with commits that nobody offered; "+
			"push it yourself, or move those to a branch", name, l.Remote).Run("git log", string(pushed)+".."+name)
	}
	b.Start.Commit, b.private = pushed, ahead
	return nil
}

// Publish moves the base from Start to a result, and adds the landings to the look's report. It pushes first, so that
// nothing has moved if the remote refuses. It returns git.ErrMoved if the base is no longer at Start.
func (b *Builder) Publish(ctx context.Context, c queue.Candidate, push bool) (warnings []string, err error) {
	tip := c.Commit()
	l, repo, name := b.look, b.look.Workspace.Repo, b.Start.Ref
	move := git.Move{Branch: name, From: l.Local[name], To: tip, Reason: "overlane: land"}
	if l.Bare {
		// The rules count a bare clone's branch at the remote's tip.
		move.From, _ = repo.Tip(ctx, name)
	}
	follows, apply := l.History.Contains(b.Start.Commit, move.From) || move.From == "" && l.Shared(), repo.MoveRef
	if err := b.Keep(ctx, tip); err != nil {
		return nil, err
	}
	if follows {
		if worktree, err := b.worktreeFor(ctx, move); err != nil {
			return nil, err
		} else if worktree != nil {
			apply = worktree.MoveHead
		}
	}
	// With the new commits on record, anybody can see what has landed, even if this process ends here.
	if err := l.Tell(ctx); err != nil {
		return nil, err
	} else if err := ctx.Err(); err != nil {
		return nil, err
	}
	if push {
		if err := repo.Push(ctx, l.Remote, name, l.OnRemote[name], tip); errors.Is(err, git.ErrMoved) {
			return nil, err
		} else if err != nil {
			return nil, api.Fail(api.CodeFailed, "nothing landed, because the push of %s to %s was refused; "+
				"if the branch is protected, land its pull requests with --forge (%v)", name, l.Remote, err)
		}
	}
	if follows {
		err = apply(ctx, move)
	} else if move.From != "" {
		err = errors.New("it has commits of its own, which nobody offered and which were not published")
	}
	if err != nil && !push {
		return nil, err
	} else if err != nil {
		warnings = []string{fmt.Sprintf("%s was pushed, but this clone's own was left where it is: %v", name, err)}
	}
	b.NoteLanded(ctx, c, tip)
	return warnings, nil
}

// worktreeFor opens the worktree that has the base checked out, if one has. It refuses to move over uncommitted work.
func (b *Builder) worktreeFor(ctx context.Context, move git.Move) (*git.Repo, error) {
	repo := b.look.Workspace.Repo
	checkouts, err := repo.Checkouts(ctx)
	if err != nil || checkouts[move.Branch] == "" {
		return nil, err
	}
	worktree, err := repo.At(ctx, checkouts[move.Branch])
	if err == nil {
		err = worktree.SettleMove(ctx)
	}
	if err != nil {
		return nil, err
	}
	status := api.Run("git", "-C", worktree.Root, "status")
	if op := worktree.Stopped(ctx); op.Command != "" {
		return nil, api.Fail(api.CodeFailed, "nothing landed, because a git %s of %s is under way in %s", op.Command,
			move.Branch, worktree.Root).Do(status)
	}
	dirty, err := worktree.DirtyIn(ctx, move.Files())
	if err != nil {
		return nil, err
	}
	unsaved, err := worktree.Unsaved(ctx, move.Files())
	if inTheWay := slices.Concat(unsaved, dirty); err == nil && len(inTheWay) > 0 {
		err = api.Fail(api.CodeFailed, "nothing landed, because that would overwrite uncommitted work in %s: %s",
			worktree.Root, text.List(text.FileNames(inTheWay), 20)).Do(status)
	}
	return worktree, err
}

// NoteLanded adds to the look's report that a candidate is in the base, as its own commit or as another.
func (b *Builder) NoteLanded(ctx context.Context, c queue.Candidate, tip api.Commit) {
	l := b.look
	l.MoveBase(api.Side{Ref: b.Start.Ref, Commit: tip})
	for _, id := range b.private {
		// A branch that was cut from it must not take it for its own.
		l.Mark(api.Mark{Commit: id, WasBase: true})
	}
	refs, _ := l.Workspace.Repo.Refs(context.WithoutCancel(ctx))
	for _, car := range c.Cars {
		if tip != c.Commit() {
			car.Commit = tip
		}
		for _, head := range car.Heads {
			l.LandBranch(l.Find(head.Ref), car.Commit, !l.Bare && refs.Local[head.Ref] != l.Local[head.Ref])
		}
	}
}

// undone warns of a branch whose work has landed, and that the base no longer shows.
func undone(l *facts.Look, b *branch.Branch) (warning string) {
	in, tip := l.History.Commit(b.LandedIn), l.BaseTip(b.Base)
	if in == nil || len(in.Parents) == 0 {
		return ""
	}
	if again := l.History.Apply(tip, []branch.Span{{Tip: in.ID, Behind: in.Parents[:1]}}); again == "" ||
		again == l.History.Commit(tip).Tree {
		return ""
	}
	pick := api.Run("git cherry-pick", "-x", "-m", "1", in.ID.Short())
	return fmt.Sprintf("%s landed in %s, and was reverted or undone since; "+
		"to offer it again, claim and sync a branch, and run: %s", b.Ref, in.ID.Short(), pick)
}
