package lines

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
)

// Handoff drops the finished work that git shows to leave a claim's lines alone. The server can go
// only by what was claimed, which may be the whole file. Whatever git cannot tell stays.
func Handoff(ctx context.Context, repo *git.Repo, c api.Claim, candidates []api.Handoff) []api.Handoff {
	notFile := func(s api.Scope) bool { return s.Kind != api.ScopeFile }
	if repo == nil || len(candidates) == 0 || c.Branch != repo.Branch ||
		!slices.ContainsFunc(c.Scope, hasHome) || slices.ContainsFunc(c.Scope, notFile) {
		return candidates
	}
	refs, err := repo.Refs(ctx)
	if err != nil {
		return candidates
	}
	// A holder may have committed more since its head was recorded.
	workOf := func(h api.Handoff) []api.Commit {
		tips := []api.Commit{refs.Local[h.Branch], refs.Remote[h.Branch]}
		return append(slices.DeleteFunc(tips, func(tip api.Commit) bool { return tip == "" }), h.Head)
	}
	var work []api.Commit
	for _, h := range candidates {
		work = append(work, workOf(h)...)
	}
	apart, err := apartFrom(ctx, repo, c.Scope, work)
	if err != nil {
		return candidates
	}
	return slices.DeleteFunc(candidates, func(h api.Handoff) bool {
		mayTouch := slices.ContainsFunc(workOf(h), func(commit api.Commit) bool { return !apart[commit] })
		return h.State == api.StateDone && h.Uncommitted == "" && !mayTouch
	})
}

// apartFrom finds the commits that, merged into HEAD, would change nothing in some files and lines.
func apartFrom(
	ctx context.Context, repo *git.Repo, scopes []api.Scope, work []api.Commit,
) (map[api.Commit]bool, error) {
	forks, err := repo.Forks(ctx, repo.Head, work)
	if err != nil {
		return nil, err
	}
	type question struct {
		commit api.Commit
		scope  api.Scope
	}
	var (
		apart     = map[api.Commit]bool{}
		questions []question
		names     []string
	)
	for commit, fork := range forks {
		if apart[commit] = true; fork == commit {
			continue
		}
		for _, s := range scopes {
			home := ""
			if hasHome(s) {
				home = string(s.Versions[0].Blob)
			}
			questions = append(questions, question{commit, s})
			names = append(names, home, string(fork)+":"+s.Pattern, string(commit)+":"+s.Pattern)
		}
	}
	files, err := repo.ReadFiles(ctx, names)
	if err != nil {
		return nil, err
	}
	pairs := make([][2]string, 2*len(questions))
	for i, q := range questions {
		switch home, before, after := files[3*i], files[3*i+1], files[3*i+2]; {
		case before.Blob == after.Blob:
		case home.Text && before.Text && after.Text:
			pairs[2*i], pairs[2*i+1] = [2]string{home.Content, before.Content}, [2]string{before.Content, after.Content}
		default:
			apart[q.commit] = false
		}
	}
	diffs, err := git.Diff(ctx, pairs)
	if err != nil {
		return nil, err
	}
	for i, q := range questions {
		changed := diffs[2*i+1]
		if len(changed) > 0 && touches(changed, forwardAll(q.scope.Versions[0].Ranges, diffs[2*i])) {
			apart[q.commit] = false
		}
	}
	return apart, nil
}

func touches(hunks []git.Hunk, ranges []api.LineRange) bool {
	return slices.ContainsFunc(hunks, func(h git.Hunk) bool { return slices.ContainsFunc(ranges, h.Old.Meets) })
}
