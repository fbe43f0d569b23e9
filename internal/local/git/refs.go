package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

const (
	localRefs  = "refs/heads/"
	originRefs = "refs/remotes/origin/"
)

// Refs holds the tip of every branch by its name.
type Refs struct {
	Local   map[string]api.Commit
	Remote  map[string]api.Commit // origin's branches, and fetched pull requests as "pull/12"
	Default string                // the branch that origin/HEAD names, or ""
}

// Refs reads all branches at once.
func (r *Repo) Refs(ctx context.Context) (Refs, error) {
	out, err := r.git.text(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)", localRefs, originRefs)
	if err != nil {
		return Refs{}, err
	}
	refs := Refs{Local: map[string]api.Commit{}, Remote: map[string]api.Commit{}}
	for _, line := range records(out, '\n') {
		id, names, _ := strings.Cut(line, " ")
		ref, target, _ := strings.Cut(names, " ")
		switch {
		case ref == originRefs+"HEAD":
			refs.Default = strings.TrimPrefix(target, originRefs)
		case strings.HasPrefix(ref, originRefs):
			refs.Remote[ref[len(originRefs):]] = api.Commit(id)
		default:
			refs.Local[strings.TrimPrefix(ref, localRefs)] = api.Commit(id)
		}
	}
	return refs, nil
}

// Renames maps each name that a local branch once had to its present one. The latest rename wins.
func (r *Repo) Renames(ctx context.Context) map[string]string {
	const renamed = "renamed " + localRefs
	// Each line is like "refs/heads/NOW@{2} Branch: renamed refs/heads/OLD to refs/heads/NEW".
	out, _ := r.git.text(ctx, "log", "--walk-reflogs", "--branches", "--no-show-signature", "--format=%gD %gs",
		"--fixed-strings", "--grep-reflog="+renamed)
	renames := map[string]string{}
	for _, line := range slices.Backward(records(out, '\n')) {
		now, entry, _ := strings.Cut(strings.TrimPrefix(line, localRefs), "@{")
		_, names, _ := strings.Cut(entry, renamed)
		if old, _, ok := strings.Cut(names, " to "); ok {
			renames[old] = now
		}
	}
	return renames
}

// Resolve returns the commit that ref names: a local branch, else origin's branch, else any
// revision. git itself would prefer a tag to a branch of the same name.
func (r *Repo) Resolve(ctx context.Context, ref string) (api.Commit, error) {
	unknown := fmt.Errorf("%w: %q", ErrUnknownRef, ref)
	if ref == "" || strings.ContainsAny(ref, "\x00\r\n") {
		return "", unknown
	}
	spellings := []string{ref + "^{commit}"}
	if ValidBranch(ref) == nil && !isObjectID(ref) {
		spellings = []string{localRefs + spellings[0], originRefs + spellings[0], spellings[0]}
	}
	// On standard input no name can be taken for an option. Some bad revisions, such as the upstream
	// of a branch that has none, make git exit instead of answering "missing".
	out, err := r.git.run(ctx, lines(spellings), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return "", err
	}
	for _, answer := range records(out.stdout, '\n') {
		if isObjectID(answer) {
			return api.Commit(answer), nil
		}
	}
	if out.status != 0 {
		return "", fmt.Errorf("%w (%s)", unknown, out.complaint())
	}
	return "", unknown
}

// Present reports which of the commits the repository has. It never fetches.
func (r *Repo) Present(ctx context.Context, commits []api.Commit) (map[api.Commit]bool, error) {
	return r.git.present(ctx, commits)
}

func (g runner) present(ctx context.Context, commits []api.Commit) (map[api.Commit]bool, error) {
	present := make(map[api.Commit]bool, len(commits))
	for _, c := range commits {
		present[c] = false
	}
	ids := wellFormed(commits)
	if len(ids) == 0 {
		return present, nil
	}
	// --missing turns lazy fetching off in every version of git.
	out, err := g.feed(ctx, lines(ids), "rev-list", "--no-walk", "--missing=allow-any", "--ignore-missing", "--stdin")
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

// Reachable reports which of the commits are from or its ancestors. A missing commit is not.
func (r *Repo) Reachable(ctx context.Context, from api.Commit, commits []api.Commit) (map[api.Commit]bool, error) {
	present, err := r.Present(ctx, append(slices.Clone(commits), from))
	if err != nil {
		return nil, err
	}
	reachable := make(map[api.Commit]bool, len(commits))
	var tips []api.Commit
	for _, c := range commits {
		if reachable[c] = present[from] && present[c]; reachable[c] {
			tips = append(tips, c)
		}
	}
	if len(tips) == 0 {
		return reachable, nil
	}
	beyond, err := r.git.feed(ctx, lines(append(tips, "^"+from)), "rev-list", "--stdin")
	if err != nil {
		return nil, err
	}
	for _, c := range commitList(beyond) {
		if reachable[c] {
			reachable[c] = false
		}
	}
	return reachable, nil
}

// mergeBases returns the best common ancestors of two commits: none when they are unrelated.
func (g runner) mergeBases(ctx context.Context, a, b api.Commit) ([]api.Commit, error) {
	out, err := g.lookup(ctx, "merge-base", "--all", string(a), string(b))
	return commitList(out), err
}

func commitList(out string) []api.Commit {
	var commits []api.Commit
	for id := range strings.FieldsSeq(out) {
		commits = append(commits, api.Commit(id))
	}
	return commits
}

// isObjectID guards every id that reaches git: ids come from the server, and so from other people.
// git's all-zero id stands for no object.
func isObjectID[S ~string](id S) bool {
	return (len(id) == 40 || len(id) == 64) &&
		strings.Trim(string(id), "0123456789abcdef") == "" && strings.Trim(string(id), "0") != ""
}

// wellFormed returns the distinct object ids among the commits.
func wellFormed(commits []api.Commit) []api.Commit {
	return sortedSet(slices.DeleteFunc(slices.Clone(commits), func(c api.Commit) bool { return !isObjectID(c) }))
}
