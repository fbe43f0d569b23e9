package branch

import (
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

// at returns the branch that a side is the head of, or nil.
func (s *State) at(side api.Side) *Branch {
	if b := s.Find(side.Ref); b != nil && b.Commit == side.Commit && b.Unread == "" {
		return b
	}
	return nil
}

// KnownMergeBase returns the merge base of two branches where that takes no search: one is on the base's tip, and they
// share no commit. git would walk through all that the other is behind.
func (s *State) KnownMergeBase(p mergecheck.Pair) api.Commit {
	a, b := s.at(p.A), s.at(p.B)
	if a == nil || b == nil || a.Base != b.Base || len(a.Forks) != 1 || len(b.Forks) != 1 ||
		a.Forks[0] == b.Forks[0] {
		return ""
	}
	// Branches with different forks of one commit each can have no commit in common.
	switch s.BaseTip(a.Base) {
	case a.Forks[0]:
		return b.Forks[0]
	case b.Forks[0]:
		return a.Forks[0]
	}
	return ""
}

// Together says how to put the unlanded work of a pair on its base: first A's, and then what B adds. It is only for
// a pair of which git's own merge can be wrong, because a side holds copies of commits or ones to be left behind.
func (s *State) Together(p mergecheck.Pair) (base api.Commit, first, then []Span, ok bool) {
	a, b := s.at(p.A), s.at(p.B)
	if a == nil && b != nil && p.A == s.bases[b.Base].Side {
		a = &Branch{Base: b.Base}
	}
	if a == nil || b == nil || a.Base != b.Base || len(a.Borrowed)+len(a.Old)+len(b.Borrowed)+len(b.Old) == 0 {
		return "", nil, nil, false
	}
	added := slices.DeleteFunc(s.alive(b), func(id api.Commit) bool { return !s.Lacks(a, id) })
	return s.BaseTip(b.Base), s.Spans(a.History, s.alive(a)), s.Spans(b.History, added), true
}

// alive lists the commits of a branch that are still to land, its own and those of others.
func (s *State) alive(b *Branch) []api.Commit {
	alive := setOf(slices.Concat(b.Own, b.Borrowed))
	return slices.DeleteFunc(s.unlanded(b, b.History), func(id api.Commit) bool { return !alive[id] })
}

// DropHarmlessStaleness lets the subject keep commits that have landed in another form, if a plain merge, such as
// a forge's button makes, comes out as its landing would.
func (s *State) DropHarmlessStaleness() {
	b := s.Subject
	if b.Stale == "" || !b.Harmless {
		return
	}
	base := s.BaseTip(b.Base)
	if plain := s.Repo.Apply(base, []Span{{b.Commit, b.Forks}}); plain != "" &&
		plain == s.Repo.Apply(base, s.Spans(b.History, s.alive(b))) {
		b.Stale = ""
	}
}
