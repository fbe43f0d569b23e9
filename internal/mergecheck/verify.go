package mergecheck

import (
	"slices"

	"github.com/overlane/overlane/api"
)

// Move is what a lander does next.
type Move int

// The moves.
const (
	// Verify runs the command on a commit.
	Verify Move = iota
	// Land moves the base to the last commit, which has passed.
	Land
	// Blame refuses the branch that made a commit: it fails, and the one before it passes.
	Blame
	// BaseFails gives up, since there is no passing commit to tell a culprit by.
	BaseFails
)

// NextMove chooses what to try. chain is the base and then the result after each branch; passed has the runs so
// far. It tries everything at once, and after a failure halves the stretch between a pass and a failure. So n
// branches with k culprits take at most 2 + k·(⌈log₂ n⌉ + 1) runs.
func NextMove(chain []api.Commit, passed map[api.Commit]bool) (move Move, at int) {
	last := len(chain) - 1
	if ok, ran := passed[chain[last]]; ok || chain[last] == chain[0] {
		return Land, last
	} else if !ran {
		return Verify, last
	}
	good := last
	for good > 0 && !passed[chain[good]] {
		good--
	}
	if ok, ran := passed[chain[good]]; !ran {
		return Verify, 0
	} else if !ok {
		return BaseFails, 0
	}
	bad := good + slices.IndexFunc(chain[good:], func(c api.Commit) bool {
		ok, ran := passed[c]
		return ran && !ok
	})
	if bad == good+1 {
		return Blame, bad
	}
	return Verify, (good + bad) / 2
}
