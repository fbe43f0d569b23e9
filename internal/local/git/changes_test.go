package git

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestChangedPaths(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	r.Write(
		files{
			"d/old":      text("old", ""),
			"d/é":        "",
			"doomed":     "x",
			"touched":    "t",
			"edited":     "e",
			".gitignore": "*.log\n",
		},
	)
	r.Git("add", "doomed")
	equal(t, "staged when unborn", must(open(t, r).Staged(t.Context())), []string{"doomed"})
	r.Commit(nil)
	base := r.Commit(files{"on-main": ""})
	r.Git("checkout", "-q", "-b", "work", "main~")
	r.Git("mv", "d/old", "new")
	r.Git("config", "diff.relative", "true")
	equal(t, "staged rename", must(open(t, r.In("d")).Staged(t.Context())), []string{"d/old", "new"})
	head := r.Commit(nil)
	r.Git("rm", "-q", "doomed")
	r.Write(files{"edited": "again", "untracked": "", "ignored.log": ""})
	r.Git("init", "-q", "nested")
	equal(t, "error", os.Chtimes(r.Path("touched"), time.Time{}, time.Unix(1, 0)), nil)

	repo, before := open(t, r.In("d")), onDisk(t, r.Dir)
	equal(t, "files", must(repo.Files(t.Context())),
		[]string{".gitignore", "d/é", "edited", "new", "touched", "untracked"})
	equal(t, "staged", must(repo.Staged(t.Context())), []string{"doomed"})
	work := Span{r.Rev("main~"), head}
	equal(t, "changed", must(repo.Changes(t.Context(), []Span{work}))[work], []string{"d/old", "new"})
	equal(t, "changed since", must(repo.ChangedSince(t.Context(), base)),
		[]string{"d/old", "doomed", "edited", "new", "untracked"})
	equal(t, "the repository", onDisk(t, r.Dir), before)
	if _, err := repo.ChangedSince(t.Context(), absent); !errors.Is(err, ErrUnknownRef) {
		t.Errorf("ChangedSince with a missing base = %v", err)
	}

	bare := open(t, r.Clone("--bare"))
	equal(t, "files when bare", must(bare.Files(t.Context())),
		[]string{".gitignore", "d/é", "doomed", "edited", "new", "touched"})
	if _, err := bare.Staged(t.Context()); err == nil {
		t.Error("a bare repository has staged files")
	}
}

func TestSnapshotHoldsUncommittedWorkAndChangesNothing(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	r.Commit(files{"edited": "0\n", "deleted": "0\n", "staged": "0\n", "far/f": "0\n", ".gitignore": "*.log\n"})
	linked := r.Worktree("linked")
	linked.Git("sparse-checkout", "set", "near")
	r.Git("config", "core.splitIndex", "true")
	for name, w := range map[string]*gittest.Repo{"main": r, "linked": linked} {
		w.Write(files{"staged": name})
		w.Git("add", "staged")
		w.Write(files{"edited": name, "new/untracked": name, "ignored.log": name})
		w.Git("init", "-q", "nested")
	}
	equal(t, "error", os.Remove(r.Path("deleted")), nil)
	r.Write(files{"far/f": "only main has this checked out\n", ".git/index.lock": "somebody is committing"})
	linked.Write(files{"deleted": "changed\n"})
	script(t, r.Path(".git/hooks/post-index-change"), "touch hook-ran")

	before := onDisk(t, r.Dir)
	m := merger(t, r)
	worktrees := must(m.repo.Worktrees(t.Context()))
	p := Pair{must(m.Snapshot(t.Context(), worktrees[0])), must(m.Snapshot(t.Context(), worktrees[1]))}
	equal(t, "files", must(m.Check(t.Context(), []Pair{p}, nil))[0].Files,
		[]string{"deleted", "edited", "new/untracked", "staged"})
	equal(t, "the repository", onDisk(t, r.Dir), before)
}

func TestSnapshotOfAMergeInProgress(t *testing.T) {
	t.Parallel()
	r, p := clash(t)
	r.Git("checkout", "-q", "a")
	if _, err := r.Try("", "merge", "b"); err == nil {
		t.Fatal("the merge is clean")
	}
	r.Write(files{"d/f": "settled by hand\n"})
	m := merger(t, r)
	snapshot := must(m.Snapshot(t.Context(), Worktree{Path: r.Dir}))
	equal(t, "result", must(m.Check(t.Context(), []Pair{{snapshot, p.B}}, nil))[0].Result, api.ResultClean)
}

func TestUnsavedFindsWhatACommitWouldReplace(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	from := r.Commit(files{"tracked-file": "", "tracked-dir/f": ""})
	r.Git("rm", "-qr", "tracked-file", "tracked-dir")
	to := r.Commit(files{
		"same": "", "was-dir": "", "was-file/f": "", "beside/new": "", "tracked-file/f": "", "tracked-dir": "",
	})
	r.Git("checkout", "-q", string(from))
	r.Write(files{".gitignore": "*\n", "same": "", "was-dir/f": "", "was-file": "", "beside/mine": ""})
	equal(t, "unsaved", must(open(t, r.In("beside")).Unsaved(t.Context(), Span{from, to})),
		[]string{"same", "was-dir/f", "was-file"})
}
