package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/refname"
)

const (
	localRefs  = "refs/heads/"
	remoteRefs = "refs/remotes/"
)

// Refs holds the tip of every branch by its name, here and on one remote.
type Refs struct {
	Local   map[string]api.Commit
	Remote  map[string]api.Commit // the remote's branches, and fetched pull requests as "pull/12"
	Default string                // the branch that the remote's HEAD names, or ""
}

// Refs reads all branches at once, with those of the PushRemote.
func (r *Repo) Refs(ctx context.Context) (Refs, error) {
	byRemote, err := r.RefsByRemote(ctx)
	return byRemote[r.PushRemote()], err
}

// RefsByRemote reads all branches at once, for each remote and for none, which is "".
func (r *Repo) RefsByRemote(ctx context.Context) (map[string]Refs, error) {
	out, err := r.git.text(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)", localRefs, remoteRefs)
	local, byRemote := map[string]api.Commit{}, map[string]Refs{}
	for _, remote := range append(r.Remotes(), "") {
		refs, prefix := Refs{Local: local, Remote: map[string]api.Commit{}}, remoteRefs+remote+"/"
		for _, line := range records(out, '\n') {
			id, names, _ := strings.Cut(line, " ")
			ref, target, _ := strings.Cut(names, " ")
			switch {
			case remote == "" && strings.HasPrefix(ref, localRefs):
				local[ref[len(localRefs):]] = api.Commit(id)
			case ref == prefix+"HEAD":
				refs.Default = strings.TrimPrefix(target, prefix)
			case strings.HasPrefix(ref, prefix):
				refs.Remote[ref[len(prefix):]] = api.Commit(id)
			}
		}
		byRemote[remote] = refs
	}
	return byRemote, err
}

// BareHead returns the branch of a bare repository's own HEAD, also from one of its worktrees, or "".
func (r *Repo) BareHead(ctx context.Context) string {
	if r.Setting("core.bare") != "true" {
		return ""
	}
	ref, _ := r.git.with("GIT_DIR="+r.CommonDir).lookup(ctx, "symbolic-ref", "-q", "HEAD")
	return strings.TrimPrefix(ref, localRefs)
}

// Tags returns the names of the tags. It is a hint, so it is empty when git cannot say.
func (r *Repo) Tags(ctx context.Context) map[string]bool {
	out, _ := r.git.text(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/tags/")
	tags := map[string]bool{}
	for _, name := range records(out, '\n') {
		tags[name] = true
	}
	return tags
}

// Resolve returns the commit that ref names: a local branch, else origin's branch, else any
// revision. git itself would prefer a tag to a branch of the same name.
func (r *Repo) Resolve(ctx context.Context, ref string) (api.Commit, error) {
	unknown := fmt.Errorf("%w: %q", ErrUnknownRef, ref)
	if ref == "" || strings.ContainsAny(ref, "\x00\r\n") {
		return "", unknown
	}
	spellings := []string{ref + "^{commit}"}
	if refname.CheckBranch(ref) == nil && !isObjectID(ref) {
		spellings = []string{localRefs + spellings[0], remoteRefs + r.PushRemote() + "/" + spellings[0], spellings[0]}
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

// Tip returns where a local branch is now, or "".
func (r *Repo) Tip(ctx context.Context, branch string) (api.Commit, error) {
	id, err := r.git.lookup(ctx, "rev-parse", "--quiet", "--verify", localRefs+branch+"^{commit}")
	return api.Commit(id), err
}

// KeepReachable gives a commit a ref of its own, which it returns.
func (r *Repo) KeepReachable(ctx context.Context, commit api.Commit) (string, error) {
	ref := "refs/overlane/kept/" + commit.Short()
	_, err := r.git.text(ctx, "update-ref", ref, string(commit))
	return ref, err
}
