package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/refname"
)

// FetchRequest names what a merge check needs from a remote.
type FetchRequest struct {
	Remote   string       // origin, if empty
	Branches []string     // "pull/12" and "merge-requests/12" mean the head of that request
	Commits  []api.Commit // best effort: a commit that was never pushed is no error
}

// Fetch updates the remote's tracking refs for the branches, by force, completes a shallow history and
// brings into a partial clone the files that merging them needs. It never prompts and changes no
// local branch. It returns the branches that the remote lacks.
func (r *Repo) Fetch(ctx context.Context, req FetchRequest) (missing []string, err error) {
	git := fetcher{r.unprompted(), cmp.Or(req.Remote, "origin")}
	if r.firstRemote(git.remote) == "" {
		return nil, fmt.Errorf("there is no remote named %s to fetch from; add it with `git remote add %[1]s URL`",
			git.remote)
	}

	found, missing, err := git.advertised(ctx, req)
	if err != nil {
		return nil, err
	}
	for err := r.fetchBranches(ctx, git, found); err != nil; err = r.fetchBranches(ctx, git, found) {
		// A branch may have been deleted since it was listed, as one is that has just landed.
		listed, unknown := found, error(nil)
		found, missing, unknown = git.advertised(ctx, req)
		isGone := func(name string) bool { return !slices.Contains(found, name) }
		if unknown != nil || !slices.ContainsFunc(listed, isGone) {
			return nil, err
		}
	}
	if err := r.fetchCommits(ctx, git, req.Commits); err != nil {
		return nil, err
	}
	if r.partial() {
		if err := r.fetchContents(ctx, git, req); err != nil {
			return nil, err
		}
	}
	return missing, nil
}

// fetcher runs git against one remote.
type fetcher struct {
	runner
	remote string
}

func (g fetcher) tracking(branch string) string { return remoteRefs + g.remote + "/" + branch }

// IsRequest reports whether a name stands for the head of a pull or merge request, and not for a branch.
func IsRequest(name string) bool {
	kind, number, _ := strings.Cut(name, "/")
	return (kind == "pull" || kind == "merge-requests") && number != "" && strings.Trim(number, "0123456789") == ""
}

// sourceRef is the remote's own name for a branch or a request.
func sourceRef(branch string) string {
	if IsRequest(branch) {
		return "refs/" + branch + "/head"
	}
	return localRefs + branch
}

// advertised splits branches into those that the remote has and the rest. One unknown ref would fail a
// whole fetch.
func (g fetcher) advertised(ctx context.Context, req FetchRequest) (found, missing []string, err error) {
	branches := slices.Clone(req.Branches)
	args := []string{"--heads", "--", g.remote}
	if slices.ContainsFunc(branches, IsRequest) {
		args = []string{"--", g.remote, localRefs + "*", "refs/pull/*/head", "refs/merge-requests/*/head"}
	}
	tips, err := g.listRemote(ctx, args...)
	if err != nil {
		return nil, nil, err
	}
	for ref, tip := range tips {
		// This shows that a branch was pushed under another name.
		if name, isBranch := strings.CutPrefix(ref, localRefs); isBranch && slices.Contains(req.Commits, tip) {
			branches = append(branches, name)
		}
	}
	for _, branch := range sortedSet(branches) {
		if tips[sourceRef(branch)] != "" && refname.CheckBranch(branch) == nil {
			found = append(found, branch)
		} else {
			missing = append(missing, branch)
		}
	}
	return found, missing, nil
}

// fetch gets exactly what is wanted. The empty --refmap sets aside the configured refspecs, which
// in a mirror write to local branches.
func (g fetcher) fetch(ctx context.Context, wanted []string, options ...string) error {
	_, err := g.feed(ctx, lines(wanted), slices.Concat([]string{
		"fetch", "--quiet", "--stdin", "--refmap=", "--no-tags", "--no-prune", "--no-recurse-submodules",
		"--no-write-fetch-head", "--no-auto-gc",
	}, options, []string{"--", g.remote})...)
	return err
}

func (r *Repo) fetchBranches(ctx context.Context, git fetcher, branches []string) error {
	if err := r.dropRefsInTheWay(ctx, git, branches); err != nil {
		return err
	}
	var refspecs []string
	for _, branch := range branches {
		refspecs = append(refspecs, "+"+sourceRef(branch)+":"+git.tracking(branch))
	}
	switch shallow := r.IsShallow(); {
	case shallow && len(refspecs) == 0:
		return git.fetch(ctx, []string{"HEAD"}, "--unshallow")
	case shallow:
		return git.fetch(ctx, refspecs, "--unshallow")
	case len(refspecs) > 0:
		return git.fetch(ctx, refspecs)
	}
	return nil
}

// dropRefsInTheWay deletes the tracking ref of "fix" when "fix/login" is to be fetched, and the
// reverse. git cannot hold both, so the remote no longer has the other.
func (r *Repo) dropRefsInTheWay(ctx context.Context, git fetcher, branches []string) error {
	refs, err := r.RefsByRemote(ctx)
	if err != nil {
		return err
	}
	var inTheWay []string
	for old := range refs[git.remote].Remote {
		if slices.ContainsFunc(branches,
			func(b string) bool { return strings.HasPrefix(b, old+"/") || strings.HasPrefix(old, b+"/") }) {
			inTheWay = append(inTheWay, old)
		}
	}
	return r.forgetTracking(ctx, git.remote, inTheWay)
}

func (r *Repo) fetchCommits(ctx context.Context, git fetcher, commits []api.Commit) error {
	present, err := r.Present(ctx, commits)
	if err != nil {
		return err
	}
	var wanted []string
	for _, c := range wellFormed(commits) {
		if !present[c] {
			wanted = append(wanted, string(c))
		}
	}
	if len(wanted) > 0 && git.fetch(ctx, wanted) != nil && len(wanted) > 1 {
		// One commit that the remote lacks fails them all. A check of that commit will say so.
		for _, id := range wanted {
			_ = git.fetch(ctx, []string{id})
		}
	}
	return ctx.Err()
}
