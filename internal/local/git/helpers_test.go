package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

type files = gittest.Files

const absent = api.Commit("1234567890123456789012345678901234567890")

func TestMain(m *testing.M) {
	// The developer's own configuration must not decide a test.
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}

// must ends the test binary with a stack trace on an error that no test expects.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func open(t testing.TB, r *gittest.Repo) *Repo {
	return must(Open(t.Context(), r.Dir))
}

func merger(t testing.TB, r *gittest.Repo) *Merger {
	m := must(open(t, r).NewMerger())
	t.Cleanup(m.Close)
	return m
}

// checkPair checks a pair with and without a batch, which are different code, and wants one answer.
func checkPair(t *testing.T, r *gittest.Repo, p Pair) Verdict {
	t.Helper()
	m := merger(t, r)
	alone := must(m.Check(t.Context(), []Pair{p}, nil))[0]
	batch := make([]Verdict, 2)
	for _, g := range must(m.prepare(t.Context(), []Pair{p, p}, func(l layout) layout { return l }, batch)) {
		sound := must(m.withCompleteHistory(t.Context(), must(m.repo.shallowBoundary()), g.jobs))
		if err := m.mergeBothWays(t.Context(), g.git, sound); err != nil {
			t.Fatal(err)
		}
	}
	if err := m.noteAttributes(t.Context(), []Pair{p, p}, batch); err != nil {
		t.Fatal(err)
	}
	equal(t, "verdicts in a batch", batch, []Verdict{alone, alone})
	// Even one pair is a batch, since it is merged both ways, unless git is too old for one.
	m.version.minor = min(m.version.minor, minorWithStdin-1)
	equal(t, "the verdict without a batch", must(m.Check(t.Context(), []Pair{p}, nil))[0], alone)
	return alone
}

// realMerge is the oracle: what `git merge` does with A checked out, but for its success by mistake.
func realMerge(r *gittest.Repo, p Pair) Verdict {
	r.Git("checkout", "-q", "--force", "--detach", string(p.A))
	defer r.Git("reset", "-q", "--hard")
	said, err := r.Try("", "merge", "--no-commit", "--no-ff", string(p.B))
	if err == nil && strings.Contains(said, "CONFLICT") {
		return Verdict{Result: api.ResultConflict}
	} else if err == nil {
		tree := r.Git("write-tree")
		turned, _ := r.Try("", "merge-tree", "--write-tree", string(p.B), string(p.A))
		if turned, _, _ = strings.Cut(turned, "\n"); turned != "" && turned != tree &&
			(changesWhatBothHave(r, p, tree) || changesWhatBothHave(r, p, turned)) {
			return Verdict{Result: api.ResultConflict}
		}
		return Verdict{Result: api.ResultClean, Tree: tree}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		// Some tangles of renames make git abort on an assertion, with the index locked.
		os.Remove(r.Path(".git/index.lock"))
		return failed(err.Error())
	}
	var unmerged []string
	for _, entry := range records(r.Git("ls-files", "-z", "--unmerged"), '\x00') {
		_, name, _ := strings.Cut(entry, "\t")
		unmerged = append(unmerged, strings.TrimSuffix(strings.TrimSuffix(name, "~HEAD"), "~"+string(p.B)))
	}
	return Verdict{Result: api.ResultConflict, Files: sortedSet(unmerged)}
}

func changesWhatBothHave(r *gittest.Repo, p Pair, merged string) bool {
	entries := func(tree string) []string { return strings.Split(r.Git("ls-tree", "-rz", tree), "\x00") }
	ofB, kept := entries(string(p.B)), entries(merged)
	return slices.ContainsFunc(entries(string(p.A)), func(entry string) bool {
		return slices.Contains(ofB, entry) && !slices.Contains(kept, entry)
	})
}

// agree compares the result, a clean merge's tree, and the files where git leaves any unmerged.
func agree(t *testing.T, got, want Verdict) {
	t.Helper()
	if got.Result != want.Result ||
		want.Result == api.ResultClean && got.Tree != want.Tree ||
		want.Result == api.ResultConflict && len(got.Files) == 0 ||
		len(want.Files) > 0 && !slices.Equal(got.Files, want.Files) {
		t.Errorf("verdict = %+v, but git merge gives %+v", got, want)
	}
}

func wantFailed(t *testing.T, v Verdict, phrases ...string) {
	t.Helper()
	equal(t, "result", v.Result, api.ResultFailed)
	for _, phrase := range phrases {
		if !strings.Contains(v.Reason, phrase) {
			t.Errorf("reason %q does not mention %q", v.Reason, phrase)
		}
	}
}

// text is twelve lines that belong to name, with the numbered ones rewritten by author.
func text(name, author string, rewritten ...int) string {
	var b strings.Builder
	for line := 1; line <= 12; line++ {
		if slices.Contains(rewritten, line) {
			fmt.Fprintf(&b, "%s wrote line %d\n", author, line)
		} else {
			fmt.Fprintf(&b, "line %d of %s\n", line, name)
		}
	}
	return b.String()
}

// clash makes branches a and b, which conflict in d/f and merge cleanly in g. It leaves main out.
func clash(t *testing.T, options ...string) (*gittest.Repo, Pair) {
	r := gittest.New(t, options...)
	r.Commit(files{"d/f": text("f", ""), "g": text("g", ""), "e/h": "h\n", "e/.gitattributes": "h merge=union\n"})
	p := Pair{
		r.Branch("a", "main", files{"d/f": text("f", "a", 3), "g": text("g", "a", 1), "e/h": "h\na\n"}),
		r.Branch("b", "main", files{"d/f": text("f", "b", 3), "g": text("g", "b", 9), "e/h": "h\nb\n"}),
	}
	r.Git("checkout", "-q", "main")
	return r, p
}

// onDisk returns every file under dir with its content.
func onDisk(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[name] = string(must(os.ReadFile(name)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// script writes an executable shell script.
func script(t *testing.T, name, body string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755),
		os.WriteFile(name, []byte("#!/bin/sh\n"+body+"\n"), 0o755)); err != nil {
		t.Fatal(err)
	}
}

// entry is a file in a history.
type entry struct{ mode, content string }

type tree map[string]entry

// history writes commits straight into a repository, also with names that the disk would refuse.
type history struct {
	script  strings.Builder
	commits int
}

// commit returns the new commit's index.
func (h *history) commit(content tree, parents ...int) int {
	h.commits++
	fmt.Fprintf(&h.script, "commit refs/heads/c%04d\nmark :%d\ncommitter T <t@example.com> %d +0000\ndata 0\n",
		h.commits, h.commits, 1700000000+h.commits)
	for i, parent := range parents {
		fmt.Fprintf(&h.script, "%s :%d\n", []string{"from", "merge"}[min(i, 1)], parent+1)
	}
	h.script.WriteString("deleteall\n")
	for name, e := range content {
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name) + `"`
		if e.mode == submoduleMode {
			fmt.Fprintf(&h.script, "M %s %s %s\n", e.mode, e.content, quoted)
		} else {
			fmt.Fprintf(&h.script, "M %s inline %s\ndata %d\n%s\n", e.mode, quoted, len(e.content), e.content)
		}
	}
	return h.commits - 1
}

// build returns the repository and the commits by their index.
func (h *history) build(t testing.TB) (*gittest.Repo, []api.Commit) {
	r := gittest.New(t)
	must(r.Try(h.script.String(), "fast-import", "--quiet"))
	return r, commitList(r.Git("for-each-ref", "--format=%(objectname)"))
}

func file(content string) entry { return entry{"100644", content} }
