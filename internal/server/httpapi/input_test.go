package httpapi_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

func TestBadRequestsNameTheirCauseAndChangeNothing(t *testing.T) {
	c := newCluster(t, 1)
	admin := c.project("")
	project := "/v1/projects/" + url.PathEscape(admin.Project)
	const file = `{"kind":"file","pattern":"a"}`
	acquire := func(more string) string { return `{"scope":[` + file + `],` + more + `}` }
	export := func(rules, modules string) string {
		return `{"format":1,"policy":{"overlap":"allow"},"rules":[{"lease":"1h"}` + rules + `],"modules":[` + modules + `]}`
	}
	var tooMany []string
	for i := range api.MaxScopes + 1 {
		tooMany = append(tooMany, fmt.Sprintf(`{"kind":"file","pattern":"f%d"}`, i))
	}

	for _, bad := range []struct {
		request, body string
		status        int
		mentions      string
	}{
		{"POST /claims", ``, 400, "body is required"},
		{"POST /claims", `{"scope":`, 400, "not valid JSON"},
		{"POST /claims", `{}`, 400, "scope: name at least one"},
		{"POST /claims", `{"scope":"a"}`, 400, "scope: expected a list"},
		{"POST /claims", `{"scope":[{"kind":"tree","pattern":"a"}]}`, 400, "tree"},
		{"POST /claims", `{"scope":[{"kind":"file","pattern":"../a"}]}`, 400, "../a"},
		{"POST /claims", `{"scope":[{"kind":"glob","pattern":"{..,a}/x"}]}`, 400, "scope:"},
		{"POST /claims", `{"scope":[{"kind":"file","pattern":"a\u0000"}]}`, 400, "control"},
		{"POST /claims", `{"scope":[` + strings.Join(tooMany, ",") + `]}`, 400, "000"},
		{"POST /claims", acquire(`"mod":"shared"`), 400, `unknown field "mod"`},
		{"POST /claims", acquire(`"mode":"both"`), 400, "mode:"},
		{"POST /claims", acquire(`"ttl":"soon"`), 400, "ttl:"},
		{"POST /claims", acquire(`"ttl":"5ms"`), 400, "ttl:"},
		{"POST /claims", acquire(`"task":"a\u0000b"`), 400, "task:"},
		{"POST /claims", acquire(`"label":"` + strings.Repeat("é", 501) + `"`), 400, "the limit is 500"},
		{"POST /claims", acquire(`"branch":"--upload-pack=x"`), 400, "branch:"},
		{"POST /claims", acquire(`"head":"HEAD"`), 400, "head:"},
		{"POST /claims", acquire(`"secret":"short"`), 400, "secret:"},
		{"POST /claims", acquire(`"known":[{"id":"clm_\u0000"}]`), 400, "known:"},
		{"POST /claims", acquire(`"modules":["nowhere"]`), 400, `unknown module "nowhere"`},
		{"POST /claims", acquire(`"label":"` + strings.Repeat("x", api.MaxBodyBytes) + `"`), 413, "4 MiB"},
		{"GET /claims?limit=1001", ``, 400, "limit:"},
		{"GET /claims?task=%00", ``, 400, "task:"},
		{"GET /claims?task=%FF&all=true", ``, 400, "task:"},
		{"GET /claims/clm_%00", ``, 404, "no claim"},
		{"GET /claims/clm_a?wait=soon", ``, 400, "wait:"},
		{"GET /activity?kind=danced", ``, 400, "kind:"},
		{"GET /nowhere", ``, 404, "no route"},
		{"POST /checks", `{"checks":[{"a":{"commit":"a"},"b":{},"result":"clean"}]}`, 400, "checks[0].a.commit:"},
		{"POST /branches/report", `{"heads":[{"branch":"a..b"}]}`, 400, "heads[0].branch:"},
		{"PATCH /policy", `{"overlap":"maybe"}`, 400, "overlap:"},
		{"POST /tokens", `{"principal":" "}`, 400, "principal:"},
		{"POST /import", export(`,{"path":"db","per_agent":-1}`, ``), 400, "rules[1].per_agent:"},
		{"POST /import", export(`,{"lease":"2h"}`, ``), 400, "rules[1].path:"},
		{"POST /import", export(``, `{"name":"m","scope":[`+file+`]},{"name":"n","scope":[]}`), 400, "modules[1].scope:"},
		{"POST /import", `{"format":2}`, 400, "format:"},
		{"POST /import", `{"format":1}`, 400, "required"},
	} {
		method, path, _ := strings.Cut(bad.request, " ")
		got := c.raw(adminToken, method, project+path, bad.body)
		var failure api.Failure
		if err := json.Unmarshal(got.Body.Bytes(), &failure); err != nil || got.Code != bad.status ||
			!strings.Contains(failure.Cause.Message, bad.mentions) {
			t.Errorf("%s %.80s: %d %s, want %d and %q", bad.request, bad.body, got.Code, got.Body, bad.status,
				bad.mentions)
		}
	}
	if got := c.raw(adminToken, "GET", "/v1/projects/elsewhere/claims", ""); got.Code != 404 ||
		!strings.Contains(got.Body.String(), "unknown_project") {
		t.Errorf("an unknown project: %d %s", got.Code, got.Body)
	}
	if events := must(admin.Activity(t.Context(), api.ActivityFilter{}))(t).Events; len(events) != 1 {
		t.Errorf("something beyond the project's creation was stored: %+v", events)
	}
}
