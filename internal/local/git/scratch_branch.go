package git

import (
	"context"
	"strings"

	"github.com/overlane/overlane/api"
)

// Flatten writes a commit that has the files of one and another as its only parent. No ref names it.
func (r *Repo) Flatten(ctx context.Context, files, parent api.Commit, message string) (api.Commit, error) {
	git := r.git
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		git = git.with(role+"_NAME=Overlane", role+"_EMAIL=overlane@localhost")
	}
	id, err := git.feed(ctx, message, "commit-tree", "-p", string(parent), string(files)+"^{tree}")
	return api.Commit(strings.TrimSpace(id)), err
}

// PushScratch sets by force a remote's branch that is Overlane's alone. An empty commit deletes it.
func (r *Repo) PushScratch(ctx context.Context, remote, branch string, commit api.Commit) error {
	_, err := r.unprompted().text(ctx, "-c", "remote."+remote+".mirror=false", "push", "--quiet", "--no-verify",
		"--no-follow-tags", "--recurse-submodules=no", "--", remote, "+"+string(commit)+":"+localRefs+branch)
	return err
}

// RemoteBranchesBelow asks a remote for its branches whose names start with a prefix that ends in a slash.
func (r *Repo) RemoteBranchesBelow(ctx context.Context, remote, prefix string) (names []string, err error) {
	out, err := r.unprompted().text(ctx, "ls-remote", "--heads", "--", remote, localRefs+prefix+"*")
	for _, line := range records(out, '\n') {
		if _, name, found := strings.Cut(line, "\t"+localRefs+prefix); found {
			names = append(names, prefix+name)
		}
	}
	return names, err
}
