package web_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/server/web/headless"
)

// tab is a page in a real browser.
type tab struct {
	t   testing.TB
	ctx context.Context
}

var (
	stopBrowser  = func() {}
	startBrowser = sync.OnceValues(func() (context.Context, error) {
		browser, stop, err := headless.Start(context.Background())
		if err == nil {
			stopBrowser = stop
		}
		return browser, err
	})
)

// newTab opens a window with cookies of its own.
func newTab(t testing.TB) tab {
	browser, err := startBrowser()
	if err != nil {
		t.Fatal(err)
	}
	window, closeWindow := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	t.Cleanup(closeWindow)
	ctx, cancel := context.WithTimeout(window, 3*time.Minute)
	t.Cleanup(cancel)
	return tab{t, ctx}
}

// ownersTab is a tab that the administrator has signed in to, on one of the project's pages.
func (s *site) ownersTab(t testing.TB, path string) tab {
	b := newTab(t)
	b.do(chromedp.Navigate(s.url+s.link()), chromedp.Navigate(s.url+shop+path))
	return b
}

// replace types over what a field holds.
func (b tab) replace(selector, keys string) {
	b.t.Helper()
	b.read(fmt.Sprintf(`document.querySelector(%q).value = ""`, selector))
	b.do(typeIn(selector, keys))
}

func (b tab) valueOf(selector string) string {
	b.t.Helper()
	return b.read(fmt.Sprintf(`document.querySelector(%q).value`, selector))
}

func (b tab) count(selector string) string {
	b.t.Helper()
	return b.read(fmt.Sprintf(`document.querySelectorAll(%q).length`, selector))
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// follow does something that leads to another page, and waits for that page.
func (b tab) follow(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func typeIn(selector, keys string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(chromedp.CSS(selector), keys)
}

// read evaluates JavaScript, and gives its value as text.
func (b tab) read(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// sees waits until an element has a phrase in it. chromedp.Poll will not do: just after a
// navigation it may still address the page before.
func (b tab) sees(selector, phrase string) {
	b.t.Helper()
	wait := fmt.Sprintf(`new Promise((resolve) => {
		const look = () => document.querySelector(%q)?.innerText.replace(/\s+/g, " ").includes(%q) && resolve(true);
		new MutationObserver(look)
			.observe(document, {subtree: true, childList: true, characterData: true, attributes: true});
		setTimeout(resolve, 30000, false);
		look();
	})`, selector, phrase)
	if seen, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](wait, chromedp.EvalAwaitPromise)); !seen {
		b.t.Fatalf("%s never says %q (error: %v): %s", selector, phrase, err, b.read("document.body.innerText"))
	}
}

func (b tab) signIn(s *site, token string) {
	b.t.Helper()
	b.do(chromedp.Navigate(s.url))
	b.follow(typeIn("#sign-in-token", token), click("#sign-in"))
}

// commandLine builds overlane, and returns what runs it in a checkout with --json.
func commandLine(t *testing.T, s *site) func(token string, into any, args ...string) (exit int) {
	binary, checkout, home := filepath.Join(t.TempDir(), "overlane"), gittest.New(t), t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s", "-o",
		binary, "../../../cmd/overlane").CombinedOutput(); err != nil {
		t.Fatalf("building the CLI: %v\n%s", err, output)
	}
	checkout.Commit(gittest.Files{"src/billing/invoice.go": "package billing\n"})
	git := must(exec.LookPath("git"))
	return func(token string, into any, args ...string) int {
		t.Helper()
		command := exec.CommandContext(t.Context(), binary,
			append(args, "--json", "--server", s.url, "--project", project)...)
		// Nothing is inherited, since under a coding tool the CLI would not count as a person.
		command.Env = []string{"PATH=" + filepath.Dir(git), "HOME=" + home,
			"OVERLANE_HOME=" + home, "OVERLANE_TOKEN=" + token}
		command.Dir, command.Stderr = checkout.Dir, t.Output()
		output, err := command.Output()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
			t.Fatal(err)
		}
		if err := json.Unmarshal(output, into); err != nil {
			t.Fatalf("overlane %s: %v\n%s", strings.Join(args, " "), err, output)
		}
		return command.ProcessState.ExitCode()
	}
}

