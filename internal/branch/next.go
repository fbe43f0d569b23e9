package branch

import (
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Caller is what the advice depends on beside the verdict. The zero Caller has no checkout.
type Caller struct {
	// Here says that the branch is checked out where the advice is printed.
	Here bool
	// Flags repeats the --branch and --base that the caller gave, and Peers its --peers.
	Flags api.Action
	Peers api.Peers
	// Move is an active claim of the caller's that was left on the base, and Finish one whose work is committed.
	Move, Finish api.ClaimID
	// Push is the command that shows others the branch's head, if they cannot see it.
	Push api.Action
	// Pull is the command that brings in what others have pushed to it.
	Pull api.Action
	// Stopped says that a sync has stopped half way here, and Detached that the subject is on no branch.
	Stopped, Detached bool
	// Land is the command that lands it, if that is safe to advise. LandedByOthers says that a lander is at work.
	Land           api.Action
	LandedByOthers bool
	// CanFetch says that there is a remote which has not just been fetched from.
	CanFetch bool
	// LacksCommits says that this clone does not have the head of some open branch.
	LacksCommits bool
	// LacksBase says that the base has commits which the branch does not.
	LacksBase bool
}

// Judge gives the verdict on a branch, and the one command that brings it nearer to landing.
func Judge(q mergecheck.Question, view mergecheck.View, evidence mergecheck.Evidence, caller Caller) api.Readiness {
	verdict := mergecheck.Readiness(q, view, evidence)
	verdict.Advise(next(q, verdict, view, evidence, caller))
	return verdict
}

// Waits reports whether an action only waits for somebody else.
func Waits(a *api.Action) bool {
	return a != nil && (a.Verb == api.DoQueueWait || a.Verb == api.DoReadiness && slices.Contains(a.Words, "--wait"))
}

// Wait is the action that returns when the verdict has changed.
func (c Caller) Wait() api.Action {
	wait := c.run(api.DoReadiness)
	if wait.Words = []string{"--wait"}; c.Peers != "" {
		wait.Words = append(wait.Words, "--peers", string(c.Peers))
	}
	return wait
}

func (c Caller) run(verb api.Verb) api.Action {
	action := c.Flags
	action.Verb = verb
	return action
}

// next converges because of who moves. A branch only ever syncs onto its base, its parents, and earlier branches
// that can land. Each such step makes it clean with one of them for good, and nothing moves the earlier one.
func next(
	q mergecheck.Question, verdict api.Readiness, view mergecheck.View, evidence mergecheck.Evidence, c Caller,
) api.Action {
	has := func(codes ...api.ReasonCode) bool {
		return slices.ContainsFunc(verdict.Reasons, func(r api.Reason) bool { return slices.Contains(codes, r.Code) })
	}
	me := view.Describe(q.Subject)
	sync := api.Action{Verb: api.DoSync, Base: c.Flags.Base}
	mustSync := has(api.ReasonConflict) && len(mergecheck.MustFollow(me, view, evidence)) > 0 ||
		has(api.ReasonStale) && !has(api.ReasonParent)
	check := c.run(api.DoConflicts)
	check.Fetch = c.CanFetch && c.LacksCommits
	switch {
	case c.Stopped:
		return sync
	case me.Unpulled != "" && c.Here:
		return c.Pull
	case has(api.ReasonBehind, api.ReasonCheckFailed) && (c.CanFetch || !c.Here):
		check.Fetch = true
		return check
	case verdict.LandedIn == "" && mustSync && c.Here:
		return sync
	case mustSync && c.Detached:
		return api.Action{}
	case has(api.ReasonEnded):
		return api.Action{Verb: api.DoReadiness, Branch: q.Subject.Ref, Base: c.Flags.Base}
	case has(api.ReasonBehind, api.ReasonCheckFailed):
		return api.Run(api.DoDoctor)
	case has(api.ReasonVerifyFailed) && c.Here && c.LacksBase:
		// The failure shows only with what it was merged onto.
		return sync
	case has(api.ReasonUnchecked) && !mustSync && !has(api.ReasonVerifyFailed):
		return check
	case has(api.ReasonQueued):
		return api.Action{Verb: api.DoWait, Claim: queuedClaim(q, me)}
	case has(api.ReasonVerifyFailed) || verdict.LandedIn != "" || q.Subject.Ref == view.Base.Ref:
		return api.Action{}
	case c.Move != "":
		return api.Action{Verb: api.DoRenew, Claim: c.Move}
	case c.Push.Verb != "" && (c.Finish == "" || !verdict.Ready):
		return c.Push
	}
	return towardsLanding(me, verdict, view, c)
}

func queuedClaim(q mergecheck.Question, me mergecheck.Branch) api.ClaimID {
	if q.Claim != nil && q.Claim.State == api.StateQueued {
		return q.Claim.ID
	}
	return slices.Concat(me.Queued, q.Queued)[0]
}

// towardsLanding advises a branch that has nothing to mend itself.
func towardsLanding(me mergecheck.Branch, verdict api.Readiness, view mergecheck.View, c Caller) api.Action {
	// To wait for a branch that nobody is going to move would be to wait for ever.
	waits := slices.ContainsFunc(verdict.Reasons, func(r api.Reason) bool {
		other, open := view.Find(r.With)
		return r.Code != api.ReasonConflict || !c.Here || !open ||
			other.Failed == nil && (other.Progress() == mergecheck.AtWork || other.Progress() == mergecheck.Done)
	})
	somebodyQueues := slices.ContainsFunc(view.Open, func(b mergecheck.Branch) bool { return len(b.Queued) > 0 })
	parentAtWork := slices.ContainsFunc(me.Parents, func(name string) bool {
		parent, _ := view.Find(name)
		return parent.Progress() != mergecheck.Done || parent.Failed != nil
	})
	switch {
	case c.Finish != "" && (!waits || somebodyQueues):
		return api.Action{Verb: api.DoRelease, Done: true, Claim: c.Finish}
	case waits:
		return c.Wait()
	case me.Progress() != mergecheck.Done || me.Empty || !c.Here:
		return api.Action{}
	case c.LandedByOthers || c.Land.Verb != "" && parentAtWork:
		return c.Wait()
	}
	return c.Land
}
