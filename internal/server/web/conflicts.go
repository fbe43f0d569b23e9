package web

import (
	"cmp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
)

const (
	// branchesPerPage keeps the matrix, which grows with its square, quick and readable.
	branchesPerPage  = 32
	mostReasonsShown = 5

	unchecked api.Result = "unchecked"
)

type conflictsPage struct {
	frame
	branches
	evidence mergecheck.Evidence

	Rows []branchRow
	// Unpaired is the branches that claims keep open, but whose commits nobody else can see.
	Unpaired []namedBranch
	// Pairs counts the pairs of every page by result.
	Pairs map[api.Result]int
	Pager pager
}

// branchRow is a branch in the matrix and in the list of verdicts.
type branchRow struct {
	namedBranch
	// Number stands for the branch where there is no room for its name.
	Number int
	// Cells starts with the base. The branch's own cell has no result.
	Cells []cell

	Ready, InConflict bool
	// Reasons leaves out the unchecked pairs, which are named together.
	Reasons     []reason
	MoreReasons int
	Unchecked   []string
	Warnings    []string
	// MustSync says that only the branch's own worktree can mend it. Next works in any clone.
	MustSync bool
	Next     string
}

type reason struct {
	api.Reason
	WhoMoves string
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
	b, err := v.readBranches()
	if err != nil {
		return err
	}
	open := b.withFate(branch.Open)
	page := conflictsPage{
		frame: v.liveFrame("Conflicts", "/conflicts", b.at), branches: b, Pairs: map[api.Result]int{},
		Unpaired: b.withFate(branch.Elsewhere, branch.Gone),
		Pager:    newPager(v.queried("matrix").position("page"), branchesPerPage, len(open), v.Here),
	}
	if page.evidence, err = v.evidenceOn(b.view.Lookup()); err != nil {
		return err
	}
	for _, pair := range b.view.Pairs() {
		page.Pairs[page.resultOf(pair)]++
	}
	// These are about branches that are not pushed, which the page marks in their own rows.
	page.view.Warnings = nil
	shown := onPage(open, page.Pager)
	for i, one := range shown {
		row := page.rowOf(one)
		row.Number, row.Cells = page.Pager.First+i, page.cellsOf(i, shown)
		page.Rows = append(page.Rows, row)
	}
	return v.render("conflicts", page)
}

func (p conflictsPage) resultOf(pair mergecheck.Pair) api.Result {
	finding, _ := p.evidence.On(pair)
	return cmp.Or(finding.Result, unchecked)
}

func (p conflictsPage) cellsOf(own int, shown []namedBranch) []cell {
	cells := []cell{{p.Base().Ref, p.resultOf(mergecheck.Pair{A: p.Base(), B: shown[own].Side})}}
	for i, other := range shown {
		c := cell{With: other.Ref}
		if i != own {
			c.Result = p.resultOf(mergecheck.Pair{A: shown[min(i, own)].Side, B: shown[max(i, own)].Side})
		}
		cells = append(cells, c)
	}
	return cells
}

func (p conflictsPage) rowOf(b namedBranch) branchRow {
	reader := branch.Caller{Flags: api.Action{Branch: b.Ref}}
	verdict := branch.Judge(mergecheck.Question{Subject: b.Side}, p.view, p.evidence, reader)
	row := branchRow{namedBranch: b, Ready: verdict.Ready, Warnings: verdict.Warnings}
	row.MustSync = !row.Ready && (b.Stale != "" || len(mergecheck.MustFollow(b.Branch.Branch, p.view, p.evidence)) > 0)
	if verdict.Action != nil && !branch.Waits(verdict.Action) {
		row.Next = p.command(*verdict.Action)
	}
	for _, r := range verdict.Reasons {
		shown := reason{Reason: r}
		if pair, found := findPair(p.view, b.Ref, r.With); found && r.Code == api.ReasonConflict {
			row.InConflict, shown.WhoMoves = true, mergecheck.WhoMoves(pair, p.view, p.evidence)
		}
		switch {
		case r.Code == api.ReasonUnchecked:
			row.Unchecked = append(row.Unchecked, r.With)
		case len(row.Reasons) < mostReasonsShown || r.Code == api.ReasonVerifyFailed:
			row.Reasons = append(row.Reasons, shown)
		default:
			row.MoreReasons++
		}
	}
	row.Warnings = row.Warnings[:min(len(row.Warnings), mostReasonsShown)]
	return row
}

func showPair(v *visit) error {
	f := v.queried("pair")
	one, other := f.Value("a"), f.Value("b")
	b, err := v.readBranches(other, one)
	if err != nil {
		return err
	}
	pair, open := findPair(b.view, one, other)
	if !open {
		return api.Fail(api.CodeNotFound, "%q and %q are not an open pair; one of them may have landed or been closed",
			one, other)
	}
	// Which side moves depends on whether the earlier one can land, and so on other pairs.
	evidence, err := v.evidenceOn(b.view.Lookup())
	if err != nil {
		return err
	}
	finding, _ := evidence.On(pair)
	finding.A, finding.B, finding.Result = pair.A, pair.B, cmp.Or(finding.Result, unchecked)
	check := api.Action{Verb: api.DoConflicts, Branch: pair.B.Ref}
	if finding.Result == api.ResultConflict {
		check.Words = []string{"--diff"}
	}
	return v.render("pair", struct {
		frame
		Check             mergecheck.Finding
		Base              string
		WhoMoves, Command string
	}{
		v.liveFrame(pair.A.Ref+" with "+pair.B.Ref, "/conflicts", b.at), finding, b.state.Asked.Base,
		mergecheck.WhoMoves(pair, b.view, evidence), b.command(check),
	})
}

// findPair takes two names in either order.
func findPair(view mergecheck.View, one, other string) (mergecheck.Pair, bool) {
	if one == view.Base.Ref {
		one, other = other, one
	}
	if subject, open := view.Find(one); open {
		for _, pair := range view.PairsOf(subject.Side) {
			if pair.Other(subject.Side).Ref == other {
				return pair, true
			}
		}
	}
	return mergecheck.Pair{}, false
}

func closeBranch(v *visit) error {
	f := v.posted("close")
	request := api.CloseRequest{Branch: f.Value("branch")}
	if _, err := v.Service.Merges.CloseBranch(v.r.Context(), v.Access, request); err != nil {
		return err
	}
	return v.finish("/conflicts", branchClosed, "base", f.Value("base"))
}

func voidCheck(v *visit) error {
	f := v.posted("void")
	if _, err := v.Service.Merges.VoidCheck(v.r.Context(), v.Access, int64(f.position("check"))); err != nil {
		return err
	}
	return v.finish("/conflicts", checkVoided, "base", f.Value("base"))
}
