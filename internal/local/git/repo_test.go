package git

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/refname"
)

type place struct {
	root, gitDir, commonDir, prefix, branch string
	head                                    api.Commit
	origin                                  string
}

func wantPlace(t *testing.T, dir *gittest.Repo, want place) {
	t.Helper()
	r := open(t, dir)
	equal(t, "Open", place{r.Root, r.GitDir, r.CommonDir, r.Prefix, r.Branch, r.Head, r.Origin}, want)
}

func TestOpen(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	gitDir := r.Path(".git")
	wantPlace(t, r, place{r.Dir, gitDir, gitDir, "", "main", "", ""})

	head := r.Commit(files{"a/é b/f": "", "HEAD": ""})
	r.Git("tag", "main")
	bare := r.Clone("--bare")
	wantPlace(t, bare.In("refs"), place{"", bare.Dir, bare.Dir, "", "main", head, "file://" + r.Dir})

	r.Git("remote", "add", "origin", "first")
	r.Git("remote", "set-url", "--add", "origin", "second")
	wantPlace(t, r.In("a/é b"), place{r.Dir, gitDir, gitDir, "a/é b", "main", head, "first"})
	equal(t, "error", os.Symlink("a/é b", r.Path("link")), nil)
	wantPlace(t, r.In("link"), place{r.Dir, gitDir, gitDir, "a/é b", "main", head, "first"})
	linked := r.Worktree("feat/x")
	wantPlace(t, linked.In("a"), place{linked.Dir, r.Path(".git/worktrees/x"), gitDir, "a", "feat/x", head, "first"})
	r.Git("checkout", "-q", "--detach")
	wantPlace(t, r, place{r.Dir, gitDir, gitDir, "", "", head, "first"})
	r.Git("checkout", "-q", "--orphan", "fresh")
	wantPlace(t, r, place{r.Dir, gitDir, gitDir, "", "fresh", "", "first"})

	r.Git("config", "--replace-all", "remote.origin.url", "./upstream.git")
	equal(t, "relative origin", open(t, linked.In("a")).Origin, r.Path("upstream.git"))

	for _, dir := range []string{t.TempDir(), r.Path("vanished")} {
		if _, err := Open(t.Context(), dir); !errors.Is(err, ErrNotRepository) {
			t.Errorf("Open(%s) = %v", dir, err)
		}
	}
}

func TestOpenSaysHowToTrustAnotherUsersRepository(t *testing.T) {
	r := gittest.New(t)
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	_, err := Open(t.Context(), r.Dir)
	if err == nil || errors.Is(err, ErrNotRepository) ||
		!strings.HasSuffix(err.Error(), "git config --global --add safe.directory "+r.Dir) {
		t.Errorf("Open = %v", err)
	}
}

func TestOpenInsideAHook(t *testing.T) {
	r := gittest.New(t)
	head := r.Commit(files{"d/f": ""})
	linked := r.Worktree("linked")
	gitDir, linkedDir := r.Path(".git"), r.Path(".git/worktrees/linked")
	r.Write(files{"in-main": ""})
	r.Git("add", ".")
	// `git commit -a` hands its hooks an index that is not the worktree's own.
	linked.Write(files{"in-linked": ""})
	linked.Git("add", ".")
	equal(t, "error", os.Rename(linkedDir+"/index", linkedDir+"/next-index.lock"), nil)
	linked.Git("read-tree", "HEAD")

	t.Setenv("GIT_DIR", linkedDir)
	t.Setenv("GIT_INDEX_FILE", linkedDir+"/next-index.lock")
	wantPlace(t, linked.In("d"), place{linked.Dir, linkedDir, gitDir, "d", "linked", head, ""})
	wantPlace(t, r, place{r.Dir, gitDir, gitDir, "", "main", head, ""})
	equal(t, "staged", must(open(t, linked.In("d")).Staged(t.Context())), []string{"in-linked"})
	equal(t, "staged in another worktree", must(open(t, r).Staged(t.Context())), []string{"in-main"})

	t.Setenv("GIT_DIR", ".git")
	t.Setenv("GIT_INDEX_FILE", ".git/index")
	equal(t, "staged, by relative names", must(open(t, r.In("d")).Staged(t.Context())), []string{"in-main"})

	detached := t.TempDir()
	t.Setenv("GIT_DIR", gitDir)
	t.Setenv("GIT_WORK_TREE", detached)
	equal(t, "root of a separate work tree", must(Open(t.Context(), detached)).Root, must(realPath(detached)))
}

