package branch

import (
	"cmp"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Work sorts the commits that a branch has beyond its base.
type Work struct {
	// Own is its own commits, parents first.
	Own []api.Commit
	// Others is the newest of all the rest.
	Others []api.Commit
	// Held is, for each parent, the newest of its commits that are still its work.
	Held map[string][]api.Commit
	// Old is the newest of the commits that their branch has left behind, and that still have their effect here.
	Old []api.Commit
	// Harmless says that those have all landed, and Abandoned names a branch among them that was given up.
	Harmless  bool
	Abandoned string
}

// claimant is a commit that a branch has had as its head. It speaks for the commits below it.
type claimant struct {
	branch  *Branch
	commits []api.Commit
	// weight orders claimants of one commit; the lowest wins.
	weight int
}

const (
	builtOn = iota
	finished
	current
	// A head that a branch already had when it was claimed may be anybody's work.
	fromTheStart
)

func (s *State) claimants(b *Branch) (all []claimant) {
	add := func(head api.Commit, weight int) {
		if commits := s.Graph.Since(head, s.BaseTip(b.Base)); len(commits) > 0 {
			all = append(all, claimant{b, commits, weight})
		}
	}
	for _, head := range b.Record.BuiltOn {
		add(head, builtOn)
	}
	for _, c := range b.Claims {
		if c.State == api.StateDone || c.State != api.StateActive && c.Head != c.Start {
			add(c.Head, finished)
		}
	}
	switch {
	case b.Fate == Unopened && b != s.Subject:
	case b.Fate == Unopened || len(b.Claims) > 0 && b.Claims[0].Start == b.Commit:
		add(b.Commit, fromTheStart)
	default:
		add(b.Commit, current)
	}
	return all
}

// owners says whose work each commit is. The reflog knows best, where there is one. Otherwise it is the
// branch with the lowest head above the commit, since a child's head always lies above its parent's.
func (s *State) owners() map[api.Commit]*Branch {
	owners := map[api.Commit]*Branch{}
	own := func(b *Branch, commits []api.Commit) {
		for _, id := range commits {
			owners[id] = cmp.Or(owners[id], b)
		}
	}
	for _, made := range s.Made {
		if made.Onto == "" && !made.Received {
			own(s.Find(made.Branch), []api.Commit{made.Tip})
		}
	}
	// These come second, since a rebase leaves in place the commits that it need not move.
	for _, made := range s.Made {
		if s.Graph.Has(made.Onto) && s.Graph.Has(made.Tip) {
			own(s.Find(made.Branch), s.Graph.Since(made.Tip, made.Onto))
		}
	}
	var claimants []claimant
	for _, b := range s.Branches {
		if s.Graph.Has(s.BaseTip(b.Base)) {
			claimants = append(claimants, s.claimants(b)...)
		}
	}
	slices.SortStableFunc(claimants, func(a, b claimant) int {
		return cmp.Or(cmp.Compare(a.weight/fromTheStart, b.weight/fromTheStart),
			cmp.Compare(len(a.commits), len(b.commits)), cmp.Compare(a.weight, b.weight))
	})
	for _, c := range claimants {
		own(c.branch, c.commits)
	}
	return owners
}

// stacking says that a child holds commits of an open parent.
type stacking struct {
	child, parent *Branch
	// doubt orders those that may form a circle. It is 0 when the child has all of the parent and more, which cannot.
	doubt int
}

func (s *State) findStacks() {
	owners, landed := s.owners(), map[api.Commit]*Branch{}
	for _, b := range s.Branches {
		if b.LandedHead != b.LandedIn {
			for _, id := range s.Graph.Since(b.LandedHead, s.BaseTip(b.Base)) {
				// `claim land` lands only a branch's own commits, whatever else it holds.
				if s.Graph.Commit(b.LandedIn).Lands == "" || owners[id] == b {
					landed[id] = b
				}
			}
		}
	}
	working := slices.DeleteFunc(slices.Clone(s.Branches), func(b *Branch) bool {
		return b.Fate != Open && b != s.Subject || !s.Graph.Has(b.Commit) || !s.Graph.Has(s.BaseTip(b.Base))
	})
	var stacks []stacking
	for _, b := range working {
		seen := map[*Branch]bool{b: true}
		keptOut := s.Graph.keptOut(b.Commit, s.BaseTip(b.Base))
		for _, id := range s.Graph.Since(b.Commit, s.BaseTip(b.Base)) {
			owner := owners[id]
			if owner != nil && !seen[owner] && owner.Fate == Open && owner.Base == b.Base && landed[id] == nil &&
				s.Graph.IsPlain(id) && (!keptOut[id] || s.Graph.Contains(owner.Commit, id)) {
				seen[owner], stacks = true, append(stacks, stacking{b, owner, s.doubt(b, owner, owners)})
			}
		}
	}
	slices.SortStableFunc(stacks, func(a, b stacking) int { return cmp.Compare(a.doubt, b.doubt) })
	s.stack(stacks)
	isParent := map[*Branch]bool{}
	for _, st := range stacks {
		isParent[st.parent] = true
	}
	for _, b := range working {
		// With no work of its own, a finished branch could only repeat its parents' conflicts.
		if s.sortWork(b, owners, landed); b.Empty && b.Fate == Open && b.Progress() != mergecheck.AtWork &&
			!isParent[b] {
			b.Fate = Unopened
		}
	}
}

// doubt settles it when two branches that took turns on a file hold commits of each other. The one that has all of
// the other is the child, or else the one that was opened later.
func (s *State) doubt(child, parent *Branch, owners map[api.Commit]*Branch) int {
	switch {
	case !s.Graph.Contains(child.Commit, parent.Commit):
		return 3 + max(0, parent.Record.OpenedAt.Compare(child.Record.OpenedAt))
	case child.Commit != parent.Commit:
		return 0
	case owners[parent.Commit] != child:
		return 1
	}
	return 2
}

// stack gives the branches their parents, leaving out any that would close a circle, and puts parents first.
func (s *State) stack(stacks []stacking) {
	for _, st := range stacks {
		if st.doubt == 0 || !s.stackOf(st.parent)[st.child] {
			st.child.Parents = append(st.child.Parents, st.parent.Ref)
		}
	}
	// A child goes back behind its parents, so that stacking a branch moves nobody else forward.
	placed, waiting := map[string]int{}, s.Branches
	for s.Branches = nil; len(waiting) > 0; {
		slot := slices.IndexFunc(waiting, func(b *Branch) bool {
			return !slices.ContainsFunc(b.Parents, func(parent string) bool { return placed[parent] == 0 })
		})
		b := waiting[slot]
		s.Branches, waiting = append(s.Branches, b), slices.Delete(waiting, slot, slot+1)
		placed[b.Ref] = len(s.Branches)
		slices.SortFunc(b.Parents, func(x, y string) int { return cmp.Compare(placed[x], placed[y]) })
	}
}

// stackOf returns a branch and all that it is stacked on, directly or not.
func (s *State) stackOf(b *Branch) map[*Branch]bool {
	stack := map[*Branch]bool{b: true}
	for todo := []*Branch{b}; b != nil && len(todo) > 0; todo = todo[1:] {
		for _, name := range todo[0].Parents {
			if parent := s.Find(name); !stack[parent] {
				stack[parent], todo = true, append(todo, parent)
			}
		}
	}
	return stack
}

// keptOut returns the commits of head whose effect a merge has already taken back.
func (g *Graph) keptOut(head, base api.Commit) map[api.Commit]bool {
	out := map[api.Commit]bool{}
	for _, id := range g.Since(head, base) {
		if parents := g.Commit(id).Parents; g.keepsFirstParent(id) {
			for _, other := range parents[1:] {
				for _, kept := range g.Since(other, parents[0]) {
					out[kept] = !g.Contains(base, kept)
				}
			}
		}
	}
	return out
}

// leftBy reports whether a commit's owner no longer stands by it. What a closed branch committed later, and
// what an open one may have out of sight, is not left.
func (s *State) leftBy(owner *Branch, id api.Commit) bool {
	switch owner.Fate {
	case Open:
		return s.Graph.Has(owner.Commit) && !s.Graph.Contains(owner.Commit, id) &&
			(!owner.Partial || s.Graph.Has(owner.Record.Head) && !s.Graph.Contains(owner.Record.Head, id))
	case Landed, Gone, GivenUp:
		seen := slices.ContainsFunc(owner.Record.BuiltOn,
			func(head api.Commit) bool { return s.Graph.Contains(head, id) })
		return seen && owner.Fate != Landed || id == owner.Commit || !s.Graph.Contains(id, owner.Commit)
	default:
		return false
	}
}

func (s *State) sortWork(b *Branch, owners, landed map[api.Commit]*Branch) {
	base := s.BaseTip(b.Base)
	keptOut := s.Graph.keptOut(b.Commit, base)
	var others, old []api.Commit
	held, left, overOwn := map[string][]api.Commit{}, map[string]string{}, map[api.Commit]bool{}
	parents := map[string]bool{}
	for _, name := range b.Parents {
		parents[name] = true
	}
	b.Harmless = true
	for _, id := range s.Graph.Since(b.Commit, base) {
		owner, c := cmp.Or(landed[id], owners[id], b), s.Graph.Commit(id)
		isParent := parents[owner.Ref]
		aboveOwn := slices.ContainsFunc(c.Parents, func(parent api.Commit) bool { return overOwn[parent] })
		isLeft := landed[id] != nil || owner != b && owner.Base == b.Base && s.leftBy(owner, id)
		switch {
		case isParent && !isLeft:
			others, held[owner.Ref], overOwn[id] = append(others, id), append(held[owner.Ref], id), aboveOwn
		// To leave a commit behind is to leave all below it, which must never take the branch's own along.
		case !isLeft || aboveOwn:
			b.Own, overOwn[id] = append(b.Own, id), aboveOwn || s.Graph.IsPlain(id)
		case keptOut[id]:
			others = append(others, id)
		default:
			others, old = append(others, id), append(old, id)
			how := "has since rewritten"
			switch {
			case landed[id] != nil || owner.Fate == Landed:
				how = "has landed in another form"
			case owner.Fate != Open:
				how, b.Abandoned = "has given up", owner.Ref
			}
			left[owner.Ref], b.Harmless = owner.Ref+" "+how, b.Harmless && landed[id] != nil
		}
	}
	if len(others) > 0 {
		b.Others, b.Old, b.Held = s.Graph.Tops(others), s.Graph.Tops(old), held
		b.Own = slices.DeleteFunc(b.Own, func(id api.Commit) bool {
			return slices.ContainsFunc(b.Others, func(top api.Commit) bool { return s.Graph.Contains(top, id) })
		})
	}
	for name, commits := range held {
		held[name] = s.Graph.Tops(commits)
	}
	// Whether commits that have landed do any harm takes a merge to tell, which only the subject gets.
	if len(old) > 0 && (!b.Harmless || b == s.Subject) {
		b.Stale = "commits that " + text.List(slices.Sorted(maps.Values(left)), 3)
	}
	// A merge that was committed by hand may hold work, and one that git or a sync made cannot.
	b.Empty = !slices.ContainsFunc(b.Own, s.Graph.IsPlain) && !slices.ContainsFunc(b.Own, func(id api.Commit) bool {
		return slices.Contains(s.Made, Made{Branch: b.Ref, Tip: id})
	})
}

// reportStacks keeps on the server what the web app shows, and which heads to remember once they are rewritten.
func (s *State) reportStacks() {
	for _, b := range s.Branches {
		for _, name := range b.Parents {
			for _, head := range b.Held[name] {
				s.NoteBuiltOn(api.Side{Ref: name, Commit: head})
			}
		}
		if b.Fate != Open || !s.Graph.Has(b.Commit) || s.bases[b.Base].behind != "" || s.fork() {
			continue
		}
		r := b.Record
		note := api.BranchNote{Branch: b.Ref, Stack: api.Stack{Parents: s.directParents(b)}}
		if b.Stale != "" && !b.Harmless {
			note.Stack.StaleAt = b.Commit
		}
		if !r.BaseFixed {
			note.Base = s.OwnBase(r)
		}
		if b == s.Subject && s.Asked.Base != "" {
			continue
		}
		if !slices.Equal(note.Stack.Parents, r.Stack.Parents) || note.Stack.StaleAt != r.Stack.StaleAt ||
			!r.BaseFixed && note.Base != r.Base {
			s.Report.Notes = append(s.Report.Notes, note)
		}
	}
}

// NoteBuiltOn has the server remember that a head of a branch is, or is about to be, in another.
func (s *State) NoteBuiltOn(side api.Side) {
	if b := s.Find(side.Ref); b != nil && !slices.Contains(b.Record.BuiltOn, side.Commit) {
		b.Record.BuiltOn = append(slices.Clip(b.Record.BuiltOn), side.Commit)
		s.Report.BuiltOn = append(s.Report.BuiltOn, side)
	}
}

// WorkedUnder reports whether the subject's reflog shows a commit since one of its claims was made.
func (s *State) WorkedUnder(id api.ClaimID) bool {
	slot := slices.IndexFunc(s.Subject.Claims, func(c api.BranchClaim) bool { return c.ID == id })
	worked := false
	for _, made := range s.Made {
		if made.Branch != s.Subject.Ref {
			continue
		} else if slot >= 0 && made.Tip == s.Subject.Claims[slot].Start {
			return worked
		}
		worked = worked || made.Onto == "" && !made.Received
	}
	return false
}

// directParents leaves out those that another parent stands on, so that a stack's record grows with its height only.
func (s *State) directParents(b *Branch) (direct []string) {
	below := map[string]bool{}
	for _, name := range slices.Backward(b.Parents) {
		if !below[name] && len(direct) < api.MaxListedClaims {
			direct = append(direct, name)
			for _, lower := range s.Find(name).Parents {
				below[lower] = true
			}
		}
	}
	return direct
}
