package lander

import (
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/queue"
)

// outcome is what a lander tells its own caller: once at the end of a turn, or as it goes while it watches.
type outcome struct {
	// lastWarnings are those of the last look.
	lastWarnings []string

	result api.LandResult
	// each is nil for a turn.
	each          func(api.LandResult, error)
	lastError     string
	toldBaseFails api.Commit
	// told has the conflict that was last reported for each branch, and denied counts the permits refused in a row.
	told   map[string]api.Commit
	denied int

	// wanted is the branches of a turn: those that were offered when it began. It is nil until then.
	wanted []string
	// A turn may put them in the order of a plan. rank is that order, and planned those that it found blocked.
	mayReorder bool
	rank       map[string]int
	planned    []api.Blocked
}

func (o *outcome) reset() {
	base := o.result.Base
	o.result = api.LandResult{Landed: []api.Landed{}, Refused: []api.Refused{}, Warnings: []string{}}
	o.result.Base = api.Move{Ref: base.Ref, Before: base.After, After: base.After}
}

func (o *outcome) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" && !slices.Contains(o.result.Warnings, warning) {
			o.result.Warnings = append(o.result.Warnings, warning)
		}
	}
}

// flush gives a watcher's caller whatever there is to tell.
func (o *outcome) flush() {
	if r := o.result; o.each != nil && (len(r.Landed)+len(r.Refused) > 0 || r.BaseFailed != nil) {
		o.each(r, nil)
		o.reset()
	}
}

// tell passes an error on, unless it is the same as the last.
func (o *outcome) tell(err error) {
	if err != nil && err.Error() != o.lastError {
		o.lastError = err.Error()
		o.each(o.result, err)
	}
}

func (o *outcome) landedNames() (names []string) {
	for _, landed := range o.result.Landed {
		names = append(names, landed.Branch)
	}
	return names
}

func (o *outcome) refuse(r api.Refused) {
	o.forgetRefusal(r.Branch)
	o.result.Refused = append(o.result.Refused, r)
}

func (o *outcome) refuses(name string) bool {
	return slices.ContainsFunc(o.result.Refused, func(r api.Refused) bool { return r.Branch == name })
}

func (o *outcome) forgetRefusal(name string) {
	o.result.Refused = slices.DeleteFunc(o.result.Refused, func(r api.Refused) bool { return r.Branch == name })
}

func (l *lander) noteBase(warnings []string) {
	if len(l.result.Landed) == 0 {
		l.result.Base = api.Move{Ref: l.base.Ref, Before: l.base.Commit, After: l.base.Commit}
		l.result.Warnings = []string{}
	}
	for _, warning := range warnings {
		// A watcher looks all the time, and says only what is new.
		if !l.watching() || !slices.Contains(l.lastWarnings, warning) {
			l.warn(warning)
		}
	}
	l.lastWarnings = warnings
}

// chooseWanted fixes a turn's branches, and says why one that might be expected is not among them.
func (l *lander) chooseWanted() {
	if l.watching() {
		return
	}
	first := l.wanted == nil
	if first {
		l.wanted, l.mayReorder = []string{}, l.All
	}
	if b := l.look.Subject; b != nil && b.Fate == branch.Landed && len(l.result.Landed) == 0 {
		if warning := undone(l.look, b); warning != "" {
			l.warn(warning)
		} else {
			l.warn(fmt.Sprintf("%s has nothing that %s lacks", b.Ref, l.base.Ref))
		}
	}
	for _, b := range l.look.Branches {
		e := l.entries[b.Ref]
		stop, stopped := l.obstacles[b.Ref]
		named := b == l.look.Subject
		switch {
		case b.Base != l.base.Ref || !l.picks(b.Ref) || b.Fate == branch.Landed || slices.Contains(l.wanted, b.Ref):
		case b.Empty && (named || e.Offered != nil):
			l.warn(b.Ref + " has no commits of its own, so it is skipped")
		case stopped && (b.Unpulled != "" || !named && stop.State == api.EntryWaiting):
			l.warn(b.Ref + " " + stop.Reason + ", so it is left out")
		case first && (named || e.Cleared):
			l.wanted = append(l.wanted, b.Ref)
		case e.State == api.EntryHeld, e.State == api.EntryReview, e.State == api.EntryQueued && !e.Cleared:
			l.warn(b.Ref + " " + e.Reason)
		}
	}
}

// through reports whether a turn has landed all that it came for.
func (l *lander) through() bool { return !l.watching() && len(l.result.Landed) >= len(l.wanted) }

func (l *lander) noteLanded(c queue.Candidate, in api.Commit, warnings []string) {
	if l.setUp.command == "" && !l.NoVerify {
		warnings = append(warnings,
			"nothing was verified; name a command with --verify, or with git config "+checks.VerifySetting)
	} else if l.NoVerify {
		warnings = append(warnings, "nothing was verified")
	}
	l.warn(warnings...)
	l.result.Base.After, l.result.BaseFailed, l.denied = in, nil, 0
	for _, car := range c.Cars {
		for _, head := range car.Heads {
			landed := api.Landed{Branch: head.Ref, Head: head.Commit, Commit: car.Commit}
			if in != c.Commit() {
				landed.Commit = in
			}
			l.result.Landed = append(l.result.Landed, landed)
			l.forgetRefusal(head.Ref)
			delete(l.told, head.Ref)
		}
	}
}

