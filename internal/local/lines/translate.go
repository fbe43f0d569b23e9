// Package lines is the git side of claims on lines. It finds where lines lie in the home version of
// their file, which is the one at which the branch left its base, and in the versions that others name.
package lines

import (
	"context"
	"slices"
	"sort"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/scope"
)

// forward says where lines of a diff's old side lie in its new side. An end that falls inside a
// hunk moves to that hunk's edge, since nothing tells its lines apart.
func forward(r api.LineRange, hunks []git.Hunk) api.LineRange {
	// The work is on the gaps between lines: a range runs from the gap after line From-1 to that after To.
	low, high := r.From-1, r.To
	if i := sort.Search(len(hunks), func(i int) bool { return hunks[i].Old.To >= low }); i < len(hunks) {
		if h := hunks[i]; low == h.Old.To && h.Old.From <= h.Old.To {
			low = h.New.To
		} else {
			low = h.New.From - 1 - max(0, h.Old.From-1-low)
		}
	} else if i > 0 {
		low += hunks[i-1].New.To - hunks[i-1].Old.To
	}
	if i := sort.Search(len(hunks), func(i int) bool { return hunks[i].Old.From-1 > high }) - 1; i >= 0 {
		if h := hunks[i]; high == h.Old.From-1 && h.Old.From <= h.Old.To {
			high = h.New.From - 1
		} else {
			high = h.New.To + max(0, high-h.Old.To)
		}
	}
	return api.LineRange{From: low + 1, To: high}
}

func forwardAll(ranges []api.LineRange, hunks []git.Hunk) []api.LineRange {
	moved := make([]api.LineRange, len(ranges))
	for i, r := range ranges {
		moved[i] = forward(r, hunks)
	}
	return moved
}

func reversed(hunks []git.Hunk) []git.Hunk {
	back := make([]git.Hunk, len(hunks))
	for i, h := range hunks {
		back[i] = git.Hunk{Old: h.New, New: h.Old}
	}
	return back
}

// Translate returns the scopes with each wanted version added to the lines of its file. One that
// the repository lacks, or that would pass a limit, is added without ranges.
func Translate(ctx context.Context, repo *git.Repo, scopes []api.Scope, wanted []api.FileVersion) ([]api.Scope, error) {
	scopes = slices.Clone(scopes)
	byPath := map[string][]api.Blob{}
	for _, v := range wanted {
		byPath[spelled(v.Path)] = append(byPath[spelled(v.Path)], v.Blob)
	}
	type column struct{ scope, version int }
	var (
		added []column
		names []string
		room  = api.MaxVersionRanges
	)
	for i, s := range scopes {
		if !hasHome(s) {
			continue
		}
		lines := &api.Lines{Ranges: s.Ranges, Versions: slices.Clone(s.Versions)}
		for _, v := range lines.Versions {
			room -= len(v.Ranges)
		}
		for _, blob := range byPath[spelled(s.Pattern)] {
			known := slices.ContainsFunc(lines.Versions, func(v api.Version) bool { return v.Blob == blob })
			if !known && len(lines.Versions) < api.MaxVersions {
				added = append(added, column{i, len(lines.Versions)})
				names = append(names, string(s.Versions[0].Blob), string(blob))
				lines.Versions = append(lines.Versions, api.Version{Blob: blob})
			}
		}
		scopes[i].Lines = lines
	}
	files, err := repo.ReadFiles(ctx, names)
	if err != nil {
		return nil, err
	}
	var (
		possible []column
		pairs    [][2]string
	)
	for i, c := range added {
		home, other, rows := files[2*i], files[2*i+1], len(scopes[c.scope].Ranges)
		if home.Text && other.Text && rows <= room {
			possible, room = append(possible, c), room-rows
			pairs = append(pairs, [2]string{home.Content, other.Content})
		}
	}
	diffs, err := git.Diff(ctx, pairs)
	if err != nil {
		return nil, err
	}
	for i, c := range possible {
		versions := scopes[c.scope].Versions
		ranges := stretched(versions[0].Ranges, unanchored(pairs[i][0], pairs[i][1], diffs[i]))
		versions[c.version].Ranges = forwardAll(ranges, diffs[i])
	}
	return scopes, nil
}

func hasHome(s api.Scope) bool { return s.Lines != nil && len(s.Versions) > 0 }

// spelled gives a name from git the one spelling in which the server knows it.
func spelled(path string) string {
	if set, err := scope.NewSet([]api.Scope{{Kind: api.ScopeFile, Pattern: path}}); err == nil {
		return set.Scopes()[0].Pattern
	}
	return path
}
