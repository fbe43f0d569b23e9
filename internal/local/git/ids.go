package git

import (
	"context"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/refname"
)

// isObjectID guards every id that reaches git: ids come from the server, and so from other people.
// git's all-zero id stands for no object.
func isObjectID[S ~string](id S) bool {
	return refname.IsID(id) && strings.Trim(string(id), "0") != ""
}

// wellFormed returns the distinct object ids among the commits.
func wellFormed(commits []api.Commit) []api.Commit {
	return sortedSet(slices.DeleteFunc(slices.Clone(commits), func(c api.Commit) bool { return !isObjectID(c) }))
}

func commitList(out string) []api.Commit {
	var commits []api.Commit
	for id := range strings.FieldsSeq(out) {
		commits = append(commits, api.Commit(id))
	}
	return commits
}

// withCommits adds commits to a command's arguments.
func withCommits(args []string, commits []api.Commit) []string {
	for _, c := range commits {
		args = append(args, string(c))
	}
	return args
}

// Present reports which of the commits the repository has. It never fetches.
func (r *Repo) Present(ctx context.Context, commits []api.Commit) (map[api.Commit]bool, error) {
	present := make(map[api.Commit]bool, len(commits))
	for _, c := range commits {
		present[c] = false
	}
	ids := wellFormed(commits)
	if len(ids) == 0 {
		return present, nil
	}
	// --missing turns lazy fetching off in every version of git.
	out, err := r.git.feed(ctx, lines(ids),
		"rev-list", "--no-walk", "--missing=allow-any", "--ignore-missing", "--stdin")
	if err != nil {
		return nil, err
	}
	for _, c := range commitList(out) {
		if _, asked := present[c]; asked {
			present[c] = true
		}
	}
	return present, nil
}
