package branch

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// This file says whose work a commit is. That is worked out once, when the commit is first seen, and then recorded.

// revision identifies an api.Revision.
type revision struct {
	change api.ChangeID
	key    string
}

func identify(r api.Revision) revision { return revision{r.Change, r.Key} }

func stampOf(key string) string {
	stamp, _, _ := strings.Cut(key, "-")
	return stamp
}

// hasWork is false only for a merge that git made alone.
func (s *State) hasWork(c *Commit) bool {
	return len(s.marks[c.ID].Revisions) > 0 || s.marks[c.ID].WasBase || c.isHelper()
}

// changeOf returns the change that a commit holds, or the last if it holds several, or nil.
func (s *State) changeOf(id api.Commit) *api.Change {
	if revisions := s.marks[id].Revisions; len(revisions) > 0 {
		return s.changes[revisions[len(revisions)-1].Change]
	}
	return nil
}

// Revisions returns what a commit holds.
func (s *State) Revisions(id api.Commit) []api.Revision { return s.marks[id].Revisions }

// Mark records what a commit holds.
func (s *State) Mark(m api.Mark) {
	s.marks[m.Commit], s.Report.Record.Marks = m, append(s.Report.Record.Marks, m)
}

// mark is Mark for what was inferred. It goes on record only if the branch in which it was seen does.
func (s *State) mark(seenIn *Branch, m api.Mark, why string, args ...any) {
	s.note("%s %s", m.Commit.Short(), fmt.Sprintf(why, args...))
	if s.recorded(seenIn) {
		s.Mark(m)
	} else {
		s.marks[m.Commit] = m
	}
}

func (s *State) saveChange(seenIn *Branch, c *api.Change) {
	if s.changes[c.ID] = c; s.recorded(seenIn) {
		s.Report.Record.Changes = append(s.Report.Record.Changes, *c)
	}
}

// unmarked lists the commits of a branch that the record lacks.
func (s *State) unmarked(b *Branch) []*Commit {
	return slices.DeleteFunc(slices.Clone(b.Commits), func(c *Commit) bool {
		_, marked := s.marks[c.ID]
		return marked || c.isHelper() || b.void[c.ID]
	})
}

// markNewCommits gives every commit that is seen for the first time its mark.
func (s *State) markNewCommits() {
	var plain, merges []api.Commit
	for _, b := range s.Branches {
		s.markFormerBase(b)
		for _, c := range s.unmarked(b) {
			if _, seen := s.newKeys[c.ID]; seen {
				continue
			}
			s.newKeys[c.ID] = ""
			if c.isMerge() {
				merges = append(merges, c.ID)
			} else {
				plain = append(plain, c.ID)
			}
		}
	}
	if len(s.newKeys) == 0 {
		return
	}
	edits, byHand := s.Repo.Edits(plain), s.Repo.ByHand(merges)
	for id := range s.newKeys {
		s.newKeys[id] = s.Repo.Commit(id).Stamp + "-" + cmp.Or(edits[id].Digest, string(id))
	}
	for _, b := range s.Branches {
		for _, c := range s.unmarked(b) {
			if c.isMerge() && !byHand[c.ID] {
				s.mark(b, api.Mark{Commit: c.ID}, "is a merge that git made alone")
			}
		}
		s.markRebased(b)
	}
	owners := s.owners()
	for _, b := range s.Branches {
		s.markOwn(b, owners)
	}
	for _, b := range s.Branches {
		for _, c := range s.unmarked(b) {
			s.markLeft(b, c, owners[c.ID])
		}
	}
}

// fromTheStart returns the commits that a branch already had when it was claimed. They may be anybody's.
func (b *Branch) fromTheStart() map[api.Commit]bool {
	if len(b.Claims) == 0 {
		return b.upTo(b.Commit)
	}
	return b.upTo(b.Claims[0].Start)
}

