package loop

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/overlane/overlane/api"
)

// tracked is what the test itself knows of a branch. It is open for certain while it has a claim that was not
// given up, and work that the test has not landed.
type tracked struct {
	place
	branch         string
	active, done   bool
	deleted        bool
	detached       bool
	landedAt, over string
}

func (b *tracked) open() bool { return !b.deleted && (b.active || b.done && b.landedAt == "") }

// Whenever readiness says ready, a real merge of the caller's HEAD with the base, and with each open branch, is
// clean or was warned of.
func TestReadyIsNeverFalse(t *testing.T) {
	t.Parallel()
	// One history may be in conflict from its first step to its last.
	var ready atomic.Int64
	t.Cleanup(func() {
		if ready.Load() == 0 {
			t.Error("nothing was ever ready, so nothing was tested")
		}
	})
	eachSeed(t, func(w *world) {
		for _, name := range []string{"f", "g"} {
			w.main.write(name, strings.ReplaceAll("@1\n@2\n@3\n@4\n@5\n@6\n@7\n@8\n", "@", name+" line "))
		}
		w.main.commit("start")
		w.main.must("git worktree add -q --detach ../oracle")
		var branches []*tracked
		for _, name := range []string{"a", "b", "c"} {
			w.main.must("git worktree add -q -b " + name + " ../" + name)
			branches = append(branches, &tracked{place: w.at(name), branch: name})
		}
		for step := range 30 {
			b := pick(w, branches...)
			b.change(step)
			if b = pick(w, branches...); w.IntN(4) > 0 {
				ask[api.Conflicts](b.place, "overlane claim conflicts", 0, 5)
			}
			if verdict := ask[api.Readiness](b.place, "overlane claim readiness", 0, 5, 6); verdict.Ready {
				ready.Add(1)
				b.holdToRealMerges(verdict, branches)
			}
		}
	})
}

func editLine(p place, step int) {
	name := pick(p.world, strings.Split(p.must("git ls-files"), "\n")...)
	lines := strings.Split(p.read(name), "\n")
	lines[pick(p.world, 0, 0, 6)] = fmt.Sprint("changed at step ", step)
	p.write(name, strings.Join(lines, "\n"))
	p.commit(fmt.Sprint("step ", step))
}

// change does one random thing to the branch or to the base.
func (b *tracked) change(step int) {
	onBranch := !b.detached && !b.deleted
	switch roll := b.IntN(100); {
	case b.over != "" && roll < 60:
		// The landing is taken back, after Overlane has had the chance to record it.
		ask[api.Conflicts](b.main, "overlane claim conflicts --all", 0, 5)
		if b.main.must("git rev-parse HEAD~") == b.over && b.main.must("git log -1 --format=%s") == "land "+b.branch {
			b.main.must("git reset -q --hard " + b.over)
			if head, _ := b.run("git rev-parse -q --verify refs/heads/" + b.branch); head == b.landedAt {
				b.landedAt = ""
			}
		}
		b.over = ""
	case onBranch && !b.active && !b.done && roll < 70, onBranch && !b.active && roll < 8:
		b.must("overlane claim acquire --mode shared .")
		b.active = true
		editLine(b.place, step)
	case onBranch && b.active && roll < 50:
		b.must("overlane claim release --done")
		b.active, b.done = false, true
		if b.succeeds("git diff --quiet main...HEAD") {
			b.landedAt = "nothing to land"
		}
	case onBranch && b.done && !b.active && b.landedAt == "" && roll < 45:
		over := b.main.must("git rev-parse HEAD")
		if b.main.succeeds("git merge -q " + pick(b.world, "--squash ", "--no-ff --no-commit ") + b.branch) {
			b.main.commit("land " + b.branch)
			b.landedAt, b.over = b.must("git rev-parse HEAD"), over
		} else {
			b.main.must("git reset -q --hard")
		}
	case roll < 60:
		editLine(b.place, step)
	case roll < 66:
		editLine(b.main, step)
	case roll < 74:
		p := pick(b.world, b.place, b.main)
		name := pick(b.world, strings.Split(p.must("git ls-files"), "\n")...)
		p.must(fmt.Sprintf("git mv %s %[1]sx && git commit -qm rename", name))
	case roll < 82:
		b.must("git rebase -q main 2>&1 || git rebase --abort")
	case roll < 87:
		b.must("git reset -q --hard " + pick(b.world, "main", "main", "refs/heads/"+b.branch+"~0") + " 2>&1 || true")
		editLine(b.place, step)
	case roll < 97 && !b.deleted:
		b.must("git switch -q " + map[bool]string{true: b.branch, false: "--detach"}[b.detached])
		b.detached = !b.detached
	case !b.deleted:
		b.must("git switch -q --detach && git branch -q -D " + b.branch)
		b.deleted = true
	}
}

func (b *tracked) holdToRealMerges(verdict api.Readiness, branches []*tracked) {
	head := b.must("git rev-parse HEAD")
	if string(verdict.Branch.Commit) != head {
		b.Fatalf("the verdict is about %s, and HEAD is %s", verdict.Branch.Commit, head)
	}
	others := []string{"main"}
	for _, other := range branches {
		if other.open() && (other != b || b.detached) {
			others = append(others, other.branch)
		}
	}
	for _, other := range others {
		warned := slices.ContainsFunc(verdict.Warnings, func(warning string) bool {
			return strings.Contains(warning, "conflict with "+other+" ") ||
				strings.Contains(warning, "has already landed")
		})
		merge := fmt.Sprintf("git reset -q --hard %s && git merge -q --no-commit --no-ff %s", other, head)
		if !warned && !b.at("oracle").succeeds(merge) {
			b.Fatalf("%s is ready, but conflicts with %s", b.name, other)
		}
	}
}
