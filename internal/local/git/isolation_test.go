package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestVerdictIgnoresTheUsersSettings(t *testing.T) {
	const union, unionByDefault = "* merge=union\n", "[merge]\ndefault = union\n"
	template, p := clash(t)
	want := realMerge(template, p)
	elsewhere := func(t *testing.T, name, content string) string {
		dir := t.TempDir()
		if err := writeFiles(dir, files{name: content}); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	// Each of these makes a plain merge-tree call the conflict clean.
	cases := map[string]func(*testing.T, *gittest.Repo){
		"repository configuration": func(_ *testing.T, r *gittest.Repo) { r.Git("config", "merge.default", "union") },
		"user configuration": func(t *testing.T, _ *gittest.Repo) {
			t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(elsewhere(t, "config", unionByDefault), "config"))
		},
		"configuration in the home directory": func(t *testing.T, _ *gittest.Repo) {
			t.Setenv("GIT_CONFIG_GLOBAL", "")
			os.Unsetenv("GIT_CONFIG_GLOBAL")
			t.Setenv("HOME", elsewhere(t, ".gitconfig", unionByDefault))
		},
		"system configuration": func(t *testing.T, _ *gittest.Repo) {
			t.Setenv("GIT_CONFIG_NOSYSTEM", "0")
			t.Setenv("GIT_CONFIG_SYSTEM", filepath.Join(elsewhere(t, "config", unionByDefault), "config"))
		},
		"git -c": func(t *testing.T, _ *gittest.Repo) { t.Setenv("GIT_CONFIG_PARAMETERS", "'merge.default=union'") },
		"configuration in the environment": func(t *testing.T, _ *gittest.Repo) {
			t.Setenv("GIT_CONFIG_COUNT", "1")
			t.Setenv("GIT_CONFIG_KEY_0", "merge.default")
			t.Setenv("GIT_CONFIG_VALUE_0", "union")
		},
		"user attributes": func(t *testing.T, _ *gittest.Repo) {
			t.Setenv("XDG_CONFIG_HOME", elsewhere(t, "git/attributes", union))
		},
		"info/attributes":      func(_ *testing.T, r *gittest.Repo) { r.Write(files{".git/info/attributes": union}) },
		"untracked attributes": func(_ *testing.T, r *gittest.Repo) { r.Write(files{"d/.gitattributes": union}) },
		"attributes of the checked-out branch": func(_ *testing.T, r *gittest.Repo) {
			r.Commit(files{attributesFile: union})
		},
		"a driver in place of the built-in one": func(_ *testing.T, r *gittest.Repo) {
			r.Git("config", "merge.default", "text")
			r.Git("config", "merge.text.driver", "true")
		},
		"a replace ref": func(_ *testing.T, r *gittest.Repo) { r.Git("replace", "--graft", string(p.B), string(p.A)) },
		"a graft": func(_ *testing.T, r *gittest.Repo) {
			r.Write(files{".git/info/grafts": string(p.B + " " + p.A + "\n")})
		},
	}
	for name, arrange := range cases {
		t.Run(name, func(t *testing.T) {
			r := template.Clone("--branch=main")
			arrange(t, r)
			plain := must(
				runner{
					dir: r.Dir,
					env: os.Environ(),
				}.run(t.Context(), "", "merge-tree", "--write-tree", string(p.A), string(p.B)),
			)
			equal(t, "status of a plain merge-tree", plain.status, 0)
			agree(t, checkPair(t, r, p), want)
			equal(t, "a reachable from b",
				merger(t, r).History(t.Context()).Contains(p.B, p.A), false)
		})
	}
}

func TestRenameSettingsAndDriversAreIgnored(t *testing.T) {
	t.Parallel()
	var h history
	attributes := file("f merge=mine\ncrlf text\n")
	base := h.commit(
		tree{
			attributesFile: attributes,
			"f":            file("f\n"),
			"crlf":         file("1\r\n2\r\n3\r\n"),
			"d/1":          file(text("1", "")),
			"d/2":          file(text("2", "")),
		},
	)
	a := h.commit(
		tree{
			attributesFile: attributes,
			"f":            file("a\n"),
			"crlf":         file("1\n2\n3\n"),
			"x/3":          file(text("1", "a", 1)),
			"x/4":          file(text("2", "a", 1)),
		},
		base,
	)
	b := h.commit(
		tree{
			attributesFile: attributes,
			"f":            file("b\n"),
			"crlf":         file("1\r\n2\r\nb\r\n"),
			"d/1":          file(text("1", "")),
			"d/2":          file(text("2", "")),
			"d/new":        file("new"),
		},
		base,
	)
	r, commits := h.build(t)
	p := Pair{commits[a], commits[b]}
	want := realMerge(r, p)
	equal(t, "files of a real merge", want.Files, []string{"crlf", "f", "x/new"})

	ran := filepath.Join(t.TempDir(), "ran")
	for key, value := range map[string]string{
		"merge.directoryRenames": "false", "merge.renames": "false", "merge.renameLimit": "1", "diff.renameLimit": "1",
		"merge.renormalize": "true", "merge.mine.driver": "touch '" + ran + "'",
	} {
		r.Git("config", key, value)
	}
	agree(t, checkPair(t, r, p), want)
	equal(t, "the driver ran", exists(ran), false)
}

