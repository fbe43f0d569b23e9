package mergecheck_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

// The commit after some branches is their names in a row, so it fails if a culprit is among them.
func TestHalvingFindsEveryCulpritWithinTheBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		n := 1 + random.IntN(60)
		branches := make([]string, n)
		for i := range branches {
			branches[i] = fmt.Sprint("good", i)
		}
		culprits := random.Perm(n)[:random.IntN(min(n, 5)+1)]
		for _, i := range culprits {
			branches[i] = fmt.Sprint("bad", i)
		}
		passed := map[api.Commit]bool{}
		for move, at := mergecheck.Verify, 0; move != mergecheck.Land; {
			chain := []api.Commit{"base"}
			for i, name := range branches {
				chain = append(chain, chain[i]+api.Commit(name))
			}
			switch move, at = mergecheck.NextMove(chain, passed); {
			case move == mergecheck.Verify:
				passed[chain[at]] = !strings.Contains(string(chain[at]), "bad")
			case move == mergecheck.Blame && strings.HasPrefix(branches[at-1], "bad"):
				branches = slices.Delete(branches, at-1, at)
			case move != mergecheck.Land || len(branches) != n-len(culprits) || at > 0 && !passed[chain[at]]:
				t.Fatalf("move %d at %d of %v", move, at, branches)
			}
		}
		if bound := 2 + 2*len(culprits)*bits.Len(uint(n-1)); len(passed) > bound {
			t.Fatalf("%d branches with %d culprits took %d runs, and the bound is %d", n, len(culprits), len(passed),
				bound)
		}
	}
}

func TestNextMove(t *testing.T) {
	type runs = map[api.Commit]bool
	for name, c := range map[string]struct {
		passed runs
		move   mergecheck.Move
		at     int
	}{
		"everything first":              {runs{}, mergecheck.Verify, 3},
		"then the base":                 {runs{"c": false}, mergecheck.Verify, 0},
		"which may fail alone":          {runs{"c": false, "base": false}, mergecheck.BaseFails, 0},
		"though a fix lands":            {runs{"c": true, "base": false}, mergecheck.Land, 3},
		"a flaky run blames, not lands": {runs{"c": false, "base": true, "b": true}, mergecheck.Blame, 3},
	} {
		if move, at := mergecheck.NextMove([]api.Commit{"base", "a", "b", "c"}, c.passed); move != c.move ||
			at != c.at {
			t.Errorf("%s: move %d at %d", name, move, at)
		}
	}
}

// With random conflicts, the branches that are ready never conflict, and every other has a ready one to follow.
func TestWithPeersAheadTheReadyBranchesCanAllLand(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 500 {
		view := viewOf("a", "b", "c", "d", "e")
		view.Peers = api.PeersAhead
		var lines []string
		conflicts := map[mergecheck.Pair]bool{}
		for _, p := range view.Pairs() {
			result := "clean p"
			if conflicts[p] = random.IntN(4) == 0; conflicts[p] {
				result = "conflict p " + p.A.Ref + p.B.Ref
			}
			lines = append(lines, p.A.Ref+" "+p.B.Ref+" "+result)
		}
		evidence, ready := evidenceOf(lines...), map[api.Side]bool{view.Base.Side: true}
		for _, b := range view.Open {
			ready[b.Side] = mergecheck.Readiness(mergecheck.Question{Subject: b.Side}, view, evidence).Ready
			follow := mergecheck.MustFollow(b, view, evidence)
			if ready[b.Side] == (len(follow) > 0) ||
				slices.ContainsFunc(follow, func(s api.Side) bool { return !ready[s] }) {
				t.Fatalf("%s: ready is %t, and it follows %v, given %q", b.Ref, ready[b.Side], follow, lines)
			}
		}
		for p, conflict := range conflicts {
			if conflict && ready[p.A] && ready[p.B] {
				t.Fatalf("%v are both ready, given %q", p, lines)
			}
		}
	}
}

func TestAChildIsNotBlamedForItsParentsConflict(t *testing.T) {
	view := viewOf("x", "parent", "child")
	view.Open[2].Parents = []string{"parent"}
	for files, want := range map[string]api.ReasonCode{"f": api.ReasonParent, "f own": api.ReasonConflict} {
		evidence := evidenceOf("main child clean p", "parent child clean p", "x parent conflict p f",
			"x child conflict p "+files)
		if got := mergecheck.Readiness(mergecheck.Question{Subject: side("child")}, view,
			evidence); got.Reasons[0].Code != want {
			t.Errorf("a conflict in %s gives %+v", files, got.Reasons)
		}
	}
}
