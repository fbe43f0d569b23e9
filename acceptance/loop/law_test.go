package loop

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/server/pgtest"
)

var (
	gameLength = flag.Int("moves", 20, "how many moves a game of the law has")
	leftOut    = flag.String("without", "", "moves and landing methods that games leave out, with commas between")
)

// The law: agents who claim, sync, edit and finish see each file as if they had taken turns in one checkout, and the
// base ends as that checkout would. A game makes only moves whose result the law settles, so any conflict is a fault.
func TestTheLawHoldsInWorktrees(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(w *world) { newGame(w, false).play() })
}

func TestTheLawHoldsInClones(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(w *world) { newGame(w, true).play() })
}

// In this game a branch squashes an old commit with one that it made on another's work, which holds the old one.
func TestASquashedCommitGoesAfterTheWorkThatItWasMadeOn(t *testing.T) {
	t.Parallel()
	url, _ := serve(t, pgtest.Database(t), "127.0.0.1:0")
	newGame(newWorld(t, url, 6106), true).play()
}

// move is one thing that can happen. It returns false, having changed no work, when the law would not settle it now.
type move struct {
	name   string
	weight int
	make   func(*game) bool
}

var moves = []move{
	{"new-branch", 8, (*game).turnOnNewBranch},
	{"used-branch", 8, (*game).turnOnUsedBranch},
	{"finish", 4, (*game).finishOpenTurn},
	{"sync", 1, (*game).syncOne},
	{"sync-merge", 1, (*game).syncByMerge},
	{"sync-all", 1, (*game).syncAll},
	{"amend", 2, (*game).amendContent},
	{"reword", 1, (*game).reword},
	{"reorder", 2, (*game).reorder},
	{"split", 2, (*game).split},
	{"fold", 2, (*game).fold},
	{"git-rebase", 1, (*game).rebaseByHand},
	{"git-merge", 1, (*game).mergeByHand},
	{"land-one", 4, (*game).landOne},
	{"land-all", 1, (*game).landAll},
	{"squash-button", 2, (*game).squashButton},
	{"merge-button", 1, (*game).mergeButton},
	{"rebase-button", 1, (*game).rebaseButton},
	{"revert", 3, (*game).revertLastLanding},
}

func allowed(name string) bool { return !slices.Contains(strings.Split(*leftOut, ","), name) }

func (g *game) play() {
	var deck []move
	for _, m := range moves {
		if allowed(m.name) {
			deck = append(deck, slices.Repeat([]move{m}, m.weight)...)
		}
	}
	g.turnOnNewBranch()
	for made, tries := 0, 0; made < *gameLength && tries < 20**gameLength; tries++ {
		if pick(g.world, deck...).make(g) {
			made++
		}
	}
	for g.finishOpenTurn() {
	}
	g.landAll()
}