func TestVerdictIsTheSameInEveryKindOfRepository(t *testing.T) {
	t.Parallel()
	r, p := clash(t)
	want := realMerge(r, p)
	equal(t, "files of a real merge", want.Files, []string{"d/f"})
	odd := r.In(`odd: "name"`)
	r.Git("clone", "-q", r.Dir, odd.Dir)
	shared := r.In("shared")
	r.Git("clone", "-q", "--shared", r.Dir, shared.Dir)
	for name, place := range map[string]*gittest.Repo{
		"subdirectory": r.In("e"), "git directory": r.In(".git"), "linked worktree": r.Worktree("linked"),
		"bare": r.Clone("--bare"), "sparse": r.Clone("--sparse"), "shared": shared, "odd path": odd,
	} {
		t.Run(name, func(t *testing.T) { agree(t, checkPair(t, place, p), want) })
	}
	t.Run("SHA-256", func(t *testing.T) {
		r, p := clash(t, "--object-format=sha256")
		agree(t, checkPair(t, r, p), realMerge(r, p))
		wantFailed(t, checkPair(t, r, Pair{p.A, p.B[:40]}))
	})
}

func TestCheckLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	r, p := clash(t)
	before := onDisk(t, r.Dir)
	m := must(open(t, r).NewMerger())
	equal(t, "result", must(m.Check(t.Context(), []Pair{p}, nil))[0].Result, api.ResultConflict)
	m.Close()
	equal(t, "the repository", onDisk(t, r.Dir), before)
	equal(t, "the temporary directory exists", exists(m.dir), false)
}

func TestBadPairsFailAloneInABatch(t *testing.T) {
	t.Parallel()
	r, p := clash(t)
	main := r.Rev("main")
	r.Git("checkout", "-q", "--orphan", "unrelated")
	unrelated := r.Commit(nil)
	bad := map[Pair][]string{
		{p.A, absent}:             {"12345678 is not in this repository", "--fetch", "git fetch origin"},
		{unrelated, p.B}:          {"unrelated histories"},
		{"--quiet", p.B}:          {"not a commit id"},
		{p.A, "main"}:             {"not a commit id"},
		{p.A, ""}:                 {"not a commit id"},
		{p.A, r.Rev("a^{tree}")}:  {"is not in this repository"},
		{p.A + "\n" + main, main}: {"not a commit id"},
	}
	var pairs []Pair
	for pair := range bad {
		pairs = append(pairs, p, pair, Pair{main, p.A})
	}
	var steps []int
	got := must(merger(t, r).Check(t.Context(), pairs, func(done int) { steps = append(steps, done) }))
	for i := 0; i < len(pairs); i += 3 {
		equal(t, "files before a bad pair", got[i].Files, []string{"d/f"})
		wantFailed(t, got[i+1], bad[pairs[i+1]]...)
		equal(t, "result after a bad pair", got[i+2].Result, api.ResultClean)
	}
	if !slices.IsSorted(steps) || steps[len(steps)-1] != len(pairs) {
		t.Errorf("progress = %v, want a rise to %d", steps, len(pairs))
	}
}

func TestAMissingObjectIsNeverAVerdict(t *testing.T) {
	t.Parallel()
	for _, object := range []string{"main", "main^{tree}", "main:d", "main:d/f", "a:d", "b^{tree}", "b:d/f", "a:e/.gitattributes"} {
		t.Run(object, func(t *testing.T) {
			t.Parallel()
			r, p := clash(t)
			id := string(r.Rev(object))
			if err := os.Remove(r.Path(".git/objects/" + id[:2] + "/" + id[2:])); err != nil {
				t.Fatal(err)
			}
			wantFailed(t, checkPair(t, r, p), "git fsck")
		})
	}
}

func TestAttributesCannotLeaveTheSandbox(t *testing.T) {
	t.Parallel()
	r, p := clash(t)
	escaping := strings.TrimSpace(must(r.Try("040000 tree "+string(r.Rev("a:e"))+"\t..\n", "mktree")))
	a := api.Commit(r.Git("commit-tree", "-m", "Escape", "-p", "main", escaping))
	m := merger(t, r)
	wantFailed(t, must(m.Check(t.Context(), []Pair{{a, p.B}}, nil))[0], "attribute files")
	equal(t, "written outside", exists(filepath.Join(m.dir, attributesFile)), false)
}

func TestCancelledCheckGivesNoVerdicts(t *testing.T) {
	t.Parallel()
	r, p := clash(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The missing commit makes Check report progress before it merges anything.
	got, err := merger(t, r).Check(ctx, []Pair{{p.A, absent}, p}, func(int) { cancel() })
	if got != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("Check = %v, %v, want context.Canceled", got, err)
	}
}

func TestOldGitFailsEveryPair(t *testing.T) {
	t.Parallel()
	r, p := clash(t)
	m := merger(t, r)
	m.version = must(parseVersion("git version 2.37.1 (Apple Git-137.1)"))
	wantFailed(t, must(m.Check(t.Context(), []Pair{p}, nil))[0], "git 2.37.1 is too old", "2.38")
	for head, want := range map[api.Commit]bool{r.Rev("main"): true, p.B: false} {
		_, landed, err := findLanding(t, m, head, p.A)
		equal(t, "landed", landed, want)
		equal(t, "error", err, nil)
	}
}

func TestVersions(t *testing.T) {
	r := gittest.New(t)
	equal(t, "version", must(Version(t.Context())), strings.Fields(r.Git("version"))[2])
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	if _, err := Open(t.Context(), r.Dir); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("Open without git = %v", err)
	}
	for version, supported := range map[string]bool{"1.99.0": false, "2.9.5": false, "2.37.7": false, "nightly": false, "2.38.0": true, "2.45.1.windows.1": true, "3.0.0": true} {
		script(t, filepath.Join(bin, "git"), "echo git version "+version)
		equal(t, version+" is supported", CheckVersion(t.Context()) == nil, supported)
	}
}
