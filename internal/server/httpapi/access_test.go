package httpapi_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
)

// The callers that a route lets in. The agent's token has the role owner.
const (
	anyToken = "viewer editor owner agent outsider"
	members  = "viewer editor owner agent"
	people   = "viewer editor owner"
	writers  = "editor owner agent"
	breakers = "editor owner"
	owners   = "owner"
	noMember = ""
)

type routeCase struct{ allowed, query, body string }

func routeCases() map[string]routeCase {
	const (
		scope = `"scope":[{"kind":"file","pattern":"new.go"}]`
		post  = `"lander":"l","base":"main"`
		proof = `"secret":"SECRET"`
	)
	check := fmt.Sprintf(`{"a":{"ref":"a","commit":%q},"b":{"ref":"b","commit":%q},"result":"clean"}`, commit("a"),
		commit("b"))
	return map[string]routeCase{
		"whoami":              {anyToken, "", ""},
		"show-server":         {anyToken, "", ""},
		"list-projects":       {anyToken, "", ""},
		"stop-server":         {noMember, "", ""},
		"create-project":      {noMember, "", `{"name":"new"}`},
		"show-project":        {members, "", ""},
		"list-claims":         {members, "", ""},
		"show-claim":          {members, "", ""},
		"check-paths":         {members, "", "{" + scope + "}"},
		"list-activity":       {members, "", ""},
		"list-branches":       {members, "", ""},
		"look-up-checks":      {members, "", `{"commits":[],"with":[]}`},
		"judge-readiness":     {members, "branch=open", ""},
		"show-policy":         {members, "", ""},
		"list-rules":          {members, "", ""},
		"list-modules":        {members, "", ""},
		"create-sign-in-link": {people, "", ""},
		"acquire-claim":       {writers, "", "{" + scope + "}"},
		"renew-claim":         {writers, "", "{" + proof + "}"},
		"release-claim":       {writers, "", "{" + proof + "}"},
		"widen-claim":         {writers, "", "{" + proof + "," + scope + "}"},
		"report-branches":     {writers, "", `{}`},
		"record-checks":       {writers, "", `{"checks":[` + check + `]}`},
		"index-modules":       {writers, "", `{"modules":[]}`},
		"set-module":          {writers, "", `{"name":"m",` + scope + "}"},
		"remove-module":       {writers, "name=m", ""},
		"preview-break":       {breakers, "", ""},
		"break-claim":         {breakers, "", `{}`},
		"close-branch":        {breakers, "", `{"branch":"finished"}`},
		"open-branch":         {writers, "", `{"branch":"opened"}`},
		"look-up-branches":    {members, "", `{"commits":[]}`},
		"void-check":          {owners, "", ""},
		"set-policy":          {owners, "", `{"overlap":"allow"}`},
		"set-rule":            {owners, "", `{"preset":"org"}`},
		"remove-rule":         {owners, "path=db", ""},
		"connect-project":     {owners, "", `{"provider":"github"}`},
		"export-project":      {owners, "", ""},
		"import-project":      {owners, "", `{"format":1,"policy":{},"rules":[],"modules":[]}`},
		"erase-path":          {owners, "", `{"path":"held.go"}`},
		"delete-project":      {owners, "", ""},
		"list-tokens":         {owners, "", ""},
		"create-token":        {owners, "", `{"principal":"new"}`},
		"revoke-tokens":       {owners, "principal=pat", ""},
		"look-up-record":      {members, "", `{"commits":[]}`},
		"show-queue":          {members, "", ""},
		"list-runs":           {members, "", ""},
		"show-run":            {members, "", ""},
		"hold-branch":         {writers, "", `{"branch":"unclaimed"}`},
		"resume-branch":       {writers, "", `{"branch":"unclaimed"}`},
		"approve-branch":      {breakers, "", fmt.Sprintf(`{"branch":"open","head":%q}`, commit("a"))},
		"bump-branch":         {breakers, "", `{"branch":"open"}`},
		"describe-work":       {writers, "", `{"work":[]}`},
		"lead-base":           {writers, "", "{" + post + "}"},
		"record-findings":     {writers, "", "{" + post + "}"},
		"permit-landing":      {writers, "", "{" + post + "}"},
		"end-permit":          {writers, "", "{" + post + "}"},
		"start-run":           {writers, "", fmt.Sprintf(`{%s,"onto":%q,"commit":%[2]q}`, post, commit("b"))},
		"update-run":          {writers, "", `{"lander":"l","outcome":"passed"}`},
		// It takes a signature, and no token stands in for that.
		"deliver-github-webhook": {noMember, "", `{}`},
		"deliver-gitea-webhook":  {noMember, "", `{}`},
	}
}

func TestEveryRouteAsEveryCaller(t *testing.T) {
	c, cases := newCluster(t, 1), routeCases()
	outsider, _ := c.member(c.project(""), api.TokenRequest{Principal: "pat", Role: api.RoleOwner})
	tried := 0
	for _, item := range c.servers[0].OpenAPI().Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op == nil {
				continue
			}
			route, listed := cases[op.OperationID]
			if tried++; !listed {
				t.Errorf("%s %s (%s) is missing from the table", op.Method, op.Path, op.OperationID)
				continue
			}
			for _, caller := range []string{"nobody", "viewer", "editor", "owner", "agent", "revoked", "outsider"} {
				want := http.StatusForbidden
				if slices.Contains(strings.Fields(route.allowed), caller) {
					want = http.StatusOK
				} else if caller == "nobody" || caller == "revoked" || len(op.Security) > 0 {
					want = http.StatusUnauthorized
				}
				token, fill := c.furnishedProject(caller, outsider.Token)
				got := c.raw(token, op.Method, fill.Replace(op.Path)+"?"+route.query, fill.Replace(route.body))
				if got.Code != want {
					t.Errorf("%s as %s: %d %s, want %d", op.OperationID, caller, got.Code, got.Body, want)
				}
			}
		}
	}
	if tried != len(cases) {
		t.Errorf("the table has %d routes and the server %d", len(cases), tried)
	}
}

