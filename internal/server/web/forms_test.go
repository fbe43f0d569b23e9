package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

func TestABadFormComesBackAsTypedWithTheErrorBesideTheField(t *testing.T) {
	s := newSite(t)
	breakIt := "/claims/" + string(s.acquire("ann", "a.go").Claim.ID) + "/break"
	v, before := s.owner(), s.lastEvent()
	for _, c := range []struct {
		path, form, field, says string
		fields                  []string
	}{
		{"/rules/set", "rule", "lease", "not a duration", []string{"path", "src", "lease", "soon", "per_agent", "3"}},
		{"/rules/set", "rule", "per_agent", "whole number", []string{"lease", "soon", "per_agent", "0"}},
		{"/rules/set", "rule", "hold_limit", "at least 1s", []string{"hold_limit", "0"}},
		{"/rules/set", "rule", "lease", "out of range", []string{"lease", "9999d"}},
		{"/rules/set", "rule", "path", "outside the repository", []string{"path", "../x", "lease", "1h"}},
		{"/rules/set", "rule", "path", "not a glob", []string{"path", "src/*.go", "lease", "1h"}},
		{"/rules/policy", "policy", "base", "not a valid branch name", []string{"base", "a..b", "queue_timeout", "2h"}},
		{"/settings/tokens", "token", "principal", "must not be empty", []string{"principal", " ", "expires_in", "7d"}},
		{"/settings/module", "module", "scope", "at least one path", []string{"name", "billing", "scope", ","}},
		{"/settings/module", "module", "name", "must not be empty", []string{"name", "", "scope", "src/"}},
		{"/settings/erase", "erase", "confirm", "tick this", []string{"path", "a.go"}},
		{"/settings/delete", "delete", "name", "type " + project, []string{"name", "shop"}},
		{breakIt, "break", "reason", "the limit is 500", []string{"reason", strings.Repeat("x", 501)}},
	} {
		p := v.post(shop+c.path, c.fields...).is(http.StatusBadRequest)
		id := c.form + "-" + c.field
		beside := `aria-describedby="` + id + `-problem"[^>]*>[^<]*(?:</label>|</textarea>)?`
		problem := p.find(beside + `<p class="problem" id="` + id + `-problem">([^<]*)`)
		if !strings.Contains(problem, c.says) {
			t.Errorf("beside %s is %q, want %q", id, problem, c.says)
		}
		for i := 0; i < len(c.fields); i += 2 {
			equal(t, "the field "+c.fields[i],
				p.find(`id="`+c.form+`-`+c.fields[i]+`" name="\w+" (?:value="|rows=[^>]*>)([^"<]*)`),
				c.fields[i+1])
		}
	}
	v.post(shop+"/rules/set", "path", "src").is(http.StatusBadRequest).says("sets nothing")
	equal(t, "the last event", s.lastEvent(), before)
}

func TestRules(t *testing.T) {
	s := newSite(t)
	v := s.owner()
	v.get(shop+"/rules?path=a.go").says("falls under no rule", "Lease 30m")
	v.post(shop+"/rules/set", "preset", "team").says("The whole project 8h 24h 1 5")
	v.post(shop+"/rules/set", "path", ` .\db\ `, "lease", " 10M ").says("db 10m inherited")
	v.get(shop+"/rules?path=db/0001.sql").says("falls under the rule for db", "Lease 10m Hold limit 24h Per agent 1")
	v.get(shop+"/rules?path=dbx").says("falls under the rule for the whole project", "Lease 8h")
	equal(t, "the path being edited",
		v.get(shop+"/rules?edit=db").find(`id="rule-path" name="path" value="([^"]*)"`), "db")
	v.post(shop+"/rules/set", "path", "db", "lease", " Inherit ", "hold_limit", "10m").says("db inherited 10m")
	v.post(shop+"/rules/remove", "path", "db").omits("10m")

	v.post(shop+"/rules/policy", "overlap", "refuse", "queue_timeout", "90m", "base", "trunk").
		says("The policy is saved")
	want := api.Policy{Overlap: api.OverlapRefuse, QueueTimeout: api.Duration(90 * time.Minute), Base: "trunk"}
	equal(t, "the policy", must(s.Settings.Policy(t.Context(), s.admin)), want)
	s.signIn(s.token("ann", api.RoleEditor, api.KindPerson).Secret).get(shop+"/rules").
		says("Refuse.", "1h30m", "trunk", "8h").omits("Save", "Remove")
}

func TestATokenIsShownOnceAndAMemberIsRemovedWhole(t *testing.T) {
	s := newSite(t)
	v := s.owner()
	made := v.post(shop+"/settings/tokens", "principal", "ann", "role", "viewer", "kind", "person")
	equal(t, "the caching of the token's page", made.header.Get("Cache-Control"), "no-store")
	secret := made.find(`id="secret"[^>]*>([^<]*)`)
	ann := s.signIn(secret)
	ann.get(shop + "/claims").says("ann viewer")

	s.token("ann", api.RoleEditor, api.KindAgent)
	revoked := s.token("bob", api.RoleEditor, api.KindCI)
	v.post(shop+"/settings/tokens", "principal", "guest", "expires_in", "1h")
	v.get(shop+"/settings").
		says("ann", "viewer person", "editor agent", "bob", "guest", "expires in 1h").omits(secret)
	v.get(shop + "/settings/revoke?principal=ann").says("revokes 2 tokens")

	s.pass(2 * time.Hour)
	v.post(shop+"/settings/revoke", "token", string(revoked.ID)).says("ann").omits("bob", "guest")
	v.post(shop+"/settings/revoke", "principal", "ann").omits("tok_")
	equal(t, "a removed member's page", ann.get("/").at, "/sign-in")
}

func TestModulesAreSetFoundAndExported(t *testing.T) {
	s := newSite(t)
	var indexed api.ModuleList
	for i := range 25 {
		indexed.Modules = append(indexed.Modules, api.Module{
			Name: fmt.Sprintf("pkg%02d", i), Scope: []api.Scope{{Kind: api.ScopeDirectory, Pattern: "lib"}},
		})
	}
	must(s.Settings.IndexModules(t.Context(), s.admin, indexed))
	v := s.owner()
	v.post(shop+"/settings/module", "name", "billing", "scope", "src/billing, docs/{a,b}.md").
		says("billing set src/billing/ docs/{a,b}.md", "1–20 of 26")
	v.get(shop + "/settings?module=PKG24").says("pkg24").omits("pkg23")

	var export api.Export
	if err := json.Unmarshal([]byte(v.get(shop+"/settings/export").html), &export); err != nil {
		t.Fatal(err)
	}
	equal(t, "the number of modules exported", len(export.Modules), 26)
}

func TestEraseAndDelete(t *testing.T) {
	s := newSite(t)
	purged, v := s.acquire("ann", "config/secrets.yml"), s.owner()
	v.post(shop+"/settings/erase", "path", "config", "confirm", "on").says("none was released")
	v.post(shop+"/settings/erase", "path", "./config/secrets.yml", "confirm", "on").says("are released")
	equal(t, "the claim", s.stateOf(purged), api.StateReleased)

	v.post(shop+"/settings/delete", "name", project).says("The project is deleted", "No projects yet")
	v.get(shop + "/claims").is(http.StatusNotFound)
}
