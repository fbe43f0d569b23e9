package loop

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// fault runs at each point where a landing can be disturbed, and does what the next line of that point's plan says.
const fault = `#!/bin/sh
n=0
while ! mkdir "$WORLD/turn.$1.$n" 2>/dev/null; do n=$((n + 1)); done
what=$(sed -n "$((n + 1))p" "$WORLD/plan.$1")
echo "$what" >"$WORLD/turn.$1.$n/fired"
case $what in
kill) kill -9 "$LANDER" ;;
refuse) exit 1 ;;
move)
	cd "$WORLD/origin.git"
	for try in 1 2 3; do
		old=$(git rev-parse main)
		new=$(git commit-tree -m direct -p "$old" "$old^{tree}")
		echo "$new" >>"$WORLD/passed"
		git update-ref refs/heads/main "$new" "$old" && break
	done ;;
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

		plans := map[string][]string{
			"verify":    {"kill", "move", pick(w, "kill", "move"), "nothing", "nothing"},
			"refusable": {"refuse", pick(w, "kill", "refuse", "nothing")},
			"pushed":    {"kill"},
		}
		runs := plans["verify"]
		w.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
		for point, plan := range plans {
			top.write("plan."+point, strings.Join(plan, "\n"))
		}
		top.write("fault", fault)
		top.write("origin.git/hooks/pre-receive", "#!/bin/sh\nexec \"$WORLD/fault\" refusable\n")
		top.write("origin.git/hooks/post-receive", "#!/bin/sh\nexec \"$WORLD/fault\" pushed\n")
		landers := []place{w.clone("lander")}
		landers = append(landers, pick(w, landers[0], w.clone("second")))

		land := fmt.Sprintf("export LANDER=$$; exec overlane claim land --all --push --method %s --verify %s",
			pick(w, "merge", "squash"), quote(check))
		var (
			landing sync.WaitGroup
			killed  atomic.Int64
		)
		for _, lander := range landers {
			landing.Go(func() {
				for range 20 {
					switch _, code := lander.run(land); code {
					case 5:
						return
					case -1:
						killed.Add(1)
					}
				}
				w.Errorf("%s never came to an end", lander.name)
			})
		}
		landing.Wait()

		for point, plan := range plans {
			for n, what := range plan {
				if top.read(fmt.Sprintf("turn.%s.%d/fired", point, n)) != what+"\n" {
					w.Errorf("fault %d at %s, which is %s, never fired", n, point, what)
				}
			}
		}
		origin := w.at("origin.git")
		if killed.Load() < 2 || !origin.succeeds("git log --format=%s main | grep -qx direct") {
			w.Errorf("landers were killed %d times, or the base has lost the commits that moved it", killed.Load())
		}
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
