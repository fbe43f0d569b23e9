package mergecheck

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// Question asks whether a branch is ready to merge.
type Question struct {
	Subject api.Side
	// Claim is the claim that was asked about; nil when a branch was.
	Claim *api.Claim
	Now   time.Time
}

// verdict gathers every reason, and for each kind the first way out.
type verdict struct {
	api.Readiness
	waysOut map[api.ReasonCode]string
}

func (v *verdict) refuse(reason api.Reason, wayOut string) {
	v.Reasons = append(v.Reasons, reason)
	if v.waysOut[reason.Code] == "" {
		v.waysOut[reason.Code] = wayOut
	}
}

// Readiness judges a branch by the evidence at the current heads.
func Readiness(q Question, view View, evidence Evidence) api.Readiness {
	v := verdict{waysOut: map[api.ReasonCode]string{}, Readiness: api.Readiness{
		Branch: q.Subject, Covers: []api.Side{}, Reasons: []api.Reason{}, Warnings: append([]string{}, view.Warnings...),
	}}
	if q.Claim != nil {
		v.judgeClaim(*q.Claim, q.Now)
	}
	checkAgain := "overlane claim conflicts --branch " + api.ShellWord(q.Subject.Ref)
	switch {
	case q.Claim != nil && q.Claim.LandedIn != "":
		v.Warnings = append(v.Warnings, fmt.Sprintf("%s has already landed, in %s", q.Subject.Ref, q.Claim.LandedIn.Short()))
	case q.Subject.Ref == view.Base.Ref:
		v.Warnings = append(v.Warnings, fmt.Sprintf("%s is the base branch, which is in no pair", q.Subject.Ref))
	default:
		for _, pair := range view.PairsOf(q.Subject) {
			v.judgePair(pair, view, evidence, checkAgain)
		}
	}
	if view.Behind != "" {
		v.refuse(api.Reason{Code: api.ReasonBehind, Message: view.Behind}, checkAgain+" --fetch")
	}

	v.Ready = len(v.Reasons) == 0
	for _, code := range []api.ReasonCode{
		api.ReasonConflict, api.ReasonEnded, api.ReasonBehind, api.ReasonCheckFailed, api.ReasonUnchecked, api.ReasonQueued,
	} {
		if v.Next = v.waysOut[code]; v.Next != "" {
			break
		}
	}
	return v.Readiness
}

func (v *verdict) judgeClaim(c api.Claim, now time.Time) {
	switch c.State {
	case api.StateQueued:
		message := fmt.Sprintf("%s is queued behind %s", c.ID, text.Count(len(c.BlockedBy), "claim"))
		v.refuse(api.Reason{Code: api.ReasonQueued, Message: message}, "overlane claim wait --claim "+string(c.ID))
	case api.StateReleased, api.StateExpired, api.StateBroken:
		v.refuse(api.Reason{Code: api.ReasonEnded, Message: text.Ended(c, nil, now)}, "overlane claim readiness --branch "+api.ShellWord(v.Branch.Ref))
	case api.StateActive, api.StateDone:
	}
}

func (v *verdict) judgePair(pair Pair, view View, evidence Evidence, checkAgain string) {
	subject, other := v.Branch, pair.Other(v.Branch)
	v.Covers = append(v.Covers, other)
	check, found := evidence.On(pair)
	switch {
	case !found:
		message := fmt.Sprintf("%s has not been checked against %s", text.Side(subject), text.Side(other))
		v.refuse(api.Reason{Code: api.ReasonUnchecked, Message: message, With: other.Ref}, checkAgain)
	case check.Result == api.ResultClean:
	case check.Result == api.ResultFailed:
		message := fmt.Sprintf("the check against %s failed: %s", other.Ref, check.Reason)
		v.refuse(api.Reason{Code: api.ReasonCheckFailed, Message: message, With: other.Ref}, checkAgain+" --fetch")
	case other.Ref != view.Base.Ref && evidence.inherited(check.Check, subject, other, view.Base.Side):
		v.Warnings = append(v.Warnings, fmt.Sprintf("inherited conflict with %s in %s: %s never changed that, and %s has the same conflict with %s",
			other.Ref, text.List(check.Files, 3), subject.Ref, other.Ref, view.Base.Ref))
	default:
		message := fmt.Sprintf("%s conflicts with %s in %s", subject.Ref, other.Ref, text.List(check.Files, 5))
		if check.Disputed {
			message += " (" + check.Reason + ")"
		}
		v.refuse(api.Reason{Code: api.ReasonConflict, Message: message, With: other.Ref, Files: check.Files}, view.WayOut(pair))
	}
}

// WayOut says who has to move for a conflicting pair to land. Both branches are
// blocked, so without it each would wait for the other.
func (v View) WayOut(p Pair) string {
	later := api.ShellWord(p.B.Ref)
	if p.A.Ref == v.Base.Ref {
		return fmt.Sprintf("git rebase %s %s", api.ShellWord(v.Base.Rev), later)
	}
	earlier, _ := v.Find(p.A.Ref)
	way := fmt.Sprintf("%s came later, so it rebases onto %s (git rebase %s %s)", p.B.Ref, p.A.Ref, api.ShellWord(cmp.Or(earlier.Rev, p.A.Ref)), later)
	if b, open := v.Find(p.B.Ref); open {
		slot := max(0, slices.IndexFunc(b.Claims, func(c api.BranchClaim) bool { return c.State == api.StateActive }))
		way += fmt.Sprintf(" or releases its claim (overlane claim release --claim %s)", b.Claims[slot].ID)
	}
	return way
}
