package git

import (
	"context"
	"strings"

	"github.com/overlane/overlane/api"
)

// unprompted reaches origin and never asks for a password. ssh asks on the terminal unless it is
// made to use a helper, here one that declines.
func (r *Repo) unprompted() runner {
	return r.online.with("GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force")
}

// OriginDefault asks origin for its default branch, which origin/HEAD remembers only from the day
// of the clone. It is "" when origin has none.
func (r *Repo) OriginDefault(ctx context.Context) (string, error) {
	// The first line is "ref: refs/heads/NAME\tHEAD".
	out, err := r.unprompted().text(ctx, "ls-remote", "--symref", "origin", "HEAD")
	line, symbolic := strings.CutPrefix(out, "ref: "+localRefs)
	if name, _, _ := strings.Cut(line, "\t"); symbolic {
		return name, err
	}
	return "", err
}

// HasRemotes reports whether there is any remote, by whatever name.
func (r *Repo) HasRemotes(ctx context.Context) (bool, error) {
	out, err := r.git.text(ctx, "remote")
	return out != "", err
}

// WasOnOrigin reports whether this clone has seen origin's branch at a commit. If the branch is
// elsewhere now, the commit is the older of the two, whatever their ancestry.
func (r *Repo) WasOnOrigin(ctx context.Context, branch string, commit api.Commit) bool {
	out, _ := r.git.lookup(ctx, "merge-base", "--fork-point", originRefs+branch, string(commit))
	return commit != "" && out == string(commit)
}
