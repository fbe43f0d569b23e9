package branch

import (
	"cmp"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Recorded is the state for somebody with no checkout, who has to take the server's word.
func Recorded(known api.Branches) *State {
	s := &State{
		Facts:       Facts{Known: known},
		ProjectBase: known.Base.Ref,
		bases:       map[string]*base{},
		byName:      map[string]*Branch{},
	}
	for _, side := range append([]api.Side{known.Base}, known.Bases...) {
		s.bases[side.Ref] = &base{Branch: mergecheck.Branch{Side: side}}
	}
	for _, r := range listed(known) {
		head := r.Pushed
		if known.Local {
			head = cmp.Or(r.Head, r.Pushed)
		}
		b := s.add(fromRecord(r, head))
		b.Base = cmp.Or(r.Base, s.ProjectBase)
		atLanded := r.LandedHead != "" && head == r.LandedHead
		switch {
		case atLanded && r.Closed && r.LandedIn == "", head == "" && r.Gone != "", r.Deleted() && !atLanded:
			b.Fate = Gone
		case atLanded && (r.Closed || b.Progress() != mergecheck.AtWork), len(r.Claims) > 0 && !s.claimedNow(r.Name):
			b.Fate, b.LandedIn = Landed, r.LandedIn
		case head == "":
			s.setElsewhere(b)
		case !known.Local && r.Unpushed:
			s.warnOfUnpushed(b)
		}
		b.Empty = atLanded || head == s.BaseTip(b.Base) || head == r.Stack.EmptyAt
		if head != "" && r.Stack.StaleAt == head {
			b.Stale = "commits that their own branch has left behind"
		}
	}
	for _, b := range s.Branches {
		for _, name := range slices.Concat(b.Record.Stack.Parents, b.Record.Stack.With) {
			if parent := s.Find(name); parent != nil && (parent.Fate == Open || parent.Fate == Elsewhere) {
				b.standsOn = append(b.standsOn, parent)
			}
		}
	}
	s.stack()
	return s
}

// JudgeRecorded judges a branch of a Recorded state, and reports whether it is open there or a claim names it.
func (s *State) JudgeRecorded(
	name string, asked *api.Claim, lookUp func(api.CheckLookup) (api.CheckList, error),
) (_ api.Readiness, found bool, err error) {
	q, view := mergecheck.Question{Claim: asked, Now: s.Known.AsOf}, s.View(s.ProjectBase)
	if b := s.Find(name); b != nil && b.Fate == Open {
		q.Subject, view = b.Side, s.View(b.Base)
	} else if asked != nil {
		q.Subject, q.LandedIn = api.Side{Ref: name, Commit: asked.Head}, asked.LandedIn
	} else {
		return api.Readiness{}, false, nil
	}
	evidence, seen := mergecheck.Evidence{}, map[api.Commit]bool{}
	for err == nil {
		unseen := mergecheck.Unseen(q.Subject, mergecheck.Wanted(q.Subject, view, evidence), seen)
		if len(unseen) == 0 {
			break
		}
		var found api.CheckList
		found, err = lookUp(view.LookupFor(unseen...))
		evidence.Add(found.Checks...)
	}
	return Judge(q, view, evidence, Caller{Flags: api.Action{Branch: name}}), true, err
}
