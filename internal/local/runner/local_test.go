//go:build unix

package runner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/local/home"
)

type files = gittest.Files

// asLander makes the test binary a process that runs one command, for a test to kill.
const asLander = "RUNNER_TEST_COMMAND"

func TestMain(m *testing.M) {
	if line := os.Getenv(asLander); line != "" {
		shell(context.Background(), line, "/", Job{}, io.Discard)
		return
	}
	// The developer's own configuration must not decide a test.
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}

// lander is a repository with a home for its checkouts.
type lander struct {
	*gittest.Repo
	t    *testing.T
	home home.Dir
}

func newLander(t *testing.T, r *gittest.Repo) lander { return lander{r, t, home.Dir(t.TempDir())} }

func simpleLander(t *testing.T) lander {
	l := newLander(t, gittest.New(t))
	l.Commit(files{"a": "a\n", ".gitignore": "*.env\ncache/\n"})
	return l
}

func (l lander) local(line string) *Local {
	repo, err := git.Open(l.t.Context(), l.Dir)
	if err != nil {
		l.t.Fatal(err)
	}
	return &Local{Repo: repo, Home: l.home, Verify: line}
}

func (l lander) job(revision string) Job {
	return Job{ID: "7", Commit: l.Rev(revision), Base: api.Side{Ref: "main", Commit: l.Rev("main")}}
}

// prints runs a command that has to pass with that output.
func (l lander) prints(job Job, line, want string) {
	l.t.Helper()
	var out bytes.Buffer
	result := l.local(line).Run(l.t.Context(), job, &out)
	if result.Outcome != api.RunPassed || out.String() != want {
		l.t.Errorf("%s: %+v with output %q, want %q", line, result, &out, want)
	}
}

func wantResult(t *testing.T, got Result, outcome api.RunOutcome, tail string) {
	t.Helper()
	if got.Outcome != outcome || !strings.Contains(got.Tail, tail) {
		t.Errorf("%+v, want %s with %q", got, outcome, tail)
	}
}

func TestEachWayToEndHasItsOutcome(t *testing.T) {
	l := simpleLander(t)
	job := l.job("main")
	got := l.local(`head -c 20000000 /dev/zero; printf 'the \377end'; exit 3`).Run(t.Context(), job, nil)
	if want := (Result{api.RunFailed, "exit status 3", "the end\n(exit status 3)"}); got != want {
		t.Errorf("%+v", got)
	}
	got = l.local(`yes é | head -c 100001; kill -9 $$`).Run(t.Context(), job, nil)
	if wantResult(t, got, api.RunFailed, "(signal: killed)"); len(got.Tail) > api.MaxOutputBytes {
		t.Errorf("a tail of %d bytes", len(got.Tail))
	}

	ctx, stop := context.WithCancel(t.Context())
	wantResult(t, l.local("echo started; sleep 3600").Run(ctx, job, onWrite(stop)), api.RunStopped, "started")

	out := newTranscript(nil, nil)
	wantResult(t, limited(t.Context(), time.Millisecond, out, func(ctx context.Context) Result {
		return shell(ctx, "sleep 3600", l.Dir, job, out)
	}), api.RunTimedOut, "stopped after")

	absent := job
	absent.Commit = api.Commit(strings.Repeat("1", 40))
	wantResult(t, l.local("true").Run(t.Context(), absent, nil), api.RunBroken, "has no commit 1111")

	l.Git("config", "overlane.prepare", "echo no registry; exit 4")
	wantResult(t, l.local("echo verified").Run(t.Context(), job, nil), api.RunUnprepared,
		"no registry\n(overlane.prepare: exit status 4)")
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestAFullDiskBlamesNobody(t *testing.T) {
	l := simpleLander(t)
	filler := filepath.Join(t.TempDir(), "filler")
	run := func(line string) Result {
		local := l.local(line)
		local.full = func(dir string) bool {
			_, err := os.Stat(filler)
			return err == nil && dir == os.TempDir()
		}
		return local.Run(t.Context(), l.job("main"), nil)
	}
	wantResult(t, run("touch "+filler+"; exit 1"), api.RunBroken, os.TempDir()+" is full")
	wantResult(t, run("rm "+filler), api.RunBroken, "is full")
	if err := os.Remove(filler); err != nil {
		t.Fatal("a run started on a full disk: ", err)
	}
	wantResult(t, run("exit 1"), api.RunFailed, "exit status 1")
}

// fifo returns a pipe's path, and opens it for reading. It reads to its end once every process that holds it is gone.
func fifo(t *testing.T) (string, func() *os.File) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, func() *os.File {
		file, _ := os.Open(path)
		return file
	}
}