func TestRefsAndResolve(t *testing.T) {
	t.Parallel()
	origin, p := clash(t)
	main := origin.Rev("main")
	r := origin.Clone()
	local := r.Branch("a", "origin/a", files{"more": ""})
	r.Git("tag", "a", "main")
	r.Git("tag", "b", "main")
	r.Git("tag", "-a", "-m", "Release", "v1", "main")
	repo := open(t, r)
	equal(t, "refs", must(repo.Refs(t.Context())), Refs{
		Local:   map[string]api.Commit{"main": main, "a": local},
		Remote:  map[string]api.Commit{"main": main, "a": p.A, "b": p.B},
		Default: "main",
	})
	for ref, want := range map[string]api.Commit{
		"a": local, "b": p.B, "origin/a": p.A, "v1": main, "tags/a": main, "HEAD": local,
		"@": local, "HEAD~1": p.A, p.B.Short(): p.B, string(p.B): p.B,
	} {
		equal(t, ref, must(repo.Resolve(t.Context(), ref)), want)
	}
	for _, ref := range []string{"", "nothing", "--all", "-h", "main\nmain", "main..a", "HEAD:g", "HEAD^{tree}",
		"main@{9}", string(absent), string(main) + " x"} {
		if got, err := repo.Resolve(t.Context(), ref); !errors.Is(err, ErrUnknownRef) {
			t.Errorf("Resolve(%q) = %q, %v", ref, got, err)
		}
	}

	blob := r.Rev("HEAD:g")
	asked := []api.Commit{main, p.A, local, p.B, absent, blob, "--all", ""}
	equal(t, "present", must(repo.Present(t.Context(), asked)),
		map[api.Commit]bool{main: true, p.A: true, local: true, p.B: true, absent: false, blob: false, "--all": false,
			"": false})
	graph, reachable := merger(t, r).History(t.Context()), map[api.Commit]bool{}
	for _, id := range asked {
		reachable[id] = graph.Contains(p.A, id)
	}
	equal(t, "reachable", reachable, map[api.Commit]bool{main: true, p.A: true, local: false, p.B: false, absent: false,
		blob: false, "--all": false, "": false})
	equal(t, "reachable from a missing commit", graph.Contains(absent, main), false)
}

func TestWorktrees(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	equal(t, "unborn", must(open(t, r).Worktrees(t.Context())), []Worktree{{r.Dir, "main", ""}})
	head := r.Commit(nil)
	bare := r.Clone("--bare")
	kept, gone := bare.Worktree("feat/kept"), bare.Worktree("gone")
	bare.Git("worktree", "lock", gone.Dir)
	equal(t, "error", os.RemoveAll(gone.Dir), nil)
	equal(t, "worktrees", must(open(t, bare).Worktrees(t.Context())), []Worktree{{kept.Dir, "feat/kept", head}})
}

func TestConfigAndHooksDir(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	r.Commit(files{"d/f": ""})
	linked := r.Worktree("linked")
	repo := open(t, linked.In("d"))
	equal(t, "unset", must(repo.Config(t.Context(), "core.hooksPath")), "")
	equal(t, "hooks", must(repo.HooksDir(t.Context())), r.Path(".git/hooks"))
	r.Git("config", "core.hooksPath", ".husky/_")
	equal(t, "set", must(repo.Config(t.Context(), "core.hooksPath")), ".husky/_")
	equal(t, "hooks", must(repo.HooksDir(t.Context())), linked.Path(".husky/_"))
}

func TestValidBranchAgreesWithGit(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	for _, name := range []string{
		"main", "feat/x", "é/日本", "a/-b", "a/@", "a/@/@/b", "a@b", "@/a",
		"a.b", "a./b", "", "-x", "HEAD", "a..b", "a b", "a~1", "a^", "a:b", "a*",
		"a?", "a[", `a\b`, "a/", "/a", "a//b", ".a", "a/.b", "a.", "a.lock", "a.lock/b", "a@{1}", "a\nb", "a\x7f",
		"@", "topic/@", "a/HEAD", "a\u0085b", "a\u00a0b", "a{b}", "a]", "a.lockx", "a/.lock", "a\tb",
	} {
		_, err := r.Try("", "check-ref-format", "--branch", name)
		equal(t, "valid: "+name, refname.CheckBranch(name) == nil, err == nil)
	}
}

func TestProjectName(t *testing.T) {
	t.Parallel()
	for want, spellings := range map[string][]string{
		"github.com/acme/shop": {
			"https://github.com/acme/shop", "https://user:secret@GitHub.com:443/Acme/Shop.git/",
			"git@github.com:acme/shop.git", "github.com:acme/shop",
			"ssh://git@github.com:22/acme/shop.git", "ssh://git@ssh.github.com:443/acme/shop",
			"git://github.com/acme/shop", "git@github.com:/acme/shop/",
			" " +
				"https://github.com/acme/shop\r\n", "https://github.com/acme/shop.git?token=secret",
			"git+ssh://git@github.com/acme/shop",
		},
		"git.example.com/Team/sub/Shop": {"https://git.example.com:8443/Team/sub/Shop.git",
			"git@GIT.example.com:Team/sub/Shop"},
		"git.example.com/2024/shop": {"git@git.example.com:2024/shop.git"},
		"git.example.com/shop":      {"git@git.example.com:shop.git"},
		"local/srv/git/shop":        {"/srv/git/shop.git", "file:///srv/git/shop/", "/srv//x/../git/shop/.git"},
		"": {"", "https://user:sec ret%@example.com/shop",
			"https://user:sec/ret@example.com/shop"},
	} {
		for _, url := range spellings {
			equal(t, url, ProjectName(url), want)
		}
	}
}

func TestRenames(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	r.Commit(gittest.Files{"a": "1\n"})
	for _, args := range [][]string{{"one"}, {"kept"}, {"feat/x"}, {"-m", "one", "two"}, {"-m", "two", "three"},
		{"-m", "feat/x", "feat/y"}} {
		r.Git(append([]string{"branch"}, args...)...)
	}
	want := map[string]string{"one": "three", "two": "three", "feat/x": "feat/y"}
	if got := open(t, r).Renames(t.Context()); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
