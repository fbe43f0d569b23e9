package facts

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

// mostNamedInReport keeps a report on many branches within the size of a request.
const mostNamedInReport = 5000

// nameFiles adds to the readings of new heads the files that each branch's own commits touch. They are only ever
// shown, so where git cannot tell they stay unknown.
func (l *Look) nameFiles(ctx context.Context, readings []api.Reading) {
	own := make([][]git.Span, len(readings))
	for i, r := range readings {
		if b := l.Find(r.Branch); b != nil && b.Commit == r.Head && len(r.Commits) > 0 {
			for _, id := range b.Own {
				if parents := l.History.Commit(id).Parents; len(parents) == 1 {
					own[i] = append(own[i], git.Span{From: parents[0], To: id})
				}
			}
		}
	}
	changes, err := l.Workspace.Repo.Changes(ctx, slices.Concat(own...))
	room := mostNamedInReport
	for i, spans := range own {
		var files []string
		for _, span := range spans {
			files = append(files, changes[span]...)
		}
		slices.Sort(files)
		if files = slices.Compact(files); err == nil && len(files) > 0 {
			named := min(len(files), api.MaxTouchedFiles, room)
			room -= named
			readings[i].Touched = &api.Touched{
				Head: readings[i].Head, Files: text.FileNames(files[:named]), Count: len(files),
			}
		}
	}
}
