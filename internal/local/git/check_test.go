package git

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestEveryKindOfConflictEqualsARealMerge(t *testing.T) {
	t.Parallel()
	f, g, h := file(text("f", "")), file(text("g", "")), file(text("h", ""))
	by := func(author string, lines ...int) entry { return file(text("f", author, lines...)) }
	link := func(target string) entry { return entry{symlinkMode, target} }
	module := func(digit string) entry { return entry{submoduleMode, strings.Repeat(digit, 40)} }
	named := func(e entry) tree {
		names := tree{
			"sp ace":    e,
			"new\nline": e,
			"-dash":     e,
			`q"uo\te`:   e,
			"日本語":       e,
			"tilde~1":   e,
			":colon":    e,
			"1":         e,
		}
		if runtime.GOOS == "linux" { // other systems cannot check this name out
			names["caf\xe9"] = e
		}
		return names
	}
	union, custom := file("f merge=union\n"), file("f merge=custom\n")

	// paths is nil for a clean merge. It shows that the case is what its name says; git is the judge.
	cases := map[string]struct {
		base, a, b tree
		paths      []string
	}{
		"different lines":    {tree{"f": f}, tree{"f": by("a", 1)}, tree{"f": by("b", 9)}, nil},
		"the same change":    {tree{"f": f}, tree{"f": by("x", 1)}, tree{"f": by("x", 1)}, nil},
		"content":            {tree{"f": f}, tree{"f": by("a", 1)}, tree{"f": by("b", 1)}, []string{"f"}},
		"neighbouring lines": {tree{"f": f}, tree{"f": by("a", 1)}, tree{"f": by("b", 2)}, []string{"f"}},
		"add/add": {
			tree{"g": g},
			tree{"g": g, "f": by("a", 1)},
			tree{"g": g, "f": by("b", 1)},
			[]string{"f"},
		},
		"add/add modes": {
			tree{"g": g},
			tree{"g": g, "f": f},
			tree{"g": g, "f": {"100755", f.content}},
			[]string{"f"},
		},
		"mode and content":   {tree{"f": f}, tree{"f": {"100755", f.content}}, tree{"f": by("b", 1)}, nil},
		"modify/delete":      {tree{"f": f, "g": g}, tree{"f": by("a", 1), "g": g}, tree{"g": g}, []string{"f"}},
		"rename and edit":    {tree{"f": f}, tree{"n": f}, tree{"f": by("b", 1)}, nil},
		"rename and content": {tree{"f": f}, tree{"n": by("a", 1)}, tree{"f": by("b", 1)}, []string{"n"}},
		"rename/delete":      {tree{"f": f, "g": g}, tree{"n": f, "g": g}, tree{"g": g}, []string{"n"}},
		"rename/add":         {tree{"f": f}, tree{"n": f}, tree{"f": f, "n": g}, []string{"n"}},
		// git exits 0 here, with conflict markers in n or without b's edit of f.
		"rename/add alike": {
			tree{"f": f},
			tree{"n": by("a", 1)},
			tree{"f": by("b", 1), "n": by("a", 1)},
			[]string{"f", "n"},
		},
		// Here it announces nothing either, and drops b's edit if b is the first side.
		"rename/add alike, and an edit elsewhere": {
			tree{"f": f},
			tree{"d/n": by("a", 1)},
			tree{"f": by("b", 9), "d/n": by("a", 1)},
			[]string{"d/n"},
		},
		"rename/add alike, beside a conflict": {
			tree{"f": f, "g": g},
			tree{"n": by("a", 1), "g": h},
			tree{"f": by("b", 1), "n": by("a", 1), "g": file("b")},
			[]string{"g"},
		},
		"rename/copy and edit": {tree{"f": f}, tree{"n": f}, tree{"f": by("b", 9), "n": f}, []string{"n"}},
		"rename/copy":          {tree{"f": f}, tree{"n": f}, tree{"f": f, "n": f}, nil},
		"rename one to two":    {tree{"f": f}, tree{"x": f}, tree{"y": f}, []string{"f", "x", "y"}},
		"rename two to one":    {tree{"f": f, "g": g}, tree{"n": f, "g": g}, tree{"f": f, "n": g}, []string{"n"}},
		"directory rename":     {tree{"d/1": f}, tree{"x/1": f}, tree{"d/1": f, "d/new": g}, []string{"x/new"}},
		"directory split": {
			tree{"d/1": f, "d/2": g},
			tree{"x/1": f, "y/2": g},
			tree{"d/1": f, "d/2": g, "d/new": h},
			[]string{"d"},
		},
		"file/directory":      {tree{"g": g}, tree{"g": g, "p": f}, tree{"g": g, "p/q": h}, []string{"p"}},
		"edit/directory":      {tree{"f": f}, tree{"p": by("a", 1)}, tree{"f": by("b", 1), "p/q": h}, []string{"p"}},
		"symlink targets":     {tree{"l": link("x")}, tree{"l": link("a")}, tree{"l": link("b")}, []string{"l"}},
		"symlink/file":        {tree{"f": f}, tree{"f": link("a")}, tree{"f": by("b", 1)}, []string{"f"}},
		"submodule":           {tree{"s": module("1")}, tree{"s": module("2")}, tree{"s": module("3")}, []string{"s"}},
		"submodule, one side": {tree{"s": module("1")}, tree{"s": module("2")}, tree{"s": module("1"), "f": f}, nil},
		"submodule/file":      {tree{"g": g}, tree{"g": g, "s": module("2")}, tree{"g": g, "s": f}, []string{"s"}},
		"binary": {
			tree{"f": file("\x00" + f.content)},
			tree{"f": file("\x00" + by("a", 3).content)},
			tree{"f": file("\x00" + by("b", 9).content)},
			[]string{"f"},
		},
		"odd names": {named(f), named(by("a", 1)), named(by("b", 1)), slices.Sorted(maps.Keys(named(f)))},
		"union": {
			tree{"f": f, attributesFile: union},
			tree{"f": by("a", 1), attributesFile: union},
			tree{"f": by("b", 1), attributesFile: union},
			nil,
		},
		"undefined driver": {
			tree{"f": f},
			tree{"f": by("a", 1), attributesFile: custom},
			tree{"f": by("b", 1)},
			[]string{"f"},
		},
		"linked attributes": {
			tree{"f": f},
			tree{"f": by("a", 1), attributesFile: link("f merge=union")},
			tree{"f": by("b", 1)},
			[]string{"f"},
		},
		"one line, and others": {
			tree{"a": f, "d/y": g, "d/z": h},
			tree{"a": by("a", 1), "d/y": g, "d/z": file("z")},
			tree{"a": by("b", 1), "d/y": file("y"), "d/z": h},
			[]string{"a"},
		},
		"binary by a macro": {
			tree{"d/f": f, attributesFile: file("[attr]lock binary\n"), "d/.gitattributes": file("f lock\n")},
			tree{"d/f": by("a", 1), attributesFile: file("[attr]lock binary\n"), "d/.gitattributes": file("f lock\n")},
			tree{"d/f": by("b", 9), attributesFile: file("[attr]lock binary\n"), "d/.gitattributes": file("f lock\n")},
			[]string{"d/f"},
		},
	}
	passedOver := map[string][]string{
		"rename/add alike":                        {"f", "n"},
		"rename/add alike, and an edit elsewhere": {"d/n"},
		"rename/add alike, beside a conflict":     {"n"},
		"rename/copy and edit":                    {"n"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var h history
			base := h.commit(c.base)
			a, b := h.commit(c.a, base), h.commit(c.b, base)
			r, commits := h.build(t)
			for _, p := range []Pair{{commits[a], commits[b]}, {commits[b], commits[a]}} {
				got := checkPair(t, r, p)
				agree(t, got, realMerge(r, p))
				equal(t, "files", got.Files, c.paths)
				_, files, err := merger(t, r).Rehearse(t.Context(), p)
				equal(t, "files passed over", fmt.Sprint(must(files, err)), fmt.Sprint(passedOver[name]))
			}
		})
	}
}

