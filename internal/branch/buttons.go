package branch

import (
	"cmp"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
)

// This file finds work that reached a base without Overlane: by a forge's button, or by hand.

// suspect is a head whose work may be in the new commits of its base.
type suspect struct {
	*Branch
	history History
	news    map[api.Commit]bool
}

// findLandings searches a base's new commits, the oldest first, for the work of its branches.
func (s *State) findLandings(base *base) {
	var suspects []suspect
	var news []api.Commit
	for _, b := range s.Branches {
		if b.Base != base.Ref || len(b.news) == 0 {
			continue
		}
		searched := setOf(b.searched())
		suspects = append(suspects, suspect{b, b.History, searched})
		if b.moved && len(b.last.Commits) > 0 {
			// A rebase by hand drops what has landed, so it is looked for as it was before.
			had := setOf(b.last.Commits)
			earlier := readHistory(s.Repo, b.last.Head, func(id api.Commit) bool { return !had[id] })
			suspects = append(suspects, suspect{b, earlier, searched})
		}
	}
	longestFirst := func(a, b []api.Commit) int { return len(b) - len(a) }
	for _, since := range slices.SortedFunc(maps.Values(base.news), longestFirst) {
		listed := setOf(news)
		news = append(news, slices.DeleteFunc(slices.Clone(since[max(0, len(since)-MostCommits):]),
			func(id api.Commit) bool { return listed[id] })...)
	}
	broughtBy := s.bringers(base.Commit, news)
	var unexplained []*Commit
	for _, id := range news {
		if c := s.Repo.Commit(id); len(s.marks[id].Revisions) > 0 {
			s.Land(base.Ref, []api.Commit{id}, broughtBy[id])
		} else if c != nil && len(c.Parents) == 1 {
			unexplained = append(unexplained, c)
		}
	}
	unexplained = slices.DeleteFunc(unexplained, func(c *Commit) bool {
		return !slices.ContainsFunc(suspects, func(sus suspect) bool {
			return sus.news[c.ID] && slices.ContainsFunc(sus.history.Commits,
				func(own *Commit) bool { return s.mayHold(sus, c, own.ID) })
		})
	})
	if len(unexplained) == 0 {
		return
	}
	var asked []api.Commit
	for _, sus := range suspects {
		asked = append(asked, s.unlanded(sus.Branch, sus.history)...)
	}
	edits := s.Repo.Edits(slices.DeleteFunc(append(asked, idsOf(unexplained)...),
		func(id api.Commit) bool { return s.Repo.Commit(id).isMerge() }))
	for i, c := range unexplained {
		var revisions []api.Revision
		holder, commits := s.explain(c, suspects, edits, i >= len(unexplained)-mostRenamesFollowed)
		if holder == nil {
			holder, commits = s.explainInPart(c, suspects, edits)
		}
		for _, id := range commits {
			revisions = append(revisions, s.marks[id].Revisions...)
		}
		if holder != nil {
			mark := api.Mark{Commit: c.ID, Revisions: revisions}
			s.mark(holder, mark, "of %s is the work of %s", base.Ref, holder.Ref)
			s.Land(base.Ref, commits, broughtBy[c.ID])
		}
	}
}

// bringers maps each of a base's new commits to the commit of its main line that brought it.
func (s *State) bringers(tip api.Commit, news []api.Commit) map[api.Commit]api.Commit {
	isNew, broughtBy := setOf(news), map[api.Commit]api.Commit{}
	var line []api.Commit
	for id := tip; isNew[id]; id = cmp.Or(s.Repo.Commit(id).Parents...) {
		line = append(line, id)
	}
	for _, top := range slices.Backward(line) {
		for todo := []api.Commit{top}; len(todo) > 0; todo = todo[1:] {
			if id := todo[0]; isNew[id] && broughtBy[id] == "" {
				broughtBy[id], todo = top, append(todo, s.Repo.Commit(id).Parents...)
			}
		}
	}
	for _, id := range news {
		broughtBy[id] = cmp.Or(broughtBy[id], id)
	}
	return broughtBy
}

