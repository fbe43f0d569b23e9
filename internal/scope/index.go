package scope

import (
	"iter"
	"path"
	"strings"
)

// maxDepth bounds the nodes that one scope can add to an Index. What lies
// deeper is filed as its directory at this depth.
const maxDepth = 24

// An Index finds the keys whose sets may overlap a given set. The zero value
// is ready. Candidates may run concurrently, but not with Add or Remove.
//
// It is a tree of path segments. A file or directory hangs at its own node,
// and a glob in the globTable of its literal prefix.
type Index[K comparable] struct {
	root node[K]
	// byExtension spares a query like **/*.md the walk over the whole tree.
	// Under "" is everything that may cover a name of any extension.
	byExtension buckets[string, K]
}

type node[K comparable] struct {
	children smallMap[string, *node[K]]
	literals smallMap[K, struct{}]
	lines    lineGroups[K]
	globs    *globTable[K]
	size     int32 // entries here and below
	// loose counts those of them that are not files directly in this directory, or this file.
	loose int32
}

// An entry is a file, a directory or one alternative of a glob.
type entry struct {
	path    string
	kind    kind
	pattern *pattern
	lines   *lineTable
}

// entries yields the set's entries until visit returns false.
func (s Set) entries(visit func(entry) bool) {
	for _, it := range s.items {
		if it.kind != glob {
			if !visit(entry{path: it.text, kind: it.kind, lines: it.lines}.shallow()) {
				return
			}
			continue
		}
		for _, p := range *it.patterns {
			if !visit(entry{path: p.prefix, kind: glob, pattern: p}.shallow()) {
				return
			}
		}
	}
}

func (e entry) shallow() entry {
	if strings.Count(e.path, "/") < maxDepth {
		return e
	}
	return entry{path: strings.Join(strings.Split(e.path, "/")[:maxDepth], "/"), kind: directory}
}

// extension returns the extension of all that the entry covers ("/" for a
// file that has none), or "" if that varies.
func (e entry) extension() string {
	switch e.kind {
	case glob:
		return path.Ext(e.pattern.end)
	case file:
		if ext := path.Ext(e.path); ext != "" {
			return ext
		}
		return "/"
	default:
		return ""
	}
}

// looseAt reports whether the entry counts as loose at the node where rest is left of its path.
func (e entry) looseAt(rest string) bool { return e.kind != file || strings.Contains(rest, "/") }

// Add files a key under its set. A key has one set at a time.
func (x *Index[K]) Add(k K, s Set) {
	for e := range s.entries {
		x.root.add(k, e, e.path)
		x.byExtension.add(e.extension(), k)
	}
}

// Remove undoes Add, given the same set.
func (x *Index[K]) Remove(k K, s Set) {
	for e := range s.entries {
		x.root.remove(k, e, e.path)
		x.byExtension.remove(e.extension(), k)
	}
}

func (n *node[K]) add(k K, e entry, rest string) (added bool) {
	if e.looseAt(rest) {
		n.loose++
	}
	switch {
	case rest != "":
		name, rest, _ := strings.Cut(rest, "/")
		child, ok := n.children.get(name)
		if !ok {
			child = new(node[K])
			n.children.add(name, child)
		}
		added = child.add(k, e, rest)
	case e.kind == glob:
		if n.globs == nil {
			n.globs = new(globTable[K])
		}
		added = n.globs.add(k, e.pattern)
	case e.lines != nil:
		n.lines.add(k, e.lines)
		added = true
	default:
		added = n.literals.add(k, struct{}{})
	}
	if added {
		n.size++
	}
	return added
}

func (n *node[K]) remove(k K, e entry, rest string) (removed bool) {
	if e.looseAt(rest) {
		n.loose--
	}
	switch {
	case rest != "":
		name, rest, _ := strings.Cut(rest, "/")
		child, ok := n.children.get(name)
		if removed = ok && child.remove(k, e, rest); removed && child.size == 0 {
			n.children.remove(name)
		}
	case e.kind == glob:
		if removed = n.globs != nil && n.globs.remove(k, e.pattern); removed && n.globs.groups.len() == 0 {
			n.globs = nil
		}
	case e.lines != nil:
		removed = n.lines.remove(k, e.lines)
	default:
		removed = n.literals.remove(k)
	}
	if removed {
		n.size--
	}
	return removed
}

// Candidates yields, once each and in no order, every key whose set overlaps
// s, and some whose set does not. The index must not change meanwhile.
func (x *Index[K]) Candidates(s Set) iter.Seq[K] {
	return func(yield func(K) bool) {
		var seen smallMap[K, struct{}]
		once := func(k K, _ struct{}) bool { return !seen.add(k, struct{}{}) || yield(k) }
		s.entries(func(e entry) bool {
			// With every key yielded, a set of many wide globs need not go on.
			return seen.len() < int(x.root.size) && x.visit(e, once)
		})
	}
}

func (x *Index[K]) visit(e entry, visit func(K, struct{}) bool) bool {
	n := &x.root
	for rest := e.path; rest != ""; {
		if !n.visitHere(nil, visit) || n.globs != nil && !n.globs.visit(e, rest, visit) {
			return false
		}
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if n, _ = n.children.get(name); n == nil {
			return true
		}
	}
	if e.kind == glob && e.pattern.folder != "" {
		return n.visitThrough(e.pattern, visit)
	}
	if ext := e.extension(); e.kind == glob && ext != "" {
		same, unknown := x.byExtension[ext], x.byExtension[""]
		if same.len()+unknown.len() < int(n.size) {
			return n.visitHere(nil, visit) && same.each(visit) && unknown.each(visit)
		}
	}
	return n.visitHere(e.lines, visit) && n.visitBelow(visit)
}

// visitHere visits the files, lines and directories at the node's own path.
func (n *node[K]) visitHere(near *lineTable, visit func(K, struct{}) bool) bool {
	return n.literals.each(visit) && (n.lines == nil || n.lines.visit(near, visit))
}

// visitThrough serves a query like **/gen/*.go. It passes over the directories that hold
// only files and are not in one that has the name of the pattern's folder.
func (n *node[K]) visitThrough(p *pattern, visit func(K, struct{}) bool) bool {
	return n.visitHere(nil, visit) &&
		(n.globs == nil || n.globs.groups.each(func(_ string, g *group[K]) bool {
			return !p.meets(g.pattern) || g.keys.each(visit)
		})) &&
		(n.loose == 0 || n.children.each(func(name string, child *node[K]) bool {
			if name == p.folder {
				return child.visitAll(visit)
			}
			return child.loose == 0 || child.visitThrough(p, visit)
		}))
}

func (n *node[K]) visitAll(visit func(K, struct{}) bool) bool {
	return n.visitHere(nil, visit) && n.visitBelow(visit)
}

func (n *node[K]) visitBelow(visit func(K, struct{}) bool) bool {
	return (n.globs == nil || n.globs.groups.each(func(_ string, g *group[K]) bool { return g.keys.each(visit) })) &&
		n.children.each(func(_ string, child *node[K]) bool { return child.visitAll(visit) })
}
