package branch

import (
	"slices"

	"github.com/overlane/overlane/api"
)

// Want is further work for a sync to bring in: a branch's finished changes, or all that it has.
type Want struct {
	Branch *Branch
	All    bool
}

// SyncPlan says how to rebuild a branch: from Start, with each of Runs applied in turn.
type SyncPlan struct {
	// Current says that there is nothing to do.
	Current bool
	// Start is the base's tip, or a commit on top of it that has some of the wanted work already.
	Start api.Commit
	// Shared is the commits between the two.
	Shared []api.Commit
	// Runs ends with the branch's own commits, apart from those that others' work was made on.
	Runs []Run
	// BroughtIn is the base and the branches of which it lacks something. Of a stack it names the top.
	BroughtIn []api.Side
	// ByHand is one of its own merges, which a rebase would drop along with what was done in it.
	ByHand api.Commit
}

// Finished returns the own commits of a branch that others may build on.
func (s *State) Finished(b *Branch) []api.Commit {
	end := 0
	for i, id := range b.Own {
		if s.changeOf(id).Finished && !b.Record.Withdrawn {
			end = i + 1
		}
	}
	return b.Own[:end]
}

// HasNewWork reports whether a branch has committed anything since it was last called done.
func (s *State) HasNewWork(b *Branch) bool { return len(s.Finished(b)) < len(b.Own) }

// wanted says how many of each other branch's own commits a branch is to have.
func (s *State) wanted(me *Branch, further []Want) map[*Branch]int {
	place := map[api.ChangeID]int{}
	for _, b := range s.Branches {
		for i, id := range b.Own {
			for _, r := range s.marks[id].Revisions {
				if s.changes[r.Change].Branch == b.Ref {
					place[r.Change] = i + 1
				}
			}
		}
	}
	counts, scanned := map[*Branch]int{}, map[*Branch]int{}
	var want func(b *Branch, count int)
	// Whoever has some of a branch's work also gets its later commits, short of those that were made on its own.
	follow := func(holder *Branch, upTo api.Commit) {
		for _, c := range holder.Commits[scanned[holder]:] {
			scanned[holder]++
			// A commit that a merge has replaced by a copy still shows what was made on it.
			change := s.changeOf(c.ID)
			if change != nil && !s.takenBack(holder, c.ID) && s.landedIn(holder, c.ID) == "" {
				if owner := s.Find(change.Branch); owner != holder && slices.Contains(holder.standsOn, owner) {
					want(owner, max(place[change.ID], s.laterWork(owner, change, me)))
				}
			}
			if c.ID == upTo {
				break
			}
		}
	}
	var todo []*Branch
	want = func(b *Branch, count int) {
		if b != me && count > counts[b] {
			counts[b], todo = count, append(todo, b)
		}
	}
	follow(me, me.Commit)
	for _, w := range further {
		if w.All {
			want(w.Branch, len(w.Branch.Own))
		} else {
			want(w.Branch, len(s.Finished(w.Branch)))
		}
	}
	for followed := map[*Branch]int{}; len(todo) > 0; todo = todo[1:] {
		if b := todo[0]; followed[b] < counts[b] {
			followed[b] = counts[b]
			follow(b, b.Own[counts[b]-1])
		}
	}
	return counts
}

// laterWork counts the own commits of a parent that a branch follows unasked, given a change of it that it holds.
func (s *State) laterWork(parent *Branch, held *api.Change, me *Branch) int {
	offered := s.Finished(parent)
	if !held.Finished && !parent.Unfinished() {
		offered = parent.Own
	}
	if !slices.Contains(parent.standsOn, me) {
		return len(offered)
	}
	count := 0
	for _, c := range parent.Commits {
		if change := s.changeOf(c.ID); change != nil && change.Branch == me.Ref && s.landedIn(me, c.ID) == "" {
			break
		} else if count < len(offered) && offered[count] == c.ID {
			count++
		}
	}
	return count
}

// PlanSync plans for a branch's base and parents, and for some further work: that of a hand-off, or of branches
// that it conflicts with.
func (s *State) PlanSync(me *Branch, further []Want) (plan SyncPlan) {
	tip, counts := s.BaseTip(me.Base), s.wanted(me, further)
	pending, wanted := map[*Branch][]api.Commit{}, map[revision]bool{}
	add := func(b *Branch, id api.Commit) {
		if first := identify(s.marks[id].Revisions[0]); !wanted[first] {
			pending[b] = append(pending[b], id)
		}
		for _, r := range s.marks[id].Revisions {
			wanted[identify(r)] = true
		}
	}
	if !me.Has(tip) {
		plan.BroughtIn = []api.Side{{Ref: me.Base, Commit: tip}}
	}
	var lacking []*Branch
	for _, b := range s.Branches {
		for _, id := range b.Own[:counts[b]] {
			add(b, id)
		}
		if slices.ContainsFunc(pending[b], func(id api.Commit) bool { return s.Lacks(me, id) }) {
			lacking = append(lacking, b)
		}
	}
	for _, b := range tops(lacking) {
		plan.BroughtIn = append(plan.BroughtIn, api.Side{Ref: b.Ref, Commit: b.Own[counts[b]-1]})
	}
	// What it holds of a branch that is out of sight stays with its own commits.
	for _, id := range s.alive(me) {
		add(me, id)
	}
	if slot := slices.IndexFunc(me.Own, func(id api.Commit) bool { return s.Repo.Commit(id).isMerge() }); slot >= 0 {
		plan.ByHand = me.Own[slot]
	}
	plan.Start = tip
	for _, b := range s.Branches {
		if shared := s.sharable(b, me, wanted); (counts[b] > 0 || b == me) &&
			(len(shared) > len(plan.Shared) || len(shared) == len(plan.Shared) && len(shared) > 0 && b != me) {
			plan.Shared, plan.Start = shared, shared[len(shared)-1]
		}
	}
	started := map[revision]bool{}
	for _, id := range plan.Shared {
		for _, r := range s.marks[id].Revisions {
			started[identify(r)] = true
		}
	}
	isStarted := func(id api.Commit) bool { return started[identify(s.marks[id].Revisions[0])] }
	for b, commits := range pending {
		pending[b] = slices.DeleteFunc(commits, isStarted)
	}
	plan.Runs = s.inOrder(pending, me)
	// A copy gives way to the commit itself, which lets a plain git merge of the two branches succeed.
	linear := !slices.ContainsFunc(me.Commits, (*Commit).isMerge)
	plan.Current = len(plan.BroughtIn)+len(me.Old) == 0 && (me.Has(plan.Start) || !linear)
	return plan
}

