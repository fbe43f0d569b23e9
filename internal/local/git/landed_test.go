package git

import (
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/gittest"
)

// findLanding asks the rules, with real git, where a finished branch has landed. They have seen it before that.
func findLanding(t *testing.T, m *Merger, head, into api.Commit) (in api.Commit, landed bool, err error) {
	history, claims := m.History(t.Context()), []api.BranchClaim{{State: api.StateDone, Head: head}}
	look := func(base api.Commit, record api.Record) *branch.State {
		s := branch.Count(branch.Facts{
			Repo: history, Clone: branch.Clone{Local: map[string]api.Commit{"main": base, "work": head}},
			Known: api.Branches{Local: true, Branches: []api.Branch{{Name: "work", Claims: claims}}},
		})
		s.Complete(api.RecordExcerpt{Record: record})
		return s
	}
	fork, _ := m.repo.Fork(t.Context(), head, into)
	in = look(into, look(fork, api.Record{}).Report.Record).Find("work").LandedIn
	return in, in != "", history.Err()
}

// wantLanded takes "" for "not landed".
func wantLanded(t *testing.T, r *gittest.Repo, head, into, want api.Commit) {
	t.Helper()
	in, landed, err := findLanding(t, merger(t, r), head, into)
	if err != nil || in != want || landed != (want != "") {
		t.Errorf("Landed = %q, %t, %v, want %q", in, landed, err, want)
	}
}

func TestLanded(t *testing.T) {
	t.Parallel()
	squash := func(r *gittest.Repo, also files) api.Commit {
		r.Git("merge", "--squash", "work")
		return r.Commit(also)
	}
	// Each case acts on main and returns the commit that holds the work, if any.
	cases := map[string]func(*gittest.Repo) api.Commit{
		"untouched": func(*gittest.Repo) api.Commit { return "" },
		"merged":    func(r *gittest.Repo) api.Commit { r.Git("merge", "--no-edit", "work"); return r.Rev("work") },
		"squashed":  func(r *gittest.Repo) api.Commit { return squash(r, nil) },
		"squashed with more": func(r *gittest.Repo) api.Commit {
			return squash(r, files{"notes": "more\n"})
		},
		"squashed after a rename": func(r *gittest.Repo) api.Commit {
			r.Git("mv", "g", "moved")
			r.Commit(nil)
			return squash(r, nil)
		},
		"squashed on a branch that was merged": func(r *gittest.Repo) api.Commit {
			r.Git("checkout", "-q", "-b", "train")
			squash(r, nil)
			r.Git("checkout", "-q", "main")
			r.Git("merge", "--no-ff", "--no-edit", "train")
			return r.Rev("main")
		},
		"rebased": func(r *gittest.Repo) api.Commit { r.Git("cherry-pick", "work~", "work"); return r.Rev("main") },
		"half rebased": func(r *gittest.Repo) api.Commit {
			r.Git("cherry-pick", "work~")
			return ""
		},
		"other changes to the same files": func(r *gittest.Repo) api.Commit {
			r.Commit(files{"f": text("f", "main", 9), "g": text("g", "main", 9)})
			return ""
		},
	}
	for name, land := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gittest.New(t)
			r.Commit(files{"f": text("f", ""), "g": text("g", "")})
			r.Branch("work", "main", files{"f": text("f", "work", 1)})
			head := r.Commit(files{"g": text("g", "work", 1)})
			r.Git("checkout", "-q", "main")
			r.Commit(files{"other": "main moved on\n"})
			want := land(r)
			wantLanded(t, r, head, r.Rev("main"), want)
			wantLanded(t, r, head, r.Commit(files{"f": text("f", "later", 1)}), want)
		})
	}
}

func TestLandedNeverSaysYesWithoutTheWork(t *testing.T) {
	t.Parallel()
	var h history
	state := func(log, f string) tree {
		return tree{attributesFile: file("log merge=union\n"), "log": file(log), "f": file(f)}
	}
	root := h.commit(state("1\n2\n3\n", "0"))
	emptied := h.commit(state("1\n2\n3\n", "0"), h.commit(state("1\n2\n3\n", "tried"), root))
	deletion := h.commit(state("1\n3\n", "0"), root)
	edited := h.commit(state("1\ntwo\n3\n", "0"), root)
	appended := h.commit(state("1\n2\n3\nwork\n", "0"), root)
	grown := h.commit(state("1\n2\n3\nmain\n", "0"), root)
	squashed := h.commit(state("1\n2\n3\nmain\nwork\n", "0"), grown)
	// revert undoes feature, and aside forked before feature.
	feature := h.commit(state("1\n2\n3\n", "feature"), root)
	revert := h.commit(state("1\n2\n3\n", "0"), feature)
	aside := h.commit(state("1\n2\n3\n", "0"), h.commit(state("1\n2\n3\n", "aside"), root))
	joined := h.commit(state("1\n2\n3\n", "feature"), feature, aside)
	unrelated := h.commit(state("1\n2\n3\n", "0"))
	r, c := h.build(t)

	equal(t, "union swallows the deletion", realMerge(r, Pair{c[edited], c[deletion]}).Tree,
		string(r.Rev(string(c[edited])+"^{tree}")))
	for name, pair := range map[string][2]api.Commit{
		"no net change": {c[emptied], c[feature]}, "swallowed by union": {c[deletion], c[edited]}, "beside union": {c[appended], c[grown]},
		"a revert": {c[revert], c[joined]}, "ahead": {c[feature], c[root]}, "unrelated": {c[unrelated], c[root]},
		"missing head": {absent, c[root]}, "missing base": {c[root], absent}, "no id": {"--all", c[root]},
	} {
		t.Run(name, func(t *testing.T) { wantLanded(t, r, pair[0], pair[1], "") })
	}
	wantLanded(t, r, c[appended], c[squashed], c[squashed])
}
