package web_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
)

func TestBrowserEditingARulesPathMovesTheRule(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// A checkout can make a rule for a file whose name a page would read as lines.
	for _, path := range []string{"db", "docs", "slot:12"} {
		must(s.Settings.SetRule(t.Context(), s.admin, api.RuleChange{Rule: api.Rule{
			Path: path, Limits: api.Limits{Lease: api.Duration(time.Hour)}, Overlap: api.OverlapRefuse,
		}}))
	}
	rules := func() (all string) {
		for _, r := range must(s.Settings.Rules(t.Context(), s.admin, api.PathFilter{})).Rules {
			all += fmt.Sprintf("%s %s %s; ", r.Path, r.Lease, r.Overlap)
		}
		return all
	}
	b := s.ownersTab(t, "/rules?edit=db")
	b.replace("#rule-path", "docs/")
	b.follow(click("#save-rule"))
	b.sees("#rule-path-problem", "docs has a rule already")
	b.replace("#rule-path", "")
	b.follow(click("#save-rule"))
	b.sees("#rule-overlap-problem", "for the whole project it is the policy")
	b.follow(typeIn("#rule-path", "db/migrations/"), click("#save-rule"))
	equal(t, "the rules", rules(), "db/migrations 1h refuse; docs 1h refuse; slot:12 1h refuse; ")

	b.follow(click(`#rules a[href*="edit=docs"]`))
	b.replace("#rule-path", "manual")
	b.replace("#rule-lease", "5m")
	b.follow(click("#save-rule"))
	b.follow(click(`#rules a[href*="edit=slot"]`))
	b.replace("#rule-lease", "7m")
	b.follow(click("#save-rule"))
	equal(t, "the rules", rules(), "db/migrations 1h refuse; manual 5m refuse; slot:12 7m refuse; ")
}

func TestBrowserAModuleShowsAllItsPathsAndKeepsThoseThatAreNotEdited(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// Typed anew, the first three would be read as a directory, as two files, and with literal brackets.
	paths := append(files("Makefile", "a,b.txt"), api.Scope{Kind: api.ScopeGlob, Pattern: "db/[0-9]*.sql"})
	paths = append(paths, files("x.go", "y.go", "z.go")...)
	must(s.Settings.SetModule(t.Context(), s.admin, api.Module{Name: "core", Aliases: []string{"c"}, Scope: paths}))
	b := s.ownersTab(t, "/settings")
	b.sees(".module", "Makefile a,b.txt db/[0-9]*.sql x.go y.go z.go")
	b.follow(click(".module a"))
	b.replace("#module-scope", strings.Replace(b.valueOf("#module-scope"), "z.go", "z1.go, z2.go", 1))
	b.follow(click("#save-module"))
	b.sees("main", "The module is saved")

	stored := must(s.Settings.Modules(t.Context(), s.admin)).Modules
	if want := slices.Concat(paths[:5], files("z1.go", "z2.go")); len(stored) != 1 ||
		!slices.Equal(stored[0].Scope, want) || !slices.Equal(stored[0].Aliases, []string{"c"}) {
		t.Errorf("the modules are %v, want one with %v", stored, want)
	}
}

func TestBrowserRemovingAMemberListsItsClaimsAndOffersToBreakThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ann, bob, waiting := s.acquire("ann", "a.go"), s.acquire("bob", "b.go"), s.acquire("cy", "a.go")
	b := s.ownersTab(t, "/settings")
	equal(t, "the number of links that remove bob", b.count(`a[aria-label="Remove bob"]`), "1")
	b.do(chromedp.Navigate(s.url + shop + "/settings/revoke?principal=bob"))
	b.sees("#held", "b.go")
	equal(t, "the number of claims listed", b.count("#held li"), "1")
	b.follow(click("#confirm-revoke"))
	equal(t, "the claim that was left alone", s.stateOf(bob), api.StateActive)

	b.follow(click(`.member a[aria-label^="Revoke"]`))
	b.sees("#held", "a.go")
	b.follow(click(`[name="break"]`), click("#confirm-revoke"))
	b.sees("main", "are broken")
	equal(t, "the claim that was broken", s.stateOf(ann), api.StateBroken)
	equal(t, "the claim that waited for it", s.stateOf(waiting), api.StateActive)
}

func TestBrowserTheTabsAreApartAndReadableOnAPhone(t *testing.T) {
	t.Parallel()
	b := newSite(t).ownersTab(t, "/claims")
	for _, width := range []int64{320, 360, 390, 430} {
		b.do(chromedp.EmulateViewport(width, 700))
		equal(t, fmt.Sprint("the tabs that do not fit at ", width), b.read(`(() => {
			const tabs = [...document.querySelectorAll(".tabs a")];
			const words = tabs.map((tab) => { const r = new Range(); r.selectNodeContents(tab); return r.getBoundingClientRect(); });
			const crowds = (a, b) => b && a.top === b.top && b.left - a.right < 12;
			return tabs.filter((tab, i) => words[i].right > innerWidth || crowds(words[i], words[i + 1]) ||
				parseFloat(getComputedStyle(tab).fontSize) < 14).map((tab) => tab.innerText);
		})()`), "")
	}
}