func TestBrowserAnOwnerSeesAClaimBreaksItAndChangesARule(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	overlane := commandLine(t, s)
	ann := s.token("ann", api.RoleEditor, api.KindAgent).Secret
	bob := s.token("bob", api.RoleEditor, api.KindAgent).Secret
	var link api.SignInLink
	equal(t, "the exit of ui", overlane(s.adminToken, &link, "ui"), 0)
	b := newTab(t)
	b.do(chromedp.Navigate(link.URL))
	b.sees("main", "Every lane is clear")
	b.read("window.loadedOnce = true")

	var held, waiting api.ClaimResult
	equal(t, "the exit of a grant",
		overlane(ann, &held, "claim", "acquire", "--agent", "first", "--task", "invoices", "src/billing/"), 0)
	b.sees("#"+string(held.Claim.ID), "src/billing/")
	equal(t, "the exit of a wait",
		overlane(bob, &waiting, "claim", "acquire", "--agent", "second", "--task", "tax", "src/billing/invoice.go"), 6)
	b.sees("#"+string(held.Claim.ID)+" .waiters", "bob/second wants src/billing/invoice.go")
	equal(t, "whether the page is still the one first loaded", b.read("window.loadedOnce"), "true")

	b.follow(click(".break"))
	b.sees("#loses", "ann")
	b.sees("#granted", "bob")
	b.follow(typeIn("#break-reason", "a hotfix is waiting"), click("#confirm-break"))
	b.sees("#"+string(waiting.Claim.ID)+".active .lease", "left")
	var told api.Failure
	equal(t, "the exit of the former holder's renewal",
		overlane(ann, &told, "claim", "renew", "--agent", "first", "--claim", string(held.Claim.ID)), 3)
	equal(t, "whether "+told.Cause.Message+" says who and why",
		strings.Contains(told.Cause.Message, `admin broke it, saying "a hotfix is waiting"`), true)

	b.follow(click(`.tabs a[href$="/rules"]`))
	b.follow(typeIn("#rule-path", "docs"), typeIn("#rule-lease", "soon"), click("#save-rule"))
	b.sees("#rule-lease-problem", "not a duration")
	b.do(chromedp.WaitVisible(chromedp.CSS("#rule-lease:focus")))
	b.read(`document.activeElement.select()`)
	b.follow(chromedp.KeyEvent("5m" + kb.Enter))
	b.sees("#rules", "docs 5m")
	overlane(ann, &held, "claim", "acquire", "--agent", "first", "docs/")
	equal(t, "the lease under the new rule", held.Claim.ExpiresAt.Sub(*held.Claim.GrantedAt), 5*time.Minute)

	b.do(click(`[popovertarget="remove-0"]`))
	b.follow(click("#remove-0 .danger"))
	b.sees("main", "The rule is removed")
}

func TestBrowserAViewerCanChangeNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	changes := append(s.everyChange(), change{path: "/settings/delete", fields: []string{"name", project}})
	b := newTab(t)
	b.signIn(s, s.token("guest", api.RoleViewer, api.KindPerson).Secret)
	before := s.lastEvent()
	for path, shows := range map[string]string{
		"/claims": "purged.txt", "/conflicts": "finished", "/conflicts/pair?a=kept&b=finished": "a.go",
		"/landing": "finished", "/branch?name=finished": "queued",
		"/rules": "48h", "/activity": "granted", "/settings": "old",
	} {
		b.do(chromedp.Navigate(s.url + shop + path))
		b.sees("main", shows)
		equal(t, "the number of ways to change "+path,
			b.read(`document.querySelectorAll('main form[method=post], a[href$="/break"]').length`), "0")
	}
	for _, c := range changes {
		var body []string
		for i := 0; i < len(c.fields); i += 2 {
			body = append(body, c.fields[i]+"="+c.fields[i+1])
		}
		post := fmt.Sprintf(`fetch(%q, {method: "POST", body: new URLSearchParams(%q)}).then(r => r.status)`,
			shop+c.path, strings.Join(body, "&"))
		equal(t, "the status of "+c.path,
			must(chromedp.Run(b.ctx, chromedp.Evaluate[int](post, chromedp.EvalAwaitPromise))), 403)
	}
	equal(t, "the last event", s.lastEvent(), before)
}

func TestBrowserALiveUpdateKeepsFocusScrollAndTypedText(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var held []api.ClaimResult
	for i := range 30 {
		held = append(held, s.acquire("ann", "file"+strconv.Itoa(i)))
	}
	b := newTab(t)
	b.signIn(s, s.adminToken)
	watched := "#" + string(held[20].Claim.ID)
	b.do(typeIn("#filter-task", "half a wor"), chromedp.Focus(chromedp.CSS(watched+" .break")))
	place := "Math.round(document.activeElement.getBoundingClientRect().top / 10)"
	before := b.read(place)

	s.release(held[0], false)
	s.acquire("bob", "file20")
	b.sees(watched, "bob/bot wants")
	equal(t, "the number of rows", b.read(`document.querySelectorAll("#claims > li").length`), "29")
	equal(t, "the row in focus", "#"+b.read(`document.activeElement.closest("li")?.id`), watched)
	equal(t, "its place on the screen", b.read(place), before)
	equal(t, "the typed text", b.read(`document.getElementById("filter-task").value`), "half a wor")
}

func TestBrowserPagesWorkByKeyboardAndFitAPhone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	long := strings.Repeat("w", 200)
	held := s.request(long, long+"/"+long, api.AcquireRequest{Task: long, Label: long,
		Position: api.Position{Branch: long, Pushed: sideOf("long").Commit}})
	s.request("bob", long, api.AcquireRequest{Task: long})
	run := s.begin("long")
	s.print(&run, long+long)
	s.open("one")
	s.open("two")
	s.record("one", "two", api.ResultConflict, "money.go")
	b := newTab(t)
	b.signIn(s, s.adminToken)

	b.do(chromedp.Navigate(s.url+shop+"/conflicts"), chromedp.KeyEvent(kb.Tab+kb.Enter+kb.Tab))
	b.follow(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowRight + kb.ArrowRight + kb.Enter))
	b.sees("main", "money.go")

	b.do(chromedp.EmulateViewport(360, 700))
	claim := "/claims/" + string(held.Claim.ID)
	for _, path := range []string{"/claims", "/claims?state=queued", claim, claim + "/break", "/conflicts",
		"/conflicts/pair?a=main&b=" + long, "/landing", "/rules", "/activity", "/settings",
		"/settings/revoke?principal=" + long, "/landing/history", "/branch?name=" + long, "/runs/1", "/runs/1?q=w"} {
		b.do(chromedp.Navigate(s.url + shop + path))
		equal(t, "how far "+path+" sticks out",
			b.read("document.documentElement.scrollWidth - document.documentElement.clientWidth"), "0")
	}
}
