package web_test

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

// change is a form that succeeds for the role that it needs.
type change struct {
	path   string
	needs  api.Role
	fields []string
}

// everyChange sets the project up so that each change, made in turn, has something to do.
func (s *site) everyChange() []change {
	held := s.open("kept")
	s.release(s.open("finished"), true)
	s.acquire("ann", "purged.txt")
	s.reportBase()
	check := s.record("kept", "finished", api.ResultConflict, "a.go")
	must(s.Settings.SetRule(s.t.Context(), s.admin, api.RuleChange{Rule: api.Rule{Path: "old"}, Preset: api.PresetOrg}))
	must(s.Settings.SetModule(s.t.Context(), s.admin,
		api.Module{Name: "old", Scope: []api.Scope{{Kind: api.ScopeDirectory, Pattern: "old"}}}))
	return []change{
		{"/claims/" + string(held.Claim.ID) + "/break", api.RoleEditor, nil},
		{"/landing/hold", api.RoleEditor, []string{"branch", "finished"}},
		{"/landing/resume", api.RoleEditor, []string{"branch", "finished"}},
		{"/landing/approve", api.RoleEditor, []string{"branch", "finished", "head", string(sideOf("finished").Commit)}},
		{"/landing/bump", api.RoleEditor, []string{"branch", "finished"}},
		{"/landing/hold", api.RoleEditor, []string{"all", "1"}},
		{"/landing/resume", api.RoleEditor, []string{"all", "1"}},
		{"/conflicts/close", api.RoleEditor, []string{"branch", "finished"}},
		{"/conflicts/void", api.RoleOwner, []string{"check", strconv.FormatInt(check.ID, 10)}},
		{"/rules/policy", api.RoleOwner, []string{"overlap", "refuse"}},
		{"/rules/set", api.RoleOwner, []string{"lease", "1h"}},
		{"/rules/remove", api.RoleOwner, []string{"path", "old"}},
		{"/settings/tokens", api.RoleOwner, []string{"principal", "new"}},
		{"/settings/revoke", api.RoleOwner, []string{"principal", "ann"}},
		{"/settings/module", api.RoleEditor, []string{"name", "new", "scope", "new/"}},
		{"/settings/module/remove", api.RoleEditor, []string{"name", "old"}},
		{"/settings/erase", api.RoleOwner, []string{"path", "purged.txt", "confirm", "on"}},
	}
}

func TestEachRoleMakesOnlyItsChanges(t *testing.T) {
	for _, role := range []api.Role{api.RoleViewer, api.RoleEditor, api.RoleOwner} {
		t.Run(string(role), func(t *testing.T) {
			s := newSite(t)
			v := s.signIn(s.token("member", role, api.KindPerson).Secret)
			for _, c := range s.everyChange() {
				before, allowed := s.lastEvent(), role == api.RoleOwner || role == c.needs
				answer := v.post(shop+c.path, c.fields...)
				equal(t, "the status of "+c.path, answer.status,
					map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[allowed])
				equal(t, "whether "+c.path+" changed anything", s.lastEvent() > before, allowed)
			}
			if role != api.RoleOwner {
				v.get(shop + "/settings").is(http.StatusOK).omits("tok_")
				v.get(shop + "/settings/export").is(http.StatusForbidden)
				v.get(shop + "/settings/revoke?principal=ann").is(http.StatusForbidden)
				v.post(shop+"/settings/delete", "name", project).is(http.StatusForbidden)
			}
		})
	}
}

func TestNoChangeComesFromAnotherSite(t *testing.T) {
	s := newSite(t)
	v, changes := s.owner(), append(s.everyChange(),
		change{path: "/settings/delete", fields: []string{"name", project}})
	before := s.lastEvent()
	for name, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "https://example.test"} {
		v.header = http.Header{name: {value}}
		for _, c := range changes {
			v.post(shop+c.path, c.fields...).is(http.StatusForbidden).says("came from another site")
		}
		v.post("/sign-out").is(http.StatusForbidden)
		v.post("/sign-in", "token", s.adminToken).is(http.StatusForbidden)
	}
	equal(t, "the last event", s.lastEvent(), before)
}