func TestCrissCross(t *testing.T) {
	t.Parallel()
	var h history
	version := func(author string) tree { return tree{"f": file(text("f", author, 1))} }
	root := h.commit(version("root"))
	x, y := h.commit(version("x"), root), h.commit(version("y"), root)
	// Each side settled the same conflict its own way. With either base alone, this is clean.
	a, b := h.commit(version("x"), x, y), h.commit(version("y"), y, x)
	r, commits := h.build(t)
	p := Pair{commits[a], commits[b]}
	got := checkPair(t, r, p)
	agree(t, got, realMerge(r, p))
	equal(t, "files", got.Files, []string{"f"})
}

func TestSubmoduleHistoryDecidesAsInARealMerge(t *testing.T) {
	t.Parallel()
	library := gittest.New(t)
	first, second, third := library.Commit(
		files{"v": "1"},
	), library.Commit(files{"v": "2"}), library.Commit(files{"v": "3"})
	fork := library.Branch("fork", string(first), files{"v": "fork"})
	r := gittest.New(t)
	r.Git("submodule", "add", "-q", "--name", "renamed", library.Dir, "vendor/lib")
	pin := func(branch string, c api.Commit) api.Commit {
		r.In("vendor/lib").Git("checkout", "-q", string(c))
		if branch == "main" {
			return r.Commit(nil)
		}
		return r.Branch(branch, "main", nil)
	}
	pin("main", first)
	a, ahead, aside := pin("a", second), pin("ahead", third), pin("aside", fork)
	linked := r.Worktree("linked")

	for p, want := range map[Pair]api.Result{{a, ahead}: api.ResultClean, {a, aside}: api.ResultConflict} {
		got := checkPair(t, r, p)
		equal(t, "result", got.Result, want)
		agree(t, got, realMerge(r, p))
		equal(t, "from a linked worktree", checkPair(t, linked, p), got)
	}
	uninitialised := r.Clone()
	agree(t, checkPair(t, uninitialised, Pair{a, ahead}), realMerge(uninitialised, Pair{a, ahead}))
	equal(t, "the submodule's worktrees", must(open(t, r.In("vendor/lib")).Worktrees(t.Context())),
		[]Worktree{{r.Path("vendor/lib"), "", fork}})
}

