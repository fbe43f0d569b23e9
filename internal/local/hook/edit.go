package hook

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/lines"
)

// edit judges each file in the worktree that holds it and, if that is a submodule, in those around
// it. Files in no worktree are nobody's.
func (r run) edit(ctx context.Context, v *Verdict) {
	var roots []string
	edits := map[string][]agenttool.Edit{}
	for _, edit := range spelledOut(ctx, r.event) {
		path := edit.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.event.Dir, path)
		}
		root, name, found := checkout.Locate(path)
		for edit.Path = name; found && name != "."; root, edit, found = superproject(root, edit.Path) {
			if edits[root] == nil {
				roots = append(roots, root)
			}
			edits[root] = append(edits[root], edit)
		}
	}
	// The outermost comes first, so that a file that it refuses is not claimed within.
	slices.SortStableFunc(roots, func(a, b string) int { return len(a) - len(b) })
	for _, root := range roots {
		w, g, err := r.open(ctx, checkout.Place{Dir: root, Tool: r.event.Tool})
		if err == nil {
			err = g.check(ctx, w, announced(ctx, w, edits[root]), v)
			r.conversation.Visit(w, r.event.Tool)
		}
		if err != nil {
			v.unchecked("the edit", err)
		}
	}
}

// spelledOut gives each edit whose path is only the end of one the paths that the tool may take it for.
func spelledOut(ctx context.Context, e agenttool.Event) (edits []agenttool.Edit) {
	for _, edit := range e.Edits {
		var found []string
		if edit.Short {
			found = endingIn(ctx, e.Dir, filepath.ToSlash(filepath.Clean(edit.Path)))
		}
		if len(found) == 0 {
			edits = append(edits, edit)
		}
		for _, edit.Path = range found {
			edits = append(edits, edit)
		}
	}
	return edits
}

func endingIn(ctx context.Context, dir, end string) (paths []string) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil
	}
	// Without a list the path is judged as it was given.
	names, _ := repo.Files(ctx)
	for _, name := range names {
		if strings.HasSuffix(name, end) && filepath.Base(name) == filepath.Base(end) &&
			strings.HasPrefix(name, repo.Prefix) {
			paths = append(paths, filepath.Join(repo.Root, name))
		}
	}
	return paths
}

// superproject finds the worktree that has a root as its submodule, and a file's name there.
func superproject(root, name string) (outer string, edit agenttool.Edit, found bool) {
	outer, _, found = checkout.Locate(filepath.Dir(root))
	if !found || outer == root {
		return "", edit, false
	}
	declared, _ := os.ReadFile(filepath.Join(outer, ".gitmodules"))
	var modules gitconfig.Config
	// What precedes a fault in the file still counts.
	_ = gitconfig.NewDecoder(strings.NewReader(string(declared))).Decode(&modules)
	for _, module := range modules.Section("submodule").Subsections {
		if path := module.Option("path"); filepath.Join(outer, path) == root {
			return outer, agenttool.Edit{Path: path + "/" + name}, true
		}
	}
	return "", edit, false
}

// announced is the change that edits will make. Their paths start at the root.
func announced(ctx context.Context, w *checkout.Workspace, edits []agenttool.Edit) change {
	var names []string
	for _, edit := range edits {
		names = append(names, edit.Path)
	}
	slices.Sort(names)
	return change{files: slices.Compact(names), lines: func(names []string) ([]api.Scope, error) {
		var known []lines.Edit
		var unknown []string
		for _, name := range names {
			if content, ok := contentAfter(w.Repo.Root, name, edits); ok {
				known = append(known, lines.Edit{Path: name, Content: content})
			} else {
				unknown = append(unknown, name)
			}
		}
		scopes, err := claims.EditScopes(ctx, w, known)
		return append(scopes, checkout.FileScopes(unknown)...), err
	}}
}

func contentAfter(root, name string, edits []agenttool.Edit) (_ string, known bool) {
	before, err := os.ReadFile(filepath.Join(root, name))
	content, known := string(before), err == nil
	for _, edit := range edits {
		if known && edit.Path == name {
			content, known = edit.Apply(content)
		}
	}
	return content, known
}

// afterShell judges the files that a command has changed or committed. It is too late to refuse, but not
// to undo. The commit hook may have missed the commit: a sandbox keeps it from the server, and some
// tools turn git's hooks off.
func (r run) afterShell(ctx context.Context, w *checkout.Workspace, g guard, began time.Time, v *Verdict) error {
	if w.Repo.TakingIn() {
		return nil
	}
	names, err := w.Repo.Uncommitted(ctx)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return lastChange(w.Repo.Root, name).Before(began) })
	commits, err := w.Repo.CommittedSince(ctx, began)
	if err != nil {
		return err
	}
	commits = slices.DeleteFunc(commits, func(s git.Span) bool { return r.conversation.Told(string(s.To)) })
	committed, err := w.Repo.Changes(ctx, commits)
	since := w.Repo.Head
	for _, span := range commits {
		names, since = append(names, committed[span]...), span.From
	}
	if err != nil || len(names) == 0 {
		return err
	}
	slices.Sort(names)
	g.Block, g.alreadyMade = false, true
	r.conversation.Visit(w, r.event.Tool)
	return g.check(ctx, w, change{files: slices.Compact(names), lines: func(names []string) ([]api.Scope, error) {
		return claims.SinceScopes(ctx, w, since, names)
	}}, v)
}

// lastChange dates a deletion by the nearest directory that is left.
func lastChange(root, name string) time.Time {
	for ; ; name = filepath.Dir(name) {
		if info, err := os.Lstat(filepath.Join(root, name)); err == nil {
			return info.ModTime()
		} else if name == "." {
			return time.Time{}
		}
	}
}