// furnishedProject makes a project in which every route can succeed, and a caller's token for it.
func (c *cluster) furnishedProject(caller, outsider string) (token string, fill *strings.Replacer) {
	t, ctx, admin := c.t, c.t.Context(), c.project(api.ProviderGitHub)
	pat, _ := c.member(admin, api.TokenRequest{Principal: "pat"})
	open, finished := files("held.go"), files("finished.go")
	open.Position, finished.Position = api.Position{
		Branch: "open",
		Pushed: commit("a"),
	}, api.Position{
		Branch: "finished",
	}
	held, done := must(pat.Acquire(ctx, open))(t), must(pat.Acquire(ctx, finished))(t)
	must(pat.Release(ctx, done.Claim.ID, api.ReleaseRequest{Proof: api.Proof{Secret: done.Secret}, Done: true}))(t)
	must(pat.Report(ctx, api.BranchReport{Base: &api.BaseReport{Side: api.Side{Ref: "main", Commit: commit("b")}}}))(t)
	checks := must(
		pat.RecordChecks(ctx,
			[]api.Check{{A: api.Side{Commit: commit("a")}, B: api.Side{Commit: commit("b")}, Result: api.ResultClean}}),
	)(t)
	must(pat.SetModule(ctx, api.Module{Name: "m", Scope: open.Scope}))(t)
	must(admin.SetRule(ctx, api.RuleChange{Rule: api.Rule{Path: "db"}, Preset: api.PresetTeam}))(t)
	must(pat.OpenBranch(ctx, api.OpenRequest{Position: api.Position{Branch: "unclaimed"}}))(t)
	post := api.Post{Lander: "l", Base: "main"}
	must(pat.Lead(ctx, api.LeadRequest{Post: post}))(t)
	must(pat.StartRun(ctx, api.RunRequest{Post: post, Onto: commit("b"), Commit: commit("b")}))(t)
	fill = strings.NewReplacer(
		"{run}",
		"1",
		"{project}",
		url.PathEscape(admin.Project),
		"{claim}",
		string(held.Claim.ID),
		"{check}",
		strconv.FormatInt(checks[0].ID, 10),
		"SECRET",
		held.Secret,
	)

	request := api.TokenRequest{Principal: "pat", Role: api.RoleOwner}
	switch caller {
	case "nobody":
		return "", fill
	case "outsider":
		return outsider, fill
	case "agent":
		request.Kind = api.KindAgent
	case "viewer", "editor":
		request.Role = api.Role(caller)
	}
	member, id := c.member(admin, request)
	if caller == "revoked" {
		// Used first, so that the server has it cached.
		must(member.WhoAmI(ctx))(t)
		must(admin.RevokeTokens(ctx, api.RevokeRequest{ID: id}))(t)
	}
	return member.Token, fill
}

func TestRevocationAndExpiryHoldAtOnceOnEveryServer(t *testing.T) {
	c, ctx := newCluster(t, 2), t.Context()
	admin := c.project("")
	revoked, id := c.member(admin, api.TokenRequest{Principal: "pat"})
	expiring, _ := c.member(admin, api.TokenRequest{Principal: "ci", ExpiresIn: api.Duration(time.Hour)})
	revoked, expiring = c.as(revoked, "a", 1), c.as(expiring, "b", 1)
	must(revoked.Acquire(ctx, files("a")))(t)
	must(expiring.Acquire(ctx, files("b")))(t)

	must(admin.RevokeTokens(ctx, api.RevokeRequest{ID: id}))(t)
	_, err := revoked.Acquire(ctx, files("c"))
	expectFailure(t, api.CodeUnauthenticated, err)
	pgtest.Advance(t, c.database, time.Hour)
	_, err = expiring.Acquire(ctx, files("c"))
	expectFailure(t, api.CodeUnauthenticated, err)
}

func TestAPersonsTokenActingAsAnAgentCannotBreak(t *testing.T) {
	c := newCluster(t, 1)
	admin := c.project("")
	held := must(admin.Acquire(t.Context(), files("a")))(t)
	admin.AsAgent = true
	_, err := admin.Break(t.Context(), held.Claim.ID, api.BreakRequest{})
	expectFailure(t, api.CodeForbidden, err)
}

func TestRepeatedBadTokensAreThrottled(t *testing.T) {
	c := newCluster(t, 1)
	oneAddress := func(r *http.Request) { r.RemoteAddr = "guesser:1" }
	c.raw(adminToken, "GET", "/v1/whoami", "", oneAddress)
	guesses := 0
	for guesses < 1000 && c.raw("guess"+strconv.Itoa(guesses), "GET", "/v1/whoami", "", oneAddress).Code != http.StatusTooManyRequests {
		guesses++
	}
	if guesses < 20 || guesses == 1000 {
		t.Errorf("throttled after %d guesses", guesses)
	}
	if got := c.raw(adminToken, "GET", "/v1/whoami", "", oneAddress); got.Code != http.StatusOK {
		t.Errorf("a good token from the same address got %d", got.Code)
	}
	if got := c.raw("guess", "GET", "/v1/whoami", ""); got.Code != http.StatusUnauthorized {
		t.Errorf("another address got %d", got.Code)
	}
}
