package git

import (
	"context"
	"strings"

	"github.com/overlane/overlane/api"
)

// BridgeTrailer marks a merge commit that a lander has pushed onto a pull request. Such a commit holds no work.
const BridgeTrailer = "Overlane-Base: "

// PastBridges returns a remote branch's tip if that is a commit and then only bridges, and otherwise that commit.
func (r *Repo) PastBridges(ctx context.Context, remote, branch string, commit api.Commit) api.Commit {
	tip, err := r.RemoteTip(ctx, remote, branch, commit)
	if err != nil || tip == "" || tip == commit || commit == "" {
		return commit
	}
	// The oldest comes last. Each is its parents, a line break and its message.
	out, err := r.git.text(ctx, "log", "-z", "--no-show-signature", "--first-parent", "--format=%P%n%B",
		string(commit)+".."+string(tip), "--")
	below := ""
	for _, entry := range records(out, '\x00') {
		parents, _, _ := strings.Cut(entry, "\n")
		var isMerge bool
		if below, _, isMerge = strings.Cut(parents, " "); !isMerge || !strings.Contains(entry, "\n"+BridgeTrailer) {
			return commit
		}
	}
	if err != nil || api.Commit(below) != commit {
		return commit
	}
	return tip
}
