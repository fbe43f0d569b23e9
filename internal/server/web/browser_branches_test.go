package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
)

func (s *site) report(r api.BranchReport) { must(s.Merges.Report(s.t.Context(), s.as("ci"), r)) }

// allClean records a clean merge of every two of some branches.
func (s *site) allClean(names ...string) {
	var list api.CheckList
	for i, earlier := range names {
		for _, later := range names[i+1:] {
			list.Checks = append(list.Checks, api.Check{A: sideOf(earlier), B: sideOf(later), Result: api.ResultClean})
		}
	}
	must(s.Merges.RecordChecks(s.t.Context(), s.as("ci"), list))
}

func row(list, branch string) string { return fmt.Sprintf(`[id="%s:%s"]`, list, branch) }

func TestBrowserConflictsWarnsOfWhatIsNotPushedOrWillLeaveTheChecks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	held := s.open("feature")
	s.allClean("main", "feature")
	private := api.Position{Branch: "private", Head: sideOf("private").Commit}
	s.release(s.request("dev", "x", api.AcquireRequest{Position: private}), true)
	b := s.ownersTab(t, "/conflicts")
	b.sees(row("branch", "feature"), "✓ ready")
	equal(t, "the number of warnings", b.count(".warning"), "0")

	local := sideOf("unpushed").Commit
	must(s.Claims.Renew(t.Context(), s.as("dev"), held.Claim.ID, api.RenewRequest{
		Proof:    api.Proof{Secret: held.Secret},
		Position: api.Position{Branch: "feature", Head: local, Pushed: held.Claim.Head},
	}))
	b.sees(row("branch", "feature"), "It has commits that are not pushed")
	b.sees(row("branch", "feature"), "its holder is at "+local.Short())

	b.do(click("#unpaired summary"), click(`[popovertarget="close:private"]`))
	b.follow(click(row("close", "private") + " .danger"))
	b.sees("main", "The branch is closed")
	equal(t, "the number of branches that are not pushed", b.count("#unpaired"), "0")

	b.do(chromedp.Navigate(s.url + shop + "/claims/" + string(held.Claim.ID) + "/break"))
	b.sees("#leaves", "The branch feature leaves the merge checks")
	b.follow(click("#confirm-break"))
	b.do(chromedp.Navigate(s.url + shop + "/conflicts"))
	b.sees("main", "No open branches")
}

func TestBrowserALargeMatrixCountsEveryPairAndShowsWholeNames(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	long := "feature/" + strings.Repeat("a-long-name-", 7) + "end"
	s.open(long)
	for i := range 33 {
		s.open(fmt.Sprint("b", i))
	}
	s.record("b0", "b32", api.ResultConflict, "a.go")
	b := s.ownersTab(t, "/conflicts")
	b.sees(".legend", "1 conflict")
	b.sees(".legend", fmt.Sprint(34*35/2-1, " unchecked"))
	b.sees(row("row", long), long+" 1")
	cut := `[...document.querySelectorAll(".matrix th .name")]
		.filter((name) => name.scrollWidth > name.clientWidth + 1).length`
	equal(t, "the number of names that are cut off", b.read(cut), "0")

	// Advice works in a clone that has none of these branches.
	b.sees(row("branch", "b1"), "in any clone: overlane claim conflicts --branch b1 --fetch")
	b.follow(click(row("branch", "b0") + " a"))
	b.sees("main", "b32 came later")
	b.sees("main", "overlane claim conflicts --branch b32 --fetch --diff")
	equal(t, "whether a git command names a local branch",
		b.read(`document.body.innerText.includes("git rebase")`), "false")
}

func TestBrowserEachBaseHasItsOwnBranches(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	s.open("feature")
	tip := sideOf("backport").Commit
	backport := api.Position{Branch: "backport", Head: tip, Pushed: tip, Base: "release/2"}
	s.release(s.request("dev", "x", api.AcquireRequest{Position: backport}), true)
	s.report(api.BranchReport{Bases: []api.BaseReport{{Side: sideOf("release/2")}}})
	s.record("release/2", "backport", api.ResultConflict, "a.go")
	names := `[...document.querySelectorAll(".branch h3")].map((name) => name.innerText)`

	b := s.ownersTab(t, "/conflicts")
	equal(t, "the branches of main", b.read(names), "feature")
	b.follow(click(`.switch a[href*="release"]`))
	equal(t, "the branches of release/2", b.read(names), "backport")
	b.follow(click(".matrix .conflict"))
	b.sees("h1", "release/2 with backport")
	b.do(click(`[popovertarget^="void"]`))
	b.follow(click("form[popover] .danger"))
	b.sees(row("branch", "backport"), "Not checked against release/2")

	b.do(chromedp.Navigate(s.url + shop + "/landing?base=release/2"))
	equal(t, "the queue of release/2", b.read(names), "1 backport")
	b.sees("#lander", "overlane claim land --base release/2 --watch --push")
}
