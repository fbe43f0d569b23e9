package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/overlane/overlane/api"
)

// importCommit is fast-import's input for a commit that writes some files.
func importCommit(branch, from string, files ...string) string {
	var stream strings.Builder
	fmt.Fprintf(&stream,
		"commit refs/heads/%s\ncommitter Bench <bench@example.com> 1700000100 +0000\ndata 0\nfrom %s\n", branch, from)
	for _, name := range files {
		text := fileText(name, branch)
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
	}
	return stream.String()
}

func (c *checkout) importCommits(stream string) {
	c.run(stream, "git", []string{"fast-import", "--quiet"}, 0)
}

// finish leaves a done claim of each branch on its file.
func (c *checkout) finish(branches []string, fileOf func(i int) string) {
	for i, branch := range branches {
		c.overlane("claim", "acquire", "--mode", "shared", "--task", branch, "--branch", branch, fileOf(i))
	}
	c.overlane("claim", "release", "--all", "--done")
}

// finishedBranches makes a repository of 10,000 files, and finished branches that each change one.
func (l *lab) finishedBranches(n int) *checkout {
	c := l.newCheckout(0)
	files := make([]string, 9500)
	for i := range files {
		files[i] = fmt.Sprintf("area%d/pkg%d/file%d.go", i%20, i%500, i)
	}
	c.importCommits(importCommit("main", c.git("rev-parse", "main"), files...))
	start, stream := c.git("rev-parse", "main"), ""
	for i := range n {
		c.branches = append(c.branches, fmt.Sprint("feat/", i))
		stream += importCommit(c.branches[i], start, files[i*7])
	}
	c.importCommits(stream)
	c.git("reset", "--quiet", "--hard")
	c.finish(c.branches, func(i int) string { return files[i*7] })
	return c
}

func (c *checkout) land(args ...string) (result api.LandResult, took float64) {
	var output []byte
	took = timed(func() {
		output = c.run("", c.binary, append([]string{"claim", "land", "--all", "--json"}, args...), 0, exitConflict)
	})
	check(json.Unmarshal(output, &result))
	return result, took
}

// apart measures in a lab of its own, since what has landed stays landed.
func (l *lab) apart(measure func(*lab) float64) func() float64 {
	return func() float64 {
		own := &lab{ctx: l.ctx, dir: l.newDir(), binary: l.binary}
		defer own.close()
		return measure(own)
	}
}

func measureLanding(l *lab) {
	landAll := func(n int) func() float64 {
		return l.apart(func(l *lab) float64 {
			result, took := l.finishedBranches(n).land()
			expect(len(result.Landed) == n, "%d of %d branches landed", len(result.Landed), n)
			return took
		})
	}
	l.rounds = (l.rounds + 1) / 2
	l.compare(
		"land, 50 branches in 10,000 files : a loop of git merge",
		"ms",
		landAll(50),
		l.apart(func(l *lab) float64 {
			c := l.finishedBranches(50)
			return timed(func() {
				for _, branch := range c.branches {
					c.git("merge", "--quiet", "--no-ff", "--no-edit", branch)
				}
			})
		}),
	)
	l.compare("land, 500 branches : 50", "ms", landAll(500), landAll(50))
}

// behindDoneClaims returns the time of a grant, to a branch that has none of their work, behind n done claims.
func (l *lab) behindDoneClaims(n int, stacked, landed bool) func() float64 {
	const file = "pkg0/file0.go"
	c := l.newCheckout(0)
	from, stream := c.git("rev-parse", "main"), ""
	for i := range n {
		c.branches = append(c.branches, fmt.Sprint("turn/", i))
		if stream += importCommit(c.branches[i], from, file); stacked {
			from = "refs/heads/" + c.branches[i]
		}
	}
	c.importCommits(stream)
	c.finish(c.branches, func(int) string { return file })
	c.git("switch", "--quiet", "--create", "next")
	if landed {
		c.git("branch", "--force", "main", c.branches[n-1])
	}
	c.conflicts("--a", "main", "--b", "next")
	return func() float64 {
		return typical(5, func() float64 {
			defer c.overlane("claim", "release")
			var output []byte
			took := timed(func() { output = c.overlane("claim", "acquire", "--json", file) })
			var granted api.ClaimResult
			check(json.Unmarshal(output, &granted))
			expect(len(granted.Handoff) == 1 || !stacked && len(granted.Handoff) == n, "the hand-off has %d entries",
				len(granted.Handoff))
			return took
		})
	}
}

func measureSync(l *lab) {
	one := l.behindDoneClaims(1, true, false)
	l.compare("a grant behind 100 done claims in a stack : behind 1", "ms", l.behindDoneClaims(100, true, false), one)
	l.compare("the same, each on a branch of its own", "ms", l.behindDoneClaims(100, false, false), one)
	l.compare("the same, all landed", "ms", l.behindDoneClaims(100, true, true), l.behindDoneClaims(1, true, true))

	c := l.newCheckout(20)
	c.claimBranches()
	c.git("switch", "--quiet", c.branches[0])
	run := func(commands ...string) func() float64 {
		return func() float64 {
			return typical(5, func() float64 {
				return timed(func() {
					for _, command := range commands {
						c.run("", c.binary, []string{"claim", command}, 0, exitConflict)
					}
				})
			})
		}
	}
	l.compare("sync with nothing to do : conflicts and readiness", "ms", run("sync"), run("conflicts", "readiness"))
}
