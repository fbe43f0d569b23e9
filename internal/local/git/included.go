package git

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Included returns the ignored files of this worktree that its .worktreeinclude lists, less those for which the
// checkout at dir has no room because it tracks something there.
func (r *Repo) Included(ctx context.Context, dir string) ([]string, error) {
	list := filepath.Join(r.Root, ".worktreeinclude")
	if r.Root == "" || !exists(list) {
		return nil, nil
	}
	listed, err := r.git.paths(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+list)
	listed = slices.DeleteFunc(listed, isRepository)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	ignored, err := r.git.ignored(ctx, listed, "--no-index")
	if err != nil {
		return nil, err
	}
	tracked, err := runner{dir: dir, env: userEnv()}.paths(ctx, "ls-files", "-z")
	var included []string
	for _, name := range ignored {
		if !collides(tracked, name) {
			included = append(included, name)
		}
	}
	return included, err
}

// collides reports whether a sorted list of files has a name, something below it, or a file in place of its directory.
func collides(files []string, name string) bool {
	if at, _ := slices.BinarySearch(files, name+"/"); at < len(files) && strings.HasPrefix(files[at], name+"/") {
		return true
	}
	for ; name != "."; name = path.Dir(name) {
		if _, found := slices.BinarySearch(files, name); found {
			return true
		}
	}
	return false
}
