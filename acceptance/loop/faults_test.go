package loop

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// fault runs at each point where a landing can be disturbed, and does what the next line of the plan says.
const fault = `#!/bin/sh
n=0
while ! mkdir "$WORLD/turn.$n" 2>/dev/null; do n=$((n + 1)); done
case $(sed -n "$((n + 1))p" "$WORLD/plan") in
kill) kill -9 "$LANDER" ;;
refuse) [ "$1" != refusable ] ;;
move)
	[ "$1" != verify ] || {
		cd "$WORLD/origin.git"
		old=$(git rev-parse main)
		new=$(git commit-tree -m direct -p "$old" "$old^{tree}")
		echo "$new" >>"$WORLD/passed"
		git update-ref refs/heads/main "$new" "$old" || true
	} ;;
esac
`

// check fails on two files that are each fine alone, and notes the commits that pass.
const check = `"$WORLD/fault" verify; ! { test -e bad0 && test -e bad1; } && git rev-parse HEAD >>"$WORLD/passed"`

// Two landers, in two clones or in one, land a stack and some loose branches while the base moves, pushes are refused
// and they are killed: during verify, before the push, and between the push and telling the server.
func TestTheBaseOnlyEverPointsToWhatPassed(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(w *world) {
		top := w.at(".")
		// With merge=union, work that landed twice would show as a repeated line.
		w.main.write(".gitattributes", "log merge=union\n")
		w.main.write("log", "start\n")
		w.main.commit("start")
		w.publish()
		top.write("passed", w.main.must("git rev-parse HEAD")+"\n")
		agents := finishBranches(w)

		var plan []string
		for range 14 {
			plan = append(plan, pick(w, "kill", "refuse", "move", "nothing", "nothing"))
		}
		top.write("plan", strings.Join(plan, "\n"))
		top.write("fault", fault)
		top.write("origin.git/hooks/pre-receive", "#!/bin/sh\nexec \"$WORLD/fault\" refusable\n")
		top.write("origin.git/hooks/post-receive", "#!/bin/sh\nexec \"$WORLD/fault\" pushed\n")
		landers := []place{w.clone("lander")}
		landers = append(landers, pick(w, landers[0], w.clone("second")))

		land := fmt.Sprintf("export LANDER=$$; exec overlane claim land --all --push --method %s --verify %s",
			pick(w, "merge", "squash"), quote(check))
		var landing sync.WaitGroup
		for _, lander := range landers {
			landing.Go(func() {
				for range 20 {
					if _, code := lander.run(land); code == 5 {
						return
					}
				}
				w.Errorf("%s never came to an end", lander.name)
			})
		}
		landing.Wait()

		origin := w.at("origin.git")
		for commit := range strings.FieldsSeq(origin.must("git log -g --format=%H main")) {
			if !strings.Contains(top.read("passed"), commit) {
				w.Errorf("the base pointed to %s, which never passed", commit)
			}
		}
		expectEdits(origin, agents, []string{"log"})
		if landings := origin.must(
			"git log --format=%B main | grep -c ^Overlane-Head:",
		); landings != fmt.Sprint(len(agents)-1) {
			w.Errorf("%s commits landed %d branches", landings, len(agents)-1)
		}
	})
}

// finishBranches makes six, of which the first two fail together and the last two are a stack. All but the second land.
func finishBranches(w *world) (agents []*agent) {
	for i := range 6 {
		a := &agent{
			place:  w.main,
			branch: fmt.Sprint("b", i),
			edits:  map[string]string{"log": fmt.Sprint("edit ", i)},
			landed: i != 1,
		}
		from := "main"
		if i == 5 {
			from = "b4"
		}
		a.must(fmt.Sprintf("git switch -q -c %s %s && overlane claim acquire own%d", a.branch, from, i))
		a.write(fmt.Sprint("bad", i), "")
		a.edit()
		a.must("git push -q origin HEAD && overlane claim release --done")
		agents = append(agents, a)
	}
	return agents
}

// git is stopped between two commits of a rebase, or between taking a commit off its list and applying it.
func TestASyncThatIsKilledLosesNothing(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(w *world) {
		w.main.commit("start")
		w.main.must("git worktree add -q -b work ../work")
		work := w.at("work")
		for i := range 4 {
			work.write(fmt.Sprint("file", i), "work\n")
			work.commit(fmt.Sprint("work ", i))
		}
		w.main.write("news", "")
		w.main.commit("news")
		hook := pick(w, "post-commit", "prepare-commit-msg", "post-checkout")
		w.main.write(
			".git/hooks/"+hook,
			fmt.Sprintf("#!/bin/sh\ntest %s = post-checkout -o -e file%d && rm \"$0\" && kill -9 $PPID $SYNC\nexit 0\n",
				hook, w.IntN(3)),
		)
		if work.succeeds("export SYNC=$$; exec overlane claim sync") {
			w.Fatal("the sync was not killed")
		}
		for tries, next := 0, "overlane claim sync"; next != ""; tries++ {
			if tries == 3 {
				w.Fatal("next does not lead on")
			} else if strings.HasPrefix(next, "git ") {
				work.must(next)
				next = "overlane claim sync"
			}
			next = ask[reply](work, next, 0, 2).Next
		}
		if got := work.must("git log --format=%s work"); got != "work 3\nwork 2\nwork 1\nwork 0\nnews\nstart" {
			w.Errorf("the branch has:\n%s", got)
		}
	})
}
