package git

import (
	"context"
	"fmt"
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
	history, err := git.log(ctx, "separate", revisions)
	if err != nil {
		return err
	}
	for _, entry := range history {
		for _, id := range entry.blobs {
			wanted[id] = true
		}
	}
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

// logEntry is a commit and what it changed.
type logEntry struct {
	commit  api.Commit
	parents []api.Commit
	paths   []string
	blobs   []string // the contents before and after
}

// log lists the commits that revisions select, oldest first. diffMerges says to which parents a
// merge is compared. git prints, with NUL after each part:
//
//	<commit> <parent>...
//	:<old mode> <new mode> <old id> <new id> <status>, then <path>     for each change
func (g runner) log(ctx context.Context, diffMerges string, revisions []api.Commit) ([]logEntry, error) {
	out, err := g.feed(ctx, lines(revisions), "log", "--stdin", "-z", "--raw", "--root", "--no-abbrev", "--no-renames",
		"--no-show-signature", "--no-color", "--format=%H %P", "--topo-order", "--reverse", "--diff-merges="+diffMerges)
	if err != nil {
		return nil, err
	}
	var entries []logEntry
	for parts := records(out, '\x00'); len(parts) > 0; parts = parts[1:] {
		fields := strings.Fields(parts[0])
		switch {
		case len(fields) > 0 && isObjectID(fields[0]):
			commits := commitList(parts[0])
			entries = append(entries, logEntry{commit: commits[0], parents: commits[1:]})
		case len(fields) == 5 && len(parts) > 1 && len(entries) > 0:
			parts = parts[1:]
			entry := &entries[len(entries)-1]
			entry.paths = append(entry.paths, parts[0])
			for side, mode := range []string{fields[0][1:], fields[1]} {
				if id := fields[2+side]; mode != submoduleMode && isObjectID(id) {
					entry.blobs = append(entry.blobs, id)
				}
			}
		default:
			return nil, fmt.Errorf("git log: unexpected output %q", parts[0])
		}
	}
	return entries, nil
}
