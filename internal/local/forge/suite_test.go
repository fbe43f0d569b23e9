package forge_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
	"github.com/overlane/overlane/internal/local/forge/hosts"
	"github.com/overlane/overlane/internal/local/gittest"
)

// scene is a new repository, and the lander's view of it.
type scene struct {
	*testing.T
	repo   *forgetest.Repo
	lander *forge.Forge
	clock  *forgetest.Clock
}

type scenario struct {
	name string
	play func(scene)
}

// suite holds for every forge. Against Gitea, make test plays the first and make test-forges the rest.
var suite = []scenario{
	{"AProtectedBaseTakesWhatLacksNothing", aProtectedBaseTakesWhatLacksNothing},
	{"ASetUpThatCannotWorkIsNamed", aSetUpThatCannotWorkIsNamed},
	{"EachMethodLandsTheExpectedTree", eachMethodLandsTheExpectedTree},
	{"AForkNeedsAWritersApprovalOfItsHead", aForkNeedsAWritersApprovalOfItsHead},
	{"OnlyTheExpectedHeadIsMerged", onlyTheExpectedHeadIsMerged},
	{"ASquashedParentsChildConflictsUntilItIsMended", aSquashedParentsChildConflictsUntilItIsMended},
	{"AnOutdatedBranchCannotMergeAsItIs", anOutdatedBranchCannotMergeAsItIs},
	{"LostMessagesDoNothingTwice", lostMessagesDoNothingTwice},
	{"OneCommentIsEditedInPlace", oneCommentIsEditedInPlace},
	{"EveryPageIsRead", everyPageIsRead},
	{"AForgeThatIsDownSaysSo", aForgeThatIsDownSaysSo},
}

func newScene(t *testing.T, server *forgetest.Server, clock *forgetest.Clock) scene {
	repo := server.NewRepo(t)
	return scene{t, repo, repo.Forge(forgetest.Lander, clock), clock}
}

func onGitHub(t *testing.T) scene {
	clock := &forgetest.Clock{}
	return newScene(t, forgetest.GitHub(t, clock), clock)
}

func onGitea(t *testing.T, scenarios []scenario) {
	t.Parallel()
	server := forgetest.Gitea(t)
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { s.play(newScene(t, server, &forgetest.Clock{})) })
	}
}

func TestGitea(t *testing.T) { onGitea(t, suite[:1]) }

