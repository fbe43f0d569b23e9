package scope

import (
	"cmp"
	"slices"
)

// Overlap reports whether some path, existing or not, is covered by both sets,
// and gives one. A file also overlaps a scope that is spelled as lying below
// it, and the example is then a path of that scope. Both directions give the
// same answer and the same example.
func (s Set) Overlap(o Set) (example string, ok bool) {
	literalsA, globsA := s.split()
	literalsB, globsB := o.split()
	if example, ok = overlapLiterals(literalsA, literalsB); ok || len(globsA)+len(globsB) == 0 {
		return example, ok
	}
	if slices.CompareFunc(s.items, o.items, compareItems) > 0 {
		literalsA, globsA, literalsB, globsB = literalsB, globsB, literalsA, globsA
	}
	if example, ok = overlapMixed(literalsA, globsB); ok {
		return example, true
	}
	if example, ok = overlapMixed(literalsB, globsA); ok {
		return example, true
	}
	return overlapGlobs(globsA, globsB)
}

// overlapLiterals merges two lists in tree order. Two literal paths of either
// kind overlap exactly when one is within the other, unless both are lines of one file.
func overlapLiterals(a, b []item) (string, bool) {
	for len(a) > 0 && len(b) > 0 {
		x, y := a[0].text, b[0].text
		switch {
		case a[0].lines != nil && b[0].lines != nil && x == y:
			ours, theirs := itemsAt(a, x), itemsAt(b, x)
			if _, met := meetLines(ours, theirs); met {
				return x, true
			}
			if a, b = a[len(ours):], b[len(theirs):]; startsWithin(a, x) || startsWithin(b, x) {
				return x, true
			}
		case within(x, y):
			return cmp.Or(x, "."), true
		case within(y, x):
			return y, true
		case comparePaths(x, y) < 0:
			a = a[1:]
		default:
			b = b[1:]
		}
	}
	return "", false
}

func startsWithin(items []item, dir string) bool { return len(items) > 0 && within(items[0].text, dir) }

func overlapMixed(literals, globs []item) (string, bool) {
	for _, it := range literals {
		l := literal{path: it.text, directory: it.kind == directory}
		for _, g := range globs {
			for _, p := range *g.patterns {
				if l.overlaps(p) {
					return l.example(p), true
				}
			}
		}
	}
	return "", false
}

func overlapGlobs(a, b []item) (string, bool) {
	for _, x := range a {
		for _, y := range b {
			for _, p := range *x.patterns {
				if i := slices.IndexFunc(*y.patterns, p.meets); i >= 0 {
					return examplePath(p.segments, (*y.patterns)[i].segments), true
				}
			}
		}
	}
	return "", false
}
