package git

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
)

// Describe returns a digest of exactly the lines that some spans add and remove, file by file, and those files.
// Line numbers and the lines around do not count, so a sync that changes neither gives the same digest.
func (h *History) Describe(spans []branch.Span) (digest string, files []string, err error) {
	sum := patchDigest{Hash: sha256.New()}
	for _, span := range spans {
		footings := span.Behind
		if joined := h.joinAll(footings); joined != "" {
			footings = []api.Commit{joined}
		} else {
			// What it stands on conflicts, so its own lines cannot be told apart. No other head has this digest.
			fmt.Fprintln(sum, span.Tip)
		}
		for _, footing := range footings {
			diff := []string{"diff-tree", "-r", "--no-renames", string(footing), string(span.Tip)}
			names, err := h.merger.git.feed(h.ctx, "", append(diff, "--name-only", "-z")...)
			if err != nil {
				return "", nil, err
			}
			patch, err := h.merger.git.feed(h.ctx, "", append(diff, "--patch", "--unified=0", "--full-index")...)
			if err != nil {
				return "", nil, err
			}
			files = append(files, records(names, 0)...)
			for line := range strings.Lines(patch) {
				sum.add(line)
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), sortedSet(files), h.Err()
}

// joinAll returns a commit with the merged files of some others, or "" if they do not merge.
func (h *History) joinAll(commits []api.Commit) api.Commit {
	if len(commits) == 0 {
		return ""
	}
	joined := commits[0]
	for _, next := range commits[1:] {
		verdicts, err := h.merger.Check(h.ctx, []Pair{{joined, next}}, nil)
		if h.note(err); err != nil || verdicts[0].Result != api.ResultClean {
			return ""
		}
		joined, err = h.merger.Temporary(verdicts[0].Tree, joined, next)
		if h.note(err); err != nil {
			return ""
		}
	}
	return joined
}
