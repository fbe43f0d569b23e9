package scope

import "strings"

// A globTable holds the globs that share a literal prefix. Each is filed under
// one clue, so that a file meets only the globs whose clue is in its path.
type globTable[K comparable] struct {
	groups smallMap[string, *group[K]] // by the pattern's text
	byClue buckets[clue, *group[K]]
	probes smallMap[probe, *int] // how many groups each probe can find
}

// A group is the keys that hold the very same pattern.
type group[K comparable] struct {
	pattern *pattern
	clue    clue
	keys    smallMap[K, struct{}]
}

// A clue is text that some name of every matching path has at a known place.
// The zero clue is in every name.
type clue struct {
	text  string
	place place
}

type place uint8

const (
	atStart place = iota
	atEnd
	wholeName
)

// A probe says which piece of a name to look up as a clue.
type probe struct {
	place  place
	length int // 0 for a whole name
}

func (c clue) probe() probe {
	if c.place == wholeName {
		return probe{place: wholeName}
	}
	return probe{c.place, len(c.text)}
}

func (p probe) clueIn(name string) clue {
	switch n := min(p.length, len(name)); p.place {
	case atStart:
		return clue{name[:n], atStart}
	case atEnd:
		return clue{name[len(name)-n:], atEnd}
	default:
		return clue{name, wholeName}
	}
}

// bestClue picks, past the prefix, the clue that fewest other globs are filed
// under, and of those the longest.
func (t *globTable[K]) bestClue(p *pattern) (best clue) {
	inPrefix := true
	for _, run := range p.segments {
		for _, s := range run {
			start, end, whole := s.ends()
			if inPrefix = inPrefix && whole; inPrefix {
				continue
			}
			clues := []clue{{start, atStart}, {end, atEnd}}
			if whole {
				clues = []clue{{start, wholeName}}
			}
			for _, c := range clues {
				crowd := t.byClue[c].len() - t.byClue[best].len()
				if c.text != "" && (best.text == "" || crowd < 0 || crowd == 0 && len(c.text) > len(best.text)) {
					best = c
				}
			}
		}
		inPrefix = false
	}
	return best
}

func (t *globTable[K]) add(k K, p *pattern) bool {
	g, ok := t.groups.get(p.text)
	if !ok {
		g = &group[K]{pattern: p, clue: t.bestClue(p)}
		t.groups.add(p.text, g)
		t.byClue.add(g.clue, g)
		t.probes.add(g.clue.probe(), new(int))
		uses, _ := t.probes.get(g.clue.probe())
		*uses++
	}
	return g.keys.add(k, struct{}{})
}

func (t *globTable[K]) remove(k K, p *pattern) bool {
	g, ok := t.groups.get(p.text)
	if !ok || !g.keys.remove(k) {
		return false
	}
	if g.keys.len() == 0 {
		t.groups.remove(p.text)
		t.byClue.remove(g.clue, g)
		uses, _ := t.probes.get(g.clue.probe())
		if *uses--; *uses == 0 {
			t.probes.remove(g.clue.probe())
		}
	}
	return true
}

// visit yields the keys that may overlap e, whose path goes on below this
// table's node as rest.
func (t *globTable[K]) visit(e entry, rest string, visit func(K, struct{}) bool) bool {
	target := literal{path: e.path, directory: e.kind == directory}
	visitGroup := func(g *group[K], _ struct{}) bool {
		// One exact test here saves the caller one for each key.
		if e.kind == glob && !e.pattern.meets(g.pattern) || e.kind != glob && !target.meets(g.pattern) {
			return true
		}
		return g.keys.each(visit)
	}
	if e.kind != file {
		return t.groups.each(func(_ string, g *group[K]) bool { return visitGroup(g, struct{}{}) })
	}
	return t.probes.each(func(p probe, _ *int) bool {
		if p == (probe{}) {
			return t.byClue[clue{}].each(visitGroup)
		}
		for name := range strings.SplitSeq(rest, "/") {
			if len(name) >= p.length && !t.byClue[p.clueIn(name)].each(visitGroup) {
				return false
			}
		}
		return true
	})
}
