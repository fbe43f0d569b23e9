package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/overlane/overlane/api"
)

// tabTo presses Tab until the control with a name has the focus.
func (b tab) tabTo(name string) {
	b.t.Helper()
	for range 80 {
		if b.read(`document.activeElement.ariaLabel ?? document.activeElement.innerText`) == name {
			return
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.t.Fatalf("Tab never reaches %q: %s", name, b.read("document.body.innerText"))
}

// press activates by keyboard a control that leads to another page.
func (b tab) press(name string) {
	b.t.Helper()
	b.tabTo(name)
	b.follow(chromedp.KeyEvent(kb.Enter))
}

func TestBrowserLandingDrawsTheRunsAndFollowsThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	s.finish("child", "parent", "clashing", "failing", "last", "waiter")
	s.open("working")
	s.stack("child", "parent")
	s.stack("waiter", "working")
	s.record("main", "clashing", api.ResultConflict, "money.go")
	s.fail("failing", "--- FAIL: <i>TestTax</i>\n\x1b[31mexit 1")
	b := s.ownersTab(t, "/landing")
	b.read("window.loadedOnce = true")
	b.sees("#needs", "1 failed, 1 in conflict")
	b.do(click(row("entry", "failing") + " summary"))
	for branch, why := range map[string]string{
		"clashing": "conflicts with main in money.go", "waiter": "is stacked on working, which has dev/bot at work",
		"failing": "--- FAIL: <i>TestTax</i> exit 1",
	} {
		b.sees("#stuck "+row("entry", branch), why)
	}
	b.sees(".output .red", "exit 1")

	s.keepLeading()
	whole, first := s.begin("parent", "child", "last"), s.begin("parent")
	s.end(whole, api.RunFailed)
	b.sees(row("bar", "2"), "failed")
	b.sees(row("entry", "parent"), "verifying")
	// Each bar ends under the last branch that it covers.
	equal(t, "the bars", b.read(`[...document.querySelectorAll(".chain tbody tr")].map((bar) => bar.id + " to " +
		[...document.querySelectorAll(".chain thead th")].find((stop) => Math.abs(stop.getBoundingClientRect().right -
			bar.lastElementChild.getBoundingClientRect().right) < 1).id)`), "bar:3 to stop:parent,bar:2 to stop:last")
	b.sees(".chain .stacked", "child on parent")

	s.end(first, api.RunPassed)
	s.land("ci", "parent")
	b.sees("#landed", "after dev/bot offered it")
	equal(
		t,
		"the order",
		b.read(`[...document.querySelectorAll("#way h3")].map((name) => name.innerText)`),
		"1 child,2 last",
	)
	equal(t, "whether the page is still the one first loaded", b.read("window.loadedOnce"), "true")

	b.do(chromedp.Navigate(s.url + shop + "/conflicts"))
	b.sees(row("branch", "failing"), "failed verify on main")
	b.sees(row("branch", "waiter"), "Stacked on working")
	b.sees(row("branch", "clashing"), "in this branch’s worktree: overlane claim sync")
}

func TestBrowserTheQueueIsSteeredAndReadByKeyboard(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	s.finish("a", "b", "c")
	s.fail("c", "one\ntwo\n")
	b := s.ownersTab(t, "/landing")
	b.press("Bump b")
	b.sees(row("entry", "b"), "1 b")
	b.tabTo("Hold a")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.follow(chromedp.KeyEvent("not today" + kb.Enter))
	b.sees("#stuck", "It is held by admin: not today")
	b.press("Resume a")
	b.sees("#way", "Offered by admin")
	b.tabTo("Pause main")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.follow(chromedp.KeyEvent("release" + kb.Enter))
	b.sees("#base", "by admin: release")
	b.press("Resume main")
	b.sees("main", "The base is no longer paused")

	b.press("Figures and runs")
	b.press("7d")
	b.press("Run 1")
	b.tabTo("Search the output")
	b.follow(chromedp.KeyEvent("TWO" + kb.Enter))
	b.press("two")
	b.sees(":target", "two")
	b.press("c")
	b.press("Try again c")
	b.sees("#now", "queued")
}

func TestBrowserAnApprovalIsOfTheHeadThatThePageShowed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	must(s.Settings.SetPolicy(t.Context(), s.admin, api.PolicyChange{Approval: api.ApprovalPerson}))
	s.finish("a")
	b := s.ownersTab(t, "/landing")
	b.tabTo("Approve a")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.sees(":popover-open", "Approve a at "+sideOf("a").Commit.Short())

	moved := sideOf("moved").Commit
	s.report(api.BranchReport{Heads: []api.Position{{Branch: "a", Head: moved, Pushed: moved}}})
	b.sees(row("entry", "a"), moved.Short())
	equal(t, "the number of open questions", b.count(":popover-open"), "0")
	s.owner().post(
		shop+"/landing/approve",
		"branch",
		"a",
		"head",
		string(sideOf("a").Commit),
	).says(
		"nothing was approved",
	)

	b.tabTo("Approve a")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.press("Approve")
	b.sees("#way", "Approved by admin")
}