func TestAttributesOfTheFirstSideApply(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	r.Commit(files{"log": "0\n"})
	a := r.Branch("a", "main", files{"log": "0\na\n", attributesFile: "log merge=union\n"})
	b := r.Branch("b", "main", files{"log": "0\nb\n"})
	c := r.Branch("c", "main", files{attributesFile: "*.sh eol=lf\n"})
	pairs := []Pair{{a, b}, {b, a}, {b, c}}
	got := must(merger(t, r).Check(t.Context(), pairs, nil))
	for i, want := range []Verdict{{Result: api.ResultClean, OrderMatters: true}, {Result: api.ResultConflict, OrderMatters: true}, {Result: api.ResultClean}} {
		agree(t, got[i], realMerge(r, pairs[i]))
		equal(t, "verdict", Verdict{Result: got[i].Result, OrderMatters: got[i].OrderMatters}, want)
	}
}

func TestBranchesThatMergeCleanlyConflictOnceTheBaseMoves(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	base := r.Commit(files{"f": text("f", ""), "g": ""})
	a := r.Branch("a", "main", files{"f": text("f", "a", 1)})
	b := r.Branch("b", "main", files{"f": text("f", "b", 9)})
	later := r.Branch("later", "main", files{"f": text("f", "main", 9)})
	m := merger(t, r)

	history := m.History(t.Context())
	both, verdict := history.Join(a, branch.Span{Tip: b, Behind: []api.Commit{base}})
	equal(t, "a with b", verdict.Result, api.ResultClean)
	got := must(m.Check(t.Context(), []Pair{{base, b}, {later, b}, {later, a}, {both, a}}, nil))
	equal(t, "results", []api.Result{got[0].Result, got[1].Result, got[2].Result, got[3].Result},
		[]api.Result{api.ResultClean, api.ResultConflict, api.ResultClean, api.ResultClean})

	none, verdict := history.Join(both, branch.Span{Tip: later, Behind: []api.Commit{base}})
	equal(t, "error", history.Err(), nil)
	equal(t, "commit of a conflict", none, "")
	equal(t, "files", verdict.Files, []string{"f"})
}

