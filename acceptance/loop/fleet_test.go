package loop

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
)

var fleet = flag.Int("agents", 10, "how many agents the fleet has")

// build fails when a name is called that is not defined. No merge shows that.
const build = `for call in calls/*; do test -e "defined/${call#calls/}" || { echo "undefined: $call"; exit 1; }; done`

// All agents start at once, and one lander watches. In every ten, one agent renames a name and another calls the old
// one. The rest take turns on three hot files, or edit them unclaimed. The server restarts when half of them have
// committed.
func TestAFleetLandsWithNobodyWatching(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	url, stop := serve(t, database, "127.0.0.1:0")
	w := newWorld(t, url, *firstSeed)
	for _, name := range slices.Concat(hotFiles, []string{"calls/kept", "defined/kept"}) {
		w.main.write(name, "start\n")
	}
	agents := make([]*agent, *fleet)
	for i := range agents {
		agents[i] = fleetAgent(w, i)
	}
	w.main.commit("start")
	for _, a := range agents {
		w.main.must(fmt.Sprintf("git worktree add -q -b %s ../%[1]s", a.branch))
		a.start(w.at(a.branch))
	}

	lander := w.main.command("exec overlane claim land --all --watch --json --verify " + quote(build))
	var results bytes.Buffer
	lander.Stdout = &results
	notes, err := lander.StderrPipe()
	if err = cmp.Or(err, lander.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lander.Process.Kill() })
	if _, err := bufio.NewReader(notes).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(io.Discard, notes) }()

	began, restart := time.Now(), &outage{committed: make(chan struct{}, len(agents))}
	var working sync.WaitGroup
	for i, a := range agents {
		working.Go(func() { a.workInFleet(i, restart) })
	}
	for range len(agents) / 2 {
		<-restart.committed
	}
	restart.Lock()
	live := len(ask[api.ClaimList](w.main, "overlane claim list", 0).Claims)
	stop()
	serve(t, database, strings.TrimPrefix(url, "http://"))
	restart.Unlock()
	working.Wait()
	if live == 0 {
		t.Error("no claim was live when the server restarted")
	}
	if err := errors.Join(lander.Process.Signal(syscall.SIGTERM), lander.Wait()); err != nil {
		t.Errorf("the lander did not stop cleanly: %v", err)
	}

	moves, runs, conflicts, told := 0, 0, 0, 0
	for decoder := json.NewDecoder(&results); decoder.More(); {
		var result api.LandResult
		if err := decoder.Decode(&result); err != nil {
			t.Fatal(err)
		}
		runs += result.VerifyRuns
	}
	w.main.must("git worktree add -q --detach ../oracle")
	for commit := range strings.FieldsSeq(w.main.must("git log -g --format=%H main")) {
		if moves++; !w.at("oracle").succeeds("git reset -q --hard " + commit + " && " + build) {
			t.Errorf("the base was broken at %s", commit)
		}
	}
	for i, a := range agents {
		if conflicts += a.conflicts; !a.landed {
			told++
		}
		if !a.landed && (i%10 > 1 || !strings.Contains(a.failure, "undefined: ") || !agents[i^1].landed) {
			t.Errorf("%s did not land, and was told %q", a.branch, a.failure)
		}
	}
	expectEdits(w.main, agents, hotFiles)
	t.Logf("%d agents in %s: %d landed, %d culprits told, %d conflicts resolved, %d moves of the base, %d verify runs",
		len(agents), time.Since(began).Round(time.Second), len(agents)-told, told, conflicts, moves-1, runs)
}

func fleetAgent(w *world, i int) *agent {
	a := &agent{branch: fmt.Sprint("agent", i)}
	file := pick(w, hotFiles...)
	switch name := fmt.Sprint("name", i/10); i % 10 {
	case 0:
		w.main.write("defined/"+name, "start\n")
		file = "defined/new-" + name
	case 1:
		file = "calls/" + name
	}
	a.claim, a.edits = quote(file), map[string]string{file: "edit of " + a.branch}
	if i%10 == 2 {
		a.claim = a.branch
	}
	return a
}

// outage lets the server restart between agents' commands, and during those that wait, which must outlast it.
type outage struct {
	sync.RWMutex
	// committed hears once from each agent: when it has made its edit, or has failed before that.
	committed chan struct{}
}

// workInFleet goes on until the agent's branch has landed, or it has been told of its failure.
func (a *agent) workInFleet(i int, restart *outage) {
	tell := sync.OnceFunc(func() { restart.committed <- struct{}{} })
	defer tell()
	for steps := 0; !a.landed && a.failure == "" && !a.Failed(); steps++ {
		if steps == stepsPerAgent+3**fleet {
			a.Errorf("%s has not landed after %d steps", a.branch, steps)
		}
		if a.stepInFleet(i, restart); a.edited {
			tell()
		}
	}
}

func (a *agent) stepInFleet(i int, restart *outage) {
	if !a.waits() {
		restart.RLock()
		defer restart.RUnlock()
	}
	if i%10 == 0 && a.granted && !a.edited && a.next == "" {
		a.must(fmt.Sprint("git rm -q defined/name", i/10))
	}
	if i%10 == 2 && a.edited && a.next == "" && len(a.claims("")) > 0 {
		// Its edit lies outside its claim, so nothing tells Overlane that it has finished.
		a.next = "overlane claim release --done"
	}
	a.step("1m")
}
