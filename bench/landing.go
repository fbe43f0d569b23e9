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

// finishedBranches makes a repository of 10,000 files, and branches that each change one. It returns what puts main
// back, which opens them again.
func (l *lab) finishedBranches(n int) (c *checkout, reset func()) {
	c = l.newCheckout(0)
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
	return c, func() {
		c.git("reset", "--quiet", "--hard", start)
		c.conflicts("--a", "main", "--b", c.branches[0])
	}
}

func (c *checkout) land(args ...string) (result api.LandResult, took float64) {
	var output []byte
	took = timed(func() {
		output = c.run("", c.binary, append([]string{"claim", "land", "--all", "--json"}, args...), 0, exitConflict)
	})
	check(json.Unmarshal(output, &result))
	return result, took
}

func measureLanding(l *lab) {
	landAll := func(c *checkout, reset func()) func() float64 {
		return func() float64 {
			defer reset()
			result, took := c.land()
			expect(len(result.Landed) == len(c.branches), "%d of %d branches landed", len(result.Landed),
				len(c.branches))
			return took
		}
	}
	l.rounds = (l.rounds + 1) / 2
	few, reset := l.finishedBranches(50)
	l.compare("land, 50 branches in 10,000 files : a loop of git merge", "ms", landAll(few, reset), func() float64 {
		defer reset()
		return timed(func() {
			for _, branch := range few.branches {
				few.git("merge", "--quiet", "--no-ff", "--no-edit", branch)
			}
		})
	})
	l.compare("land, 500 branches : 50", "ms", landAll(l.finishedBranches(500)), landAll(few, reset))

	result, _ := few.land("--verify", "! grep -q feat/30 area10/pkg210/file210.go")
	expect(len(result.Landed) == 49 && result.Refused[0].Branch == "feat/30", "the culprit was not found: %+v",
		result.Refused)
	report("verify runs for one culprit among 50", float64(result.VerifyRuns), "")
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
