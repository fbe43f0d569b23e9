package claim

import (
	"cmp"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// NeedVersions sends a request back, changing nothing, if a live claim counts its lines in a version
// of the file that the request's lines do not mention. Only the caller can translate them, and
// asking under the project's lock leaves no moment in which a new version goes unseen.
func (b *Board) NeedVersions(s scope.Set) error {
	missing := slices.Concat(b.active.Untranslated(s), b.queued.Untranslated(s))
	if len(missing) == 0 {
		return nil
	}
	slices.SortFunc(missing, func(a, b api.FileVersion) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Blob, b.Blob))
	})
	failure := api.Fail(api.CodeUntranslated,
		"other claims count the lines of %s in other versions of it; add those versions to the scope, and ask again",
		missing[0].Path)
	failure.Versions = slices.Compact(missing)
	return failure
}

// restate takes a new numbering and further versions for lines that a live claim already has.
// A further version may show that a wait was needless.
func (b *Board) restate(c *Claim, given scope.Set, by api.Actor, now time.Time) {
	restated, changed := c.Scope.Restated(given)
	if !changed {
		return
	}
	b.rescope(c, restated, api.EventMoved, by, "its lines are now "+text.Scopes(given.Scopes(), 3), now)
}

func versionWarnings(s scope.Set) []string {
	if path, found := s.Unversioned(); found {
		return []string{"the lines of " + path + " name no version of the file, so they are compared by number " +
			"with others that name none, and overlap all that do"}
	}
	return nil
}
