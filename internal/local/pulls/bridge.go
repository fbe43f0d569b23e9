package pulls

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/git"
)

// bridge pushes onto a pull request's branch a merge commit with the files that passed, which any forge can merge. It
// returns the pull request at that head, or ErrNotNow if the forge's rules hold that back.
func (d *Desk) bridge(ctx context.Context, way approach, p forge.Standing, why string) (forge.Standing, error) {
	l, s := way.look, way.step
	parents := []api.Commit{p.Head}
	for _, other := range way.parts() {
		if !slices.ContainsFunc(parents, func(id api.Commit) bool { return l.History.Contains(id, other) }) {
			parents = append(parents, other)
		}
	}
	message := fmt.Sprintf("Merge %s into %s\n\n%s%s\n", d.Base, p.Branch, git.BridgeTrailer, s.Base)
	commit, err := l.Merger.Commit(ctx, git.NewCommit{
		Tree: l.History.Commit(s.Commit).Tree, Parents: parents, Authored: git.Authored{Message: message},
	})
	if err != nil {
		return p, err
	}
	methods := way.methods(ctx, commit)
	if err := l.History.Err(); err != nil {
		return p, err
	} else if len(methods) == 0 {
		d.refuse(p, api.EntryConflict, needsSync(p, why))
		return p, ErrNotNow
	}
	if err := l.Merger.Keep(ctx, []api.Commit{commit}, s.Base); err != nil {
		return p, err
	}
	// The record hears first that it holds no work, or it would pass for a conflict that the author resolved.
	l.Mark(api.Mark{Commit: commit})
	if err := l.Tell(ctx); err != nil {
		return p, err
	}
	if err := l.Workspace.Repo.Push(ctx, l.Remote, p.Branch, p.Head, commit); err != nil {
		if !errors.Is(err, git.ErrMoved) {
			d.refuse(p, api.EntryWaiting,
				fmt.Sprintf("needs %s merged into it, and the lander's push failed: %v", d.Base, err))
		}
		return p, ErrNotNow
	}
	return d.await(ctx, p, commit)
}

// await waits for a push to show on its pull request, which takes a forge a moment.
func (d *Desk) await(ctx context.Context, was forge.Standing, head api.Commit) (forge.Standing, error) {
	for tries := 0; ; tries++ {
		p, err := d.Forge.Inspect(ctx, was.Number)
		switch {
		case err != nil:
			return was, err
		case d.stillReady(was, p, head):
			return p, nil
		case p.Head != was.Head || tries == 10:
			return was, ErrNotNow
		}
		if err := d.Clock.Sleep(ctx, time.Second); err != nil {
			return was, err
		}
	}
}
