package git

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestAMoveThatWasCutShortIsTakenBackAroundNewEdits(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	from := r.Commit(
		files{"whole": "old\n", "cut": "old\n", "edited": "old\n", "removed": "old\n", "untouched": "old\n"},
	)
	r.Git("rm", "-q", "removed")
	to := r.Commit(
		files{"whole": "new\n", "cut": "new content\n", "edited": "new\n", "untouched": "new\n", "d/added": "new\n"},
	)
	r.Git("reset", "-q", "--hard", string(from))
	repo, move := open(t, r), Move{Branch: "main", From: from, To: to, Reason: "test"}
	r.Write(files{
		".git/overlane/moving": string(must(json.Marshal(move))),
		"whole":                "new\n", "cut": "new con", "d/added": "new\n", "edited": "the user's\n",
	})
	equal(
		t,
		"error",
		errors.Join(os.Remove(r.Path("removed")), repo.lockIndex(), copyIndex(repo.index(), repo.nextIndex())),
		nil,
	)

	equal(t, "error", repo.SettleMove(t.Context()), nil)
	equal(t, "changed", must(repo.Uncommitted(t.Context())), []string{"edited"})
	equal(t, "the user's edit", string(must(os.ReadFile(r.Path("edited")))), "the user's\n")

	r.Git("checkout", "edited")
	equal(t, "error", repo.MoveHead(t.Context(), move), nil)
	equal(t, "head", r.Rev("HEAD"), to)
	equal(t, "status", r.Git("status", "--porcelain"), "")
	equal(t, "a second move", errors.Is(repo.MoveHead(t.Context(), move), ErrMoved), true)
}

func TestAPushMovesOnlyFromTheCommitThatWasBuiltOn(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	first, second := r.Commit(files{"f": "1"}), r.Commit(files{"f": "2"})
	origin, elsewhere := r.Clone("--bare"), r.Clone("--bare")
	r.Git("remote", "add", "origin", origin.Dir)
	third := r.Commit(files{"f": "3"})
	push := func(from, to api.Commit) error { return open(t, r).Push(t.Context(), "origin", "main", from, to) }

	origin.Git("update-ref", "refs/heads/main", string(first))
	equal(t, "onto a base that was forced back", push(second, third), ErrMoved)
	equal(t, "tip", origin.Rev("main"), first)

	r.Git("config", "remote.origin.pushurl", elsewhere.Dir)
	origin.Git("update-ref", "refs/heads/main", string(second))
	if err := push(second, third); err == nil || errors.Is(err, ErrMoved) {
		t.Errorf("a push that went elsewhere gave %v", err)
	}

	r.Git("config", "--unset", "remote.origin.pushurl")
	// The remote takes the push, and dies before it answers.
	script(t, origin.Path("hooks/reference-transaction"), `test "$1" != committed || kill -9 $PPID`)
	equal(t, "with the reply lost", push(second, third), nil)
	equal(t, "tip", origin.Rev("main"), third)
}

func TestARemoteThatFallsSilentIsGivenUp(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	r.Commit(files{"f": "1"})
	r.Git("remote", "add", "origin", r.Clone("--bare").Dir)
	r.Git("config", "remote.origin.uploadPack", "cat >/dev/null #")
	git := open(t, r).unprompted()
	equal(t, "limit", git.limit, remoteTimeout)
	git.limit = 100 * time.Millisecond
	_, err := git.text(t.Context(), "ls-remote", "origin")
	equal(t, "error", fmt.Sprint(err), "the remote did not answer within 100ms")
}

func TestAnEditIsKnownAgainAtOtherLines(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	r.Commit(files{"f": text("f", ""), "image": "\x00old"})
	edit := r.Branch("edit", "main", files{"f": text("f", "a", 9)})
	other := r.Branch("other", "main", files{"f": text("f", "b", 9)})
	one, two := r.Branch("one", "main", files{"image": "\x001"}), r.Branch("two", "main", files{"image": "\x002"})
	r.Git("checkout", "-q", "main")
	r.Commit(files{"f": "more\n" + text("f", "")})
	r.Git("cherry-pick", string(edit))
	moved := r.Rev("HEAD")
	edits := merger(t, r).History(t.Context()).Edits([]api.Commit{edit, other, moved, one, two})
	equal(t, "moved", edits[moved], edits[edit])
	equal(t, "other lines are alike", edits[other].Digest == edits[edit].Digest, false)
	equal(t, "other bytes are alike", edits[one].Digest == edits[two].Digest, false)
}