func TestGitHub(t *testing.T) {
	t.Parallel()
	for _, s := range suite {
		t.Run(s.name, func(t *testing.T) { s.play(onGitHub(t)) })
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (s scene) ok(err error) {
	s.Helper()
	must(0, err)(s)
}

func (s scene) equal(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (s scene) refused(err error, words string) {
	s.Helper()
	if _, ok := errors.AsType[*forge.Refusal](err); !ok || !strings.Contains(err.Error(), words) {
		s.Fatalf("got %v, want a refusal with %q", err, words)
	}
}

func (s scene) lacks(p forge.Pull, want ...forge.LackKind) {
	s.Helper()
	var kinds []forge.LackKind
	rules := must(s.lander.Rules(s.Context(), "main"))(s)
	for _, lack := range forge.Lacks(must(s.lander.Inspect(s.Context(), p.Number))(s), rules) {
		kinds = append(kinds, lack.Kind)
	}
	s.equal("it lacks", kinds, want)
}

func mergeOf(p forge.Pull, method api.LandMethod) forge.Merge {
	return forge.Merge{
		Number:  p.Number,
		Head:    p.Head,
		Target:  p.Target,
		Method:  method,
		Title:   "The title",
		Message: "Why.\n\nKey: value",
	}
}

func (s scene) merges(p forge.Pull, method api.LandMethod, want forge.Outcome) forge.MergeResult {
	s.Helper()
	result := forgetest.Settled(s, s.lander, mergeOf(p, method))
	s.equal("the merge ("+result.Reason+")", result.Outcome, want)
	return result
}

func (s scene) propose(branch string) forge.Pull {
	s.Helper()
	return s.repo.Propose(branch, "main", gittest.Files{branch: "1\n"})
}

func aProtectedBaseTakesWhatLacksNothing(s scene) {
	ctx, repo := s.Context(), s.repo
	repo.Protect("main", forgetest.Protection{Approvals: 1, Checks: []string{"ci/test", forge.QueueCheck}})
	s.ok(s.lander.Preflight(ctx, "main", api.LandBySquash))
	p := s.propose("feat/tax#1")
	repo.Label(p.Number, forge.LandLabel)
	listed := must(s.lander.Pulls(ctx))(s)[0]
	s.equal("the pull request", listed, forge.Pull{
		Number:  1,
		Title:   "Land feat/tax#1",
		URL:     p.URL,
		Author:  "author",
		Branch:  "feat/tax#1",
		Ref:     "refs/pull/1/head",
		Head:    repo.Work.Rev("HEAD"),
		Target:  "main",
		Labels:  []string{forge.LandLabel},
		Updated: listed.Updated,
		State:   forge.PullOpen,
	})
	s.equal("its URL is the forge's", strings.HasPrefix(p.URL, repo.URL+"/"+repo.Name+"/pull"), true)

	s.lacks(p, forge.LackApproval, forge.LackCheckPending)
	repo.Review(p.Number, forgetest.Outsider, forge.Approved)
	repo.Review(p.Number, forgetest.Reviewer, forge.ChangesRequested)
	repo.Status(p.Head, "ci/test", forge.Failed)
	s.lacks(p, forge.LackChanges, forge.LackApproval, forge.LackCheckFailed)
	repo.Review(p.Number, forgetest.Reviewer, forge.Approved)
	repo.Status(p.Head, "ci/test", forge.Passed)
	repo.Status(p.Head, "ci/optional", forge.Failed)
	s.ok(s.lander.SetStatus(ctx, p.Head, forge.Pending, strings.Repeat("long\n", 100), ""))
	s.lacks(p)

	s.merges(p, api.LandBySquash, forge.RuleUnmet)
	s.ok(s.lander.SetStatus(ctx, p.Head, forge.Passed, "verified", "http://127.0.0.1/run/1"))
	s.equal(
		"the status",
		forge.Deciding(repo.Checks(p.Head), forge.QueueCheck),
		forge.Check{
			Name:        forge.QueueCheck,
			State:       forge.Passed,
			Description: "verified",
			URL:         "http://127.0.0.1/run/1",
		},
	)
	s.equal("the commit", s.merges(p, api.LandBySquash, forge.Merged).Commit, repo.Tip("main"))
	s.equal("its state", repo.Pull(p.Number).State, forge.PullMerged)
}

func aSetUpThatCannotWorkIsNamed(s scene) {
	preflight := func(change func(*hosts.Settings)) error {
		settings := s.repo.Settings(forgetest.Lander, s.clock)
		change(&settings)
		f, _, err := hosts.Open(s.Context(), settings)
		s.ok(err)
		return f.Preflight(s.Context(), "main", api.LandByMerge)
	}
	s.refused(preflight(func(c *hosts.Settings) { c.Getenv = func(string) string { return "0123456789" } }),
		"does not accept the token from "+s.repo.TokenVariable)
	s.refused(
		preflight(func(c *hosts.Settings) { c.Remote = s.repo.URL + "/owner/gone" }),
		"has no repository owner/gone",
	)
	s.refused(
		preflight(func(c *hosts.Settings) { *c = s.repo.Settings(forgetest.Outsider, s.clock) }),
		"lacks write access",
	)
	s.refused(s.lander.Preflight(s.Context(), "trunk", api.LandByMerge), "has no branch trunk")
	s.repo.Allow(api.LandBySquash)
	s.refused(s.lander.Preflight(s.Context(), "main", api.LandByMerge), "forbids the method merge on main")
	s.merges(s.propose("feat"), api.LandByMerge, forge.RuleUnmet)
}

func eachMethodLandsTheExpectedTree(s scene) {
	work := s.repo.Work
	s.repo.Protect("main", forgetest.Protection{})
	pulls := []forge.Pull{s.propose("merge"), s.propose("squash"), s.propose("rebase")}
	if _, err := work.Try("", "push", "origin", "HEAD:main"); err == nil {
		s.Fatal("the protected branch took a push")
	}
	for _, p := range pulls {
		before := string(s.repo.Tip("main"))
		commit := string(s.merges(p, api.LandMethod(p.Branch), forge.Merged).Commit)
		s.equal("the tip", s.repo.Tip("main"), commit)
		s.equal("the tree", work.Rev(commit+"^{tree}"), work.Git("merge-tree", "--write-tree", before, string(p.Head)))
		// Gitea names the pull request's author in a squash.
		made, _, _ := strings.Cut(work.Git("log", "-1", "--format=%P %B", commit), "Co-authored-by: author")
		s.equal("the commit", strings.TrimSpace(made), map[string]string{
			"merge":  before + " " + string(p.Head) + " The title\n\nWhy.\n\nKey: value",
			"squash": before + " The title\n\nWhy.\n\nKey: value",
			"rebase": before + " Work on rebase",
		}[p.Branch])
	}
}

func aForkNeedsAWritersApprovalOfItsHead(s scene) {
	p := s.repo.ProposeFromFork("feat", "main", gittest.Files{"a": "1\n"})
	s.equal("fork, author and branch", []any{p.Fork, p.Author, p.Branch}, "[true outsider feat]")
	s.lacks(p, forge.LackForkApproval)
	s.repo.Review(p.Number, forgetest.Reviewer, forge.Approved)
	s.lacks(p)
	p.Head = s.repo.Work.Commit(gittest.Files{"a": "2\n"})
	s.repo.Work.Git("push", "-q", "fork", "HEAD:feat")
	s.lacks(p, forge.LackForkApproval)
	forgetest.Eventually(s, "the ref follows the fork", func() bool {
		return strings.HasPrefix(s.repo.Work.Git("ls-remote", "origin", p.Ref), string(p.Head))
	})
	s.repo.Review(p.Number, forgetest.Reviewer, forge.Approved)
	s.lacks(p)
	s.merges(p, api.LandByMerge, forge.Merged)
}

func onlyTheExpectedHeadIsMerged(s scene) {
	p, base := s.propose("feat"), s.repo.Tip("main")
	s.repo.Before("/merge", func() { s.repo.Push("feat", gittest.Files{"feat": "2\n"}) })
	s.merges(p, api.LandByMerge, forge.HeadMoved)
	// The forge itself must refuse too, however long it has had to look at the new head.
	for range 20 {
		if result := must(
			s.lander.RequestMerge(s.Context(), p, mergeOf(p, api.LandByMerge)),
		)(
			s,
		); result.Outcome == forge.Merged {
			s.Fatal("an old head was merged")
		}
	}
	moved := s.repo.Pull(p.Number)
	elsewhere := moved
	elsewhere.Target = "release"
	s.merges(elsewhere, api.LandByMerge, forge.HeadMoved)
	s.equal("the base", s.repo.Tip("main"), base)

	commit := s.repo.Merge(p.Number, api.LandBySquash)
	s.repo.Push("feat", gittest.Files{"feat": "3\n"})
	s.merges(p, api.LandByMerge, forge.Closed)
	s.equal("a person's merge", s.merges(moved, api.LandByMerge, forge.Merged).Commit, commit)

	draft := s.repo.Open(forgetest.Author, "feat", "main", true)
	s.lacks(draft, forge.LackDraft)
	s.repo.Close(draft.Number)
	s.merges(draft, api.LandByMerge, forge.Closed)
}

func aSquashedParentsChildConflictsUntilItIsMended(s scene) {
	parent := s.propose("parent")
	child := s.repo.Propose("child", "parent", gittest.Files{"parent": "2\n"})
	s.repo.Protect("main", forgetest.Protection{Approvals: 1})
	s.repo.Review(parent.Number, forgetest.Reviewer, forge.Approved)
	s.repo.Review(child.Number, forgetest.Reviewer, forge.Approved)
	s.merges(parent, api.LandBySquash, forge.Merged)
	for range 2 {
		s.ok(s.lander.Retarget(s.Context(), child.Number, "main"))
	}
	child.Target = "main"
	var result forge.MergeResult
	for tries := 0; result.Outcome != forge.Conflict && tries < 6; tries++ {
		result = must(s.lander.Merge(s.Context(), mergeOf(child, api.LandBySquash)))(s)
		s.clock.Advance(30 * time.Second)
	}
	s.equal("the child", result.Outcome, forge.Conflict)

	s.repo.Work.Git("merge", "-q", "-s", "ours", "--no-edit", string(s.repo.Tip("main")))
	s.repo.Work.Git("push", "-q", "origin", "child")
	child.Head = s.repo.Work.Rev("HEAD")
	s.lacks(child)
	s.merges(child, api.LandBySquash, forge.Merged)
	s.equal("the file", s.repo.Work.Git("show", string(s.repo.Tip("main"))+":parent"), "2")
}

func anOutdatedBranchCannotMergeAsItIs(s scene) {
	first, second := s.propose("first"), s.propose("second")
	s.repo.Protect("main", forgetest.Protection{Checks: []string{"ci"}, UpToDate: true})
	s.equal("the rule", must(s.repo.Forge(forgetest.Owner, s.clock).Rules(s.Context(), "main"))(s).UpToDate, true)
	s.repo.Status(first.Head, "ci", forge.Passed)
	s.repo.Status(second.Head, "ci", forge.Passed)
	s.merges(first, api.LandByMerge, forge.Merged)
	if s.repo.Kind == api.ProviderGitea {
		// Until Gitea has noticed that the base moved, it would merge.
		forgetest.Eventually(s, "Gitea checks again", func() bool {
			var p struct{ Mergeable bool }
			s.repo.Do(forgetest.Owner, http.MethodGet, "/pulls/2", nil, &p)
			return p.Mergeable
		})
	}
	s.merges(second, api.LandByMerge, forge.Conflict)
}

func lostMessagesDoNothingTwice(s scene) {
	ctx := s.Context()
	head := s.repo.Work.Branch("feat", "main", gittest.Files{"a": "1\n"})
	s.repo.Work.Git("push", "-q", "origin", "feat")
	fired := []func() bool{s.repo.LoseReply("/pulls"), s.repo.LoseReply("/comments"), s.repo.LoseRequest("/merge")}
	var p forge.Pull
	for range 2 {
		p = must(s.lander.OpenPull(ctx, forge.NewPull{Branch: "feat", Target: "main", Title: "Feat"}))(s)
		s.equal("the pull request", []any{p.Number, p.Head}, []any{1, head})
	}
	if _, down := errors.AsType[*forge.Unavailable](s.lander.Say(ctx, 1, "Hello")); !down {
		s.Fatal("the lost reply was not reported")
	}
	s.ok(s.lander.Say(ctx, 1, "Hello"))
	s.equal("comments", len(s.repo.Comments(1)), 1)

	s.merges(p, api.LandBySquash, forge.Unknown)
	s.equal("after a lost request", s.repo.Pull(1).State, forge.PullOpen)
	var result forge.MergeResult
	forgetest.Eventually(s, "it merges with its reply lost", func() bool {
		fired = append(fired, s.repo.LoseReply("/merge"))
		result = must(s.lander.Merge(ctx, mergeOf(p, api.LandBySquash)))(s)
		return result.Outcome != forge.Unknown
	})
	s.equal("the result", result, forge.MergeResult{Outcome: forge.Merged, Commit: s.repo.Tip("main")})
	s.equal("the repeat", s.merges(p, api.LandBySquash, forge.Merged), result)
	s.equal("commits", s.repo.Work.Git("rev-list", "--count", string(s.repo.Tip("main"))), 2)
	s.equal("a fault did not fire", slices.ContainsFunc(fired, func(f func() bool) bool { return !f() }), false)
}

func oneCommentIsEditedInPlace(s scene) {
	ctx, p := s.Context(), s.propose("feat")
	s.ok(s.lander.Amend(ctx, p.Number, "Landed"))
	s.equal("comments", len(s.repo.Comments(p.Number)), 0)
	s.ok(s.repo.Forge(forgetest.Outsider, s.clock).Say(ctx, p.Number, "A lookalike"))
	s.ok(s.lander.Say(ctx, p.Number, "First"))
	s.ok(s.lander.Say(ctx, p.Number, "Second"))
	s.ok(s.repo.Forge(forgetest.Lander, s.clock).Amend(ctx, p.Number, "Third"))
	var said []string
	for _, c := range s.repo.Comments(p.Number) {
		_, shown, _ := strings.Cut(c.Body, "\n")
		said = append(said, c.By+": "+shown)
	}
	s.equal("comments", said, []string{"outsider: A lookalike", "lander: Third"})
}

func everyPageIsRead(s scene) {
	p := s.propose("feat")
	// The second round is read with the first one's full page in hand.
	added := 0
	for _, count := range []int{100, 101} {
		for ; added < count; added++ {
			s.repo.Status(p.Head, fmt.Sprint("ci/", added), forge.Passed)
			s.repo.Do(forgetest.Author, http.MethodPost, "/issues/1/comments", map[string]string{"body": "Hi"}, nil)
			s.repo.Do(forgetest.Reviewer, http.MethodPost, "/pulls/1/reviews",
				map[string]any{"body": "Hm", "commit_id": p.Head, "event": "REQUEST_CHANGES"}, nil)
		}
		standing := must(s.lander.Inspect(s.Context(), p.Number))(s)
		s.equal("statuses, reviews and comments",
			[]int{len(standing.Checks), len(standing.Reviews), len(must(s.lander.Comments(s.Context(), 1))(s))},
			[]int{count, count, count})
	}
}

func aForgeThatIsDownSaysSo(s scene) {
	p := s.propose("feat")
	s.repo.Stop(s)
	_, err := s.lander.Merge(s.Context(), mergeOf(p, api.LandByMerge))
	if s.repo.Start(s); !errors.As(err, new(*forge.Unavailable)) {
		s.Fatalf("got %v, want it unavailable", err)
	}
	s.merges(p, api.LandByMerge, forge.Merged)
}
