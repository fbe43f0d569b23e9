package pulls

import (
	"context"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
)

// approach works out how a forge can be made to give the base a step's files. A forge knows nothing of whose work a
// commit is: it merges a head with all its history.
type approach struct {
	look    *facts.Look
	step    Step
	asked   api.LandMethod
	allowed []api.LandMethod
}

// parts lists the commits that the step joins.
func (a approach) parts() []api.Commit {
	parts := []api.Commit{a.step.Base}
	for _, head := range a.step.Heads {
		parts = append(parts, head.Commit)
	}
	return parts
}

// holdsAll reports whether a head is the whole step already, so that a merge commit could add nothing to it.
func (a approach) holdsAll(head api.Commit) bool {
	h := a.look.History
	return h.Commit(head).Tree == h.Commit(a.step.Commit).Tree &&
		!slices.ContainsFunc(a.parts(), func(part api.Commit) bool { return !h.Contains(head, part) })
}

// methods lists those by which merging a head gives the step's files. Another than the one asked for is the last
// resort, for when a merge commit has not helped.
func (a approach) methods(ctx context.Context, head api.Commit) []api.LandMethod {
	h := a.look.History
	want := h.Commit(a.step.Commit).Tree
	verdicts, err := a.look.Merger.Check(ctx, []git.Pair{{A: a.step.Base, B: head}}, nil)
	// A clean verdict has a reason if it rests on a merge attribute, which a forge ignores.
	if err != nil || verdicts[0].Result != api.ResultClean || verdicts[0].Reason != "" || verdicts[0].Tree != want {
		return nil
	}
	// In the base's history, commits that their branch has taken back would pass for landed.
	holdsOld := slices.ContainsFunc(a.step.Heads, func(head api.Side) bool {
		b := a.look.Find(head.Ref)
		return b != nil && len(b.Old) > 0
	})
	lastResort := holdsOld || a.holdsAll(head) || strings.Contains(h.Authored(head).Message, "\n"+git.BridgeTrailer)
	var methods []api.LandMethod
	for _, m := range []api.LandMethod{a.asked, api.LandBySquash, api.LandByMerge} {
		switch {
		case m != a.asked && !lastResort, !slices.Contains(a.allowed, m), slices.Contains(methods, m):
		case m == api.LandByMerge && holdsOld, m == api.LandByRebase && a.rebased(head) != want:
		default:
			methods = append(methods, m)
		}
	}
	return methods
}

// rebased returns the tree that `git rebase` would give a head, or "" for a conflict. As git does, it leaves out merges,
// and the commits that the base has a copy of.
func (a approach) rebased(head api.Commit) string {
	h := a.look.History
	plain := func(tip, without api.Commit) []api.Commit {
		return slices.DeleteFunc(h.Since([]api.Commit{tip}, without),
			func(id api.Commit) bool { return len(h.Commit(id).Parents) != 1 })
	}
	own, upstream := plain(head, a.step.Base), plain(a.step.Base, head)
	edits, copied := h.Edits(slices.Concat(own, upstream)), map[string]bool{}
	for _, id := range upstream {
		copied[edits[id].Digest] = true
	}
	var spans []branch.Span
	for _, id := range own {
		if !copied[edits[id].Digest] {
			spans = append(spans, branch.Span{Tip: id, Behind: h.Commit(id).Parents})
		}
	}
	return h.Apply(a.step.Base, spans)
}
