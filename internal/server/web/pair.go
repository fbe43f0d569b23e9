package web

import (
	"cmp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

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
	evidence, err := v.evidenceFor(b.view, pair.A, pair.B)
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

func voidCheck(v *visit) error {
	f := v.posted("void")
	if _, err := v.Service.Merges.VoidCheck(v.r.Context(), v.Access, int64(f.position("check"))); err != nil {
		return err
	}
	return v.finish("/conflicts", checkVoided, "base", f.Value("base"))
}
