package httpapi_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
)

func TestNoTokenOrSecretAppearsInALogAnErrorAListTheActivityOrAnExport(t *testing.T) {
	c, ctx := newCluster(t, 1), t.Context()
	admin := c.project(api.ProviderGitHub)
	pat, _ := c.member(admin, api.TokenRequest{Principal: "pat", Role: api.RoleOwner})
	live, ended := must(pat.Acquire(ctx, files("a")))(t), must(pat.Acquire(ctx, files("b")))(t)
	must(pat.Release(ctx, ended.Claim.ID, api.ReleaseRequest{Proof: api.Proof{Secret: ended.Secret}}))(t)

	project := "/v1/projects/" + url.PathEscape(admin.Project)
	claim := project + "/claims/" + string(live.Claim.ID)
	seen := map[string]string{}
	for _, path := range []string{
		"/v1/whoami", "/v1/projects", "/metrics", project, claim, project + "/claims?all=true", project + "/activity",
		project + "/export", project + "/tokens", project + "/branches",
		// Mistakes: a credential in place of an id.
		project + "/claims/" + live.Secret, project + "/claims/" + pat.Token,
	} {
		seen[path] = c.raw(pat.Token, "GET", path, "").Body.String()
	}
	for _, body := range []string{`{"secret":%q}`, `{"secret":%q,"fence":99}`, `{"secret":%q,"ttl":"soon"}`, `{"secret":%q,"x":1}`, `{"secret":%q`, `{"secret":"x%s"}`} {
		seen[body] = c.raw(pat.Token, "POST", claim+"/renew", fmt.Sprintf(body, live.Secret)).Body.String()
	}
	seen["a reused secret"] = c.raw(pat.Token, "POST", project+"/claims",
		fmt.Sprintf(`{"secret":%q,"scope":[{"kind":"file","pattern":"c"}]}`, ended.Secret)).Body.String()
	seen["a bad token"] = c.raw(pat.Token+"x", "GET", project, "").Body.String()
	seen["revoking by value"] = c.raw(pat.Token, "DELETE", project+"/tokens?id="+pat.Token, "").Body.String()

	db := must(pgx.Connect(ctx, c.database))(t)
	defer db.Close(ctx)
	var stored string
	if err := db.QueryRow(ctx, `SELECT database_to_xml(true, false, '')::text`).Scan(&stored); err != nil ||
		!strings.Contains(stored, string(live.Claim.ID)) {
		t.Fatalf("reading the database: %v", err)
	}
	seen["the database"] = strings.ReplaceAll(stored, webhookSecret, "")

	// A request that fails in the database is the one thing that is logged.
	must(db.Exec(ctx, `ALTER TABLE claims ADD CONSTRAINT broken CHECK (false) NOT VALID`))(t)
	seen["a failure"] = c.raw(pat.Token, "POST", claim+"/renew",
		fmt.Sprintf(`{"secret":%q}`, live.Secret)).Body.String()
	if seen["the log"] = c.log.String(); !strings.Contains(seen["the log"], "request failed") {
		t.Fatalf("the failure was not logged: %s", seen["the log"])
	}

	for where, text := range seen {
		for _, secret := range []string{adminToken, pat.Token, live.Secret, ended.Secret, webhookSecret} {
			if strings.Contains(text, secret) {
				t.Errorf("%s shows a secret: %s", where, text)
			}
		}
	}
}
