package queue

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/text"
)

// entry is one branch while its state is worked out.
type entry struct {
	api.Entry
	known  api.Branch
	record Record
	claims []*claim.Claim
	base   Base
	tip    api.Side
	leader *Lease
	// named is who told the leader to land this very branch, or nil.
	named *api.Act
	// empty says that it has no commits of its own, and gone that it is no longer in the queue.
	empty, gone bool
	// paused says that only the base's pause is in its way.
	paused bool
}

func (e *entry) set(state api.EntryState, next api.Verb, format string, args ...any) {
	e.State, e.Reason = state, fmt.Sprintf(format, args...)
	if next == "" {
		e.Advise(api.Action{})
	} else {
		e.Advise(api.Action{Verb: next, Branch: e.Branch})
	}
}

func (e *entry) side() api.Side { return api.Side{Ref: e.Branch, Commit: e.Head} }

// sinceLanding returns an act unless the branch has landed since, which uses it up.
func (e *entry) sinceLanding(act *api.Act) *api.Act {
	if act == nil || !act.At.After(e.known.LandedAt) {
		return nil
	}
	return act
}

func (f Facts) newEntry(b api.Branch) *entry {
	e := &entry{known: b, record: f.Records[b.Name], claims: f.Claims[b.Name]}
	e.Branch, e.Base, e.Pull, e.Hold = b.Name, cmp.Or(b.Base, f.Known.Base.Ref), b.Pull, e.record.Hold
	e.Head = f.head(b)
	for name, base := range f.Bases {
		if leader := base.Leader(f.Known.AsOf); leader != nil && leader.Named.Ref == b.Name &&
			!e.record.ClosedAt.After(leader.NamedBy.At) {
			e.Base, e.Head, e.named = name, leader.Named.Commit, &leader.NamedBy
		}
	}
	e.base, e.tip = f.Bases[e.Base], f.tip(e.Base)
	e.leader, e.Bumped = e.base.Leader(f.Known.AsOf), e.sinceLanding(e.record.Bumped)
	e.empty = e.Head != "" && (e.Head == b.Stack.EmptyAt || e.Head == e.tip.Commit || e.Head == b.LandedHead)
	if n := len(e.claims); n > 0 {
		e.Holder, e.Task = e.claims[n-1].Holder.Actor, e.claims[n-1].Holder.Task
	}
	if v := b.Verification; v != nil && !v.Passed && v.Branch.Ref == b.Name && v.ReportedAt.After(b.LandedAt) {
		e.Failure = v
	}
	if found := e.record.Finding; found != nil && found.Branch.Commit == e.Head &&
		(found.Base == "" || found.Base == e.tip.Commit) {
		e.Finding = found
	}
	return e
}

// judge gives the state that follows from the branch by itself. Each step either sets one, or leaves it to the next.
func (e *entry) judge(f Facts) {
	e.examine(f.Settings)
	for _, step := range []func(Facts){e.judgeEnd, e.judgeOffer, e.judgeHold, e.judgePush, e.judgeReview} {
		if step(f); e.State != "" || e.gone {
			return
		}
	}
	e.Cleared = true
}

// liveClaim returns a claim that keeps the branch at work, or nil. One made before the branch was named to a lander
// does not count.
func (e *entry) liveClaim() *claim.Claim {
	for _, c := range e.claims {
		if c.State.Live() && (e.named == nil || c.RequestedAt.After(e.named.At)) {
			return c
		}
	}
	return nil
}

// finishedClaims are those whose work has yet to land.
func (e *entry) finishedClaims() []*claim.Claim {
	return slices.DeleteFunc(slices.Clone(e.claims), func(c *claim.Claim) bool { return !c.AwaitsLanding() })
}

func (e *entry) judgeEnd(Facts) {
	b := e.known
	landed := b.LandedIn != "" && (e.empty || e.Head == "")
	switch {
	case e.named == nil && b.Closed && b.LandedIn == "" && e.Head == b.LandedHead,
		e.named == nil && b.LandedIn == "" && b.Gone != "" && b.Pushed == "" && !b.Unpushed,
		e.named == nil && !landed && b.Deleted():
		e.gone = true
	case e.liveClaim() != nil:
	case landed:
		e.LandedIn, e.LandedAt = b.LandedIn, b.LandedAt
		if v := b.Verification; v != nil && v.Passed {
			e.Run = v.Run
		}
		e.set(api.EntryLanded, "", "is in %s as %s", e.Base, b.LandedIn.Short())
	}
}

