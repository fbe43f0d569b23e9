package loop

import (
	"slices"
	"strings"
)

// ownTip returns the newest n commits of a branch if all are its own unlanded work, and of its turn if it has one.
func (g *game) ownTip(p *player, n int) (tip []*work) {
	for _, c := range g.log(p.place, "-2", "--first-parent") {
		w := g.workCalled(c.subject)
		if w == nil || w.owner != p || w.fate != unlanded || p.turn != nil && w.turn != p.turn {
			break
		}
		tip = append(tip, w)
	}
	if len(tip) < n {
		return nil
	}
	return tip[:n]
}

// byHand rewrites some branch that allows it. In a worktree, Overlane is not told.
func (g *game) byHand(rewrite func(*player) bool) bool {
	return g.anyOf(g.players, func(p *player) bool {
		if !rewrite(p) {
			return false
		}
		if g.inClones && p.turn == nil {
			g.push(p, g.overlane(p.place, "status").Next)
		}
		return true
	})
}

// amendContent is a turn whose edit goes into the branch's last commit, under the same message.
func (g *game) amendContent() bool {
	return g.anyOf(g.finished(), func(p *player) bool {
		tip := g.ownTip(p, 1)
		if tip == nil {
			return false
		}
		h := holding{pick(g.world, tip[0].files...), wholeFile}
		if !g.isFree(h) {
			return false
		}
		g.begin(p, []holding{h})
		did := g.edit(p, h, "add", "replace")
		// The hand-off may have put a later turn on top.
		if g.log(p.place, "-1")[0].subject == tip[0].subject {
			g.note("%s:   %s (amending %s)", p.name, did, tip[0].subject)
			g.git(p.place, "add", "-A")
			g.git(p.place, "commit", "-q", "--amend", "--no-edit")
		} else {
			g.commitEdits(p, did, h.name)
		}
		g.finishOrStay(p)
		return true
	})
}

func (g *game) reword() bool {
	return g.byHand(func(p *player) bool {
		tip := g.ownTip(p, 1)
		if tip == nil {
			return false
		}
		w := g.newWork(p, tip[0].files...)
		tip[0].fate = replaced
		g.note("%s: rewords %s as %s", p.name, tip[0].subject, w.subject)
		g.git(p.place, "commit", "-q", "--amend", "-m", w.subject)
		return true
	})
}

func (g *game) reorder() bool {
	return g.byHand(func(p *player) bool {
		tip := g.ownTip(p, 2)
		if tip == nil || slices.ContainsFunc(tip[0].files, func(name string) bool {
			return slices.Contains(tip[1].files, name)
		}) {
			return false
		}
		g.note("%s: puts %s before %s", p.name, tip[0].subject, tip[1].subject)
		head := g.git(p.place, "rev-parse", "HEAD")
		g.git(p.place, "reset", "-q", "--hard", "HEAD~2")
		g.git(p.place, "cherry-pick", head, head+"~")
		return true
	})
}

func (g *game) split() bool {
	return g.byHand(func(p *player) bool {
		tip := g.ownTip(p, 1)
		if tip == nil {
			return false
		}
		changed := strings.Fields(g.git(p.place, "diff", "--name-only", "--no-renames", "HEAD~", "HEAD"))
		if len(changed) < 2 {
			return false
		}
		tip[0].fate = replaced
		g.note("%s: splits %s", p.name, tip[0].subject)
		g.git(p.place, "reset", "-q", "HEAD~")
		for _, name := range changed {
			w := g.newWork(p, tip[0].files...)
			g.note("%s:   %s (%s)", p.name, name, w.subject)
			g.git(p.place, "add", "-A", name)
			g.git(p.place, "commit", "-qm", w.subject)
		}
		return true
	})
}

// fold squashes the last two commits, under the first one's message or a new one.
func (g *game) fold() bool {
	return g.byHand(func(p *player) bool {
		tip := g.ownTip(p, 2)
		if tip == nil || g.git(p.place, "diff", "--name-only", "HEAD~2", "HEAD") == "" {
			return false
		}
		w := tip[1]
		tip[0].fate, w.files = replaced, slices.Concat(w.files, tip[0].files)
		g.git(p.place, "reset", "-q", "--soft", "HEAD~")
		args := []string{"commit", "-q", "--amend", "--no-edit"}
		if g.IntN(2) == 0 {
			w.fate = replaced
			w = g.newWork(p, w.files...)
			args = append(args, "-m", w.subject)
		}
		g.note("%s: squashes %s and %s as %s", p.name, tip[1].subject, tip[0].subject, w.subject)
		g.git(p.place, args...)
		return true
	})
}

func (g *game) rebaseByHand() bool { return g.catchUpByHand("rebase") }

func (g *game) mergeByHand() bool { return g.catchUpByHand("merge") }

// catchUpByHand gives up at a conflict. It also does when git, which cannot know what a squash has landed, drops a
// commit of the branch's own: that work is then gone by the user's hand.
func (g *game) catchUpByHand(verb string) bool {
	return g.byHand(func(p *player) bool {
		g.fetch(p.place)
		if g.try(p.place, "git", "merge-base", "--is-ancestor", g.base, "HEAD").code == 0 {
			return false
		}
		head := g.git(p.place, "rev-parse", "HEAD")
		if tried := g.try(p.place, "git", verb, "-q", g.base); tried.code != 0 {
			g.git(p.place, verb, "--abort")
			return false
		} else if strings.Contains(tried.stdout, "CONFLICT") {
			// git has announced one, and committed it all the same.
			g.git(p.place, "reset", "-q", "--hard", head)
			return false
		}
		kept := g.log(p.place, g.base+"..HEAD")
		for _, w := range g.works {
			if w.owner == p && w.fate == unlanded &&
				!slices.ContainsFunc(kept, func(c logEntry) bool { return c.subject == w.subject }) {
				g.git(p.place, "reset", "-q", "--hard", head)
				return false
			}
		}
		g.note("%s: git %s %s", p.name, verb, g.base)
		return true
	})
}
