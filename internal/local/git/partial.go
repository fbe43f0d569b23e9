package git

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// partial reports whether a remote has promised objects that the repository may lack.
func (r *Repo) partial() bool {
	promised, _ := fs.Glob(os.DirFS(r.CommonDir), "objects/pack/*.promisor")
	return len(promised) > 0
}

// fetchContents gets what a merge of any two requested tips may read: every version of the files
// changed since their common ancestor, and the attribute files. The rest of a large repository
// stays on the server. git fetches missing trees by itself on the way.
func (r *Repo) fetchContents(ctx context.Context, git fetcher, req FetchRequest) error {
	tips, err := r.requestedTips(ctx, git.remote, req)
	if err != nil || len(tips) == 0 {
		return err
	}
	ancestor, err := r.git.commonAncestor(ctx, tips)
	if err != nil {
		return err
	}
	revisions := slices.Clone(tips)
	if ancestor != "" {
		revisions = append(revisions, "^"+ancestor)
		tips = append(tips, ancestor)
	}
	wanted := map[string]bool{}
	for _, tip := range tips {
		entries, err := git.paths(ctx, "ls-tree", "-r", "-z", string(tip))
		if err != nil {
			return err
		}
		for _, entry := range entries { // <mode> <type> <id> TAB <path>
			facts, name, _ := strings.Cut(entry, "\t")
			if _, id, isBlob := strings.Cut(facts, " blob "); isBlob && path.Base(name) == attributesFile {
				wanted[id] = true
			}
		}
	}
	changes, err := git.log(ctx, revisions, "--diff-merges=separate")
	if err != nil {
		return err
	}
	for _, change := range changes {
		wanted[string(change.Old)], wanted[string(change.New)] = true, true
	}
	delete(wanted, "")
	return r.fetchBlobs(ctx, git, wanted)
}

func (r *Repo) fetchBlobs(ctx context.Context, git fetcher, wanted map[string]bool) error {
	if len(wanted) == 0 {
		return nil
	}
	here, err := r.git.feed(ctx, lines(slices.Collect(maps.Keys(wanted))),
		"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
	if err != nil {
		return err
	}
	for id := range strings.FieldsSeq(here) {
		delete(wanted, id)
	}
	if len(wanted) == 0 {
		return nil
	}
	// With negotiation, the remote would assume that we have the files of the commits that we have.
	_, err = git.feed(ctx, lines(slices.Sorted(maps.Keys(wanted))), "-c", "fetch.negotiationAlgorithm=noop",
		"fetch", "--quiet", "--stdin", "--filter=blob:none", "--no-tags", "--no-recurse-submodules",
		"--no-write-fetch-head", "--no-auto-gc", "--", git.remote)
	return err
}

// requestedTips returns the commits here that a request stands for, HEAD among them.
func (r *Repo) requestedTips(ctx context.Context, remote string, req FetchRequest) ([]api.Commit, error) {
	refs, err := r.RefsByRemote(ctx)
	if err != nil {
		return nil, err
	}
	tips := append(slices.Clone(req.Commits), r.Head)
	for _, branch := range req.Branches {
		tips = append(tips, refs[remote].Local[branch], refs[remote].Remote[branch])
	}
	present, err := r.Present(ctx, tips)
	return slices.DeleteFunc(sortedSet(tips), func(c api.Commit) bool { return !present[c] }), err
}
