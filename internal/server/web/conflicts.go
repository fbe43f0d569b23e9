package web

import (
	"cmp"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/server/service"
)

const (
	// branchesPerPage keeps the matrix, which grows with its square, quick and readable.
	branchesPerPage  = 32
	mostReasonsShown = 5

	unchecked api.Result = "unchecked"
)

type conflictsPage struct {
	frame
	Base     api.Side
	Warnings []string
	Branches []branchRow
	// Pairs counts the pairs in the matrix by result.
	Pairs map[api.Result]int
	Pager pager
}

// branchRow is a branch in the matrix and in the list of verdicts.
type branchRow struct {
	mergecheck.Branch
	// Cells starts with the base. The branch's own cell has no result.
	Cells    []cell
	Holders  []string
	Closable bool

	Ready, InConflict bool
	// Reasons has the conflicts and the failed checks. The unchecked pairs are named together.
	Reasons     []api.Reason
	MoreReasons int
	Unchecked   []string
	Warnings    []string
	Next        string
}

type cell struct {
	With   string
	Result api.Result
}

// Legend lists the results in the order of the key.
func (conflictsPage) Legend() []api.Result {
	return []api.Result{api.ResultConflict, api.ResultFailed, unchecked, api.ResultClean}
}

func showConflicts(v *visit) error {
	at, view, err := v.openBranches()
	if err != nil {
		return err
	}
	page := conflictsPage{
		frame: v.liveFrame("Conflicts", "/conflicts", at), Base: view.Base.Side, Warnings: view.Warnings, Pairs: map[api.Result]int{},
		Pager: newPager(v.queried("matrix").position("page"), branchesPerPage, len(view.Open), v.Here),
	}
	shown := onPage(view.Open, page.Pager)
	lookup := api.CheckLookup{Commits: view.Lookup().Commits, With: mergecheck.View{Base: view.Base, Open: shown}.Lookup().Commits}
	found, err := v.Service.Merges.Checks(v.r.Context(), v.Access, lookup)
	if err != nil {
		return err
	}
	evidence := mergecheck.NewEvidence(found.Checks)
	// The page says these once, not under every branch.
	view.Warnings = nil
	for i, branch := range shown {
		row := rowOf(branch, mergecheck.Readiness(mergecheck.Question{Subject: branch.Side}, view, evidence))
		row.Cells = cellsOf(i, view.Base.Side, shown, evidence)
		for _, c := range row.Cells[:i+1] {
			page.Pairs[c.Result]++
		}
		page.Branches = append(page.Branches, row)
	}
	return v.render("conflicts", page)
}

func (v *visit) openBranches() (service.Snapshot, mergecheck.View, error) {
	at, err := v.snapshot()
	if err != nil {
		return at, mergecheck.View{}, err
	}
	known, err := v.Service.Merges.Branches(v.r.Context(), v.Access)
	view := mergecheck.Recorded(known)
	view.Base.Ref = cmp.Or(view.Base.Ref, "the base")
	return at, view, err
}

func cellsOf(own int, base api.Side, shown []mergecheck.Branch, evidence mergecheck.Evidence) []cell {
	resultOf := func(earlier, later api.Side) api.Result {
		standing, _ := evidence.On(mergecheck.Pair{A: earlier, B: later})
		return cmp.Or(standing.Result, unchecked)
	}
	cells := []cell{{base.Ref, resultOf(base, shown[own].Side)}}
	for i, other := range shown {
		c := cell{With: other.Ref}
		if i != own {
			c.Result = resultOf(shown[min(i, own)].Side, shown[max(i, own)].Side)
		}
		cells = append(cells, c)
	}
	return cells
}

func rowOf(branch mergecheck.Branch, verdict api.Readiness) branchRow {
	row := branchRow{
		Branch: branch, Closable: !mergecheck.HasActiveClaim(api.Branch{Claims: branch.Claims}),
		Ready: verdict.Ready, Warnings: verdict.Warnings, Next: verdict.Next,
	}
	for _, c := range branch.Claims {
		row.Holders = append(row.Holders, c.Holder.String())
	}
	slices.Sort(row.Holders)
	row.Holders = slices.Compact(row.Holders)
	for _, reason := range verdict.Reasons {
		row.InConflict = row.InConflict || reason.Code == api.ReasonConflict
		switch {
		case reason.Code == api.ReasonUnchecked:
			row.Unchecked = append(row.Unchecked, reason.With)
		case len(row.Reasons) < mostReasonsShown:
			row.Reasons = append(row.Reasons, reason)
		default:
			row.MoreReasons++
		}
	}
	return row
}

func showPair(v *visit) error {
	at, view, err := v.openBranches()
	if err != nil {
		return err
	}
	f := v.queried("pair")
	pair, open := findPair(view, f.Value("a"), f.Value("b"))
	if !open {
		return api.Fail(api.CodeNotFound, "%q and %q are not an open pair; one of them may have landed or been closed", f.Value("a"), f.Value("b"))
	}
	found, err := v.Service.Merges.Checks(v.r.Context(), v.Access, api.CheckLookup{Commits: []api.Commit{pair.A.Commit}, With: []api.Commit{pair.B.Commit}})
	if err != nil {
		return err
	}
	standing, _ := mergecheck.NewEvidence(found.Checks).On(pair)
	standing.A, standing.B, standing.Result = pair.A, pair.B, cmp.Or(standing.Result, unchecked)
	return v.render("pair", struct {
		frame
		Check  mergecheck.Standing
		WayOut string
	}{v.liveFrame(pair.A.Ref+" with "+pair.B.Ref, "/conflicts", at), standing, view.WayOut(pair)})
}

// findPair takes two names in either order.
func findPair(view mergecheck.View, one, other string) (mergecheck.Pair, bool) {
	if one == view.Base.Ref {
		one, other = other, one
	}
	if subject, open := view.Find(one); open && one != other {
		for _, pair := range view.PairsOf(subject.Side) {
			if pair.A.Ref == other || pair.B.Ref == other {
				return pair, true
			}
		}
	}
	return mergecheck.Pair{}, false
}

func closeBranch(v *visit) error {
	if _, err := v.Service.Merges.CloseBranch(v.r.Context(), v.Access, api.CloseRequest{Branch: v.posted("close").Value("branch")}); err != nil {
		return err
	}
	return v.finish("/conflicts", branchClosed)
}

func voidCheck(v *visit) error {
	if _, err := v.Service.Merges.VoidCheck(v.r.Context(), v.Access, int64(v.posted("void").position("check"))); err != nil {
		return err
	}
	return v.finish("/conflicts", checkVoided)
}
