package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
)

func TestBrowserAStaleTabUndoesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first, second := s.ownersTab(t, "/rules"), s.ownersTab(t, "/rules")
	policy := func() api.Policy { return must(s.Settings.Policy(t.Context(), s.admin)) }

	first.follow(click(`[value="refuse"]`), click("#save-policy"))
	second.replace("#policy-queue_timeout", "2h")
	second.follow(click("#save-policy"))
	second.sees("main", "The policy is saved")
	equal(t, "the policy", policy(), api.Policy{Overlap: api.OverlapRefuse, QueueTimeout: api.Duration(2 * time.Hour)})

	first.replace("#policy-queue_timeout", "3h")
	first.follow(click("#save-policy"))
	first.sees("#policy-queue_timeout-problem", "this is 2h now")
	equal(t, "the timeout after the warning", policy().QueueTimeout.String(), "2h")
	first.follow(click("#save-policy"))
	equal(t, "the timeout after saving again", policy().QueueTimeout.String(), "3h")

	must(s.Settings.SetModule(t.Context(), s.admin, api.Module{Name: "billing", Scope: files("old.go")}))
	first.do(chromedp.Navigate(s.url + shop + "/settings"))
	first.follow(typeIn("#module-name", "billing"), typeIn("#module-scope", "new.go"), click("#save-module"))
	first.sees("#module-scope-problem", "this is old.go now")
	first.sees(".module", "old.go")
	first.follow(click("#save-module"))
	first.sees(".module", "new.go")
}

func TestBrowserARuleIsEditedFromItsPresentValues(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	set := func(limits api.Limits) {
		must(s.Settings.SetRule(t.Context(), s.admin, api.RuleChange{Rule: api.Rule{Path: "db", Limits: limits}}))
	}
	set(api.Limits{Lease: api.Duration(time.Hour), PerAgent: 2, PerPerson: 9})
	b := s.ownersTab(t, "/rules")
	b.follow(click(`#rules a[href*="edit=db"]`))
	equal(t, "the form", b.valueOf("#rule-path")+" "+b.valueOf("#rule-lease")+" "+b.valueOf("#rule-per_agent"),
		"db 1h 2")

	set(api.Limits{PerPerson: 7})
	b.replace("#rule-per_agent", "")
	b.replace("#rule-lease", "5m")
	b.follow(click("#save-rule"))
	b.sees("#rules", "db 5m inherited inherited 7")

	// The blank form does not show that db has a rule already.
	b.follow(typeIn("#rule-path", "db/"), typeIn("#rule-lease", "9m"), click("#save-rule"))
	b.sees("#rule-lease-problem", "this is 5m now")
	b.follow(click("#save-rule"))
	b.sees("#rules", "db 9m inherited inherited 7")
}

func TestAPresetReplacesOnlyWhatThePageShowed(t *testing.T) {
	s := newSite(t)
	v := s.owner()
	shown := v.get(shop + "/rules").find(`name="shown" value="([^"]*)"><button class="small" name="preset"`)
	v.post(shop+"/rules/set", "lease", "7m")
	v.post(shop+"/rules/set", "shown", shown, "preset", "team").is(http.StatusBadRequest).says("this is 7m now")

	shown = v.get(shop + "/rules?edit=.").find(`name="shown" value="([^"]*lease=7m[^"]*)"`)
	v.post(shop+"/rules/set", "shown", shown, "path", "", "lease", "7m").is(http.StatusOK).says("The whole project 7m")
	v.post(shop+"/rules/set", "shown", shown, "path", "", "lease", "7m", "per_agent", "4", "preset", "team").
		says("The whole project 8h 24h 4 5")
}