func TestNoChildOutlivesARunOrItsLander(t *testing.T) {
	pipe, open := fifo(t)
	read := make(chan []byte)
	go func() {
		content, _ := io.ReadAll(open())
		read <- content
	}()
	got := shell(t.Context(), "exec 4>"+pipe+"; echo forked >&4; sleep 3600 &", "/", Job{}, io.Discard)
	if got.Outcome != api.RunPassed || string(<-read) != "forked\n" {
		t.Errorf("%+v", got)
	}

	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), asLander+"=exec 4>"+pipe+"; sleep 3600 & echo >&4; wait")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	held := open()
	if _, err := held.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if _, err := io.ReadAll(held); err != nil {
		t.Error(err)
	}
}

func TestTokensAreWithheldAndMasked(t *testing.T) {
	l := simpleLander(t)
	t.Setenv("GITEA_TOKEN", "gitea-token-1")
	t.Setenv("OVERLANE_TOKEN", "ovl_token-2")
	l.Git("remote", "add", "origin", "https://me:password-3@forge.test/o/r.git")
	l.Git("config", "overlane.prepare", `printf '%s' "$GITEA_TOKEN$OVERLANE_RUN "`)
	job := l.job("main")
	job.Branches = []string{"a", "b/c"}
	l.prints(job, `echo "$OVERLANE_TOKEN$OVERLANE_BASE $OVERLANE_BASE_COMMIT $OVERLANE_BRANCHES"
		git remote get-url origin; echo gitea-token-1 ovl_token-2 password-3; printf gitea-to`,
		fmt.Sprintf("7 main %s a b/c\nhttps://forge.test/o/r.git\n*** *** ***\ngitea-to", job.Commit))
}

func TestASecretIsMaskedHoweverItIsSplit(t *testing.T) {
	const written = "ababababc-abababc postgres://u:longpassword@h longpassword ababab"
	for size := 1; size <= len(written); size++ {
		var got bytes.Buffer
		out := newTranscript(&got, []string{"no", "ababababc", "longpassword\n"})
		for chunk := range slices.Chunk([]byte(written), size) {
			_, _ = out.Write(chunk)
		}
		out.close(Result{Outcome: api.RunPassed})
		if got.String() != "***-abababc postgres://u:***@h *** ababab" {
			t.Fatalf("in pieces of %d: %q", size, &got)
		}
	}
}

func TestACheckoutHasTagsAndTheBaseAndForgetsWhatARunDid(t *testing.T) {
	origin := simpleLander(t)
	origin.Git("tag", "-a", "-m", "one", "v1.0")
	l := newLander(t, origin.Clone())
	l.Branch("work", "main", files{"b": "b\n"})
	job := l.job("work")
	l.Git("checkout", "-q", "main")
	l.Git("branch", "-D", "work")
	const look = `git describe --abbrev=0; for base in main origin/main origin; do git diff --name-only $base...; done
		git status --short; cat a; ls`
	l.prints(job, look+`; mkdir cache; touch cache/x junk; echo changed >a; git tag -d v1.0 >/dev/null
		git branch -f main HEAD; ! git push -q origin HEAD:refs/heads/pushed 2>/dev/null`, "v1.0\nb\nb\nb\na\na\nb\n")
	l.prints(job, look, "v1.0\nb\nb\nb\na\na\nb\ncache\n")
	l.prints(job, `echo garbage >"$PWD.state/index"`, "")
	l.prints(job, look, "v1.0\nb\nb\nb\na\na\nb\n")
	if l.Rev("main") != job.Base.Commit || l.Git("tag") != "v1.0" {
		t.Error("the run changed the lander's refs")
	}
}

func TestNewAttributesRewriteOldFiles(t *testing.T) {
	l := simpleLander(t)
	l.Branch("crlf", "main", files{".gitattributes": "a text eol=crlf\n"})
	// Otherwise git cannot tell the file's time from the index's, and writes it again anyway.
	const age = `; touch -d '1 hour ago' a; GIT_INDEX_FILE="$PWD.state/index" git update-index --refresh`
	l.prints(l.job("main"), "cat a"+age, "a\n")
	l.prints(l.job("crlf"), "cat a"+age, "a\r\n")
	l.prints(l.job("main"), "cat a", "a\n")
}

