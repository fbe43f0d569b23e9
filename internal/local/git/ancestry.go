package git

import (
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
)

// Fork returns the newest commit that head shares with any of the tips, or "" if there is none.
func (r *Repo) Fork(ctx context.Context, head api.Commit, tips ...api.Commit) (api.Commit, error) {
	if tips = wellFormed(tips); !isObjectID(head) || len(tips) == 0 {
		return "", nil
	}
	if slices.Contains(tips, head) {
		return head, nil
	}
	fork, err := r.git.lookup(ctx, withCommits([]string{"merge-base", string(head)}, tips)...)
	return api.Commit(fork), err
}

func (r *Repo) forkPoint(ctx context.Context, base, head api.Commit) (api.Commit, error) {
	present, err := r.Present(ctx, []api.Commit{base, head})
	if err != nil {
		return "", err
	}
	for _, c := range []api.Commit{base, head} {
		if !present[c] {
			return "", fmt.Errorf("%w: %q", ErrUnknownRef, c)
		}
	}
	bases, err := r.git.mergeBases(ctx, base, head)
	if err != nil {
		return "", err
	}
	if len(bases) == 0 {
		return "", fmt.Errorf("%s and %s have no common history here; in a shallow clone, run `%s`",
			base.Short(), head.Short(), unshallowCommand)
	}
	return bases[0], nil
}

// mergeBases returns the best common ancestors of two commits: none when they are unrelated.
func (g runner) mergeBases(ctx context.Context, a, b api.Commit) ([]api.Commit, error) {
	out, err := g.lookup(ctx, "merge-base", "--all", string(a), string(b))
	return commitList(out), err
}

// commonAncestor returns one commit below every merge base of the tips, or "" when there is none.
func (g runner) commonAncestor(ctx context.Context, tips []api.Commit) (api.Commit, error) {
	for len(tips) > 1 {
		some := tips[:min(len(tips), mostArguments)]
		out, err := g.lookup(ctx, withCommits([]string{"merge-base", "--octopus", "--all"}, some)...)
		if err != nil || out == "" {
			return "", err
		}
		tips = append(sortedSet(commitList(out)), tips[len(some):]...)
	}
	return tips[0], nil
}

func (g runner) isAncestor(ctx context.Context, id, tip api.Commit) (bool, error) {
	args := []string{"merge-base", "--is-ancestor", string(id), string(tip)}
	out, err := g.run(ctx, "", args...)
	if err == nil && out.status > 1 {
		err = out.failure(args)
	}
	return err == nil && out.status == 0, err
}
