package mergecheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// Question asks whether a branch is ready to merge.
type Question struct {
	Subject api.Side
	// Claim is the claim that was asked about; nil when a branch was.
	Claim *api.Claim
	// Queued is the subject's queued claims that the view does not list.
	Queued []api.ClaimID
	// LandedIn is set when the work asked about is in the base.
	LandedIn api.Commit
	Now      time.Time
}

// judgement gathers every reason why a branch is not ready. A new reason is a method here.
type judgement struct {
	api.Readiness
	*prospects
	subject Branch
	// remarks has, for each remark on a clean merge, the branches that it was made of.
	remarks map[string][]string
}

func (j *judgement) refuse(reason api.Reason, format string, args ...any) {
	reason.Message = fmt.Sprintf(format, args...)
	j.Reasons = append(j.Reasons, reason)
}

func (j *judgement) warn(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

// Readiness judges a branch by the evidence at the current heads. It gives no advice.
func Readiness(q Question, view View, evidence Evidence) api.Readiness {
	j := judgement{prospects: newProspects(view, evidence), subject: view.Describe(q.Subject)}
	j.remarks = map[string][]string{}
	j.Readiness = api.Readiness{
		Branch: q.Subject, LandedIn: q.LandedIn, Covers: []api.Side{}, Reasons: []api.Reason{},
		StackedOn: append([]string{}, j.subject.Parents...), Warnings: append([]string{}, view.Warnings...),
	}
	for _, name := range j.subject.With {
		if !slices.Contains(j.StackedOn, name) {
			j.StackedOn = append(j.StackedOn, name)
		}
	}
	j.judgeClaims(q)
	switch {
	case q.LandedIn != "":
		j.warn("%s has already landed, in %s", q.Subject.Ref, q.LandedIn.Short())
	case q.Subject.Ref == view.Base.Ref:
		j.warn("%s is the base branch, which is in no pair", q.Subject.Ref)
	default:
		for _, pair := range view.PairsOf(q.Subject) {
			j.judgePair(pair)
		}
		for _, remark := range slices.Sorted(maps.Keys(j.remarks)) {
			j.warn("the merge with %s %s", strings.Join(j.remarks[remark], ", "), remark)
		}
		j.judgeStack()
		j.judgeVerification()
	}
	if j.subject.Unpulled != "" && q.LandedIn == "" {
		j.refuse(api.Reason{Code: api.ReasonBehind}, "%s", DescribeUnpulled(j.subject))
	}
	if view.Behind != "" && q.LandedIn == "" {
		j.refuse(api.Reason{Code: api.ReasonBehind}, "%s", view.Behind)
	}
	j.Ready = len(j.Reasons) == 0
	return j.Readiness
}

func (j *judgement) judgeClaims(q Question) {
	queued := slices.Concat(j.subject.Queued, q.Queued)
	if c := q.Claim; c != nil && c.State == api.StateQueued {
		queued = append(queued, c.ID)
	} else if c != nil && c.State != api.StateActive && c.State != api.StateDone {
		j.refuse(api.Reason{Code: api.ReasonEnded}, "%s", text.Ended(*c, nil, q.Now))
	}
	slices.Sort(queued)
	for _, id := range slices.Compact(queued) {
		j.refuse(api.Reason{Code: api.ReasonQueued}, "%s is queued", id)
	}
}

// blocks reports whether the other side of a pair can make the subject not ready.
func (j *judgement) blocks(pair Pair, conflicts bool) bool {
	switch {
	case pair.A == j.view.Base.Side || cmp.Or(j.view.Peers, api.PeersAll) == api.PeersAll:
		return true
	case j.view.Peers == api.PeersNone || pair.B != j.Branch:
		return false
	}
	return !conflicts || slices.Contains(j.subject.Parents, pair.A.Ref) || j.canLandNamed(pair.A.Ref)
}

func (j *judgement) judgePair(pair Pair) {
	other := pair.Other(j.Branch)
	j.Covers = append(j.Covers, other)
	finding, found := j.evidence.On(pair)
	reason, message := api.Reason{With: other.Ref}, ""
	switch {
	case !found:
		reason.Code = api.ReasonUnchecked
		message = fmt.Sprintf("%s has not been checked against %s", text.Side(j.Branch), text.Side(other))
	case finding.Result == api.ResultFailed:
		reason.Code, message = api.ReasonCheckFailed, fmt.Sprintf("the check against %s failed: %s", other.Ref,
			finding.Reason)
	case finding.Result == api.ResultClean:
		if finding.Reason != "" {
			j.remarks[finding.Reason] = append(j.remarks[finding.Reason], other.Ref)
		}
		return
	case other != j.view.Base.Side && j.evidence.inherited(finding.Check, j.subject, other, j.view.Base.Side):
		j.warn("inherited conflict with %s in %s: %s never changed that, and %s has the same conflict with %s",
			other.Ref, text.List(finding.Files, 3), j.Branch.Ref, other.Ref, j.view.Base.Ref)
		return
	default:
		reason.Code, reason.Files = api.ReasonConflict, finding.Files
		message = fmt.Sprintf("%s conflicts with %s in %s", j.Branch.Ref, other.Ref, text.List(finding.Files, 5))
		if finding.Reason != "" {
			message += " (" + finding.Reason + ")"
		}
		if parent := j.parentsFault(j.subject, other, finding.Check); parent != "" {
			reason.Code = api.ReasonParent
			above, _ := j.view.Find(parent)
			message = fmt.Sprintf("%s is stacked on %s, which conflicts with %s; %s",
				j.Branch.Ref, parent, other.Ref, j.whoMoves(j.view.inOrder(Pair{other, above.Side})))
		} else {
			message += "; " + j.whoMoves(pair)
			if peer, open := j.view.Find(other.Ref); open && peer.Progress() == Unclaimed {
				j.warn("the lander does not wait for %s, which was only opened", other.Ref)
			}
		}
	}
	if j.blocks(pair, finding.Result == api.ResultConflict) {
		j.refuse(reason, "%s", message)
	} else {
		j.warn("%s", message)
	}
}

// WhoMoves says which side of a conflict has to sync. Without that each would wait for the other.
func WhoMoves(pair Pair, view View, evidence Evidence) string {
	return newProspects(view, evidence).whoMoves(pair)
}

func (p *prospects) whoMoves(pair Pair) string {
	later := pair.B.Ref
	switch {
	case pair.A == p.view.Base.Side:
		return fmt.Sprintf("%s has to sync onto %s", later, text.Side(pair.A))
	case slices.Contains(p.view.Describe(pair.B).Parents, pair.A.Ref):
		return fmt.Sprintf("%s is stacked on %s, so it syncs onto %s", later, pair.A.Ref, text.Side(pair.A))
	case !p.canLandNamed(pair.A.Ref):
		return fmt.Sprintf("%s came first but cannot land as it is, so it has to move before %s does", pair.A.Ref,
			later)
	}
	return fmt.Sprintf("%s came later, so it rebases onto %s when it syncs", later, text.Side(pair.A))
}

func (j *judgement) judgeStack() {
	if with := j.subject.With; len(with) > 0 {
		j.warn("%s took turns with %s, so they land together", j.Branch.Ref, text.List(with, 5))
	} else if parents := j.subject.Parents; len(parents) > 0 {
		j.warn("%s is stacked on %s, which must land first", j.Branch.Ref, text.List(parents, 5))
	}
	if j.subject.Stale != "" {
		j.refuse(api.Reason{Code: api.ReasonStale}, "%s holds %s; a sync leaves them behind", j.Branch.Ref,
			j.subject.Stale)
	}
	for _, name := range j.subject.Parents {
		parent, _ := j.view.Find(name)
		_, conflicts := j.conflict(Pair{j.view.Base.Side, parent.Side})
		waiting := slices.ContainsFunc(j.Reasons, func(r api.Reason) bool { return r.Code == api.ReasonParent })
		if parent.Failed != nil {
			j.refuse(api.Reason{Code: api.ReasonParent, With: name}, "%s is stacked on %s, which failed verify; "+
				"they land together if %[1]s mends it", j.Branch.Ref, name)
		} else if conflicts && j.subject.Stale != "" && !waiting {
			j.refuse(api.Reason{Code: api.ReasonParent, With: name}, "%s is stacked on %s, which has to sync first",
				j.Branch.Ref, name)
		}
	}
}

func (j *judgement) judgeVerification() {
	if v := j.subject.Failed; v != nil {
		j.refuse(api.Reason{Code: api.ReasonVerifyFailed, Output: v.Output}, "%s", DescribeFailure(*v))
	}
}

// DescribeFailure says what failed, and on top of what.
func DescribeFailure(v api.Verification) string {
	onto := text.Side(v.Base)
	if v.Branch == v.Base {
		onto = "its own"
	}
	if len(v.With) > 0 {
		onto += " with " + text.List(v.With, 5)
	}
	return fmt.Sprintf("%s failed verify on %s: %.200q", text.Side(v.Branch), onto, v.Command)
}

// DescribeUnpulled says that somebody else has added to a branch.
func DescribeUnpulled(b Branch) string {
	return fmt.Sprintf("%s has been pushed at %s, which this clone's own %[1]s has never had", b.Ref,
		b.Unpulled.Short())
}
