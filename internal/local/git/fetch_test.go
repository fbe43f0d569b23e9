package git

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestDepthOneCloneFailsUntilFetched(t *testing.T) {
	t.Parallel()
	origin, p := clash(t)
	want := realMerge(origin, p)
	for name, mend := range map[string]func(*gittest.Repo){
		"the printed command": func(r *gittest.Repo) { r.Git(strings.Fields(unshallowCommand)[1:]...) },
		"Fetch":               func(r *gittest.Repo) { must(open(t, r).Fetch(t.Context(), FetchRequest{Branches: []string{"a", "b"}})) },
		"Fetch of commits": func(r *gittest.Repo) {
			must(open(t, r).Fetch(t.Context(), FetchRequest{Commits: []api.Commit{p.A, p.B}}))
		},
	} {
		r := origin.Clone("--depth=1", "--no-single-branch")
		equal(t, "shallow", open(t, r).IsShallow(), true)
		wantFailed(t, checkPair(t, r, p), "shallow", "--fetch", unshallowCommand)
		mend(r)
		equal(t, "shallow after "+name, open(t, r).IsShallow(), false)
		agree(t, checkPair(t, r, p), want)
	}
}

func TestABranchThatIsDeletedDuringAFetchIsOnlyMissing(t *testing.T) {
	t.Parallel()
	origin, _ := clash(t)
	r := origin.Clone()
	// The first connection lists the branches, and the second fetches them.
	r.Git("config", "remote.origin.uploadpack", fmt.Sprintf(
		`mkdir %q 2>/dev/null || git -C %q update-ref -d refs/heads/a; git upload-pack`, r.Path("listed"), origin.Dir))
	missing := must(open(t, r).Fetch(t.Context(), FetchRequest{Branches: []string{"a", "b"}}))
	equal(t, "missing", strings.Join(missing, " "), "a")
}

func TestShallowCloneIsTrustedOnlyWithAProvenBase(t *testing.T) {
	t.Parallel()
	var h history
	version := func(content string) tree { return tree{"f": file(content)} }
	root := h.commit(version("root"))
	old := h.commit(version("old"), root)
	base := h.commit(version("new"), old)
	// a goes back to the old content. Seen from old, it changes nothing and the merge is clean.
	hidden := h.commit(version("new"), h.commit(version("new"), base))
	a := h.commit(version("old"), hidden, old)
	b := h.commit(version("b"), base, old)
	c := h.commit(version("c"), b)
	d := h.commit(version("d"), b)
	r, commits := h.build(t)
	wrongBase, provenBase := Pair{commits[a], commits[b]}, Pair{commits[c], commits[d]}
	equal(t, "with the whole history", realMerge(r, wrongBase).Result, api.ResultConflict)
	want := realMerge(r, provenBase)

	r.Write(files{".git/shallow": lines([]api.Commit{commits[hidden], commits[old]})})
	equal(t, "git's own answer when shallow", realMerge(r, wrongBase).Result, api.ResultClean)
	wantFailed(t, checkPair(t, r, wrongBase), unshallowCommand)
	agree(t, checkPair(t, r, provenBase), want)
}

func TestPartialCloneFailsUntilFetched(t *testing.T) {
	t.Parallel()
	origin, p := clash(t)
	want := realMerge(origin, p)
	origin.Git("checkout", "-q", "main")
	origin.Branch("large", "main", files{"large": "of no concern to a and b"})
	origin.Git("checkout", "-q", "main")
	for _, options := range [][]string{
		{"--filter=blob:none"}, {"--filter=blob:none", "--bare"}, {"--filter=blob:none", "--sparse"}, {"--filter=tree:0", "--no-checkout"},
	} {
		t.Run(strings.Join(options, " "), func(t *testing.T) {
			r := origin.Clone(options...)
			before := onDisk(t, r.Dir)
			repo := open(t, r)
			wantFailed(t, checkPair(t, r, p), "partial clone", "--fetch", "git fetch --refetch --no-filter origin")
			equal(t, "present", must(repo.Present(t.Context(), []api.Commit{absent, p.A})),
				map[api.Commit]bool{absent: false, p.A: true})
			wantLanded(t, r, p.A, p.B, "")
			equal(t, "the clone", onDisk(t, r.Dir), before)

			must(repo.Fetch(t.Context(), FetchRequest{Branches: []string{"a", "b"}}))
			agree(t, checkPair(t, r, p), want)
			held := r.Git("cat-file", "--batch-all-objects", "--batch-check")
			equal(t, "fetched an unrelated file", strings.Contains(held, string(origin.Rev("large:large"))), false)
		})
	}
	r := origin.Clone("--filter=blob:none")
	r.Git("fetch", "--refetch", "--no-filter", "origin")
	agree(t, checkPair(t, r, p), want)
}

func TestFetchUpdatesTrackingRefsOnly(t *testing.T) {
	t.Parallel()
	origin, p := clash(t)
	main := origin.Rev("main")
	origin.Git("branch", "fix", "a")
	clones := map[string]*gittest.Repo{
		"full":          origin.Clone(),
		"single branch": origin.Clone("--single-branch"),
		"mirror":        origin.Clone("--mirror"),
	}

	origin.Git("commit", "-q", "--amend", "-m", "Rewritten")
	rewritten := origin.Rev("main")
	origin.Git("branch", "-m", "fix", "fix/login")
	origin.Git("tag", "v1")
	pull := api.Commit(origin.Git("commit-tree", "-m", "From a fork", "-p", "b", "b^{tree}"))
	origin.Git("update-ref", "refs/pull/12/head", string(pull))
	unnamed := origin.Branch("unnamed", "b", files{"u": ""})

	for name, r := range clones {
		t.Run(name, func(t *testing.T) {
			repo := open(t, r)
			before := must(repo.Refs(t.Context()))
			missing := must(repo.Fetch(t.Context(), FetchRequest{
				Branches: []string{
					"main",
					"fix/login",
					"pull/12",
					"pull/13",
					"gone",
					"--all",
					"*",
					"main:refs/heads/x",
				},
				Commits: []api.Commit{absent, unnamed, "--all"},
			}))
			equal(t, "missing", missing, []string{"*", "--all", "gone", "main:refs/heads/x", "pull/13"})
			after := must(repo.Refs(t.Context()))
			equal(t, "local branches", after.Local, before.Local)
			equal(t, "local main", after.Local["main"], main)
			equal(t, "fetched", []api.Commit{after.Remote["main"], after.Remote["fix/login"], after.Remote["pull/12"]},
				[]api.Commit{rewritten, p.A, pull})
			equal(t, "commit fetched", must(repo.Present(t.Context(), []api.Commit{unnamed}))[unnamed], true)
			equal(t, "tags", r.Git("tag"), "")
		})
	}
}

func TestFetchSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	r := gittest.New(t)
	for _, phrase := range []string{"git remote add origin", "does not appear to be a git repository"} {
		if _, err := open(t, r).Fetch(t.Context(), FetchRequest{Branches: []string{"main"}}); err == nil ||
			!strings.Contains(err.Error(), phrase) {
			t.Errorf("Fetch = %v, want %q", err, phrase)
		}
		r.Git("config", "remote.origin.url", r.Path("nowhere"))
	}
}

func TestFetchNeverAsksForAPassword(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	r := gittest.New(t)
	r.Git("remote", "add", "origin", server.URL+"/shop.git")
	r.Git("config", "http.proxy", "")
	if _, err := open(t, r).Fetch(t.Context(), FetchRequest{}); err == nil ||
		!strings.Contains(err.Error(), "terminal prompts disabled") {
		t.Errorf("Fetch = %v", err)
	}
}
