package web

import (
	"cmp"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
)

const (
	// branchesPerPage keeps the matrix, which grows with its square, quick and readable.
	branchesPerPage  = 32
	mostReasonsShown = 5
	// mostCounted bounds the branches of which a page reads every pair. These have 125,250.
	mostCounted = 500

	unchecked api.Result = "unchecked"
)

type conflictsPage struct {
	frame
	branches
	evidence mergecheck.Evidence

	Rows []branchRow
	// Unpaired is the branches that claims keep open, but whose commits nobody else can see.
	Unpaired []namedBranch
	// Pairs counts by result the pairs of every page or, unless CountsAll, those that this page's branches are in.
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

// closeForm is what the template "close" draws.
type closeForm struct{ Branch, Base, Action string }

// CloseForm is nil if the branch has a holder, or the reader may not close it.
func (p conflictsPage) CloseForm(b *branch.Branch) *closeForm {
	active := func(c api.BranchClaim) bool { return c.State == api.StateActive }
	if !p.MayBreak() || slices.ContainsFunc(b.Claims, active) {
		return nil
	}
	return &closeForm{b.Ref, b.Record.Base, p.Action("/conflicts/close")}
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
	shown := onPage(open, page.Pager)
	if err := page.readPairs(shown); err != nil {
		return err
	}
	// These are about branches that are not pushed, which the page marks in their own rows.
	page.view.Warnings = nil
	for i, one := range shown {
		row := page.rowOf(one)
		row.Number, row.Cells = page.Pager.First+i, page.cellsOf(i, shown)
		page.Rows = append(page.Rows, row)
	}
	return v.render("conflicts", page)
}

// CountsAll reports whether the open branches are few enough to count all their pairs.
func (p conflictsPage) CountsAll() bool { return len(p.view.Open) <= mostCounted }

func (p *conflictsPage) readPairs(shown []namedBranch) (err error) {
	var pairs []mergecheck.Pair
	if p.CountsAll() {
		pairs = p.view.Pairs()
		var found api.CheckList
		found, err = p.Service.Merges.Checks(p.r.Context(), p.Access, p.view.Lookup())
		p.evidence = mergecheck.NewEvidence(found.Checks)
	} else {
		var sides []api.Side
		for _, one := range shown {
			listed := func(pair mergecheck.Pair) bool { return slices.Contains(sides, pair.Other(one.Side)) }
			pairs = append(pairs, slices.DeleteFunc(p.view.PairsOf(one.Side), listed)...)
			sides = append(sides, one.Side)
		}
		p.evidence, err = p.evidenceFor(p.view, sides...)
	}
	for _, pair := range pairs {
		p.Pairs[p.resultOf(pair)]++
	}
	return err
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
		row.InConflict = row.InConflict || r.Code == api.ReasonConflict
		switch {
		case r.Code == api.ReasonUnchecked:
			row.Unchecked = append(row.Unchecked, r.With)
		case len(row.Reasons) < mostReasonsShown || r.Code == api.ReasonVerifyFailed:
			shown := reason{Reason: r}
			if pair, found := findPair(p.view, b.Ref, r.With); found && r.Code == api.ReasonConflict {
				shown.WhoMoves = mergecheck.WhoMoves(pair, p.view, p.evidence)
			}
			row.Reasons = append(row.Reasons, shown)
		default:
			row.MoreReasons++
		}
	}
	row.Warnings = row.Warnings[:min(len(row.Warnings), mostReasonsShown)]
	return row
}

func closeBranch(v *visit) error {
	f := v.posted("close")
	request := api.CloseRequest{Branch: f.Value("branch")}
	if _, err := v.Service.Merges.CloseBranch(v.r.Context(), v.Access, request); err != nil {
		return err
	}
	return v.finish("/conflicts", branchClosed, "base", f.Value("base"))
}
