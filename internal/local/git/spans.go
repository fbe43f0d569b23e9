package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// Span is the way from one commit to another.
type Span struct{ From, To api.Commit }

// Changes lists, through one process, the paths that differ across each span. Both names of a renamed file are there.
func (r *Repo) Changes(ctx context.Context, spans []Span) (map[Span][]string, error) {
	changes := make(map[Span][]string, len(spans))
	var asked []Span
	var input strings.Builder
	for _, span := range spans {
		if _, repeated := changes[span]; !repeated && isObjectID(span.From) && isObjectID(span.To) {
			changes[span], asked = nil, append(asked, span)
			fmt.Fprintf(&input, "%s %s\n", span.To, span.From)
		}
	}
	if len(asked) == 0 {
		return changes, nil
	}
	out, err := r.git.feed(ctx, input.String(), "diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--no-renames",
		"--ignore-submodules=dirty")
	// Each span's commit is followed by ":<modes, ids and status>" and the path, for each change.
	answered := 0
	for parts := records(out, '\x00'); len(parts) > 0; parts = parts[1:] {
		if !strings.HasPrefix(parts[0], ":") {
			answered++
		} else if parts = parts[1:]; len(parts) > 0 && answered > 0 && answered <= len(asked) {
			changes[asked[answered-1]] = append(changes[asked[answered-1]], parts[0])
		}
	}
	if err == nil && answered != len(asked) {
		err = fmt.Errorf("git diff-tree answered for %d of %d commits", answered, len(asked))
	}
	return changes, err
}

// Renamed maps the old names of the files that were renamed across a span to their new ones.
func (r *Repo) Renamed(ctx context.Context, span Span) (map[string]string, error) {
	out, err := r.git.feed(ctx, "", "diff-tree", "-r", "-z", "--name-status", "-M", "-l7000", "--diff-filter=R",
		string(span.From), string(span.To), "--")
	renamed := map[string]string{}
	for parts := records(out, '\x00'); len(parts) >= 3; parts = parts[3:] {
		renamed[parts[1]] = parts[2]
	}
	return renamed, err
}

// nameList makes a diff print every changed path. Without rename detection both sides of a rename
// are listed, and no file's content is needed.
func nameList(command string, args ...string) []string {
	options := []string{command, "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty"}
	return slices.Concat(options, args, []string{"--"})
}