// mutate makes one random change, of the kinds that conflict with each other.
func mutate(random *rand.Rand, content tree, author string) {
	names := slices.Sorted(maps.Keys(content))
	old := names[random.IntN(len(names))]
	fresh := path.Join([]string{"", "d", "e", "d/s", "x"}[random.IntN(5)],
		[]string{"p", "q", "r", "s", "é t"}[random.IntN(5)])
	put := func(name string, e entry) {
		maps.DeleteFunc(content, func(other string, _ entry) bool {
			return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
		})
		content[name] = e
	}
	switch e := content[old]; random.IntN(16) {
	case 0, 1:
		put(fresh, file(text(author, "")))
	case 2:
		if len(names) > 1 {
			delete(content, old)
		}
	case 3, 4:
		delete(content, old)
		put(fresh, e)
	case 5:
		for _, name := range names {
			if moved, ok := content[name]; ok && path.Dir(name) == path.Dir(old) && path.Dir(old) != "." {
				delete(content, name)
				put(path.Join(path.Dir(fresh), path.Base(name)), moved)
			}
		}
	case 6:
		put(fresh, entry{symlinkMode, author})
	case 7:
		put(path.Join(path.Dir(old), attributesFile), file([]string{"* merge=union\n", "p binary\n"}[random.IntN(2)]))
	case 8:
		put(fresh, entry{"100755", "\x00" + text(author, "")})
	default:
		if rows := strings.SplitAfter(e.content, "\n"); len(rows) > 12 {
			rows[random.IntN(12)] = author + " was here\n"
			content[old] = entry{e.mode, strings.Join(rows, "")}
		}
	}
}

// randomHistory has forks, merges and criss-crosses.
func randomHistory(random *rand.Rand, size int) *history {
	var h history
	trees := []tree{{}}
	for _, name := range []string{"p", "q", "d/p", "d/q", "d/s/r", "e/p", "e/r"} {
		trees[0][name] = file(text(name, ""))
	}
	h.commit(trees[0])
	for i := 1; i < size; i++ {
		parents := []int{random.IntN(i)}
		if other := random.IntN(i); other != parents[0] && random.IntN(3) == 0 {
			parents = append(parents, other)
		}
		content := maps.Clone(trees[parents[0]])
		for change := range 1 + random.IntN(3) {
			mutate(random, content, fmt.Sprint("author ", i, ".", change))
		}
		trees = append(trees, content)
		h.commit(content, parents...)
	}
	return &h
}

func TestRandomHistoriesEqualARealMerge(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			r, commits := randomHistory(random, 24).build(t)
			pairs := make([]Pair, 25)
			for i := range pairs {
				pairs[i] = Pair{commits[random.IntN(len(commits))], commits[random.IntN(len(commits))]}
			}
			seen := map[api.Result]bool{}
			for i, got := range must(merger(t, r).Check(t.Context(), pairs, nil)) {
				agree(t, got, realMerge(r, pairs[i]))
				seen[got.Result] = true
			}
			if !seen[api.ResultClean] || !seen[api.ResultConflict] {
				t.Errorf("the history gives only %v", seen)
			}
		})
	}
}
