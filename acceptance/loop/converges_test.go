package loop

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

// The names need quoting on purpose.
var hotFiles = []string{"CHANGES", "it's $hot; really", "routes"}

const (
	agentsPerRun = 4
	// stepsPerAgent bounds the steps that are not waiting, and turnsPerAgent all of them.
	stepsPerAgent = 45
	turnsPerAgent = 150
)

// Meanwhile a forge lands branches by merge, squash and rebase, and agents amend and abandon theirs.
// Every second seed has a clone for each agent, and the rest a worktree.
func TestFollowingNextLandsEveryBranch(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(w *world) {
		for _, name := range hotFiles {
			w.main.write(name, "start\n")
		}
		w.main.commit("start")
		f := forge{world: w, remote: w.seed%2 == 0}
		if f.remote {
			w.publish()
		}
		agents := make([]*agent, agentsPerRun)
		for i := range agents {
			agents[i] = f.newAgent(i)
		}
		steps, mishaps := 0, 2
		for turn := 0; ; turn++ {
			working := slices.DeleteFunc(slices.Clone(agents), func(a *agent) bool { return a.landed || a.abandoned })
			if len(working) == 0 {
				break
			} else if steps > stepsPerAgent*len(agents) || turn > turnsPerAgent*len(agents) {
				w.Fatalf("%d branches have not landed after %d steps and %d turns", len(working), steps, turn)
			}
			a := pick(w, working...)
			settled := a.edited && !strings.Contains(a.next, " sync")
			switch roll := w.IntN(100); {
			case settled && mishaps > 0 && roll < 6:
				mishaps--
				f.amend(a)
			case settled && mishaps > 0 && roll < 9:
				mishaps--
				f.abandon(a)
			case settled && roll < 50 && f.finished(a):
				f.land(a)
			case a.waits() && roll < 80:
			case a.waits():
				a.step("1ms")
			default:
				a.step("")
				steps++
			}
		}
		if f.remote {
			w.main.must("git pull -q --ff-only")
		}
		expectEdits(w.main, agents, hotFiles)
	})
}

// forge is everything that happens to a branch apart from its agent's steps.
type forge struct {
	*world
	remote bool
}

func (f forge) newAgent(i int) *agent {
	a := &agent{
		branch: fmt.Sprintf("fix/it's$%d;&", i),
		flags:  " --agent " + quote(fmt.Sprintf("bot %d's", i)),
		edits:  map[string]string{},
	}
	for _, file := range f.Perm(len(hotFiles))[:1+f.IntN(2)] {
		a.edits[hotFiles[file]] = fmt.Sprintf("edit %d of agent %d", file, i)
		a.claim += " " + quote(hotFiles[file])
	}
	// Shared claims keep nobody out, so these edits meet only as conflicts.
	a.claim += pick(f.world, "", " --mode shared", " --mode shared")
	name := fmt.Sprint("agent", i)
	if f.remote {
		f.clone(name).must("git switch -q -c " + quote(a.branch))
	} else {
		f.main.must(fmt.Sprintf("git worktree add -q -b %s ../%s", quote(a.branch), name))
	}
	a.start(f.at(name))
	return a
}

func (f forge) finished(a *agent) bool {
	return (a.waits() || a.next == "" || strings.Contains(a.next, " land")) && len(a.claims("")) == 0
}

func (a *agent) claims(flags string) []api.Claim {
	return ask[api.ClaimList](a.place, "overlane claim list --mine"+flags+a.flags, 0).Claims
}

// amend rewords the agent's last edit, unless that has landed.
func (f forge) amend(a *agent) {
	last := a.must("git log -1 --format=%s")
	for name, line := range a.edits {
		if line == last && !f.hasLanded(a) {
			a.edits[name] += ", amended"
			a.write(name, strings.Replace(a.read(name), line+"\n", a.edits[name]+"\n", 1))
			a.must("git commit -q -a --amend -m " + quote(a.edits[name]))
			if a.next = ""; f.remote {
				a.must("git push -q --force origin HEAD")
				a.follow("overlane claim conflicts --fetch" + a.flags)
			}
		}
	}
}

func (f forge) hasLanded(a *agent) bool {
	return f.main.succeeds(fmt.Sprintf("git grep -q 'of agent %s' main", strings.TrimPrefix(a.name, "agent")))
}

// abandon gives the work up in either of the two ways: by a release, or by deleting the branch.
func (f forge) abandon(a *agent) {
	if f.hasLanded(a) {
		return
	}
	a.abandoned = true
	a.must("overlane claim release --claim " + string(a.claims(" --all")[0].ID) + a.flags)
	if f.IntN(2) == 0 {
		f.deleteBranch(a)
	}
}

func (f forge) deleteBranch(a *agent) {
	a.must("git switch -q --detach && git branch -q -D " + quote(a.branch))
	if f.remote {
		a.run("git push -q origin :" + quote(a.branch))
	}
}

// land merges a branch as a forge with the gate as a required check would.
func (f forge) land(a *agent) {
	branch := " --branch " + quote(a.branch)
	if f.remote {
		if !a.succeeds("git diff --quiet HEAD " + quote("origin/"+a.branch)) {
			return
		}
		branch += " --fetch"
	}
	verdict := ask[api.Readiness](f.main, "overlane claim readiness --peers ahead --timeout 1ms"+branch, 0, 5, 6)
	if !verdict.Ready || len(verdict.StackedOn) > 0 || verdict.LandedIn != "" {
		return
	}
	head := string(verdict.Branch.Commit)
	switch method := f.IntN(3); {
	case method == 0:
		f.main.must("git merge -q --squash " + head + " && git commit -q --allow-empty -m squashed")
	case method == 1 && f.main.succeeds("git switch -q --detach "+head+" && git rebase -q main"):
		f.main.must("git switch -q -C main")
	default:
		f.main.must("git rebase --abort 2>/dev/null; git switch -q main && git merge -q --no-edit " + head)
	}
	if f.remote {
		f.main.must("git push -q origin main")
		ask[api.Conflicts](f.main, "overlane claim conflicts --all --fetch", 0, 5)
	}
	if f.IntN(3) == 0 {
		f.deleteBranch(a)
		a.landed = true
	}
}
