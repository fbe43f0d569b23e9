package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/api"
)

// compareTurns takes turns in two repositories, and compares the time of each of some of a turn's commands.
func (l *lab) compareTurns(what string, ours, theirs *checkout, commands ...string) {
	for _, command := range commands {
		took := func(c *checkout) func() float64 {
			return func() float64 { return typical(3, func() float64 { return c.turn()[command] }) }
		}
		l.compare(command+" "+what, "ms", took(ours), took(theirs))
	}
}

// turn has a new branch, cut before the last landing, take one change to landed. It returns each command's time.
func (c *checkout) turn() map[string]float64 {
	const file = "pkg0/file0.go"
	name, took := fmt.Sprint("turn/", len(c.branches)), map[string]float64{}
	c.branches = append(c.branches, name)
	c.git("switch", "--quiet", "--create", name, "main~")
	took["acquire"] = timed(func() { c.overlane("claim", "acquire", file) })
	took["sync"] = timed(func() { c.overlane("claim", "sync") })
	check(os.WriteFile(filepath.Join(c.root, file), []byte(fileText(file, name)), 0o600))
	c.git("commit", "--quiet", "--all", "--message", name)
	took["status"] = timed(func() { c.overlane("status") })
	c.overlane("claim", "release", "--done")
	took["land"] = timed(func() { c.overlane("claim", "land", "--method", "squash") })
	expect(strings.Contains(c.git("show", "main:"+file), name+"\n"), "%s did not land", name)
	return took
}

// afterLandings squashes n branches, which all stay in the repository. Each also claimed the file of the turns.
func (l *lab) afterLandings(n int) *checkout {
	const atOnce = 20
	c := l.newCheckout(0)
	for first := 0; first < n; first += atOnce {
		start, stream, batch := c.git("rev-parse", "main"), "", []string{}
		for i := range atOnce {
			batch = append(batch, fmt.Sprint("landed/", first+i))
			stream += importCommit(batch[i], start, fmt.Sprintf("pkg%d/file%[1]d.go", i))
		}
		c.importCommits(stream)
		c.finish(batch, func(int) string { return "pkg0/file0.go" })
		result, _ := c.land("--method", "squash")
		expect(len(result.Landed) == atOnce, "%d of %d branches landed", len(result.Landed), atOnce)
	}
	c.git("gc", "--quiet")
	return c
}

// withLongHistory gives main 8,000 commits, and may leave an open branch from before them.
func (l *lab) withLongHistory(oldBranch bool) *checkout {
	c := l.newCheckout(0)
	var stream strings.Builder
	start := c.git("rev-parse", "main")
	stream.WriteString(importCommit("old", start, "old.go"))
	for i := range 8000 {
		name := fmt.Sprintf("pkg%d/file%d.go", (1+i%499)%25, 1+i%499)
		text := fileText(name, fmt.Sprint(i))
		fmt.Fprintf(
			&stream,
			"commit refs/heads/main\ncommitter Bench <bench@example.com> %d +0000\ndata 0\n",
			1700000200+i,
		)
		if i == 0 {
			stream.WriteString("from " + start + "\n")
		}
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
	}
	c.importCommits(stream.String())
	c.git("reset", "--quiet", "--hard")
	if oldBranch {
		c.overlane("claim", "acquire", "--agent", "other", "--branch", "old", "old.go")
	}
	return c
}

// syncStack returns the time of syncing a stack of finished branches after its base has moved.
func (l *lab) syncStack(depth int) func() float64 {
	c := l.newCheckout(0)
	from, stream := c.git("rev-parse", "main"), ""
	for i := range depth {
		c.branches = append(c.branches, fmt.Sprint("stack/", i))
		stream, from = stream+importCommit(c.branches[i], from, "pkg0/file0.go"), "refs/heads/"+c.branches[i]
	}
	c.importCommits(stream)
	c.finish(c.branches, func(int) string { return "pkg0/file0.go" })
	return func() float64 {
		check(os.WriteFile(filepath.Join(c.root, "pkg1/file1.go"), []byte(c.git("rev-parse", "main")), 0o600))
		c.git("commit", "--quiet", "--all", "--message", "more")
		var output []byte
		took := timed(func() { output = c.overlane("claim", "sync", "--all", "--json") })
		var list api.SyncList
		check(json.Unmarshal(output, &list))
		expect(len(list.Branches) == depth && list.Branches[depth-1].Outcome == api.SyncRebased &&
			c.git("rev-list", "--count", "main.."+c.branches[depth-1]) == fmt.Sprint(depth), "the stack was not synced")
		return took
	}
}

func measureRecord(l *lab) {
	l.compareTurns("after 1,000 landed branches : 20", l.afterLandings(1000), l.afterLandings(20),
		"acquire", "sync", "status", "land")
	l.compareTurns("beside a branch 8,000 commits behind : without", l.withLongHistory(true), l.withLongHistory(false),
		"sync", "status", "land")
	l.compare("sync --all, a stack 100 deep : 10", "ms", l.syncStack(100), l.syncStack(10))
}
