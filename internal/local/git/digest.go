package git

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
)

// patchDigest hashes a patch without its line numbers and the ids of its text files, which a rebase changes.
type patchDigest struct {
	hash.Hash
	// index is the last line with a file's ids, which are all that a patch shows of a binary file.
	index string
}

func (d *patchDigest) add(line string) {
	switch {
	case strings.HasPrefix(line, "index "):
		d.index = line
	case strings.HasPrefix(line, "Binary files "):
		d.Write([]byte(d.index))
	case !strings.HasPrefix(line, "@@"):
		d.Write([]byte(line))
	}
}

// Edits implements branch.Repository.
func (h *History) Edits(commits []api.Commit) map[api.Commit]branch.Edit {
	asked := slices.DeleteFunc(wellFormed(commits), func(id api.Commit) bool { return h.edits[id].Digest != "" })
	// In portions, since a patch can be of any size.
	for some := range slices.Chunk(asked, 200) {
		out, err := h.merger.git.feed(h.ctx, lines(some), "diff-tree", "--stdin", "--always", "--root", "-r",
			"--patch", "--unified=0", "--no-renames", "--full-index")
		h.noteContent(err)
		readEdits(out, h.edits)
	}
	return h.edits
}

// readEdits reads the patches of several commits, each after a line with its id.
func readEdits(patches string, edits map[api.Commit]branch.Edit) {
	var id api.Commit
	var files []string
	digest := patchDigest{Hash: sha256.New()}
	finish := func() { edits[id] = branch.Edit{Files: files, Digest: fmt.Sprintf("%.8x", digest.Sum(nil))} }
	for line := range strings.Lines(patches) {
		bare := strings.TrimSuffix(line, "\n")
		if isObjectID(bare) {
			finish()
			id, files = api.Commit(bare), nil
			digest.Reset()
			continue
		}
		digest.add(line)
		if strings.HasPrefix(line, "diff --git ") {
			files = append(files, bare)
		}
	}
	finish()
}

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
