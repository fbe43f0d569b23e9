package branch

import (
	"cmp"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Work divides a branch's commits by what a sync and a landing do with them. Each list is in the order of applying.
type Work struct {
	// Own is its unlanded work, and Borrowed that of other open branches as they have it now.
	Own, Borrowed []api.Commit
	// Old is what a sync leaves behind: it has landed, or its own branch or the base no longer has it.
	Old []api.Commit
	// Lost is those of Old that nothing has taken the place of.
	Lost []api.Commit
	// Abandoned names a branch among them that was given up.
	Abandoned string
	// Harmless says that all of Old has landed.
	Harmless bool

	// holds has the revisions of Own and Borrowed, and standsOn the open branches whose changes it has in any revision.
	holds    map[revision]bool
	standsOn []*Branch
}

// findOwn counts as a branch's own also what it has from a branch of another base, which will not land it here.
func (s *State) findOwn(b *Branch) {
	b.holds = map[revision]bool{}
	for _, id := range s.unlanded(b, b.History) {
		if owner := s.Find(s.changeOf(id).Branch); owner == b || owner == nil || owner.Base != b.Base {
			b.Own = append(b.Own, id)
			s.hold(b, id)
		}
	}
	b.Empty = len(b.Own) == 0 && b.Unread == ""
}

func (s *State) hold(b *Branch, id api.Commit) {
	for _, r := range s.marks[id].Revisions {
		b.holds[identify(r)] = true
	}
}

// Lacks reports whether a branch is without something that a commit holds.
func (s *State) Lacks(b *Branch, id api.Commit) bool {
	return slices.ContainsFunc(s.marks[id].Revisions, func(r api.Revision) bool { return !b.holds[identify(r)] })
}

// outOfSight reports whether a branch may have commits that this clone cannot see.
func (b *Branch) outOfSight() bool {
	return b.Fate == Elsewhere || b.Fate == Open && (b.Unread != "" || b.Partial)
}

// sortOthers sorts what is not a branch's own. It needs every branch's Own.
func (s *State) sortOthers(b *Branch, current map[revision]bool, alive map[api.ChangeID]bool) {
	own, why, parents := setOf(b.Own), map[string]bool{}, map[*Branch]bool{}
	b.Harmless = true
	for _, c := range b.Commits {
		if own[c.ID] || b.void[c.ID] || !s.hasWork(c) {
			continue
		}
		change, old, lost := s.changeOf(c.ID), "", false
		var owner *Branch
		if change != nil {
			owner = s.Find(change.Branch)
		}
		switch {
		case s.landedIn(b, c.ID) != "":
			b.Old, why[change.Branch+" has landed in another form"] = append(b.Old, c.ID), true
			continue
		case s.takenBack(b, c.ID):
			old, lost = b.Base+" has taken back", true
		case owner.Fate == Gone || owner.Fate == GivenUp:
			old, lost, b.Abandoned = owner.Ref+" has given up", true, owner.Ref
		case owner.outOfSight() && !alive[change.ID] || !slices.ContainsFunc(s.marks[c.ID].Revisions,
			func(r api.Revision) bool { return !current[identify(r)] }):
			b.Borrowed = append(b.Borrowed, c.ID)
			s.hold(b, c.ID)
		default:
			old, lost = owner.Ref+" has since rewritten", !alive[change.ID] && !change.Folded && !s.hasLanded[change.ID]
		}
		if old != "" {
			b.Old, b.Harmless, why[old] = append(b.Old, c.ID), false, true
		}
		if lost {
			b.Lost = append(b.Lost, c.ID)
		}
		if !s.takenBack(b, c.ID) && !parents[owner] && (owner.Fate == Open && !owner.Empty || owner.Fate == Elsewhere) {
			parents[owner], b.standsOn = true, append(b.standsOn, owner)
		}
	}
	// Whether commits that have landed do any harm takes a merge to tell, which only the subject gets.
	if len(b.Old) > 0 && (!b.Harmless || b == s.Subject) {
		b.Stale = "commits that " + text.List(slices.Sorted(maps.Keys(why)), 3)
	}
}

func (s *State) findStacks() {
	current, alive := map[revision]bool{}, map[api.ChangeID]bool{}
	for _, b := range s.Branches {
		for r := range b.holds {
			if s.changes[r.change].Branch == b.Ref {
				current[r], alive[r.change] = true, true
			}
		}
	}
	for _, b := range s.Branches {
		s.sortOthers(b, current, alive)
	}
	s.stack()
	for _, b := range s.Branches {
		// With no work of its own, a finished branch could only repeat its parents' conflicts.
		if b.Empty && b.Fate == Open && b.Progress() != mergecheck.AtWork {
			b.Fate = Unopened
		}
	}
}

// stack gives the branches their parents, and puts parents first. Branches that took turns stand on each other. They
// land together, and the one that holds the most counts as the child.
func (s *State) stack() {
	all, slot := s.Branches, map[*Branch]int{}
	for i, b := range all {
		slot[b] = i
	}
	direct, reaches := make([][]int, len(all)), make([][]bool, len(all))
	for i, b := range all {
		for _, parent := range b.standsOn {
			direct[i] = append(direct[i], slot[parent])
		}
	}
	for i := range all {
		reaches[i] = make([]bool, len(all))
		for todo := []int{i}; len(todo) > 0; todo = todo[1:] {
			for _, j := range direct[todo[0]] {
				if !reaches[i][j] {
					reaches[i][j], todo = true, append(todo, j)
				}
			}
		}
	}
	under := func(j, i int) bool {
		return reaches[i][j] && (!reaches[j][i] || cmp.Or(cmp.Compare(len(all[j].holds), len(all[i].holds)), j-i) < 0)
	}
	waitsFor := make([]int, len(all))
	for i := range all {
		for j := range all {
			if under(j, i) {
				waitsFor[i]++
			}
		}
	}
	// A child goes back behind its parents, so that stacking a branch moves nobody else forward.
	for s.Branches = nil; len(s.Branches) < len(all); {
		next := slices.Index(waitsFor, 0)
		s.Branches, waitsFor[next] = append(s.Branches, all[next]), -1
		for i, b := range all {
			if under(next, i) {
				b.Parents, waitsFor[i] = append(b.Parents, all[next].Ref), waitsFor[i]-1
			}
			if i != next && reaches[i][next] && reaches[next][i] {
				b.With = append(b.With, all[next].Ref)
			}
		}
	}
}

// reportStacks keeps on the server what the queue and the web app go by.
func (s *State) reportStacks() {
	for _, b := range s.Branches {
		r, deleted := b.Record, b.Fate == Gone && s.Shared() && s.Local[b.Ref] == ""
		movedOn := b.Fate == Landed && b.LandedIn == r.LandedIn && b.Commit != r.LandedHead
		if b.Unread != "" || r.OpenedAt.IsZero() || b.Fate != Open && b.Fate != Unopened && !deleted && !movedOn ||
			!s.recorded(b) || b == s.Subject && s.Asked.Base != "" {
			continue
		}
		note := api.BranchNote{Branch: b.Ref, Stack: api.Stack{Parents: s.directParents(b), With: b.With}}
		if b.Stale != "" && !b.Harmless {
			note.Stack.StaleAt = b.Commit
		}
		if b.Empty && !b.Partial && b.Progress() != mergecheck.AtWork {
			note.Stack.EmptyAt = b.Commit
		}
		if deleted {
			note.Stack = api.Stack{GoneAt: r.Head}
		}
		if !r.BaseFixed {
			note.Base = s.OwnBase(r)
		}
		if !slices.Equal(note.Stack.Parents, r.Stack.Parents) || !slices.Equal(note.Stack.With, r.Stack.With) ||
			note.Stack.StaleAt != r.Stack.StaleAt || note.Stack.EmptyAt != r.Stack.EmptyAt ||
			note.Stack.GoneAt != r.Stack.GoneAt || !r.BaseFixed && note.Base != r.Base {
			s.Report.Notes = append(s.Report.Notes, note)
		}
	}
}

// directParents leaves out those that another parent stands on, so that a stack's record grows with its height only.
func (s *State) directParents(b *Branch) (direct []string) {
	below := map[string]bool{}
	for _, name := range slices.Backward(b.Parents) {
		if !below[name] {
			direct = append(direct, name)
			for _, lower := range s.Find(name).Parents {
				below[lower] = true
			}
		}
	}
	return direct
}

// Run is some of a branch's commits, to be applied one after another.
type Run struct {
	Branch  *Branch
	Commits []api.Commit
}

// inOrder puts each branch's commits after the changes that they were made on, and stays with one branch for as long
// as that allows. last, if not nil, goes only when no other can.
func (s *State) inOrder(pending map[*Branch][]api.Commit, last *Branch) (runs []Run) {
	waiting := map[api.ChangeID]int{}
	var branches []*Branch
	for _, b := range s.Branches {
		for _, id := range pending[b] {
			waiting[s.changeOf(id).ID]++
		}
		if len(pending[b]) > 0 && b != last {
			branches = append(branches, b)
		}
	}
	if len(pending[last]) > 0 {
		branches = append(branches, last)
	}
	nextDepth := func(b *Branch) int {
		revisions := s.marks[pending[b][0]].Revisions
		return revisions[len(revisions)-1].Depth
	}
	ready := func(b *Branch) bool {
		for _, c := range b.Commits {
			if c.ID == pending[b][0] {
				break
			}
			// A change that is no less deep was not there when this one was made: a sync only moved it past.
			if below := s.changeOf(c.ID); below != nil && below.Branch != b.Ref &&
				waiting[below.ID] > 0 && below.Depth < nextDepth(b) {
				return false
			}
		}
		return true
	}
	var previous *Branch
	for len(branches) > 0 {
		var slot int
		if previous != nil && previous != last && len(pending[previous]) > 0 && ready(previous) {
			slot = slices.Index(branches, previous)
		} else if slot = slices.IndexFunc(branches, ready); slot < 0 {
			// Only rewriting by hand makes a circle. The rewritten commit was made on the others, and so goes after them.
			slot = slices.Index(branches,
				slices.MinFunc(branches, func(a, b *Branch) int { return cmp.Compare(nextDepth(a), nextDepth(b)) }))
		}
		b := branches[slot]
		if b != previous {
			runs, previous = append(runs, Run{Branch: b}), b
		}
		id, run := pending[b][0], &runs[len(runs)-1]
		run.Commits, pending[b] = append(run.Commits, id), pending[b][1:]
		if waiting[s.changeOf(id).ID]--; len(pending[b]) == 0 {
			branches = slices.Delete(branches, slot, slot+1)
		}
	}
	return runs
}