// tops leaves out the branches that another of them stands on.
func tops(branches []*Branch) []*Branch {
	below := map[string]bool{}
	for _, b := range branches {
		for _, name := range b.Parents {
			below[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(branches), func(b *Branch) bool { return below[b.Ref] })
}

// sharable returns the first commits of a branch, as far as another can be rebuilt on those very commits.
func (s *State) sharable(b, me *Branch, wanted map[revision]bool) (shared []api.Commit) {
	tip := s.BaseTip(me.Base)
	if !slices.Contains(b.Forks, tip) {
		return nil
	}
	loose, onTip, own := map[api.Commit]bool{}, false, setOf(me.Own)
	for i, c := range b.Commits {
		change := s.changeOf(c.ID)
		if b.void[c.ID] || !s.Reusable(me, c.ID) ||
			change != nil && change.Branch == me.Ref && (b == me || !own[c.ID]) ||
			slices.ContainsFunc(s.marks[c.ID].Revisions, func(r api.Revision) bool { return !wanted[identify(r)] }) {
			break
		}
		for _, parent := range c.Parents {
			delete(loose, parent)
			onTip = onTip || parent == tip
		}
		if loose[c.ID] = true; len(loose) == 1 && onTip && change != nil {
			shared = idsOf(b.Commits[:i+1])
		}
	}
	return shared
}

// Reusable reports whether a commit would have its effect if a branch were put on it.
func (s *State) Reusable(b *Branch, id api.Commit) bool { return !s.marks[id].WasBase && !b.void[id] }

// ByMerge turns a plan into one for merging. The runs that it returns make the commit to merge, and the branch's other
// commits have to be left behind when that is done.
func (s *State) ByMerge(me *Branch, plan SyncPlan) (runs []Run, behind []api.Commit) {
	var tail []api.Commit
	if runs = plan.Runs; len(runs) > 0 && runs[len(runs)-1].Branch == me {
		runs, tail = slices.Clone(runs[:len(runs)-1]), runs[len(runs)-1].Commits
	}
	for moved := 0; ; moved++ {
		if span, ok := me.span(me.Commit, setOf(tail[moved:]), s.hasWork); ok && moved > 0 {
			return append(runs, Run{me, tail[:moved]}), span.Behind
		} else if ok {
			return runs, span.Behind
		}
	}
}

// DirectMerge is for work that conflicts before any of the branch's own is applied. It chooses one real commit to
// merge, the base's tip or else the last of a run, and what to leave behind for that.
func (s *State) DirectMerge(me *Branch, stuck Run) (target api.Commit, behind []api.Commit) {
	theirs := &Branch{}
	if target = s.BaseTip(me.Base); me.Has(target) {
		target, theirs = stuck.Commits[len(stuck.Commits)-1], stuck.Branch
	}
	kept := map[api.Commit]bool{}
	for _, id := range slices.Concat(me.Own, me.Borrowed) {
		kept[id] = s.Lacks(theirs, id)
	}
	span, _ := me.span(me.Commit, kept, func(*Commit) bool { return false })
	return target, span.Behind
}

// Without leaves out of some wants a branch, and those that stand on it.
func Without(wants []Want, b *Branch) []Want {
	return slices.DeleteFunc(slices.Clone(wants), func(w Want) bool {
		return w.Branch == b || slices.Contains(w.Branch.Parents, b.Ref) || slices.Contains(w.Branch.With, b.Ref)
	})
}

// SyncsUnasked reports whether a sync of all branches may move one: it is finished, and this clone's own.
func (s *State) SyncsUnasked(b *Branch) bool {
	return b.Fate == Open && b.IsDone() && b.Unread == "" && b.Unpulled == "" && s.Local[b.Ref] == b.Commit &&
		s.Holds(b.Record)
}

// NotCopied returns those of some commits that a head has lost, with no copy, in a rebase from another.
func NotCopied(repo Repository, commits []api.Commit, from, head api.Commit) []api.Commit {
	left := slices.DeleteFunc(slices.Clone(commits), func(id api.Commit) bool { return repo.Commit(id) == nil })
	for _, made := range slices.Backward(repo.Since([]api.Commit{head}, from)) {
		isOriginal := func(id api.Commit) bool { return repo.Commit(id).Stamp == repo.Commit(made).Stamp }
		if slot := slices.IndexFunc(left, isOriginal); slot >= 0 {
			left = slices.Delete(left, slot, slot+1)
		}
	}
	return slices.DeleteFunc(left, func(id api.Commit) bool { return repo.Contains(head, id) })
}
