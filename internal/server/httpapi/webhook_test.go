package httpapi_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/server/forge/github"
)

const webhookSecret = "a secret shared with GitHub"

// hooked is a GitHub project with one claim, on the branch feat at the commit 1111….
type hooked struct {
	*cluster
	admin      client.Client
	repository string
	claim      api.ClaimResult
}

func newHooked(t *testing.T) hooked {
	h := hooked{cluster: newCluster(t, 1)}
	h.admin = h.project(api.ProviderGitHub)
	h.repository = strings.TrimPrefix(h.admin.Project, "github.com/")
	r := files("x")
	r.Position = api.Position{Branch: "feat", Head: commit("1"), Pushed: commit("1")}
	h.claim = must(h.admin.Acquire(t.Context(), r))(t)
	return h
}

func (h hooked) signed(secret, event, body string, status int, outcome string) {
	h.t.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	got := h.raw(
		"",
		"POST",
		"/v1/projects/"+url.PathEscape(h.admin.Project)+"/webhooks/github",
		body,
		func(r *http.Request) {
			r.Header.Set("X-GitHub-Event", event)
			r.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
			r.Header.Set("Content-Type", "application/json")
			if strings.HasPrefix(body, "payload=") {
				r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			}
		},
	)
	if got.Code != status || !strings.Contains(got.Body.String(), outcome) {
		h.t.Fatalf("%s: %d %s, want %d and %q", event, got.Code, got.Body, status, outcome)
	}
}

func (h hooked) deliver(event, body, outcome string) {
	h.t.Helper()
	h.signed(webhookSecret, event, body, http.StatusOK, outcome)
}

func (h hooked) at(second int) time.Time {
	return h.claim.Claim.RequestedAt.Add(time.Duration(second) * time.Second)
}

func (h hooked) push(ref, before, after string, second int) string {
	return fmt.Sprintf(`{"ref":%q,"before":%q,"after":%q,"deleted":%t,"commits":[],
		"repository":{"full_name":%q,"default_branch":"main","pushed_at":%d}}`,
		ref, commit(before), commit(after), after == "0", h.repository, h.at(second).Unix())
}

func (h hooked) pull(action, from, head string, merged bool, into string, second int) string {
	repo := "null"
	if from != "" {
		repo = fmt.Sprintf(`{"full_name":%q}`, from)
	}
	return fmt.Sprintf(
		`{"action":%q,"number":7,"repository":{"full_name":%q,"default_branch":"main","pushed_at":"2030-01-01T00:00:00Z"},
		"pull_request":{"merged":%t,"merge_commit_sha":%q,"updated_at":%q,"head":{"ref":"feat","sha":%q,"repo":%s},"base":{"ref":%q}}}`,
		action,
		h.repository,
		merged,
		commit("f"),
		h.at(second).UTC().Format(time.RFC3339),
		commit(head),
		repo,
		into,
	)
}

// expectOpenAt takes "" for a branch that is not open.
func (h hooked) expectOpenAt(digit string) {
	h.t.Helper()
	if got, _ := h.view().Find("feat"); got.Commit != commit(digit) {
		h.t.Fatalf("feat is open at %q, want %q", got.Commit, commit(digit))
	}
}

func TestTheSignatureIsGitHubs(t *testing.T) {
	// The test values of GitHub's page on validating webhook deliveries.
	d := github.Delivery{
		Body:      []byte("Hello, World!"),
		Signature: "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17",
	}
	if !d.SignedBy("It's a Secret to Everybody") || d.SignedBy("another") {
		t.Error("the documented signature is not the one accepted")
	}
}

func TestWebhooksNeedTheSecretAndAGitHubProject(t *testing.T) {
	h := newHooked(t)
	push := h.push("refs/heads/feat", "1", "2", 1)
	h.signed("wrong", "push", push, http.StatusUnauthorized, "Signature")
	h.signed(webhookSecret, "push", `{"ref":7}`, http.StatusBadRequest, "not a push payload")
	h.signed(webhookSecret, "push", strings.Repeat(" ", github.MaxPayloadBytes+1), http.StatusRequestEntityTooLarge,
		"too large")
	must(h.admin.Connect(t.Context(), api.Connection{Provider: api.ProviderOverlane}))(t)
	h.signed(webhookSecret, "push", push, http.StatusUnauthorized, "not a GitHub project")
	h.signed("", "push", push, http.StatusUnauthorized, "not a GitHub project")
	h.expectOpenAt("1")
}

