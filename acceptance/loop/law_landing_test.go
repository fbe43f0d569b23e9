package loop

import (
	"slices"
	"strings"
)

// landing is one move of the base, and the files of the work in it.
type landing struct {
	from, to string
	files    []string
}

// moveBase runs what lands some work and returns that work's files, and then judges the base.
func (g *game) moveBase(land func() (files []string)) {
	from := g.git(g.home, "rev-parse", "main")
	files := land()
	if to := g.git(g.home, "rev-parse", "main"); to != from {
		g.lastLanding = &landing{from, to, files}
	}
	g.judgeBase()
}

func (g *game) fileAt(commit, name string) text {
	return text(g.try(g.home, "git", "show", commit+":"+name).stdout)
}

// judgeBase holds each file whose work has all landed to the one checkout.
func (g *game) judgeBase() {
	for _, name := range gameFiles {
		if g.hasUnlandedWork(name) {
			continue
		}
		if got := g.fileAt("main", name); got != g.files[name] {
			g.fault("the base has %s as %s, want %s", name, got.brief(), g.files[name].brief())
		}
	}
	if fault := g.faultInHistory(g.log(g.home, "main")); fault != "" {
		g.fault("%s", fault)
	}
}

// land runs the lander. Unless it refuses something, the expected branches have nothing left to land afterwards.
func (g *game) land(expected []*player, which ...string) {
	method := pick(g.world, slices.DeleteFunc([]string{"merge", "squash", "rebase"}, func(method string) bool {
		return !allowed(method)
	})...)
	args := slices.Concat([]string{"claim", "land", "--method", method}, which)
	if g.inClones {
		args = append(args, "--push")
	}
	g.note("main: lands %s by %s", strings.Join(which, " "), method)
	g.moveBase(func() (files []string) {
		result, as := g.overlane(g.main, args...), whole
		if method == "squash" {
			as = squashed
		}
		g.note("main:   landed %v, refused %v", result.Landed, result.Refused)
		for _, landed := range result.Landed {
			p := g.players[slices.IndexFunc(g.players, func(p *player) bool { return p.name == landed.Branch })]
			if p.turn != nil {
				g.fault("%s landed while it was at work", p.name)
			}
			files = append(files, g.settle(p, as)...)
		}
		if len(result.Refused) == 0 {
			for _, p := range expected {
				// Work that adds up to no change need not be listed.
				files = append(files, g.settle(p, squashed)...)
			}
		}
		return files
	})
}

func (g *game) landOne() bool {
	return g.anyOf(g.finished(), func(p *player) bool {
		g.land([]*player{p}, "--branch", p.name)
		return true
	})
}

func (g *game) landAll() bool {
	if len(g.atWork()) > 0 {
		g.land(nil, "--all")
	} else {
		g.land(g.players, "--all")
	}
	return true
}

// onBase changes the base with plain git, and tells nobody.
func (g *game) onBase(change func()) {
	if g.inClones {
		g.git(g.main, "pull", "-q", "--ff-only")
	}
	change()
	if g.inClones {
		g.git(g.main, "push", "-q", "origin", "main")
	}
}

// standsAlone says whether a branch has unlanded work of its own, and of nobody else.
func (g *game) standsAlone(p *player, commits []logEntry) (alone bool) {
	for _, c := range commits {
		if w := g.workCalled(c.subject); w != nil && w.fate == unlanded {
			if alone = w.owner == p; !alone {
				break
			}
		}
	}
	return alone
}

// button is a forge's, on a synced branch that stands on the base alone. A forge rebases no merges.
func (g *game) button(name string, as fate, press func(head, title string)) bool {
	return g.anyOf(g.finished(), func(p *player) bool {
		if !g.standsAlone(p, g.log(p.place, g.base+"..HEAD")) {
			return false
		}
		g.note("%s: syncs", p.name)
		g.sync(p)
		commits := g.log(p.place, g.base+"..HEAD")
		hasMerges := slices.ContainsFunc(commits, func(c logEntry) bool { return c.isMerge })
		if !g.standsAlone(p, commits) || hasMerges && name == "rebase" ||
			g.git(p.place, "diff", "--name-only", g.base, "HEAD") == "" {
			return false
		}
		for _, c := range commits {
			g.pressedIn[c.hash] = g.pressedIn[c.hash] || hasMerges && name == "merge"
		}
		g.note("forge: %s button on %s", name, p.name)
		g.moveBase(func() []string {
			g.onBase(func() { press(commits[0].hash, "Pull request of "+p.name) })
			return g.settle(p, as)
		})
		return true
	})
}

func (g *game) squashButton() bool {
	return g.button("squash", squashed, func(head, title string) {
		g.git(g.main, "merge", "-q", "--squash", head)
		g.git(g.main, "commit", "-qm", title)
	})
}

func (g *game) mergeButton() bool {
	return g.button(
		"merge",
		whole,
		func(head, title string) { g.git(g.main, "merge", "-q", "--no-ff", "-m", title, head) },
	)
}

func (g *game) rebaseButton() bool {
	return g.button("rebase", whole, func(head, _ string) {
		// Another committer makes other commits, even within the same second.
		if r := g.try(g.main, "env", "GIT_COMMITTER_NAME=forge", "git", "cherry-pick", "main.."+head); r.code != 0 {
			g.fault("%s", r.describe("forge", "git cherry-pick"))
		}
	})
}

// revertLastLanding takes back files that nobody holds or has unlanded work on.
func (g *game) revertLastLanding() bool {
	last := g.lastLanding
	if last == nil || slices.ContainsFunc(last.files, func(name string) bool {
		return g.hasUnlandedWork(name) || !g.isFree(holding{name, wholeFile})
	}) {
		return false
	}
	g.lastLanding = nil
	g.note("main: reverts the last landing")
	g.onBase(func() {
		for _, c := range g.log(g.main, "--first-parent", last.from+".."+last.to) {
			if g.git(g.main, "diff", "--name-only", c.hash+"~", c.hash) != "" {
				g.git(g.main, "revert", "--no-edit", "--mainline", "1", c.hash)
			}
		}
	})
	for _, name := range gameFiles {
		if then := g.fileAt(last.from, name); slices.Contains(last.files, name) && then != g.files[name] {
			g.set(name, then)
		}
	}
	g.judgeBase()
	return true
}
