package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/overlane/overlane/api"
)

func (r *Repo) shallowFile() string {
	return filepath.Join(r.CommonDir, "shallow")
}

// shallowBoundary returns the commits whose parents a shallow clone hides.
func (r *Repo) shallowBoundary() (map[api.Commit]bool, error) {
	content, err := os.ReadFile(r.shallowFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	boundary := map[api.Commit]bool{}
	for _, c := range commitList(string(content)) {
		boundary[c] = true
	}
	return boundary, nil
}

// withCompleteHistory fails the jobs whose merge base a shallow clone may hide, and returns the rest.
func (m *Merger) withCompleteHistory(ctx context.Context, boundary map[api.Commit]bool, jobs []job) ([]job, error) {
	if len(boundary) == 0 {
		return jobs, nil
	}
	var sound []job
	for _, j := range jobs {
		proven, err := m.baseIsProven(ctx, boundary, j.Pair)
		switch {
		case err != nil:
			return nil, err
		case proven:
			sound = append(sound, j)
		default:
			j.settle(failed(fmt.Sprintf(
				"this shallow clone lacks the history that joins %s and %s; run again with --fetch, or run `%s`",
				j.A.Short(), j.B.Short(), unshallowCommand)))
		}
	}
	return sound, nil
}

// baseIsProven reports whether the merge base seen here is the one in the whole history. It is when
// no commit between it and the two sides has hidden parents: every way down then leads into the
// base's own ancestry. Several bases would have to be merged in turn, and are not trusted.
func (m *Merger) baseIsProven(ctx context.Context, boundary map[api.Commit]bool, p Pair) (bool, error) {
	bases, err := m.git.mergeBases(ctx, p.A, p.B)
	if err != nil || len(bases) != 1 {
		return false, err
	}
	if bases[0] == p.A || bases[0] == p.B {
		return true, nil
	}
	between, err := m.git.text(ctx, "rev-list", string(p.A), string(p.B), "^"+string(bases[0]), "--")
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(commitList(between), func(c api.Commit) bool { return boundary[c] }), nil
}

// IsShallow reports whether the clone lacks some of its history.
func (r *Repo) IsShallow() bool { return exists(r.shallowFile()) }
