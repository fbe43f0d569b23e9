package lines

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
)

// change is a file going from one content to another.
type change struct {
	path                string
	home, before, after git.File
}

// Changed returns what the worktree has changed in some files since the fork.
func (c Checkout) Changed(ctx context.Context, paths []string) ([]api.Scope, error) {
	return c.scopesOf(ctx, paths, func(_ int, ch *change) (err error) {
		now, _ := c.onDisk(ch.path) // What cannot be read is no text, and so counts whole.
		ch.before = ch.home
		ch.after, err = c.asStored(ctx, ch.path, now, ch.home)
		return err
	})
}

// Staged returns what the next commit would change in some files.
func (c Checkout) Staged(ctx context.Context, paths []string) ([]api.Scope, error) {
	files, err := c.Repo.ReadFiles(ctx, slices.Concat(prefixed("HEAD:", paths), prefixed(":0:", paths)))
	if err != nil {
		return nil, err
	}
	return c.scopesOf(ctx, paths, func(i int, ch *change) error {
		ch.before, ch.after = files[i], files[len(paths)+i]
		return nil
	})
}

// Edit is the content that a file of the worktree is about to have.
type Edit struct{ Path, Content string }

// Edited returns what some edits would change in the files as they are now.
func (c Checkout) Edited(ctx context.Context, edits []Edit) ([]api.Scope, error) {
	paths := make([]string, len(edits))
	for i, e := range edits {
		paths[i] = e.Path
	}
	return c.scopesOf(ctx, paths, func(i int, ch *change) (err error) {
		now, _ := c.onDisk(ch.path)
		if ch.before, err = c.asStored(ctx, ch.path, now, ch.home); err != nil {
			return err
		}
		after := git.File{Content: edits[i].Content, Text: git.IsText(edits[i].Content)}
		ch.after, err = c.asStored(ctx, ch.path, after, ch.home)
		return err
	})
}

// scopesOf returns one scope for each path: the changed lines, or the whole file if it is new,
// deleted or not merged by lines, or if its lines are the same. fill gives each change its contents.
func (c Checkout) scopesOf(ctx context.Context, paths []string, fill func(int, *change) error) ([]api.Scope, error) {
	homes, err := c.homes(ctx, paths)
	if err != nil {
		return nil, err
	}
	scopes := checkout.FileScopes(paths)
	pairs := make([][2]string, 3*len(paths))
	for i, path := range paths {
		ch := change{path: path, home: homes[i]}
		if !ch.home.Text || scopes[i].Pattern != path {
			continue
		}
		if err := fill(i, &ch); err != nil {
			return nil, err
		}
		if !ch.before.Text || !ch.after.Text {
			continue
		}
		pairs[3*i] = [2]string{ch.before.Content, ch.after.Content}
		if ch.before.Content != ch.home.Content {
			pairs[3*i+1] = [2]string{ch.home.Content, ch.before.Content}
			pairs[3*i+2] = [2]string{ch.home.Content, ch.after.Content}
		}
	}
	diffs, err := git.Diff(ctx, pairs)
	if err != nil {
		return nil, err
	}
	for i := range scopes {
		if step := diffs[3*i]; len(step) > 0 {
			scopes[i].Lines = linesOf(homes[i].Blob, step, diffs[3*i+1], diffs[3*i+2])
		}
	}
	return c.withEarlierVersions(ctx, scopes)
}

// linesOf places one step's hunks in the home version, given all that differed from that version
// before the step and after it. A merge sees only the latter, which among repeated lines may lie
// elsewhere than the step itself, so what is new in it counts too.
func linesOf(home api.Blob, step, before, after []git.Hunk) *api.Lines {
	var shown, inHome []api.LineRange
	back := reversed(before)
	for _, h := range step {
		shown, inHome = append(shown, h.New), append(inHome, forward(h.Old, back))
	}
	known := map[api.LineRange]bool{}
	for _, h := range before {
		known[h.Old] = true
	}
	for _, r := range inHome {
		known[r] = true
	}
	for _, h := range after {
		if !known[h.Old] {
			shown, inHome = append(shown, h.New), append(inHome, h.Old)
		}
	}
	return &api.Lines{Ranges: showable(shown), Versions: []api.Version{{Blob: home, Ranges: inHome}}}
}
