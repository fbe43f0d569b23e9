package git

import (
	"context"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
)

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

// Made lists what the reflogs say was committed on each of some local branches. It is a hint, so it is
// empty when git cannot say.
func (r *Repo) Made(ctx context.Context, branches []string) (made []branch.Made) {
	if len(branches) == 0 {
		return nil
	}
	refs := make([]string, len(branches))
	for i, name := range branches {
		refs[i] = localRefs + name
	}
	out, _ := r.git.feed(ctx, lines(refs), "log", "--walk-reflogs", "--stdin", "--ignore-missing",
		"--no-show-signature", "--format=%gD %H %gs")
	// The entries of a branch come newest first.
	resetAway := map[string]bool{}
	for _, line := range records(out, '\n') {
		selector, rest, _ := strings.Cut(line, " ")
		id, message, _ := strings.Cut(rest, " ")
		name, _, _ := strings.Cut(strings.TrimPrefix(selector, localRefs), "@{")
		action, detail, _ := strings.Cut(message, ": ")
		entry := branch.Made{Branch: name, Tip: api.Commit(id), Received: true}
		_, onto, rebased := strings.Cut(detail, " onto ")
		switch verb, _, _ := strings.Cut(action, " "); {
		case verb == "reset" || strings.HasPrefix(message, "branch: Reset"):
			// That is how a commit that was made on the wrong branch is handed to the right one.
			resetAway[name] = true
		case resetAway[name]:
		case verb == "commit" || verb == "cherry-pick" || verb == "revert" || verb == "am":
			entry.Received = false
		case rebased && strings.HasSuffix(action, "(finish)"):
			entry.Onto, entry.Received = api.Commit(onto), false
		}
		made = append(made, entry)
	}
	return made
}
