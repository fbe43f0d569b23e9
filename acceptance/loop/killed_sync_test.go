package loop

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// trap fails the git command that runs it, and kills the sync, when it is run for the time that $TRAP_AT says.
const trap = `#!/bin/sh
test -n "$TRAP_AT" || exit 0
echo >>"$WORLD/trap.$SYNC"
test $(wc -l <"$WORLD/trap.$SYNC") -eq "$TRAP_AT" || exit 0
kill -9 $SYNC $1
exit 1
`

// A sync is killed with half of the files moved, between the files and the branch, and inside the rebase that a
// conflict needs.
func TestASyncThatIsKilledLosesNothing(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(w *world) {
		w.at(".").write("trap", trap)
		w.main.write("shared", "start\n")
		w.main.commit("start")
		files, ref, rebase := branchOfFour(w, "files"), branchOfFour(w, "ref"), branchOfFour(w, "rebase")
		for i := range 3 {
			w.main.write(fmt.Sprint("news", i), "news\n")
		}
		w.main.write("shared", "news\n")
		w.main.commit("news")

		w.main.write(".git/info/attributes", "news* filter=trap\n")
		w.main.must(`git config filter.trap.smudge '"$WORLD/trap" && cat' && git config filter.trap.clean cat &&
			git config filter.trap.required true`)
		files.killSync(1 + w.IntN(3))
		files.recoverSync("news\n")
		w.main.write(".git/info/attributes", "")

		w.main.write(".git/hooks/reference-transaction", fmt.Sprintf(
			"#!/bin/sh\ngrep -q ' refs/heads/ref$' && test $1 = %s || exit 0\nexec \"$WORLD/trap\"\n",
			pick(w, "prepared", "committed")))
		ref.killSync(1)
		ref.recoverSync("news\n")

		// git is killed too: between two commits, or between taking a commit off its list and applying it.
		rebase.resolve(ask[reply](rebase, "overlane claim sync", 5).Files)
		w.main.write(
			".git/hooks/"+pick(w, "post-commit", "prepare-commit-msg"),
			"#!/bin/sh\nexec \"$WORLD/trap\" $PPID\n",
		)
		rebase.killSync(1 + w.IntN(3))
		rebase.recoverSync("resolved\n")
	})
}

// branchOfFour has an untracked file too. The branch called rebase conflicts with the base in its second commit.
func branchOfFour(w *world, name string) place {
	w.main.must(fmt.Sprintf("git worktree add -q -b %s ../%[1]s", name))
	p := w.at(name)
	for i := range 4 {
		if p.write(fmt.Sprint(name, i), "work\n"); name == "rebase" && i == 1 {
			p.write("shared", "work\n")
		}
		p.commit(fmt.Sprint("work ", i))
	}
	p.write("notes", "mine\n")
	return p
}

func (p place) resolve(files []string) {
	if len(files) != 1 || files[0] != "shared" {
		p.Fatalf("%s has a conflict in %q", p.name, files)
	}
	p.write("shared", "resolved\n")
	p.must("git add shared")
}

func (p place) killSync(at int) {
	if _, code := p.run(fmt.Sprintf("export SYNC=$$ TRAP_AT=%d; exec overlane claim sync", at)); code != -1 {
		p.Fatalf("the sync of %s was not killed", p.name)
	}
	// A git that outlives the sync takes a moment to give up its locks.
	for range 100 {
		inWorktree, _ := filepath.Glob(p.main.path(".git/worktrees/" + p.name + "/*.lock"))
		ofBranch, _ := filepath.Glob(p.main.path(".git/refs/heads/*.lock"))
		if len(inWorktree)+len(ofBranch) == 0 {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// recoverSync syncs again and follows next, after which the branch must be as if nothing had been killed.
func (p place) recoverSync(shared string) {
	for tries := 0; ; tries++ {
		r := ask[reply](p, "overlane claim sync", 0, 2, 5)
		if r.Error == nil && len(r.Files) == 0 {
			break
		}
		switch {
		case tries == 3:
			p.Fatalf("%s: next does not lead on", p.name)
		case r.Outcome == "conflict":
			p.resolve(r.Files)
		case strings.HasPrefix(r.Next, "git "):
			p.must(r.Next)
		}
	}
	if got := p.must("git log --format=%s " + p.name + " --"); got != "work 3\nwork 2\nwork 1\nwork 0\nnews\nstart" {
		p.Errorf("%s has:\n%s", p.name, got)
	}
	if got := p.must("git status --porcelain --branch"); got != "## "+p.name+"\n?? notes" {
		p.Errorf("the status of %s is:\n%s", p.name, got)
	}
	want := map[string]string{"shared": shared, "notes": "mine\n", "news0": "news\n", "news2": "news\n"}
	for i := range 4 {
		want[fmt.Sprint(p.name, i)] = "work\n"
	}
	for name, content := range want {
		if got := p.read(name); got != content {
			p.Errorf("%s has %s as %q, want %q", p.name, name, got, content)
		}
	}
}
