package git

import (
	"context"
	"slices"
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
			found, err := objects.ask(name, MaxTextBytes)
			if err != nil {
				return nil, err
			}
			file := File{Blob: api.Blob(found.id)}
			if found.kind == "blob" && found.whole {
				file.Content, file.Text = found.content, IsText(found.content)
			}
			read[name] = file
		}
		files[i] = read[name]
	}
	return files, nil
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
