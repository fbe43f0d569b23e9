package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
)

// Hunk is one change between two contents: the Old lines became the New ones. Where there are
// none, To is From-1.
type Hunk struct{ Old, New api.LineRange }

// Diff compares each pair of contents as a merge would, all in one process.
func Diff(ctx context.Context, pairs [][2]string) ([][]Hunk, error) {
	files := map[string]string{}
	for i, pair := range pairs {
		if pair[0] != pair[1] {
			files["old/"+strconv.Itoa(i)], files["new/"+strconv.Itoa(i)] = pair[0], pair[1]
		}
	}
	hunks := make([][]Hunk, len(pairs))
	if len(files) == 0 {
		return hunks, nil
	}
	dir, discard, err := tempDir("diff")
	if err != nil {
		return nil, fmt.Errorf("make a temporary directory for comparing files: %w", err)
	}
	defer discard()
	if err := writeFiles(dir, files); err != nil {
		return nil, err
	}
	none := filepath.Join(dir, "none")
	git := runner{dir: dir, env: userEnv()}.with("GIT_DIR="+none, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+none,
		"GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=", "GIT_ATTR_NOSYSTEM=1")
	// With no context at all, git cuts the common end off first and may then place a hunk elsewhere.
	out, err := git.lookup(ctx, "-c", "core.attributesFile="+none, "diff", "--no-index", "--histogram",
		"--no-indent-heuristic", "--unified=1", "--text", "--no-ext-diff", "--no-renames", "--no-color", "old", "new")
	if err != nil {
		return nil, err
	}
	return hunks, readPatch(out, hunks)
}

// readPatch takes each run of removed and added lines for a hunk. The files' names are their indexes.
func readPatch(patch string, hunks [][]Hunk) (err error) {
	var (
		file, oldLine, newLine int // the next line of each side
		inBody, inHunk         bool
	)
	for line := range strings.Lines(patch) {
		switch {
		case line[0] == 'd':
			file, err = strconv.Atoi(strings.TrimSpace(line[strings.LastIndexByte(line, '/')+1:]))
			if inBody = false; err != nil || file >= len(hunks) {
				return fmt.Errorf("git diff: unexpected output %.80q", line)
			}
		case line[0] == '@':
			sides := strings.Fields(line)
			oldLine, newLine, inBody, inHunk = firstLine(sides[1]), firstLine(sides[2]), true, false
		case !inBody || line[0] == '\\':
		case line[0] == ' ':
			oldLine, newLine, inHunk = oldLine+1, newLine+1, false
		default:
			if !inHunk {
				hunks[file] = append(hunks[file], Hunk{api.LineRange{From: oldLine}, api.LineRange{From: newLine}})
			}
			if inHunk = true; line[0] == '-' {
				oldLine++
			} else {
				newLine++
			}
			last := &hunks[file][len(hunks[file])-1]
			last.Old.To, last.New.To = oldLine-1, newLine-1
		}
	}
	return nil
}

// firstLine reads "-12,3" or "+12". With context, only an empty file starts at 0.
func firstLine(side string) int {
	start, _, _ := strings.Cut(side[1:], ",")
	n, _ := strconv.Atoi(start)
	return max(n, 1)
}