func TestUsersTextStaysText(t *testing.T) {
	const markup = `"'><i>x</i>`
	s := newSite(t)
	s.reportBase()
	branch := "b" + markup
	held := s.request(markup, "p"+markup, api.AcquireRequest{Task: markup, Label: markup + "\u202e",
		Position: api.Position{Branch: branch, Pushed: sideOf(branch).Commit}})
	s.request("waiter"+markup, "p"+markup, api.AcquireRequest{Label: markup})
	s.record("main", branch, api.ResultConflict, markup)
	run := s.begin(branch)
	s.print(&run, markup+"\u202e\x1b["+markup+"m")
	v := s.owner()
	v.post(shop+"/landing/hold", "all", "1", "reason", markup).is(http.StatusOK)
	v.post(shop+"/rules/set", "path", markup, "lease", "1h").is(http.StatusOK)
	v.post(shop+"/settings/module", "name", markup, "scope", markup).is(http.StatusOK)

	claim, typed := "/claims/"+string(held.Claim.ID), url.QueryEscape(markup)
	for _, path := range []string{
		"/claims", "/claims?state=queued", "/claims?task=" + typed, claim, claim + "/break",
		"/conflicts", "/conflicts/pair?a=main&b=b" + typed,
		"/conflicts/pair?a=" + typed, "/landing", "/rules?path=" + typed, "/activity", "/settings?module=" + typed,
		"/landing/history", "/branch?name=b" + typed, "/runs/1", "/runs/1?q=" + typed,
	} {
		p := v.get(shop + path).says("<i>x</i>")
		equal(t, "whether "+path+" has the markup",
			strings.Contains(p.html, "<i>") || strings.Contains(p.html, "\u202e"), false)
		equal(t, "whether "+path+" has a strict policy",
			strings.HasPrefix(p.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';"), true)
	}
}

func TestOddRequestsGetAnAnswerAndNotAFault(t *testing.T) {
	s := newSite(t)
	s.reportBase()
	run := s.begin()
	s.print(&run, "é\n")
	v := s.owner()
	for path, want := range map[string]int{
		"/claims?page=-3": 200, "/claims?page=99999999999999999999": 200,
		"/claims?person=%00&task=%ff&state=x": 200, "/claims?path=%00": 400,
		"/claims/nonsense": 404, "/claims/clm_none/break": 404, "/conflicts?page=9": 200,
		"/landing?base=%00": 200, "/activity?at=x": 400,
		"/activity?at=0001-01-01T00:00": 200, "/activity?at=9999-01-01T00:00": 400, "/claims?behind=%00": 200,
		"/conflicts/pair": 404, "/rules?path=%ff": 400,
		"/activity?task=%00": 400, "/activity?kind=x": 400, "/activity?before=x": 200,
		"/activity?period=x": 400, "/settings?page=9": 200, "/settings?edit=%00": 200,
		"/settings/revoke": 404, "/settings/revoke?principal=%00": 404,
		"/changes?wait=x": 400, "/claims?path=%zz": 400, "/nothing": 404,
		"/landing/history?period=x": 400, "/landing/history?before=-1&base=%00": 200,
		"/branch": 400, "/branch?name=%00": 400, "/branch?name=never": 404,
		"/runs/x": 404, "/runs/2": 404, "/runs/2/output": 404, "/runs/1?from=99": 200, "/runs/1?from=1": 200,
		"/runs/1?to=-1": 200, "/runs/1?to=1": 200, "/runs/1?q=%ff(": 200,
	} {
		equal(t, "the status of "+path, v.get(shop+path).status, want)
	}
	v.post(shop+"/rules/set", "path", strings.Repeat("a", api.MaxBodyBytes)).
		is(http.StatusRequestEntityTooLarge).says("4 MiB")
}