func TestSubmodulesAreTheCandidates(t *testing.T) {
	inner, lib, origin := gittest.New(t), gittest.New(t), simpleLander(t)
	link := func(r *gittest.Repo, path string, to *gittest.Repo, commit api.Commit) {
		url, _ := filepath.Rel(r.Dir, to.Dir)
		r.Git("config", "-f", ".gitmodules", "submodule.x.path", path)
		r.Git("config", "-f", ".gitmodules", "submodule.x.url", url)
		r.Git("update-index", "--add", "--cacheinfo", "160000,"+string(commit)+","+path)
		r.Git("add", ".gitmodules")
		r.Git("commit", "-qm", "link")
	}
	lib.Commit(files{"v": "1\n"})
	link(lib, "inner", inner, inner.Commit(files{"v": "inner\n"}))
	link(origin.Repo, "lib", lib, lib.Rev("HEAD"))
	l := newLander(t, origin.Clone())
	const look = "cat lib/v lib/inner/v; git status --short; echo spoilt >lib/v; touch lib/inner/junk"
	l.prints(l.job("main"), look, "1\ninner\n")
	l.prints(l.job("main"), look, "1\ninner\n")

	branch := func(name string, commit api.Commit) Job {
		l.Git("checkout", "-qb", name, "main")
		l.Git("update-index", "--cacheinfo", "160000,"+string(commit)+",lib")
		l.Git("commit", "-qm", name)
		return l.job(name)
	}
	lib.Write(files{"v": "2\n"})
	lib.Git("commit", "-qm", "two", "v")
	l.prints(branch("moved", lib.Rev("HEAD")), look, "2\ninner\n")
	unpushed := branch("unpushed", l.Rev("main"))
	wantResult(t, l.local(look).Run(t.Context(), unpushed, nil), api.RunUnprepared, "has no commit")

	l.Git("checkout", "-qb", "vendored", "main")
	l.Git("rm", "-q", "lib")
	l.Commit(files{"lib/v": "vendored\n"})
	l.prints(l.job("vendored"), "ls -A lib; cat lib/v", "v\nvendored\n")
	l.prints(l.job("main"), look, "1\ninner\n")

	if err := os.RemoveAll(lib.Dir); err != nil {
		t.Fatal(err)
	}
	wantResult(t, l.local(look).Run(t.Context(), unpushed, nil), api.RunBroken, "lib: git fetch")
}

func TestListedFilesAreIncludedButNotForAFork(t *testing.T) {
	l := simpleLander(t)
	l.Write(files{"tracked.env": "the branch's\n"})
	l.Git("checkout", "-qb", "tracks")
	l.Git("add", "-f", "tracked.env")
	l.Git("commit", "-qm", "track")
	l.Git("checkout", "-q", "main")
	l.Write(files{
		".worktreeinclude": "\ufeffdeep/\r\n:*.env\r\ntracked.env\r\nnotes\r\n", "deep/a.env": "a\n", ":b.env": "b\n",
		"tracked.env": "mine\n", "unlisted.env": "", "notes": "not ignored",
	})
	const look = "git status --short --ignored -uall; cat tracked.env"
	l.prints(l.job("main"), look, "!! :b.env\n!! deep/a.env\n!! tracked.env\nmine\n")
	if err := os.Remove(l.Path(":b.env")); err != nil {
		t.Fatal(err)
	}
	l.prints(l.job("tracks"), look, "!! deep/a.env\nthe branch's\n")

	fork := l.job("tracks")
	fork.Untrusted = true
	for range 2 {
		l.prints(fork, look+"; mkdir cache; touch cache/poison; chmod 500 cache", "the branch's\n")
	}
	l.prints(l.job("tracks"), look, "!! deep/a.env\nthe branch's\n")
	if left, _ := filepath.Glob(l.home.Path("verify", "*", "fork")); len(left) > 0 {
		t.Errorf("%v was kept", left)
	}

	l.Git("config", "overlane.prepare", "cp deep/a.env prepared")
	worktree := l.Worktree("task")
	placed, result := l.local("").Furnish(t.Context(), worktree.Dir, Job{}, nil)
	prepared, _ := os.ReadFile(worktree.Path("prepared"))
	if result.Outcome != api.RunPassed || string(prepared) != "a\n" ||
		!slices.Equal(placed, []string{"deep/a.env", "tracked.env"}) {
		t.Errorf("placed %q, prepared %q: %+v", placed, prepared, result)
	}
}

func TestRunsSideBySideHaveACheckoutEach(t *testing.T) {
	l := simpleLander(t)
	l.Branch("other", "main", files{"a": "other\n"})
	pipe, _ := fifo(t)
	var running sync.WaitGroup
	main, other := l.job("main"), l.job("other")
	running.Go(func() { l.prints(main, "echo >"+pipe+"; cat a", "a\n") })
	running.Go(func() { l.prints(other, "cat "+pipe+" a", "\nother\n") })
	running.Wait()
}