// markFormerBase marks the commits that a branch got from its base, and that the base lost before Overlane saw them.
func (s *State) markFormerBase(b *Branch) {
	unmarked := s.unmarked(b)
	if len(unmarked) == 0 {
		return
	}
	had := b.fromTheStart()
	if !had[unmarked[0].ID] {
		return
	}
	remote := ""
	if s.Tracking[b.Base] != "" {
		remote = s.Remote
	}
	former := b.upTo(s.Repo.ForkPoint(remote, b.Base, b.Commit))
	for _, c := range unmarked {
		if had[c.ID] && former[c.ID] {
			s.mark(b, api.Mark{Commit: c.ID, WasBase: true}, "was in %s, by its reflog", b.Base)
		}
	}
}

// vanished lists the marks of the branch's last reading that none of its commits has now.
func (s *State) vanished(b *Branch) (marks []api.Mark) {
	present := map[revision]bool{}
	for _, c := range b.Commits {
		for _, r := range s.marks[c.ID].Revisions {
			present[identify(r)] = true
		}
	}
	for _, id := range b.last.Commits {
		if m := s.marks[id]; len(m.Revisions) == 1 && !present[identify(m.Revisions[0])] {
			marks = append(marks, m)
		}
	}
	return marks
}

// markRebased gives a commit the mark of a vanished one with the same author, date, message and lines. A copy of
// another branch's commit with different lines becomes this branch's own, so that the edit is not lost. The exception
// is a conflict that was resolved in a sync.
func (s *State) markRebased(b *Branch) {
	vanished := s.vanished(b)
	for _, c := range s.unmarked(b) {
		slot := slices.IndexFunc(vanished, func(m api.Mark) bool {
			key := m.Revisions[0].Key
			return key == s.newKeys[c.ID] ||
				b.last.Stopped && stampOf(key) == c.Stamp && s.changeOf(m.Commit).Branch != b.Ref
		})
		if slot >= 0 {
			old := vanished[slot]
			s.mark(b, api.Mark{Commit: c.ID, Revisions: old.Revisions}, "is %s, rebased", old.Commit.Short())
			vanished = slices.Delete(vanished, slot, slot+1)
		}
	}
}

// owners says whose each unmarked commit is: the branch with the nearest head above it, since a child's head lies
// above its parent's. What a branch had from the start is its own only if no other branch got it later.
func (s *State) owners() map[api.Commit]*Branch {
	type claimant struct {
		branch *Branch
		// weak says that the branch had the commit before it was claimed.
		weak     bool
		distance int
	}
	best := map[api.Commit]claimant{}
	for _, b := range s.Branches {
		heads := append(slices.Clone(b.Record.BuiltOn), b.Record.LandedHead)
		vouched, had := len(heads), b.fromTheStart()
		for _, c := range b.Claims {
			if c.State != api.StateActive {
				heads = append(heads, c.Head)
			}
		}
		for i, head := range append(heads, b.Commit) {
			below := s.unmarkedUpTo(b, head)
			for _, id := range below {
				c, rival := claimant{b, i >= vouched && had[id], len(below)}, best[id]
				if rival.branch == nil || rival.weak && !c.weak || rival.weak == c.weak && c.distance < rival.distance {
					best[id] = c
				}
			}
		}
	}
	owners := make(map[api.Commit]*Branch, len(best))
	for id, c := range best {
		owners[id] = c.branch
	}
	return owners
}

// unmarkedUpTo lists the unmarked commits under one of a branch's heads. If the branch was rewritten since, they are
// looked for in another branch that still has that head.
func (s *State) unmarkedUpTo(b *Branch, head api.Commit) []api.Commit {
	if !b.Has(head) {
		holder := slices.IndexFunc(s.Branches, func(other *Branch) bool { return head != "" && other.Has(head) })
		if holder < 0 {
			return nil
		}
		b = s.Branches[holder]
	}
	below := b.upTo(head)
	return slices.DeleteFunc(idsOf(s.unmarked(b)), func(id api.Commit) bool { return !below[id] })
}

