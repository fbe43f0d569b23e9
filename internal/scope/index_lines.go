package scope

import (
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// lineGroups holds the keys that have lines of one file, by their home version.
type lineGroups[K comparable] map[api.Blob][]lineEntry[K]

// lineEntry has its first and last line at hand. Passing over a thousand of these takes about a
// microsecond, so they need no tree.
type lineEntry[K comparable] struct {
	reach api.LineRange
	rows  []api.LineRange
	key   K
}

func reachOf(rows []api.LineRange) api.LineRange {
	reach := rows[0]
	for _, r := range rows {
		reach.To = max(reach.To, r.To)
	}
	return reach
}

func (g *lineGroups[K]) add(k K, t *lineTable) {
	if *g == nil {
		*g = lineGroups[K]{}
	}
	home := t.home()
	(*g)[home.Blob] = append((*g)[home.Blob], lineEntry[K]{reachOf(home.Ranges), home.Ranges, k})
}

func (g lineGroups[K]) remove(k K, t *lineTable) bool {
	blob := t.home().Blob
	group := g[blob]
	i := slices.IndexFunc(group, func(e lineEntry[K]) bool { return e.key == k })
	if i < 0 {
		return false
	}
	last := len(group) - 1
	group[i], group[last] = group[last], lineEntry[K]{}
	g[blob] = group[:last]
	if last == 0 {
		delete(g, blob)
	}
	return true
}

// visit passes over the keys that a version shows to be apart from t. A nil t is the whole file.
func (g lineGroups[K]) visit(t *lineTable, visit func(K, struct{}) bool) bool {
	for blob, group := range g {
		var (
			rows  []api.LineRange
			reach api.LineRange
		)
		if t != nil {
			if rows = t.in(blob); rows != nil {
				reach = reachOf(rows)
			}
		}
		for i := range group {
			e := &group[i]
			met := rows == nil
			if !met && e.reach.Meets(reach) {
				_, _, met = firstMeeting(rows, e.rows)
			}
			if met && !visit(e.key, struct{}{}) {
				return false
			}
		}
	}
	return true
}

// Untranslated lists the home versions of the indexed lines that a set's lines of the same files
// say nothing about. Lines that name no version cannot be translated, and are not asked to be.
func (x *Index[K]) Untranslated(s Set) []api.FileVersion {
	var missing []api.FileVersion
	for _, it := range s.items {
		if it.lines == nil || it.lines.home().Blob == "" || len(it.lines.versions) == api.MaxVersions {
			continue
		}
		n := &x.root
		for name := range strings.SplitSeq(it.text, "/") {
			if n, _ = n.children.get(name); n == nil {
				break
			}
		}
		if n == nil {
			continue
		}
		for blob := range n.lines {
			if blob != "" && it.lines.column(blob) < 0 {
				missing = append(missing, api.FileVersion{Path: it.text, Blob: blob})
			}
		}
	}
	return missing
}
