package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/overlane/overlane/api"
)

func failed(reason string) Verdict {
	return Verdict{Result: api.ResultFailed, Reason: reason}
}

const (
	unshallowCommand = "git fetch --unshallow origin"
	partialRemedy    = "this partial clone lacks files that the merge needs; run again with --fetch, " +
		"or get them all with `git fetch --refetch --no-filter origin`"
	damageRemedy = "`git fsck` shows whether the repository is damaged"
)

func (m *Merger) explainUnreadable(err error) string {
	missing, ok := errors.AsType[*missingError](err)
	switch {
	case ok && !isObjectID(missing.id):
		return fmt.Sprintf("%q is not a commit id", missing.id)
	case ok && missing.kind == "commit":
		// In a shallow clone the commit alone would only lead to the next failure.
		fetch := "git fetch origin"
		if boundary, _ := m.repo.shallowBoundary(); len(boundary) > 0 {
			fetch = unshallowCommand
		}
		return fmt.Sprintf(
			"commit %s is not in this repository; once it is pushed, run again with --fetch, or run `%s %s`",
			api.Commit(missing.id).Short(), fetch, missing.id)
	case ok && m.repo.partial():
		return partialRemedy
	}
	return fmt.Sprintf("%v; %s", err, damageRemedy)
}

func (m *Merger) explainFailure(p Pair, out outcome) string {
	unreadable := strings.Contains(out.stderr, "unable to read") || strings.Contains(out.stderr, "not read")
	switch {
	case unreadable && m.repo.partial():
		return partialRemedy
	case unreadable:
		return fmt.Sprintf("git merge-tree: %s; %s", out.complaint(), damageRemedy)
	case strings.Contains(out.stderr, "unrelated histories"):
		return fmt.Sprintf("%s and %s have unrelated histories; if a branch was rewritten, run again with --fetch, "+
			"or move one onto the other with `git rebase --onto`", p.A.Short(), p.B.Short())
	}
	return fmt.Sprintf("git merge-tree: %s; to see it again, run `git merge-tree --write-tree %s %s`", out.complaint(),
		p.A.Short(), p.B.Short())
}

// ConflictingLines returns, for each file of a conflict, the lines of both sides between git's markers.
func (m *Merger) ConflictingLines(ctx context.Context, v Verdict) (map[string][]string, error) {
	conflicting := map[string][]string{}
	for _, name := range v.Files {
		// A file that one side deleted, or a directory, has no content to show.
		out, err := m.git.run(ctx, "", "cat-file", "blob", v.Tree+":"+name)
		if err != nil {
			return nil, err
		}
		inside := false
		for _, line := range records(out.stdout, '\n') {
			if inside = inside || strings.HasPrefix(line, "<<<<<<<"); inside {
				conflicting[name] = append(conflicting[name], strings.TrimSuffix(line, "\r"))
			}
			inside = inside && !strings.HasPrefix(line, ">>>>>>>")
		}
	}
	return conflicting, nil
}
