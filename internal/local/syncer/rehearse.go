package syncer

import (
	"context"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

// rehearse refuses to leave to git's own command a conflict at which that would not stop.
func rehearse(ctx context.Context, l *facts.Look, b *rebuilt) error {
	files, err := passedOver(ctx, l, b)
	if err != nil || len(files) == 0 {
		return err
	}
	return api.Fail(api.CodeFailed, "%s has a conflict in %s at which git would not stop, so nothing was changed. One "+
		"side renamed a file to a name that the other added, and git may drop the edits of the old file; merge by "+
		"hand, and put that right before you commit", l.Subject.Ref, text.List(text.FileNames(files), 3)).
		Run("git merge", "--no-commit", l.View(l.Subject.Base).Base.Rev)
}

// passedOver plays in memory all that is left to git. Conflict markers stand in for what the user will resolve.
func passedOver(ctx context.Context, l *facts.Look, b *rebuilt) (files []string, err error) {
	if !b.byGit {
		return nil, nil
	} else if b.command == git.Merge {
		_, files, err = l.Merger.Rehearse(ctx, git.Pair{A: l.Subject.Commit, B: b.head})
		return files, err
	}
	tree := l.History.Commit(b.head).Tree
	for _, id := range b.picks {
		onto, err := l.Merger.Temporary(tree, l.History.Commit(id).Parents...)
		if err != nil {
			return nil, err
		}
		tree, files, err = l.Merger.Rehearse(ctx, git.Pair{A: onto, B: id})
		if err != nil || tree == "" || len(files) > 0 {
			return files, err
		}
	}
	return nil, nil
}
