package lines

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
)

// Renamed maps those of the paths that recent commits of the tips renamed to their names now.
func Renamed(ctx context.Context, repo *git.Repo, paths []string, tips []api.Commit) (map[string]string, error) {
	renamed := map[string]string{}
	for _, tip := range slices.Compact(slices.Clone(tips)) {
		if tip == "" {
			continue
		}
		gone, err := repo.Lacks(ctx, tip, paths)
		if err == nil && len(gone) > 0 {
			err = followRenames(ctx, repo, tip, gone, renamed)
		}
		if err != nil {
			return nil, err
		}
	}
	return renamed, nil
}

func followRenames(ctx context.Context, repo *git.Repo, tip api.Commit, gone []string, into map[string]string) error {
	recent, err := repo.RecentReplacements(ctx, tip)
	if err != nil {
		return err
	}
	// firstName maps each name that is being followed to the one that was claimed.
	firstName, byCommit := map[string]string{}, map[api.Commit]map[string]string{}
	for _, path := range gone {
		firstName[path] = path
	}
	for _, r := range slices.Backward(recent) {
		first := firstName[r.Path]
		if r.New != "" || first == "" {
			continue
		}
		if byCommit[r.Commit] == nil {
			if byCommit[r.Commit], err = repo.Renamed(ctx, git.Span{From: r.Commit + "^", To: r.Commit}); err != nil {
				return err
			}
		}
		if now := byCommit[r.Commit][r.Path]; now != "" {
			into[first], firstName[now] = now, first
		} else {
			delete(into, first)
		}
	}
	return nil
}
