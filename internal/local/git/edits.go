package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
)

// MainRoot is the main checkout or, where the repository has none, this one.
func (r *Repo) MainRoot() string { return cmp.Or(r.mainCheckout(), r.Root) }

// Uncommitted lists the files that differ from HEAD, staged or not, and the untracked ones that are
// not ignored. With paths it looks only at or below those.
func (r *Repo) Uncommitted(ctx context.Context, paths ...string) ([]string, error) {
	if r.Root == "" {
		return nil, nil
	}
	status := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"}
	out, err := r.git.with("GIT_LITERAL_PATHSPECS=1").feed(ctx, "", append(status, paths...)...)
	var names []string
	// Each record is two letters, a space and the name. A repository within is listed as "dir/".
	for _, record := range records(out, '\x00') {
		if len(record) > 3 && record[len(record)-1] != '/' {
			names = append(names, record[3:])
		}
	}
	return sortedSet(names), err
}

// TakingIn reports whether git is midway through bringing in commits, so that the changes in the
// index and the working tree are somebody's finished work and no new edit.
func (r *Repo) TakingIn() bool {
	marks := []string{"MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"}
	return slices.ContainsFunc(marks, func(name string) bool { return exists(filepath.Join(r.GitDir, name)) })
}