// markOwn makes each of a branch's new commits a change, or a new revision of the change in whose place it stands.
func (s *State) markOwn(b *Branch, owners map[api.Commit]*Branch) {
	replaces := s.replacements(b, owners)
	depth := 0
	for _, c := range b.Commits {
		_, marked := s.marks[c.ID]
		if change := s.changeOf(c.ID); change != nil {
			depth = max(depth, change.Depth)
		}
		if marked || c.isHelper() || b.void[c.ID] {
			continue
		}
		if depth++; owners[c.ID] != b {
			continue
		}
		change, why := replaces[c.ID], "stands in the place of an earlier commit of %s"
		if change == nil {
			change, why = s.newChange(b, c, b, depth), "is new, and %s has the nearest head above it"
		}
		revisions := []api.Revision{{Change: change.ID, Key: s.newKeys[c.ID], Depth: depth}}
		s.mark(b, api.Mark{Commit: c.ID, Revisions: revisions}, why, b.Ref)
	}
}

// newChange takes its id from the commit, so that two checkouts which see that at once agree.
func (s *State) newChange(seenIn *Branch, c *Commit, owner *Branch, depth int) *api.Change {
	id := fmt.Sprintf("chg_%.10x", sha256.Sum256([]byte(c.ID)))
	change := &api.Change{ID: api.ChangeID(id), Branch: owner.Ref, Depth: depth}
	s.saveChange(seenIn, change)
	return change
}

// replacements follows a rewrite by hand: it says which earlier change each new commit continues. An amended commit
// keeps its author, date and message, and so continues the change that had those. Any other continues the change before
// it, as after a split, or else the first that has vanished from its place, as after a rewording. A vanished change
// that nothing continues was folded into its neighbour.
func (s *State) replacements(b *Branch, owners map[api.Commit]*Branch) map[api.Commit]*api.Change {
	vanished, place := map[api.Commit]bool{}, map[revision]int{}
	for _, m := range s.vanished(b) {
		vanished[m.Commit] = s.changeOf(m.Commit).Branch == b.Ref && s.landedIn(b, m.Commit) == ""
	}
	for i, id := range b.last.Commits {
		for _, r := range s.marks[id].Revisions {
			place[identify(r)] = i + 1
		}
	}
	replaces, from := map[api.Commit]*api.Change{}, 0
	var current *api.Change
	var gaps []api.Commit
	for _, c := range b.Commits {
		if revisions := s.marks[c.ID].Revisions; len(revisions) > 0 && s.changeOf(c.ID).Branch == b.Ref {
			from, current = cmp.Or(place[identify(revisions[0])], from), nil
		}
		if _, marked := s.marks[c.ID]; marked || owners[c.ID] != b {
			continue
		}
		var gap []api.Commit
		for _, id := range b.last.Commits[from:] {
			if change := s.changeOf(id); vanished[id] {
				gap = append(gap, id)
			} else if change != nil && change.Branch == b.Ref && s.landedIn(b, id) == "" {
				break
			}
		}
		same := slices.IndexFunc(b.last.Commits, func(id api.Commit) bool {
			return vanished[id] && stampOf(s.marks[id].Revisions[0].Key) == c.Stamp && s.changeOf(id) != current
		})
		if same >= 0 {
			current = s.changeOf(b.last.Commits[same])
		} else if current == nil && len(gap) > 0 {
			current = s.changeOf(gap[0])
		}
		replaces[c.ID], gaps = current, append(gaps, gap...)
	}
	for _, id := range gaps {
		change := s.changeOf(id)
		if !change.Folded && !slices.ContainsFunc(b.Commits, func(c *Commit) bool { return replaces[c.ID] == change }) {
			change.Folded = true
			s.saveChange(b, change)
		}
	}
	return replaces
}

