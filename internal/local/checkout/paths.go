package checkout

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
)

// ReadScopes reads paths and globs as a user typed them. A symbolic link brings its target along.
func (w *Workspace) ReadScopes(
	ctx context.Context, paths, globs []string,
) (scopes []api.Scope, warnings []string, err error) {
	reader := w.reader(ctx)
	for _, input := range paths {
		s, warning, err := reader.Path(input)
		if err != nil {
			return nil, nil, api.Fail(api.CodeInvalid, "%v", err)
		}
		if scopes = append(scopes, reader.ThroughLinks(s)...); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	for _, input := range globs {
		s, err := reader.Glob(input)
		if err != nil {
			return nil, nil, api.Fail(api.CodeInvalid, "%v", err)
		}
		scopes = append(scopes, reader.ThroughLinks(s)...)
	}
	return scopes, warnings, nil
}

// ReadScopesAndLines is ReadScopes for a claim or a check, which also takes PATH:FROM-TO and PATH:LINE,
// as lines or among the paths.
func (w *Workspace) ReadScopesAndLines(
	ctx context.Context, paths, globs, lines []string,
) ([]api.Scope, []string, error) {
	reader := w.reader(ctx)
	var whole, ranged []string
	for _, input := range paths {
		if reader.NamesLines(input) {
			ranged = append(ranged, input)
		} else {
			whole = append(whole, input)
		}
	}
	scopes, warnings, err := w.ReadScopes(ctx, whole, globs)
	if err != nil {
		return nil, nil, err
	}
	lineScopes, lineWarnings, err := reader.Lines(append(ranged, lines...))
	if err != nil {
		return nil, nil, api.Invalid("lines", "%v", err)
	}
	return append(scopes, lineScopes...), append(warnings, lineWarnings...), nil
}

// ReadPathFilter reads one path, if there is one.
func (w *Workspace) ReadPathFilter(ctx context.Context, input string) (api.PathFilter, error) {
	if input == "" {
		return api.PathFilter{}, nil
	}
	scopes, _, err := w.ReadScopes(ctx, []string{input}, nil)
	if err != nil {
		return api.PathFilter{}, err
	}
	return api.PathFilter{Path: scopes[0].Pattern, PathKind: scopes[0].Kind}, nil
}

// ReadLiteralPath reads a file or a directory, and refuses a glob.
func (w *Workspace) ReadLiteralPath(ctx context.Context, input string) (string, error) {
	f, err := w.ReadPathFilter(ctx, input)
	if f.PathKind == api.ScopeGlob {
		return "", api.Invalid("--path", "%q is a glob; name a file or a directory", input)
	}
	return f.Path, err
}

func (w *Workspace) reader(ctx context.Context) scope.Reader {
	if w.Repo == nil || w.Repo.Root == "" {
		return scope.Reader{}
	}
	otherRoots := sync.OnceValue(func() (roots []string) {
		// Without the list, a path in another worktree is refused as outside.
		worktrees, _ := w.Repo.Worktrees(ctx)
		for _, worktree := range worktrees {
			roots = append(roots, worktree.Path)
		}
		return roots
	})
	return scope.Reader{Tree: os.DirFS(w.Repo.Root), Dir: w.Repo.Prefix, Locate: func(absolute string) (string, bool) {
		return locate(filepath.FromSlash(absolute), append([]string{w.Repo.Root}, otherRoots()...))
	}}
}

// locate finds the innermost root around a path, since worktrees may nest. It compares
// directories and not names, because a root may be reached through a symbolic link.
func locate(path string, roots []string) (string, bool) {
	var rootInfos []os.FileInfo
	for _, root := range roots {
		if info, err := os.Stat(root); err == nil {
			rootInfos = append(rootInfos, info)
		}
	}
	path = filepath.Clean(path)
	for dir := path; ; dir = filepath.Dir(dir) {
		info, _ := os.Stat(dir)
		for _, root := range rootInfos {
			if os.SameFile(info, root) {
				relative, err := filepath.Rel(dir, path)
				return filepath.ToSlash(relative), err == nil
			}
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// FileScopes turns names from git into scopes, one for each.
func FileScopes(names []string) []api.Scope {
	scopes := make([]api.Scope, len(names))
	for i, name := range names {
		scopes[i] = scope.OfFile(name)
	}
	return scopes
}
