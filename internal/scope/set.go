// Package scope reads files, directories and globs, and decides exactly
// whether two sets of them cover a common path.
//
// A Reader turns what a user typed into an api.Scope, NewSet validates and
// compiles scopes, and an Index finds the few sets that another may overlap.
package scope

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/overlane/overlane/api"
)

type kind uint8

const (
	file kind = iota
	directory
	glob
)

// An item is one normalised scope.
type item struct {
	text     string      // "" is the root directory
	patterns *[]*pattern // a glob's alternatives; behind a pointer to keep literals small
	lines    *lineTable  // nil for all of a file
	position uint16      // in the order given
	kind     kind
}

func (it item) scope() api.Scope {
	switch it.kind {
	case file:
		return api.Scope{Kind: api.ScopeFile, Pattern: it.text, Lines: it.lines.wire()}
	case directory:
		return api.Scope{Kind: api.ScopeDirectory, Pattern: cmp.Or(it.text, ".")}
	default:
		return api.Scope{Kind: api.ScopeGlob, Pattern: it.text}
	}
}

// compareItems puts literal paths, in tree order, before globs.
func compareItems(a, b item) int {
	if (a.kind == glob) != (b.kind == glob) || a.text == b.text {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.home(), b.home()))
	}
	return comparePaths(a.text, b.text)
}

func (it item) home() api.Blob {
	if it.lines == nil {
		return ""
	}
	return it.lines.home().Blob
}

// A Set is the immutable scope of one claim. The zero Set covers nothing.
type Set struct {
	items []item // sorted by compareItems
}

// NewSet validates and normalises scopes and drops the duplicates. Every error
// is the caller's bad input. No scopes give the zero Set.
func NewSet(scopes []api.Scope) (Set, error) {
	if err := checkLineLimits(scopes); err != nil {
		return Set{}, err
	}
	type identity struct {
		text    string
		kind    kind
		byLines bool
		home    api.Blob
	}
	items := make([]item, 0, min(len(scopes), maxScopes))
	seen := make(map[identity]bool)
	var (
		expanded expansion
		byLines  bool
	)
	for _, s := range scopes {
		it, err := normalise(s)
		if err != nil {
			return Set{}, err
		}
		id := identity{it.text, it.kind, it.lines != nil, it.home()}
		if seen[id] && !id.byLines {
			continue
		}
		seen[id], byLines = true, byLines || id.byLines
		if len(seen) > maxScopes {
			return Set{}, fmt.Errorf(
				"%d scopes are past the limit of 1,000 scopes in a claim; name their directories instead", len(scopes))
		}
		if it.kind == glob {
			patterns, err := compileGlob(it.text)
			if err != nil {
				return Set{}, err
			}
			if err := expanded.add(patterns); err != nil {
				return Set{}, err
			}
			it.patterns = &patterns
		}
		it.position = uint16(len(items))
		items = append(items, it)
	}
	slices.SortFunc(items, compareItems)
	if byLines {
		items = joinLines(items)
	}
	return Set{items}, nil
}

// Scopes returns the normalised scopes in the order they were given, never nil.
func (s Set) Scopes() []api.Scope {
	scopes := make([]api.Scope, len(s.items))
	for _, it := range s.items {
		scopes[it.position] = it.scope()
	}
	return scopes
}

// Equal reports whether both sets hold the same scopes, in any order.
func (s Set) Equal(o Set) bool {
	return s.SamePaths(o) && slices.EqualFunc(s.items, o.items, func(a, b item) bool { return a.kind == b.kind })
}

// SamePaths is Equal, except that a file passes for a directory of its name: a path that was
// typed before it existed may have been read as the other.
func (s Set) SamePaths(o Set) bool {
	return slices.EqualFunc(s.items, o.items, func(a, b item) bool {
		return (a.kind == glob) == (b.kind == glob) && a.text == b.text && a.lines.equal(b.lines)
	})
}

// Covers reports whether the set covers a clean path from the repository root, or some lines of it.
func (s Set) Covers(path string) bool { return s.covers(path, true) }

func (s Set) covers(path string, orLines bool) bool {
	if path == "." {
		path = ""
	}
	target := literal{path: norm.NFC.String(path)}
	literals, globs := s.split()
	for _, it := range literals {
		if it.text == target.path && (orLines || it.lines == nil) || it.kind == directory &&
			within(target.path, it.text) {
			return true
		}
	}
	for _, it := range globs {
		if path != "" && slices.ContainsFunc(*it.patterns, target.meets) {
			return true
		}
	}
	return false
}

// split separates files and directories from globs.
func (s Set) split() (literals, globs []item) {
	n := len(s.items)
	for n > 0 && s.items[n-1].kind == glob {
		n--
	}
	return s.items[:n], s.items[n:]
}

// A Part is a file, a directory, or one brace alternative of a glob.
type Part struct {
	// Prefix is the longest run of whole literal segments that the part starts
	// with: "" for the root, and the path itself for a file or directory.
	Prefix string
	// Set holds this part alone.
	Set Set
}

// Parts takes the set apart, in no promised order.
func (s Set) Parts() []Part {
	parts := make([]Part, 0, len(s.items))
	for _, it := range s.items {
		if it.kind != glob {
			parts = append(parts, Part{it.text, Set{[]item{{text: it.text, kind: it.kind, lines: it.lines}}}})
			continue
		}
		for _, p := range *it.patterns {
			parts = append(parts, Part{p.prefix, Set{[]item{{text: p.text, kind: glob, patterns: &[]*pattern{p}}}}})
		}
	}
	return parts
}