// markLeft marks a commit that its own branch no longer has.
func (s *State) markLeft(seenIn *Branch, c *Commit, owner *Branch) {
	var change *api.Change
	for _, successor := range owner.Commits {
		if successor.Stamp == c.Stamp {
			change = s.changeOf(successor.ID)
		}
	}
	if change == nil {
		change = s.newChange(seenIn, c, owner, 1)
	}
	revisions := []api.Revision{{Change: change.ID, Key: s.newKeys[c.ID], Depth: change.Depth}}
	s.mark(seenIn, api.Mark{Commit: c.ID, Revisions: revisions}, "lies under an earlier head of %s", owner.Ref)
}

// adoptStrays gives a branch the changes in it that no other branch will land: those of a branch that was renamed,
// never opened or forgotten, and one that its branch had already dropped when this branch got it. The shortest branch
// goes first.
func (s *State) adoptStrays() {
	byLength := slices.SortedStableFunc(slices.Values(s.Branches),
		func(a, b *Branch) int { return cmp.Compare(len(a.Commits), len(b.Commits)) })
	for _, b := range byLength {
		had := setOf(b.last.Commits)
		for _, c := range b.Commits {
			change := s.changeOf(c.ID)
			if change == nil || change.Branch == b.Ref || b.void[c.ID] || s.marks[c.ID].WasBase ||
				s.landedIn(b, c.ID) != "" || b.Fate == Gone {
				continue
			}
			owner := s.Find(change.Branch)
			_, seenFirst := s.newKeys[c.ID]
			if owner == nil || owner.Fate == Unopened &&
				(owner != s.Subject || b.Fate == Open && len(owner.Claims) == 0 && !s.subjectIsRemembered) ||
				b.moved && !had[c.ID] && !seenFirst && s.hasDropped(owner, change) && !s.cameAlong(b, c.ID, owner) {
				s.note("%s passes from %s, which does not stand by it, to %s", c.ID.Short(), change.Branch, b.Ref)
				change.TakenFrom, change.Branch, change.Finished = change.Branch, b.Ref, false
				s.saveChange(b, change)
			}
		}
	}
}

// cameAlong reports whether a branch has a commit only because it was cut from another, not its owner, that had it.
func (s *State) cameAlong(b *Branch, id api.Commit, owner *Branch) bool {
	return slices.ContainsFunc(s.Branches, func(from *Branch) bool {
		had := from.last.Commits
		if !from.moved {
			had = idsOf(from.Commits)
		}
		isItsHead := func(c *Commit) bool { return c.ID == from.Commit || c.ID == from.last.Head }
		return from != b && from != owner && slices.Contains(had, id) && slices.ContainsFunc(b.Commits, isItsHead)
	})
}

// hasDropped reports whether a branch was seen without a change, and with nothing in its place.
func (s *State) hasDropped(owner *Branch, change *api.Change) bool {
	seen := owner.Fate == Landed || owner.Fate == Open && owner.Unread == "" && !owner.Partial
	return seen && !change.Folded && !s.hasLanded[change.ID] &&
		!slices.ContainsFunc(owner.Commits, func(c *Commit) bool { return s.changeOf(c.ID) == change })
}

// markFinished notes what others may build on: all that a branch had when one of its claims was done.
func (s *State) markFinished(b *Branch) {
	var heads []api.Commit
	for i, c := range b.Claims {
		if c.State == api.StateDone && !c.Midway {
			if heads = append(heads, c.Head); i+1 < len(b.Claims) {
				heads = append(heads, b.Claims[i+1].Start)
			}
		}
	}
	if b.IsDone() {
		heads = append(heads, b.Commit)
	}
	finished := b.upTo(heads...)
	if slices.Contains(heads, b.last.Head) {
		for _, id := range b.last.Commits {
			finished[id] = true
		}
	}
	for _, id := range slices.Concat(idsOf(b.Commits), b.last.Commits) {
		if change := s.changeOf(id); finished[id] && change != nil && change.Branch == b.Ref && !change.Finished {
			change.Finished = true
			s.saveChange(b, change)
		}
	}
}