func TestPushesMoveHeadsInGitHubsOrder(t *testing.T) {
	h := newHooked(t)
	h.deliver("ping", `{"zen":"Keep it simple."}`, "changes no branch")
	h.deliver("push", h.push("refs/tags/feat", "1", "9", 1), "changes no branch")
	h.deliver("push", strings.Replace(h.push("refs/heads/feat", "1", "9", 1), h.repository, "acme/other", 1),
		"another repository")

	h.deliver("push", h.push("refs/heads/feat", "2", "3", 2), "feat pushed")
	h.deliver("push", h.push("refs/heads/feat", "1", "2", 1), "later change")
	h.deliver("push", h.push("refs/heads/feat", "1", "2", 2), "later change")
	h.expectOpenAt("3")
	h.deliver("push", "payload="+url.QueryEscape(h.push("refs/heads/feat", "3", "4", 2)), "feat pushed")
	// Past the API's own limit on a body, and within GitHub's.
	h.deliver("push", h.push("refs/heads/feat", "4", "2", 2)+strings.Repeat(" ", api.MaxBodyBytes), "feat pushed")
	h.deliver("push", h.push("refs/heads/feat", "2", "3", 2), "already delivered")
	h.expectOpenAt("2")

	h.deliver("push", h.push("refs/heads/main", "a", "b", 3), "main pushed")
	if base := must(
		h.admin.Branches(t.Context(), api.BranchFilter{}),
	)(
		t,
	).Base; base != (api.Side{Ref: "main", Commit: commit("b")}) {
		t.Errorf("the base is %v", base)
	}
	h.deliver("push", h.push("refs/heads/feat", "2", "0", 4), "feat deleted")
	h.expectOpenAt("")
	h.deliver("push", h.push("refs/heads/feat", "0", "2", 5), "feat pushed")
	h.expectOpenAt("2")
}

func TestAMergedPullRequestClosesItsBranchAtOnce(t *testing.T) {
	h := newHooked(t)
	must(
		h.admin.Release(t.Context(), h.claim.Claim.ID,
			api.ReleaseRequest{Proof: api.Proof{Secret: h.claim.Secret}, Done: true}),
	)(t)
	h.deliver("pull_request", h.pull("closed", h.repository, "1", false, "main", 1), "changes no branch")
	h.deliver("pull_request", h.pull("closed", h.repository, "1", true, "release", 2), "not the base")
	h.expectOpenAt("1")
	h.deliver("pull_request", h.pull("closed", h.repository, "2", true, "main", 4), "feat merged")
	h.deliver("pull_request", h.pull("synchronize", h.repository, "2", false, "main", 3), "later change")
	h.expectOpenAt("")
	if got := must(h.admin.Show(t.Context(), h.claim.Claim.ID, 0))(t).Claim; got.LandedIn != commit("f") {
		t.Errorf("the claim landed in %q", got.LandedIn)
	}
}

func TestAForksBranchCountsOnlyOnceItsCommitIsClaimed(t *testing.T) {
	h := newHooked(t)
	h.deliver("pull_request", h.pull("opened", "stranger/shop", "9", false, "main", 1), "fork")
	h.deliver("pull_request", h.pull("closed", "stranger/shop", "9", true, "main", 2), "fork")
	h.expectOpenAt("1")
	h.deliver("pull_request", h.pull("opened", "pat/shop", "1", false, "main", 3), "feat pushed")
	h.deliver("pull_request", h.pull("synchronize", "pat/shop", "2", false, "main", 4), "feat pushed")
	h.expectOpenAt("2")
	h.deliver("pull_request", h.pull("closed", "", "2", true, "main", 5), "feat merged")
	h.expectOpenAt("")
}

