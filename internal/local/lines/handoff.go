package lines

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
)

// Apart reports whether git shows that each of some steps leaves alone a claim on lines. What it cannot tell, it denies.
func Apart(ctx context.Context, repo *git.Repo, c api.Claim, steps []git.Span) bool {
	notFile := func(s api.Scope) bool { return s.Kind != api.ScopeFile }
	if !slices.ContainsFunc(c.Scope, hasHome) || slices.ContainsFunc(c.Scope, notFile) {
		return false
	}
	var names []string
	for _, step := range steps {
		for _, s := range c.Scope {
			home := ""
			if hasHome(s) {
				home = string(s.Versions[0].Blob)
			}
			names = append(names, home, string(step.From)+":"+s.Pattern, string(step.To)+":"+s.Pattern)
		}
	}
	files, err := repo.ReadFiles(ctx, names)
	if err != nil {
		return false
	}
	pairs := make([][2]string, 2*len(files)/3)
	for i := range len(files) / 3 {
		switch home, before, after := files[3*i], files[3*i+1], files[3*i+2]; {
		case before.Blob == after.Blob:
		case home.Text && before.Text && after.Text:
			pairs[2*i], pairs[2*i+1] = [2]string{home.Content, before.Content}, [2]string{before.Content, after.Content}
		default:
			return false
		}
	}
	diffs, err := git.Diff(ctx, pairs)
	for i := range len(diffs) / 2 {
		changed, s := diffs[2*i+1], c.Scope[i%len(c.Scope)]
		if len(changed) > 0 && touches(changed, forwardAll(s.Versions[0].Ranges, diffs[2*i])) {
			return false
		}
	}
	return err == nil
}

func touches(hunks []git.Hunk, ranges []api.LineRange) bool {
	return slices.ContainsFunc(hunks, func(h git.Hunk) bool { return slices.ContainsFunc(ranges, h.Old.Meets) })
}
