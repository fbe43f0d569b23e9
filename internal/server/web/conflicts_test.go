package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

func matrixOf(p page) string {
	var results []string
	for _, match := range regexp.MustCompile(`<a class="mark [^>]*aria-label="(\w+)"`).
		FindAllStringSubmatch(p.html, -1) {
		results = append(results, match[1])
	}
	return strings.Join(results, " ")
}

func TestConflictsShowsEveryPairAndEachVerdict(t *testing.T) {
	s := newSite(t)
	v := s.owner()
	v.get(shop + "/conflicts").says("No open branches")
	s.open("one")
	s.open("two")
	s.open("three")
	v.get(shop+"/conflicts").
		says("does not know the tip of the base", "overlane claim conflicts --all").omits("✓ ready")

	s.reportBase()
	s.record("main", "one", api.ResultClean)
	s.record("one", "two", api.ResultClean)
	s.record("one", "three", api.ResultClean)
	s.record("main", "two", api.ResultFailed)
	s.record("two", "three", api.ResultConflict, "money.go")
	p := v.get(shop+"/conflicts").omits("does not know").says("1 conflict",
		"1 failed", "1 unchecked", "3 clean", "Readiness",
		"one", "✓ ready",
		"two", "in conflict", "The check against main failed", "Conflicts with three in money.go",
		"three", "in conflict", "three came later", "Not checked against main")
	equal(t, "the matrix", matrixOf(p), "clean clean clean failed clean conflict unchecked clean conflict")

	pair := v.get(p.find(`class="mark conflict" href="([^"]*)"`)).
		says("two with three", string(sideOf("two").Commit), string(sideOf("three").Commit),
			"Reported by ci", "git 2.47.1", "1 file in conflict", "money.go")
	voided := v.post(shop+"/conflicts/void", "check", pair.find(`name="check" value="(\d+)"`)).says("The check is void")
	equal(t, "the matrix after voiding", matrixOf(voided),
		"clean clean clean failed clean unchecked unchecked clean unchecked")
	v.get(shop+"/conflicts/pair?a=three&b=main").says("main with three", "Nobody has checked")
}

func TestOnlyABranchWithoutAHolderCanBeClosed(t *testing.T) {
	s := newSite(t)
	held, v := s.open("feature"), s.owner()
	v.get(shop + "/conflicts").omits("Close branch")
	v.post(shop+"/conflicts/close", "branch", "feature").is(http.StatusConflict).says("stays open while")
	s.release(held, true)
	v.get(shop + "/conflicts").says("Close branch")
	v.post(shop+"/conflicts/close", "branch", "feature").says("The branch is closed", "No open branches")
}

func TestReadinessCountsBranchesOnOtherPages(t *testing.T) {
	s := newSite(t)
	s.reportBase()
	for i := range 34 {
		s.open(fmt.Sprint("b", i))
	}
	s.request("dev", "x", api.AcquireRequest{Position: api.Position{Branch: "private", Head: sideOf("private").Commit}})
	s.record("b0", "b33", api.ResultConflict, "a.go")
	v := s.owner()
	v.get(shop+"/conflicts").says("1 unpushed branch", "private", "Conflicts with b33", "1–32 of 34")
	equal(t, "the last page's matrix", matrixOf(v.get(shop+"/conflicts?page=2").says("Conflicts with b0")),
		"unchecked unchecked unchecked unchecked")
}

func TestConflictsShowsTwoThousandBranches(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.reportBase()
	s.openMany(2000)
	v := s.owner()
	shown := v.get(shop + "/conflicts").is(http.StatusOK).findAll(`id="branch:([^"]*)"`)
	last := v.get(shop + "/conflicts?page=63").says("1985–2000 of 2000").findAll(`id="branch:([^"]*)"`)
	// Who moves on the last page rests on a pair that the page does not show.
	s.record(shown[0], last[0], api.ResultConflict, "a.go")
	s.record("main", shown[0], api.ResultConflict, "b.go")
	// Its 16 branches have 16 pairs with the base, 120 with each other and 16 * 1,984 with the rest.
	stuck := shown[0] + " came first but cannot land"
	v.get(shop+"/conflicts?page=63").says("1 conflict", "31879 unchecked", "Conflicts with "+shown[0], stuck)
	v.get(shop + "/conflicts/pair?a=" + shown[0] + "&b=" + last[0]).says(stuck)
}
