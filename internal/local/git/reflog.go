package git

import (
	"context"
	"slices"
	"strings"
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
