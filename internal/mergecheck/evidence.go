package mergecheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// Evidence is recorded checks, by the two commits that they merged.
type Evidence map[[2]api.Commit][]api.Check

// NewEvidence files checks that have not been voided.
func NewEvidence(checks []api.Check) Evidence {
	e := Evidence{}
	e.Add(checks...)
	return e
}

// Add files more checks. A higher ID is a later check.
func (e Evidence) Add(checks ...api.Check) {
	for _, c := range checks {
		key := [2]api.Commit{c.A.Commit, c.B.Commit}
		e[key] = append(e[key], c)
	}
}

// Finding is the check that counts for a pair.
type Finding struct {
	api.Check
	// Disputed marks a conflict that another principal found clean.
	Disputed bool
}

// On returns the check that counts for a pair. Only each principal's last verdict
// counts, a conflict outweighs a clean, and a failure never replaces a verdict.
func (e Evidence) On(p Pair) (Finding, bool) {
	checks := slices.Clone(e[[2]api.Commit{p.A.Commit, p.B.Commit}])
	for _, reversed := range e[[2]api.Commit{p.B.Commit, p.A.Commit}] {
		if !reversed.OrderMatters {
			checks = append(checks, reversed)
		}
	}
	slices.SortFunc(checks, func(a, b api.Check) int { return cmp.Compare(b.ID, a.ID) })

	latest := map[api.Result]api.Check{}
	spoke := map[string]bool{}
	for _, c := range checks {
		if c.Result != api.ResultFailed {
			if spoke[c.ReportedBy] {
				continue
			}
			spoke[c.ReportedBy] = true
		}
		if _, seen := latest[c.Result]; !seen {
			latest[c.Result] = c
		}
	}
	for _, result := range []api.Result{api.ResultConflict, api.ResultClean, api.ResultFailed} {
		check, found := latest[result]
		if !found {
			continue
		}
		check.A, check.B = p.A, p.B
		clean, disputed := latest[api.ResultClean]
		if disputed = disputed && result == api.ResultConflict; disputed {
			check.Reason = fmt.Sprintf(
				"%s found it clean, but the conflict stands until %s checks again or an owner voids check %d",
				clean.ReportedBy, check.ReportedBy, check.ID)
		}
		return Finding{Check: check, Disputed: disputed}, true
	}
	return Finding{}, false
}

// Pending returns the pairs that a principal should check: those without a verdict, and
// those where its own conflict is disputed.
func (e Evidence) Pending(pairs []Pair, principal string) []Pair {
	return slices.DeleteFunc(slices.Clone(pairs), func(p Pair) bool {
		s, found := e.On(p)
		return found && s.Result != api.ResultFailed && (!s.Disputed || s.ReportedBy != principal)
	})
}

// inherited reports whether a conflict between the subject and another branch is all the
// other's doing: the subject never changed the files, and the base conflicts in them too.
func (e Evidence) inherited(conflict api.Check, subject Branch, other, base api.Side) bool {
	withBase, _ := e.On(Pair{base, other})
	untouched := subject.Commit == base.Commit || slices.Contains(conflict.UntouchedBy, subject.Commit)
	return untouched && withBase.Result == api.ResultConflict && within(conflict, withBase.Check)
}

// Touches reports whether changes reach one of a conflict's files, under either name of any that were renamed.
func Touches(changed, files []string, renamed map[string]string) bool {
	files = slices.Clone(files)
	for old, now := range renamed {
		if slices.Contains(files, old) || slices.Contains(files, now) {
			files = append(files, old, now)
		}
	}
	// A conflict may name a directory.
	return slices.ContainsFunc(files, func(file string) bool {
		return slices.ContainsFunc(changed,
			func(name string) bool { return name == file || strings.HasPrefix(name, file+"/") })
	})
}