func refuseFailed(v api.Verification) api.Refused {
	refused := branch.Refuse(v.Branch.Ref, api.ReasonVerifyFailed, "%s", mergecheck.DescribeFailure(v))
	refused.Output = v.Output
	return refused
}

func (l *lander) noteFailures(failures []api.Verification) {
	for _, v := range failures {
		refused := refuseFailed(v)
		for _, parent := range v.Parents {
			if b := l.look.Find(v.Branch.Ref); !slices.Contains(b.With, parent.Ref) {
				refused = branch.Refuse(b.Ref, api.ReasonParent,
					"%s is stacked on %s, which failed verify, and does not mend it", b.Ref, parent.Ref)
			}
		}
		l.refuse(refused)
	}
}

// noteConflict tells a watcher's caller of a conflict once for each head. A turn reports them at its end.
func (l *lander) noteConflict(found api.Finding) {
	if name := found.Branch.Ref; l.watching() && l.told[name] != found.Branch.Commit {
		l.told[name] = found.Branch.Commit
		l.refuse(l.refusal(name))
	}
}

// noteWithdrawn takes in a refused permit. The next survey agrees with it, unless the server and this clone see a
// branch in ways that no report reconciles.
func (l *lander) noteWithdrawn(refused []api.Refused, err error) error {
	const mostInARow = 20
	for _, r := range refused {
		l.Progress.notice("%s, so it does not land now", r.Message)
	}
	if l.denied++; err == nil && l.denied > mostInARow {
		return api.Fail(api.CodeFailed, "the server keeps refusing what this clone takes to be offered: %s",
			refused[0].Message)
	}
	return err
}

// refusal says why a branch has not landed.
func (l *lander) refusal(name string) api.Refused {
	e, open := l.entries[name]
	b := l.look.Find(name)
	stop, stopped := l.obstacles[name]
	refused := queue.Refusal(e)
	switch {
	case !open || b == nil:
		return branch.Refuse(name, api.ReasonWithdrawn, "%s is no longer open", name)
	case stopped && stop.code != "" && (e.Cleared || e.State == stop.State):
		if refused = branch.Refuse(name, stop.code, "%s %s", name, stop.Reason); e.Failure != nil {
			refused.Output = e.Failure.Output
		}
	case e.State == api.EntryFailed:
		return refuseFailed(*e.Failure)
	case e.State == api.EntryConflict:
		for _, blocked := range l.planned {
			if blocked.Branch == b.Side && blocked.Parent == "" && len(blocked.RebaseOn) > 0 {
				refused.Message = name + " " + DescribeBlocked(blocked)
			}
		}
	case e.State.OnItsWay() && e.Cleared:
		refused = branch.Refuse(name, api.ReasonWithdrawn, "%s is at %s for the server, and at %s here", name,
			e.Head.Short(), b.Commit.Short())
		for _, parent := range slices.Concat(b.With, b.Parents) {
			if hasWork(l.look.Find(parent)) {
				refused = branch.Refuse(name, api.ReasonParent, "%s is stacked on %s, which cannot land", name, parent)
			}
		}
	}
	return refused
}

// conclude accounts for each of a turn's branches that has not landed.
func (l *lander) conclude(ctx context.Context) error {
	if l.through() {
		return nil
	}
	q, err := l.w.Client.Queue(ctx, api.QueueFilter{Base: l.base.Ref, Open: true})
	if err != nil {
		return err
	}
	l.takeQueue(q)
	landed := map[string]bool{}
	for _, name := range l.landedNames() {
		landed[name] = true
	}
	for _, name := range l.wanted {
		b, e := l.look.Find(name), l.entries[name]
		_, stopped := l.obstacles[name]
		switch {
		case landed[name] || l.refuses(name):
		case b != nil && !hasWork(b), b == nil && l.hasLanded(ctx, name):
			l.warn(fmt.Sprintf("%s has nothing that %s lacks", name, l.base.Ref))
		case e.State.OnItsWay() && e.Cleared && !stopped &&
			(l.result.BaseFailed != nil || !l.All && !l.entries[l.look.Subject.Ref].Cleared):
		default:
			refused := l.refusal(name)
			// The log has a conflict and a failed run already.
			if l.refuse(refused); refused.Reason != api.ReasonConflict && !e.Blamed {
				l.lease.noteRefusal(refused)
			}
		}
	}
	slices.SortStableFunc(l.result.Refused, func(a, b api.Refused) int {
		return slices.Index(l.wanted, a.Branch) - slices.Index(l.wanted, b.Branch)
	})
	if l.refuses(l.look.Branch) {
		l.result.Advise(api.Action{Verb: api.DoConflicts, Base: l.Base})
		if e := l.entries[l.look.Branch]; e.State == api.EntryHeld || e.State == api.EntryReview {
			l.result.Advice = e.Advice
		}
	}
	return nil
}

// hasLanded asks after a branch that is no longer open, which somebody else may have landed.
func (l *lander) hasLanded(ctx context.Context, name string) bool {
	q, _ := l.w.Client.Queue(ctx, api.QueueFilter{Branch: name})
	e, _ := q.Find(name)
	return e.State == api.EntryLanded
}
