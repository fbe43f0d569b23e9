package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
)

// MaxTextBytes is the largest file whose lines are told apart.
const MaxTextBytes = 32 << 20

// File is one content of a file. The zero File is one that is not there.
type File struct {
	Blob    api.Blob
	Content string
	// Text is false for what git would not merge by lines, and for a file past MaxTextBytes.
	Text bool
}

// IsText is git's own test: no NUL among the first 8,000 bytes.
func IsText(content string) bool {
	return len(content) <= MaxTextBytes && !strings.Contains(content[:min(len(content), 8000)], "\x00")
}

// ReadFiles reads blobs through one process. Each name is an id, COMMIT:PATH, or :0:PATH for what is staged.
func (r *Repo) ReadFiles(ctx context.Context, names []string) ([]File, error) {
	files := make([]File, len(names))
	if len(names) == 0 {
		return files, nil
	}
	objects, err := r.git.with("GIT_INDEX_FILE=" + r.commitIndex()).readObjects(ctx)
	if err != nil {
		return nil, err
	}
	defer objects.close()
	read := map[string]File{}
	for i, name := range names {
		if _, done := read[name]; !done && name != "" && !strings.ContainsAny(name, "\x00\r\n") {
			if read[name], err = objects.readFile(name); err != nil {
				return nil, fmt.Errorf("git cat-file stopped at %q: %w", name, err)
			}
		}
		files[i] = read[name]
	}
	return files, nil
}

func (o *objectReader) readFile(name string) (File, error) {
	if _, err := io.WriteString(o.in, name+"\n"); err != nil {
		return File{}, err
	}
	header, err := o.out.ReadString('\n')
	fields := strings.Fields(header)
	if err != nil || len(fields) != 3 {
		return File{}, err
	}
	size, notFound := strconv.Atoi(fields[2])
	if notFound != nil {
		return File{}, nil //nolint:nilerr // The answer was "<name> missing".
	}
	if fields[1] != "blob" || size > MaxTextBytes {
		_, err = o.out.Discard(size + 1)
		return File{Blob: api.Blob(fields[0])}, err
	}
	content := make([]byte, size+1)
	_, err = io.ReadFull(o.out, content)
	file := File{Blob: api.Blob(fields[0]), Content: string(content[:size])}
	file.Text = IsText(file.Content)
	return file, err
}

// MergedWhole returns those of the paths whose merge attribute takes them away from git's own merge by lines.
func (r *Repo) MergedWhole(ctx context.Context, paths []string) (map[string]bool, error) {
	values, err := r.git.mergeAttributes(ctx, paths)
	whole := map[string]bool{}
	for path, value := range values {
		if !slices.Contains([]string{"unspecified", "set", "text", "union"}, value) {
			whole[path] = true
		}
	}
	return whole, err
}

// StoresLF reports whether git turns this path's CRLF into LF when it is committed.
func (r *Repo) StoresLF(ctx context.Context, path string) (bool, error) {
	converted, err := r.git.feed(ctx, "a\r\n", "-c", "core.safecrlf=false", "hash-object", "--stdin", "--path="+path)
	if err != nil {
		return false, err
	}
	plain, err := r.git.feed(ctx, "a\n", "hash-object", "--stdin", "--no-filters")
	return converted == plain, err
}

// Fork returns the newest commit that head shares with any of the tips, or "" if there is none.
func (r *Repo) Fork(ctx context.Context, head api.Commit, tips ...api.Commit) (api.Commit, error) {
	if tips = wellFormed(tips); !isObjectID(head) || len(tips) == 0 {
		return "", nil
	}
	if slices.Contains(tips, head) {
		return head, nil
	}
	fork, err := r.git.lookup(ctx, withCommits([]string{"merge-base", string(head)}, tips)...)
	return api.Commit(fork), err
}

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
	dir, err := os.MkdirTemp("", "overlane-diff-")
	if err != nil {
		return nil, fmt.Errorf("make a temporary directory for comparing files: %w", err)
	}
	defer os.RemoveAll(dir)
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
