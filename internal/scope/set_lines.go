package scope

import (
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
)

// joinLines gives each file one item for each home version, or none if the set has it whole.
// The items are sorted, and stay so.
func joinLines(items []item) []item {
	var joined []item
	for len(items) > 0 {
		same := itemsAt(items, items[0].text)
		items = items[len(same):]
		if slices.ContainsFunc(same, func(it item) bool { return it.lines == nil && it.kind != glob }) {
			joined = append(joined, slices.DeleteFunc(same, func(it item) bool { return it.lines != nil })...)
			continue
		}
		for len(same) > 0 {
			first, tables := same[0], []*lineTable{same[0].lines}
			for same = same[1:]; len(same) > 0 && compareItems(first, same[0]) == 0; same = same[1:] {
				first.position, tables = min(first.position, same[0].position), append(tables, same[0].lines)
			}
			if len(tables) > 1 {
				first.lines = union(tables)
			}
			joined = append(joined, first)
		}
	}
	var positions []uint16
	for _, it := range joined {
		positions = append(positions, it.position)
	}
	slices.Sort(positions)
	for i, it := range joined {
		rank, _ := slices.BinarySearch(positions, it.position)
		joined[i].position = uint16(rank)
	}
	return joined
}

// itemsAt returns the items at the start of a list that have this text.
func itemsAt(items []item, text string) []item {
	n := 0
	for n < len(items) && items[n].text == text {
		n++
	}
	return items[:n]
}

// lineItems returns the set's lines of one file.
func (s Set) lineItems(path string) []item {
	literals, _ := s.split()
	first, _ := slices.BinarySearchFunc(literals, path, func(it item, path string) int {
		return comparePaths(it.text, path)
	})
	if found := itemsAt(literals[first:], path); len(found) > 0 && found[0].lines != nil {
		return found
	}
	return nil
}

// A Meeting is one place where two sets overlap.
type Meeting struct {
	Path string
	// Ours and Theirs are the lines, each as its own holder numbers them. They are zero for a whole file.
	Ours, Theirs api.LineRange
	// Reason is set when the lines overlap only because they cannot be compared.
	Reason string
}

// Meeting is Overlap with the lines.
func (s Set) Meeting(o Set) (Meeting, bool) {
	path, ok := s.Overlap(o)
	if !ok {
		return Meeting{}, false
	}
	ours, theirs := s.lineItems(path), o.lineItems(path)
	m, _ := meetLines(ours, theirs)
	m.Path = path
	if ours == nil && theirs != nil {
		m.Theirs = theirs[0].lines.shown[0]
	}
	return m, true
}

// meetLines compares two sets' lines of one file.
func meetLines(ours, theirs []item) (Meeting, bool) {
	for _, a := range ours {
		for _, b := range theirs {
			row, otherRow, met := a.lines.meet(b.lines)
			if !met {
				continue
			}
			m := Meeting{Ours: a.lines.shown[max(row, 0)], Theirs: b.lines.shown[max(otherRow, 0)]}
			if row < 0 {
				m.Reason = whyIncomparable(a.lines.home().Blob, b.lines.home().Blob)
			}
			return m, true
		}
	}
	return Meeting{}, false
}

func whyIncomparable(ours, theirs api.Blob) string {
	if ours == "" || theirs == "" {
		return "the lines cannot be compared, because one claim does not say which version of the file it counts in"
	}
	return fmt.Sprintf("the lines cannot be compared, because they count in different versions of the file "+
		"(%s and %s) and one clone lacks the other's; run git fetch, and ask again", ours.Short(), theirs.Short())
}

// Shown is Scopes with only the home version of each file's lines, which is all that a reader needs.
func (s Set) Shown() []api.Scope {
	scopes := s.Scopes()
	for _, one := range scopes {
		if one.Lines != nil {
			one.Versions = one.Versions[:min(len(one.Versions), 1)]
		}
	}
	return scopes
}

// Restated returns the set with the numbering and the further versions that another gives for
// exactly the same lines, and whether that changed anything. It overlaps nothing new.
func (s Set) Restated(o Set) (_ Set, changed bool) {
	restated := Set{slices.Clone(s.items)}
	for _, given := range o.items {
		i, found := slices.BinarySearchFunc(s.items, given, compareItems)
		if !found || given.lines == nil || !given.lines.equal(s.items[i].lines) {
			continue
		}
		held := s.items[i].lines
		t := &lineTable{shown: given.lines.shown, versions: slices.Clone(held.versions)}
		changed = changed || !slices.Equal(t.shown, held.shown)
		for _, v := range given.lines.versions {
			if v.Ranges != nil && held.in(v.Blob) == nil {
				t.versions = append(slices.DeleteFunc(t.versions, func(old api.Version) bool {
					return old.Blob == v.Blob
				}), v)
				changed = true
			}
		}
		restated.items[i].lines = t
	}
	// What is stored has to pass NewSet again.
	if !changed || checkLineLimits(restated.Scopes()) != nil {
		return s, false
	}
	return restated, true
}

// Contains reports whether the set has all of one file or of its lines. Lines count as far as
// they are translated into the set's home versions.
func (s Set) Contains(one api.Scope) bool {
	wanted, err := NewSet([]api.Scope{one})
	if err != nil {
		return false
	}
	it := wanted.items[0]
	if s.covers(it.text, false) {
		return true
	}
	if it.lines == nil {
		return false
	}
	held := s.lineItems(it.text)
	for row := range it.lines.shown {
		holds := func(h item) bool {
			column := it.lines.in(h.lines.home().Blob)
			return column != nil && h.lines.holds(column[row])
		}
		if !slices.ContainsFunc(held, holds) {
			return false
		}
	}
	return true
}

// InnerParts returns, of each two parts of the sets that overlap, the one with the longer prefix.
// All of that overlap lies within it.
func (s Set) InnerParts(o Set) []Part {
	var found []Part
	for _, sides := range [...][2]Set{{s, o}, {o, s}} {
		around := map[string][]Set{}
		for _, p := range sides[1].Parts() {
			around[p.Prefix] = append(around[p.Prefix], p.Set)
		}
		for _, p := range sides[0].Parts() {
			overlaps := func(other Set) bool { _, ok := p.Set.Overlap(other); return ok }
			for dir := p.Prefix; ; dir = Parent(dir) {
				if slices.ContainsFunc(around[dir], overlaps) {
					found = append(found, p)
					break
				}
				if dir == "" {
					break
				}
			}
		}
	}
	return found
}

// Unversioned finds a file whose lines name no version.
func (s Set) Unversioned() (path string, found bool) {
	for _, it := range s.items {
		if it.lines != nil && it.home() == "" {
			return it.text, true
		}
	}
	return "", false
}
