package main

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
)

const (
	exitConflict = 5
	exitNotYet   = 6
)

func (c *checkout) claimBranches() {
	for i, branch := range c.branches {
		c.overlane(
			append(
				[]string{"claim", "acquire", "--mode", "shared", "--task", branch, "--branch", branch},
				c.edits[i]...)...)
	}
}

// move gives a branch a new head, for which no evidence counts.
func (c *checkout) move(branch string) {
	c.git("update-ref", "refs/heads/"+branch, c.git("commit-tree", "-m", "more", "-p", branch, branch+"^{tree}"))
}

func (c *checkout) conflicts(args ...string) (result api.Conflicts, took float64) {
	var output []byte
	took = timed(func() {
		output = c.run("", c.binary, append([]string{"claim", "conflicts", "--json"}, args...), 0, exitConflict)
	})
	check(json.Unmarshal(output, &result))
	return result, took
}

func measureConflicts(l *lab) {
	const branches, pairs = 50, 1275
	c := l.newCheckout(branches)
	c.claimBranches()
	var last api.Conflicts
	checkAfterMoving := func(moved []string, ran int) func() float64 {
		return func() (took float64) {
			for _, branch := range moved {
				c.move(branch)
			}
			last, took = c.conflicts("--all")
			expect(len(last.Checks) == pairs && last.Ran == ran, "%d of %d checks ran; want %d of %d", last.Ran,
				len(last.Checks), ran, pairs)
			return took
		}
	}
	// The processes are slow, so they get fewer rounds.
	l.rounds = (l.rounds + 1) / 2
	l.compare(
		"conflicts --all, 1,275 pairs : a merge-tree process each",
		"ms",
		checkAfterMoving(c.branches, pairs),
		func() float64 {
			return timed(func() {
				for _, pair := range last.Checks {
					sameVerdict := slices.Index([]api.Result{api.ResultClean, api.ResultConflict}, pair.Result)
					c.run(
						"",
						"git",
						[]string{
							"merge-tree",
							"--write-tree",
							"-z",
							"--name-only",
							"--no-messages",
							string(pair.A.Commit),
							string(pair.B.Commit),
						},
						sameVerdict,
					)
				}
			})
		},
	)
	l.compare("after one head moves, when 50 run : all 1,275", "ms", checkAfterMoving(c.branches[:1], branches),
		checkAfterMoving(c.branches, pairs))
}

func measureReadiness(l *lab) {
	few, many := l.newCheckout(20), l.newCheckout(200)
	readiness := func(c *checkout) func() float64 {
		return func() float64 {
			return typical(3, func() float64 {
				return timed(func() {
					c.run("", c.binary, []string{"claim", "readiness", "--branch", c.branches[0]}, 0, exitConflict)
				})
			})
		}
	}
	for _, c := range []*checkout{few, many} {
		c.claimBranches()
		c.run("", c.binary, []string{"claim", "readiness", "--branch", c.branches[0]}, exitNotYet)
		checked, _ := c.conflicts("--branch", c.branches[0])
		expect(len(checked.Checks) == len(c.branches), "%d checks for %d branches", len(checked.Checks),
			len(c.branches))
	}
	l.compare("readiness, 200 open branches with active claims : 20", "ms", readiness(many), readiness(few))

	// Now git has to say of each branch whether it has landed in a base that has moved on.
	for _, c := range []*checkout{few, many} {
		c.overlane("claim", "release", "--all", "--done")
		c.run(
			fmt.Sprintf(
				"commit refs/heads/main\ncommitter Bench <bench@example.com> 1700000100 +0000\ndata 0\nfrom %s\nM 100644 inline NEWS\ndata 4\nnew\n",
				c.git("rev-parse", "main"),
			),
			"git",
			[]string{"fast-import", "--quiet"},
			0,
		)
		c.conflicts("--branch", c.branches[0])
	}
	l.compare("the same when all are done and wait to land", "ms", readiness(many), readiness(few))
}
