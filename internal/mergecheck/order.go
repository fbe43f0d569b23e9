package mergecheck

import (
	"slices"

	"github.com/overlane/overlane/api"
)

// prospects works out which branches can land, looking only at those that a question leads to.
type prospects struct {
	view     View
	evidence Evidence
	known    map[string]bool
	// read lists the pairs that the answers rest on.
	read []Pair
}

func newProspects(view View, evidence Evidence) *prospects {
	return &prospects{view: view, evidence: evidence, known: map[string]bool{}}
}

func (p *prospects) conflict(pair Pair) (api.Check, bool) {
	p.read = append(p.read, pair)
	finding, _ := p.evidence.On(pair)
	return finding.Check, finding.Result == api.ResultConflict
}

// canLand reports whether a branch would land if all did so in order. What is not checked counts as clean,
// so a branch is never passed over on a guess.
func (p *prospects) canLand(b Branch) bool {
	if can, known := p.known[b.Ref]; known {
		return can
	}
	// Work that was reset away keeps its place, since it was finished.
	b.Withdrawn = false
	can := b.Failed == nil && b.Stale == "" && !b.Unfinished() &&
		!slices.ContainsFunc(b.Parents, func(name string) bool { return !p.canLandNamed(name) }) && len(p.ahead(b)) == 0
	p.known[b.Ref] = can
	return can
}

func (p *prospects) canLandNamed(name string) bool {
	b, open := p.view.Find(name)
	return !open || p.canLand(b)
}

// ahead lists what a branch conflicts with and has to give way to: the base, and earlier branches that can land.
func (p *prospects) ahead(b Branch) (ahead []api.Side) {
	for _, pair := range p.view.PairsOf(b.Side) {
		if pair.B != b.Side {
			break
		}
		if _, conflicts := p.conflict(pair); conflicts && p.canLandNamed(pair.A.Ref) {
			ahead = append(ahead, pair.A)
		}
	}
	return ahead
}

// parentsFault names the lowest parent that has the same conflict, so that it is not the child's to resolve.
func (p *prospects) parentsFault(b Branch, other api.Side, conflict api.Check) (parent string) {
	for _, name := range b.Parents {
		if above, open := p.view.Find(name); open && name != other.Ref {
			theirs, conflicts := p.conflict(p.view.inOrder(Pair{other, above.Side}))
			if conflicts && (within(conflict, theirs) || other == p.view.Base.Side) {
				return name
			}
		}
	}
	return ""
}

// within reports whether every file of one conflict is in another.
func within(conflict, other api.Check) bool {
	return len(conflict.Files) > 0 && conflict.FileCount <= len(conflict.Files) &&
		!slices.ContainsFunc(conflict.Files, func(file string) bool { return !slices.Contains(other.Files, file) })
}

// MustFollow lists the conflicts that are a branch's own to resolve, by a sync: with its base, its parents, and
// earlier branches that can land.
func MustFollow(b Branch, view View, evidence Evidence) []api.Side {
	return newProspects(view, evidence).mustFollow(b)
}

func (p *prospects) mustFollow(b Branch) (sides []api.Side) {
	for _, pair := range p.view.PairsOf(b.Side) {
		check, conflicts := p.conflict(pair)
		if !conflicts {
			continue
		}
		other := pair.Other(b.Side)
		if p.parentsFault(b, other, check) != "" {
			if other == p.view.Base.Side {
				// It cannot be put on its base and its parent both, until that has synced.
				return nil
			}
			continue
		}
		above, _ := p.view.Find(other.Ref)
		if pair.B == b.Side &&
			(p.canLandNamed(other.Ref) || slices.Contains(b.Parents, other.Ref) && !above.Unfinished()) {
			sides = append(sides, other)
		}
	}
	return sides
}

// Wanted lists the pairs on which the verdict and the advice for a branch rest, as far as the evidence at hand
// shows. With more evidence it may list more.
func Wanted(subject api.Side, view View, evidence Evidence) []Pair {
	p, b := newProspects(view, evidence), view.Describe(subject)
	p.mustFollow(b)
	for _, pair := range view.PairsOf(subject) {
		if _, conflicts := p.conflict(pair); conflicts && pair.A != view.Base.Side {
			// This tells an inherited conflict.
			p.conflict(Pair{view.Base.Side, pair.Other(subject)})
		}
	}
	if b.Stale != "" {
		for _, name := range b.Parents {
			p.canLandNamed(name)
		}
	}
	seen := map[Pair]bool{}
	return slices.DeleteFunc(p.read, func(pair Pair) bool {
		repeated := seen[pair]
		seen[pair] = true
		return repeated
	})
}

// Unseen chooses the branches whose evidence has to be looked up to cover some pairs, and marks them as seen.
func Unseen(subject api.Side, pairs []Pair, seen map[api.Commit]bool) (unseen []api.Side) {
	for _, p := range pairs {
		if !seen[p.A.Commit] && !seen[p.B.Commit] {
			if p.A == subject {
				p.B = subject
			}
			seen[p.B.Commit], unseen = true, append(unseen, p.B)
		}
	}
	return unseen
}
