package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// BaseFile is a file as the repository's default branch has it.
type BaseFile struct {
	// Revision is like refs/heads/main:NAME, or "" when the branch has no such file.
	Revision string
	Content  []byte
}

// BaseFile reads a file at the root of the default branch, the remote's or else the local one. It is
// for what must be known before a server can name the base. Every command may ask, so the answer is
// kept, and git is started only once those branches have moved.
func (r *Repo) BaseFile(ctx context.Context, name string) (BaseFile, error) {
	remote := r.likelyRemoteRefs()
	kept := r.SharedFile("base-file.json")
	_ = os.Mkdir(filepath.Dir(kept), 0o700) // Usually it is there.
	return remember(kept, r.CommonDir+remote+name, func() (BaseFile, []string, error) {
		branches, err := r.likelyDefaults(ctx)
		if err != nil {
			return BaseFile{}, nil, err
		}
		var refs []string
		for _, branch := range branches {
			refs = append(refs, remote+branch, localRefs+branch)
		}
		file, err := r.readFromFirst(ctx, refs, name)
		return file, refFiles(r.CommonDir, append(refs, remote+"HEAD", "HEAD")...), err
	})
}

// likelyRemoteRefs is the prefix of the branches of the remote that the default branch comes from.
func (r *Repo) likelyRemoteRefs() string {
	remote := "origin"
	if all := r.Remotes(); len(all) == 1 {
		remote = all[0]
	}
	return remoteRefs + cmp.Or(r.Setting(RemoteSetting), remote) + "/"
}

// likelyDefaults returns the branch that the remote's HEAD names, or else the usual names.
func (r *Repo) likelyDefaults(ctx context.Context) ([]string, error) {
	ref, err := r.git.lookup(ctx, "symbolic-ref", "-q", r.likelyRemoteRefs()+"HEAD")
	if name, ok := strings.CutPrefix(ref, r.likelyRemoteRefs()); ok || err != nil {
		return []string{name}, err
	}
	usual := []string{"main", "master", "trunk", "develop"}
	if r.mainCheckout() != "" {
		return usual, nil
	}
	// A bare repository's own HEAD names its default branch.
	ref, err = r.git.with("GIT_DIR="+r.CommonDir).lookup(ctx, "symbolic-ref", "-q", "HEAD")
	if name, ok := strings.CutPrefix(ref, localRefs); ok {
		usual = slices.Insert(usual, 0, name)
	}
	return usual, err
}

// readFromFirst reads the file from the first branch that exists. refs has the remote's and the local
// ref of each branch in turn.
func (r *Repo) readFromFirst(ctx context.Context, refs []string, name string) (BaseFile, error) {
	out, err := r.git.text(ctx, append([]string{"for-each-ref", "--format=%(refname)"}, refs...)...)
	if err != nil {
		return BaseFile{}, err
	}
	existing := records(out, '\n')
	for pair := range slices.Chunk(slices.Clone(refs), 2) {
		pair = slices.DeleteFunc(pair, func(ref string) bool { return !slices.Contains(existing, ref) })
		for _, ref := range pair {
			// Asked apart from the content, which a partial clone may lack: that is an error, not an absence.
			entry, err := r.git.text(ctx, "ls-tree", "--full-tree", ref, "--", name)
			if err != nil {
				return BaseFile{}, err
			}
			if entry != "" {
				content, err := r.unprompted().feed(ctx, "", "cat-file", "blob", ref+":"+name)
				return BaseFile{ref + ":" + name, []byte(content)}, err
			}
		}
		if len(pair) > 0 {
			break
		}
	}
	return BaseFile{}, nil
}