// mayHold reports whether a commit of the base can be the landing of a branch's commit. New work that only repeats an
// older commit of the base must not pass for landed.
func (s *State) mayHold(sus suspect, c *Commit, own api.Commit) bool {
	_, seenFirst := s.newKeys[own]
	return sus.news[c.ID] && !sus.history.Has(c.ID) &&
		(!seenFirst || c.Time > s.Repo.Commit(own).Time || c.ID == s.BaseTip(sus.Base))
}

// A commit that changes other files than a branch did may still be its squash, if the base had renamed them. That
// takes a merge to tell, so it is tried only for the newest few.
const mostRenamesFollowed = 8

// explain finds the commits whose work a commit of the base is: one that it is a copy of, or those that give its very
// tree when they are applied to its parent. Of several answers it takes the one that involves the fewest branches.
func (s *State) explain(
	c *Commit, suspects []suspect, edits map[api.Commit]Edit, followRenames bool,
) (holder *Branch, best []api.Commit) {
	changed, fewest := edits[c.ID].Files, 0
	for _, sus := range suspects {
		commits := s.unlanded(sus.Branch, sus.history)
		for _, id := range commits {
			if s.marks[id].Revisions[0].Key == c.Stamp+"-"+edits[c.ID].Digest && s.mayHold(sus, c, id) {
				return sus.Branch, []api.Commit{id}
			}
		}
		for end := len(commits); end > 0 && len(changed) > 0; end-- {
			work := commits[:end]
			if !s.mayEndAt(sus, commits, end) || !s.mayHold(sus, c, work[end-1]) {
				continue
			}
			files, branches, merged := map[string]bool{}, map[string]bool{}, false
			for _, id := range work {
				branches[s.changeOf(id).Branch], merged = true, merged || s.Repo.Commit(id).isMerge()
				for _, name := range edits[id].Files {
					files[name] = true
				}
			}
			alike := merged || allIn(files, changed) ||
				followRenames && end == len(commits) && len(changed) == len(files)
			if alike && (holder == nil || len(branches) < fewest) &&
				s.Repo.Apply(c.Parents[0], s.Spans(sus.history, work)) == c.Tree {
				holder, best, fewest = sus.Branch, work, len(branches)
			}
		}
	}
	return holder, best
}

// explainInPart finds the branches whose whole work a commit has, to the letter, beside changes to other files.
func (s *State) explainInPart(
	c *Commit, suspects []suspect, edits map[api.Commit]Edit,
) (holder *Branch, all []api.Commit) {
	changed, parent := setOf(edits[c.ID].Files), s.Repo.Commit(c.Parents[0])
	elsewhere := func(id api.Commit) bool { return !allIn(changed, edits[id].Files) }
	for _, sus := range suspects {
		work := s.unlanded(sus.Branch, sus.history)
		if len(work) == 0 || parent == nil || !s.mayHold(sus, c, work[len(work)-1]) ||
			slices.ContainsFunc(work, elsewhere) {
			continue
		}
		if alone := s.Repo.Apply(parent.ID, s.Spans(sus.history, work)); alone != "" && alone != parent.Tree {
			own, rest := setOf(s.Repo.Differ(parent.Tree, alone)), s.Repo.Differ(alone, c.Tree)
			if len(own) > 0 && len(rest) > 0 &&
				!slices.ContainsFunc(rest, func(name string) bool { return own[name] }) {
				holder, all = sus.Branch, append(all, work...)
			}
		}
	}
	return holder, all
}

// mayEndAt reports whether a squash may have ended after so many of a branch's commits: at a head that it has had.
func (s *State) mayEndAt(sus suspect, commits []api.Commit, end int) bool {
	if end == len(commits) {
		return true
	}
	id, last, next := commits[end-1], s.changeOf(commits[end-1]), s.changeOf(commits[end])
	if owner := s.Find(last.Branch); owner != sus.Branch && owner != nil && owner.Fate == Open && owner.Unread == "" {
		return false
	}
	return last.Branch != next.Branch || last.Finished != next.Finished || id == sus.Record.Pushed ||
		slices.ContainsFunc(sus.Claims, func(c api.BranchClaim) bool { return c.Head == id })
}