func TestBrowserADoubleClickIsOneAction(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var posts atomic.Int64
	clicked := make(chan struct{})
	s.url = s.listen(httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
			<-clicked
		}
		s.routes.ServeHTTP(w, r)
	}))).URL
	b := s.ownersTab(t, "/settings")
	b.do(typeIn("#token-principal", "ann"))
	// A browser merges two submissions in one task by itself, so these are apart.
	b.read(`(() => {
		const button = document.getElementById("make-token");
		button.click();
		setTimeout(() => button.click(), 100);
	})()`)
	time.AfterFunc(time.Second, func() { close(clicked) })
	b.do(chromedp.WaitVisible(chromedp.CSS("#secret")))
	b.sees("main", "A token for ann")
	equal(t, "the number of requests", posts.Load(), 1)

	must(s.Settings.SetRule(t.Context(), s.admin, api.RuleChange{Preset: api.PresetOrg}))
	b.do(chromedp.Navigate(s.url + shop + "/rules"))
	opener := `[popovertarget="remove-0"]`
	b.read(`document.querySelector('` + opener + `').scrollIntoView()`)
	place := must(chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](`(({x, y}) => [x + 9, y + 9])(
		document.querySelector('`+opener+`').getBoundingClientRect())`)))
	b.do(chromedp.MouseClickXY(place[0], place[1]), chromedp.MouseClickXY(place[0], place[1], chromedp.ClickCount(2)))
	equal(t, "the number of open dialogs", b.count(":popover-open"), "1")
}

// Without JavaScript, both clicks reach the server.
func TestAFormThatIsSentTwiceActsOnceAndAnswersAlike(t *testing.T) {
	s := newSite(t)
	s.reportBase()
	v := s.owner()
	for _, c := range append(s.everyChange(), change{path: "/settings/delete", fields: []string{"name", project}}) {
		var answers [2]page
		var sending sync.WaitGroup
		for i := range answers {
			sending.Go(func() { answers[i] = v.post(shop+c.path+"?once=a", c.fields...) })
		}
		sending.Wait()
		equal(t, "the second answer to "+c.path, answers[1].is(http.StatusOK).at, answers[0].is(http.StatusOK).at)
		if c.path == "/settings/tokens" {
			equal(t, "the second token", answers[1].find(`(ovl_\w+)`), answers[0].find(`(ovl_\w+)`))
			v.get(shop + "/settings/revoke?principal=new").says("Remove new? This revokes 1 token")
		}
	}
}

func TestEveryFormThatChangesAProjectCanBeSentTwice(t *testing.T) {
	s := newSite(t)
	s.reportBase()
	breakIt := s.everyChange()[0].path
	v := s.owner()
	for _, path := range []string{breakIt, "/conflicts", "/conflicts/pair?a=kept&b=finished", "/rules", "/settings",
		"/settings/revoke?principal=ann"} {
		actions := v.get(shop + path).findAll(`method="post" action="(/projects/[^"]*)"`)
		equal(t, "whether "+path+" has a form", len(actions) > 0, true)
		for _, action := range actions {
			equal(t, "whether "+action+" is marked", strings.Contains(action, "?once="), true)
		}
	}
}

func TestBrowserAnOwnerIsToldThatTheProjectIsGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := newTab(t)
	b.signIn(s, s.token("ann", api.RoleOwner, api.KindPerson).Secret)
	held := must(s.Claims.Acquire(t.Context(), s.as("bob"), api.AcquireRequest{Scope: files("b.txt", "leak.env")}))
	b.do(chromedp.Navigate(s.url + shop + "/settings"))
	b.follow(typeIn("#erase-path", "leak.env"), click(`[name="confirm"]`), click("#data form.stack .caution"))
	b.do(chromedp.Navigate(s.url + shop + "/claims/" + string(held.Claim.ID)))
	b.sees("h1", "active")
	b.sees(".events", "bob/bot was left with b.txt: ann erased leak.env.")
	b.sees(".events", "bob/bot was granted b.txt leak.env.")

	b.do(chromedp.Navigate(s.url + shop + "/settings"))
	b.follow(typeIn("#delete-name", project+"\r"))
	b.sees("main", "The project is deleted")
}
