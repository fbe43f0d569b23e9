package loop

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
)

var showCommands = flag.Bool("commands", false, "a game that fails shows every command, and not only its moves")

// The last name has no file at first, so that there is one to rename to.
var gameFiles = []string{"f0", "f1", "f2", "f3", "f4"}

type game struct {
	*world
	judge
	// inClones gives each branch a clone. Otherwise each has a worktree.
	inClones bool
	// base is the base's name in a player's checkout, and home is the repository that has the last word on it.
	base    string
	home    place
	players []*player
	// remade has the names whose files have come or gone. Claims on their lines may be widened to the whole file.
	remade      map[string]bool
	lastLanding *landing
	counter     int
}

// player is a branch with its checkout. It has a turn while it holds a claim.
type player struct {
	place
	turn *turn
}

func newGame(w *world, inClones bool) *game {
	g := &game{
		world: w, inClones: inClones, base: "main", home: w.main, remade: map[string]bool{},
		judge: judge{files: map[string]text{}, before: map[string]text{}, pressedIn: map[string]bool{}},
	}
	w.transcript = nil
	for _, name := range gameFiles[:len(gameFiles)-1] {
		g.files[name] = newText(name)
		w.main.write(name, string(g.files[name]))
	}
	g.git(w.main, "add", "-A")
	g.git(w.main, "commit", "-qm", "start")
	if inClones {
		w.publish()
		w.transcript, g.base, g.home = nil, "origin/main", w.at("origin.git")
		// The same seed plays another game here than in worktrees.
		w.Rand = rand.New(rand.NewPCG(w.seed, 1))
	}
	return g
}

func (g *game) number() int {
	g.counter++
	return g.counter
}

func (g *game) note(format string, args ...any) {
	g.transcript = append(g.transcript, fmt.Sprintf(format, args...))
}

func (g *game) fault(format string, args ...any) {
	g.Helper()
	test, _, _ := strings.Cut(g.Name(), "/")
	g.Fatalf("%s\nagain: go test ./acceptance/loop -run %s -seeds 1 -seed %d -moves %d -without '%s' -commands",
		fmt.Sprintf(format, args...), test, g.seed, *gameLength, *leftOut)
}

func (g *game) try(p place, argv ...string) ran {
	r := p.execute(argv...)
	if *showCommands {
		g.note("    %s", r.describe(p.name, strings.Join(argv, " ")))
	}
	return r
}

func (g *game) git(p place, args ...string) string {
	g.Helper()
	r := g.try(p, append([]string{"git"}, args...)...)
	if r.code != 0 {
		g.fault("%s", r.describe(p.name, "git "+strings.Join(args, " ")))
	}
	return strings.TrimSpace(r.stdout)
}

// answer has the few keys that a game reads.
type answer struct {
	Next    string
	Landed  []struct{ Branch string }
	Refused []struct{ Branch, Reason string }
}

// overlane runs a command, which must exit 0. Only a landing may be refused, for a parent, while somebody is at work.
func (g *game) overlane(p place, args ...string) (a answer) {
	g.Helper()
	r := g.try(p, slices.Concat([]string{"overlane"}, args, []string{"--json", "--agent", p.name})...)
	err := json.Unmarshal([]byte(r.stdout), &a)
	excused := r.code == 5 && len(a.Refused) > 0 && len(g.atWork()) > 0
	for _, refusal := range a.Refused {
		excused = excused && refusal.Reason == "parent"
	}
	if err != nil || r.code != 0 && !excused {
		g.fault("%s", r.describe(p.name, "overlane "+strings.Join(args, " ")))
	}
	return a
}

// push shows a finished branch to the other clones, with the command that was advised if there is one.
func (g *game) push(p *player, advised string) {
	switch {
	case !g.inClones || p.turn != nil:
	case strings.HasPrefix(advised, "git push "):
		g.git(p.place, strings.Fields(advised)[1:]...)
	default:
		g.git(p.place, "push", "-q", "--force-with-lease", "origin", p.name)
	}
}

func (g *game) fetch(p place) {
	if g.inClones {
		g.git(p, "fetch", "-q")
	}
}

func (g *game) newPlayer() *player {
	p := &player{place: g.at(fmt.Sprint("b", len(g.players)))}
	if g.inClones {
		g.git(g.at("."), "clone", "-q", "--template=", "origin.git", p.name)
		g.git(p.place, "switch", "-qc", p.name)
	} else {
		g.git(g.main, "worktree", "add", "-qb", p.name, p.path(""), "main")
	}
	g.players = append(g.players, p)
	return p
}

func (g *game) atWork() []*player {
	return slices.DeleteFunc(slices.Clone(g.players), func(p *player) bool { return p.turn == nil })
}

func (g *game) finished() []*player {
	return slices.DeleteFunc(slices.Clone(g.players), func(p *player) bool { return p.turn != nil })
}

// anyOf offers the players in a random order, until one makes the move.
func (g *game) anyOf(players []*player, makes func(*player) bool) bool {
	return slices.ContainsFunc(g.Perm(len(players)), func(i int) bool { return makes(players[i]) })
}

func (p place) save(name string, content text) {
	if content != "" {
		p.write(name, string(content))
	} else if err := os.Remove(p.path(name)); err != nil {
		p.Fatal(err)
	}
}

type logEntry struct {
	hash, subject string
	isMerge       bool
}

// log lists commits, the newest first.
func (g *game) log(p place, args ...string) (entries []logEntry) {
	for line := range strings.Lines(g.git(p, append([]string{"log", "--topo-order", "--format=%H|%P|%s"}, args...)...)) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 3)
		entries = append(entries, logEntry{fields[0], fields[2], strings.Contains(fields[1], " ")})
	}
	return entries
}