func (e *entry) judgeOffer(Facts) {
	finished, resumed := e.finishedClaims(), e.sinceLanding(e.record.Resumed)
	progress := mergecheck.Branch{Side: e.side(), Claims: e.known.Claims}.Progress()
	switch live := e.liveClaim(); {
	case live != nil && live.State == api.StateQueued:
		e.set(api.EntryWorking, "", "has %s waiting for %s", live.Holder.Actor, text.Scopes(live.Scope.Scopes(), 2))
	case live != nil:
		e.set(api.EntryWorking, "", "has %s at work on %s", live.Holder.Actor, text.Scopes(live.Scope.Scopes(), 2))
	case e.named != nil:
		e.Offered = e.named
	case e.known.Withdrawn:
		e.set(api.EntryUnfinished, api.DoQueueResume, "had landed, but %s was reset to before that", e.Base)
	case len(finished) > 0 && progress == mergecheck.Unfinished:
		last := finished[len(finished)-1]
		why := last.WhyUnfinished()
		if last.State == api.StateDone {
			why = "its agent left uncommitted edits in " + last.Position.Uncommitted
		} else if last.Position.Uncommitted != "" {
			why += "; the uncommitted edits are in " + last.Position.Uncommitted
		}
		e.set(api.EntryUnfinished, api.DoQueueResume, "was left half done: %s", why)
	case len(finished) > 0:
		last := slices.MaxFunc(finished, func(a, b *claim.Claim) int { return a.EndedAt.Compare(b.EndedAt) })
		e.Offered = &api.Act{By: last.Holder.Actor, At: last.EndedAt}
		if resumed != nil && resumed.At.After(last.EndedAt) {
			e.Offered = resumed
		}
	case resumed != nil:
		e.Offered = resumed
	case e.Finding != nil && e.Finding.Offered:
		e.Offered = &api.Act{At: e.known.OpenedAt}
	case e.Hold != nil:
	case e.known.LandedIn != "":
		e.LandedAt = e.known.LandedAt
		e.set(api.EntryWorking, api.DoQueueResume, "has gained commits since it landed, and nobody has offered them")
	default:
		e.set(api.EntryWorking, api.DoQueueResume, "is open, and nobody has offered it")
	}
	if e.Offered != nil && !e.empty && e.record.GivenUp.voids(e.Offered.At, e.Head) {
		e.Offered = nil
		const why = "a claim on it was given up, or it was renamed, deleted or closed"
		e.set(api.EntryUnfinished, api.DoQueueResume, "has commits that nobody offered: "+why)
	}
}

// mayPass reports whether whoever named a branch to a lander may land it in spite of a hold.
func mayPass(hold api.Hold, by api.Act) bool {
	if hold.Person {
		return by.Person && by.By.Principal == hold.By.Principal && !hold.At.After(by.At)
	}
	return (by.Person || by.By == hold.By) && !hold.At.After(by.At)
}

func (e *entry) judgeHold(Facts) {
	if e.Hold != nil && (e.named == nil || !mayPass(*e.Hold, *e.named)) {
		e.set(api.EntryHeld, api.DoQueueResume, "is held by %s", DescribeHold(*e.Hold))
	}
}

func (e *entry) judgePush(f Facts) {
	switch found := e.Finding; {
	case e.named == nil && (e.Head == "" || !f.Known.Local && e.known.Unpushed && !e.empty):
		e.set(api.EntryWaiting, "", "has commits that are not pushed")
		e.Advise(api.Run("git push", "origin", e.Branch))
	case found != nil && found.State != api.EntryQueued && found.State != api.EntryConflict:
		var next api.Verb
		if found.Pending {
			next = api.DoQueueWait
		}
		e.set(found.State, next, "%s", found.Reason)
	}
}

// examine works out whether an approval covers the head, and whether that takes a look at its work.
func (e *entry) examine(settings policy.Settings) {
	rules, examined := settings.ApprovalRules(), e.record.Examined
	e.Approval = e.record.approves(e.Head, e.known.LandedAt)
	needed := rules != "" || settings.Policy.Approval == api.ApprovalPerson
	e.Unexamined = needed && e.Head != "" && !e.empty && (examined.Head != e.Head || examined.Rules != rules)
}

func (e *entry) judgeReview(f Facts) {
	byPath, was := f.Settings.ApprovalRules() != "", e.record.Approval
	switch guarded := e.record.Examined.Guarded; {
	case e.Approval != nil || e.empty:
	case !byPath && f.Settings.Policy.Approval != api.ApprovalPerson:
	case e.Unexamined && (byPath || was != nil && was.Digest != ""):
		e.set(api.EntryWaiting, api.DoQueueWait,
			"may need an approval: that is unknown until a lander or its checkout has read %s", e.Head.Short())
	case byPath && guarded == "":
	case was != nil && was.At.After(e.known.LandedAt):
		e.set(api.EntryReview, api.DoQueueApprove, "has changed since %s approved it at %s", was.By.Principal,
			was.Head.Short())
	case byPath:
		e.set(api.EntryReview, api.DoQueueApprove, "waits for a person's approval, since it changes %s", guarded)
	default:
		e.set(api.EntryReview, api.DoQueueApprove, "waits for a person's approval")
	}
}

// stillFails reports whether its failure is the result for this head, these parents and this command.
func (e *entry) stillFails(parents []api.Side) bool {
	v := e.Failure
	after := func(act *api.Act) bool { return act != nil && act.At.After(v.ReportedAt) }
	switch {
	case v == nil || v.Branch.Commit != e.Head || after(e.record.Resumed) || after(e.named):
		return false
	case e.leader != nil && e.leader.Command != "" && e.leader.Command != v.Command:
		return false
	}
	// Only a lander's own runs record the parents.
	return v.Run == 0 || len(parents) == len(v.Parents) &&
		!slices.ContainsFunc(parents, func(p api.Side) bool { return !slices.Contains(v.Parents, p) })
}

// pausedFor reports whether the base's pause stops the entry. named is who named it or a child of it, if anybody.
func (e *entry) pausedFor(named *api.Act) bool {
	return e.base.Pause != nil && (named == nil || !named.Person || e.base.Pause.At.After(named.At))
}

func (e *entry) offeredAt() time.Time {
	if e.Offered == nil {
		return e.known.OpenedAt
	}
	return e.Offered.At
}