func (h hooked) view() mergecheck.View {
	state := branch.Recorded(must(h.admin.Branches(h.t.Context(), api.BranchFilter{}))(h.t))
	return state.View(state.ProjectBase)
}

func TestAPullRequestOpensItsBranchOnItsTarget(t *testing.T) {
	h := newHooked(t)
	unclaimed := func(action, into string, second int) string {
		return strings.Replace(h.pull(action, h.repository, "5", false, into, second), `"feat"`, `"theirs"`, 1)
	}
	find := func() *branch.Branch {
		return branch.Recorded(must(h.admin.Branches(t.Context(), api.BranchFilter{}))(t)).Find("theirs")
	}
	// The push comes in the same second, and first.
	h.deliver("push", h.push("refs/heads/theirs", "0", "5", 1), "theirs pushed")
	h.deliver("pull_request", unclaimed("opened", "release", 1), "theirs pushed")
	if b := find(); b == nil || b.Fate != branch.Open || b.Base != "release" || b.Commit != commit("5") {
		t.Fatalf("after it was opened: %+v", b)
	}
	h.deliver("pull_request", strings.Replace(unclaimed("edited", "main", 2), "{", `{"changes":{"base":{}},`, 1),
		"theirs pushed")
	if open := h.view().Open; len(open) != 2 || open[1].Ref != "theirs" {
		t.Errorf("after it was given another target, main has %+v", open)
	}
	h.deliver("pull_request", unclaimed("closed", "main", 3), "theirs declined")
	if b := find(); b != nil {
		t.Errorf("after it was closed: %+v", b)
	}
	h.deliver("pull_request", h.pull("opened", "stranger/shop", "9", false, "main", 4), "pull/7, from a fork")
	if b, _ := h.view().Find("pull/7"); b.Commit != commit("9") {
		t.Errorf("the fork's pull request is at %q", b.Commit)
	}
}

func TestWebhooksFollowRenames(t *testing.T) {
	h := newHooked(t)
	from := func(id int, name, base, body string) string {
		repository := fmt.Sprintf(`"id":%d,"full_name":%q,"default_branch":%q`, id, name, base)
		return strings.Replace(body, fmt.Sprintf(`"full_name":%q,"default_branch":"main"`, h.repository), repository, 1)
	}
	renamed := path.Dir(h.repository) + "/renamed"
	h.deliver("push", from(7, renamed, "main", h.push("refs/heads/feat", "1", "2", 1)), "another repository")
	h.deliver("repository", fmt.Sprintf(`{"action":"renamed","changes":{"repository":{"name":{"from":%q}}},
		"repository":{"id":7,"full_name":%q,"default_branch":"main"}}`, path.Base(h.repository), renamed), "changes no branch")
	h.deliver("push", from(8, "acme/other", "main", h.push("refs/heads/feat", "1", "9", 2)), "another repository")
	asString := regexp.MustCompile(`"pushed_at":\d+`).
		ReplaceAllString(h.push("refs/heads/feat", "1", "3", 3),
			fmt.Sprintf(`"pushed_at":%q`, h.at(3).Format(time.RFC3339)))
	h.deliver("push", from(7, "moved/again", "trunk", asString), "feat pushed")
	if h.expectOpenAt("3"); h.view().Base.Ref != "trunk" {
		t.Errorf("the base is %s", h.view().Base.Ref)
	}
}

func TestOfTwoReportsTheOneThatLookedLaterWins(t *testing.T) {
	h := newHooked(t)
	earlier, later := must(
		h.admin.Branches(t.Context(), api.BranchFilter{}),
	)(
		t,
	).AsOf, must(
		h.admin.Branches(t.Context(), api.BranchFilter{}),
	)(
		t,
	).AsOf
	for _, r := range []api.BranchReport{
		{AsOf: later, Heads: []api.Position{{Branch: "feat", Pushed: commit("3")}}},
		{AsOf: earlier, Heads: []api.Position{{Branch: "feat", Pushed: commit("2")}}, Gone: []string{"feat"}},
	} {
		must(h.admin.Report(t.Context(), r))(t)
	}
	h.expectOpenAt("3")
}