func TestBrowserARunsPageFollowsItsOutputToTwelveMegabytes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	s.finish("a")
	s.keepLeading()
	run := s.begin("a")
	b := s.ownersTab(t, "/runs/1")
	b.sees("#output", "It has printed nothing")
	b.read("window.loadedOnce = true")
	s.print(&run, "\x1b[32mthe first line\x1b[0m\n")
	b.sees("#L1 .green", "the first line")

	var loud strings.Builder
	for i := 2; loud.Len() < 12<<20; i++ {
		fmt.Fprintf(&loud, "\x1b[32mok\x1b[0m  case %d. It has passed, as all the others have done before it\n", i)
	}
	s.print(&run, loud.String()+"the last line\n")
	s.end(run, api.RunPassed)
	b.sees("h1", "passed")
	b.sees("#log li:last-child", "the last line")
	equal(t, "the number of lines", b.count("#log li"), "1000")
	equal(t, "whether the last line is in view", b.read(`document.querySelector("#log li:last-child")
		.getBoundingClientRect().bottom <= document.getElementById("log").getBoundingClientRect().bottom`), "true")
	equal(t, "whether the page is still the one first loaded", b.read("window.loadedOnce"), "true")
	equal(t, "whether it still says that it is live", b.read(`document.getElementById("connection").innerText`), "")

	b.follow(typeIn("#search-q", "ok  case 54321."+kb.Enter))
	b.sees("#found", "Found in 1 line")
	b.follow(click(".log a"))
	b.sees("#L54321:target", "case 54321.")
	b.follow(click("#start"))
	b.follow(click("#next"))
	b.sees("#log li", "case 1001.")
	whole := s.owner().get(shop + "/runs/1/output").html
	equal(t, "whether the download has both ends and names the gap", strings.HasPrefix(whole, "\x1b[32mthe first") &&
		strings.HasSuffix(whole, "the last line\n") &&
		strings.Contains(whole, fmt.Sprint(run.Bytes-api.MaxRunOutputBytes, " bytes were dropped")), true)
}

func TestBrowserALandingArrivesByWebhook(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	hook := must(s.Projects.Connect(t.Context(), s.admin, api.Connection{Provider: api.ProviderGitHub}))
	s.reportBase()
	s.finish("feature", "feature")
	b := s.ownersTab(t, "/landing")
	b.sees("#way", "feature")

	merge := sideOf("merge").Commit
	s.second().deliver(hook, "pull_request", fmt.Sprintf(`{"action":"closed","number":7,"pull_request":{"number":7,
		"state":"closed","merged":true,"merge_commit_sha":%q,"updated_at":"2099-01-01T00:00:00Z","base":{"ref":"main",
		"repo":{"full_name":"acme/shop"}},"head":{"ref":"feature","sha":%q,"repo":{"full_name":"acme/shop"}}},
		"repository":{"full_name":"acme/shop","default_branch":"main"}}`, merge, sideOf("feature").Commit))
	b.sees("#landed", "It is in main as "+merge.Short())
	b.sees("#landed", "after dev/bot offered it")
	b.sees(`#landed a[href="https://github.com/acme/shop/pull/7"]`, "#7")
	b.do(chromedp.Navigate(s.url + shop + "/activity?kind=landed"))
	b.sees("#log", "landed feature in "+merge.Short())
	equal(t, "the number of landings", b.count(`[id^="event-"]`), "1")
}
