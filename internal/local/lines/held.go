package lines

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
)

// Renumber returns the scopes whose lines the worktree now numbers differently, with the new numbers.
func Renumber(ctx context.Context, repo *git.Repo, scopes []api.Scope) ([]api.Scope, error) {
	c := Checkout{Repo: repo}
	scopes = slices.DeleteFunc(slices.Clone(scopes), func(s api.Scope) bool { return !hasHome(s) })
	names := make([]string, len(scopes))
	for i, s := range scopes {
		names[i] = string(s.Versions[0].Blob)
	}
	homes, err := repo.ReadFiles(ctx, names)
	if err != nil {
		return nil, err
	}
	pairs, readable := make([][2]string, len(scopes)), make([]bool, len(scopes))
	for i, s := range scopes {
		// A file that is gone keeps the numbers that it had.
		if now, _ := c.onDisk(s.Pattern); now.Text && homes[i].Text {
			if now, err = c.asStored(ctx, s.Pattern, now, homes[i]); err != nil {
				return nil, err
			}
			pairs[i], readable[i] = [2]string{homes[i].Content, now.Content}, true
		}
	}
	diffs, err := git.Diff(ctx, pairs)
	if err != nil {
		return nil, err
	}
	var moved []api.Scope
	for i, s := range scopes {
		shown := showable(forwardAll(s.Versions[0].Ranges, diffs[i]))
		if readable[i] && !slices.Equal(shown, s.Ranges) {
			s.Lines = &api.Lines{Ranges: shown, Versions: s.Versions}
			moved = append(moved, s)
		}
	}
	return moved, nil
}

// Covering returns the held lines as HEAD has them, counted in the home versions of some edits.
// Where a hand-off or a sync has rewritten held lines, they are all that took their place: an
// edit there cannot be placed more finely, and is what the claim waited for.
func Covering(ctx context.Context, repo *git.Repo, held, edits []api.Scope) ([]api.Scope, error) {
	homeOf := map[string]api.Blob{}
	for _, e := range edits {
		if hasHome(e) {
			homeOf[e.Pattern] = e.Versions[0].Blob
		}
	}
	held = slices.DeleteFunc(slices.Clone(held), func(s api.Scope) bool {
		return !hasHome(s) || homeOf[s.Pattern] == ""
	})
	var names []string
	for _, s := range held {
		names = append(names, string(s.Versions[0].Blob), "HEAD:"+s.Pattern, string(homeOf[s.Pattern]))
	}
	files, err := repo.ReadFiles(ctx, names)
	if err != nil {
		return nil, err
	}
	var (
		covering []api.Scope
		pairs    [][2]string
	)
	for i, s := range held {
		if from, head, to := files[3*i], files[3*i+1], files[3*i+2]; from.Text && head.Text && to.Text {
			covering = append(covering, s)
			pairs = append(pairs, [2]string{from.Content, head.Content}, [2]string{to.Content, head.Content})
		}
	}
	diffs, err := git.Diff(ctx, pairs)
	if err != nil {
		return nil, err
	}
	for i, s := range covering {
		ranges := forwardAll(forwardAll(s.Versions[0].Ranges, diffs[2*i]), reversed(diffs[2*i+1]))
		home := api.Version{Blob: homeOf[s.Pattern], Ranges: ranges}
		covering[i].Lines = &api.Lines{Ranges: s.Ranges, Versions: []api.Version{home}}
	}
	return covering, nil
}
