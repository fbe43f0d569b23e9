package queue

import (
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
)

// Asker is what the advice for an offered branch depends on beside the queue.
type Asker struct {
	// Here says that the branch is checked out where the advice is printed.
	Here bool
	// Push is the command that shows others its head, if they cannot see it.
	Push api.Action
	// Busy says that something in the checkout comes first, such as a sync that has stopped half way.
	Busy bool
}

// Annotate adds a branch's state to the verdict on it. Once it is offered to a lander, or held back, the advice is
// the queue's too. The verdict itself stays as it is.
func Annotate(verdict *api.Readiness, q api.Queue, asker Asker) {
	e, found := q.Find(verdict.Branch.Ref)
	if !found || e.Head != verdict.Branch.Commit {
		e = api.Entry{}
	} else {
		verdict.State, verdict.Entry = e.State, &e
	}
	base := q.BaseQueue
	verdict.Queue = &base
	watched := base.Lander != nil && base.Lander.Watching || base.LostLander != nil && base.LostLander.Watching
	if base.Base.State == api.BaseFailing && !e.State.OnItsWay() {
		verdict.Warnings = append(verdict.Warnings, describeFailingBase(base.Base))
	}
	named := func(verb api.Verb) api.Action {
		if asker.Here {
			return api.Action{Verb: verb}
		}
		return api.Action{Verb: verb, Branch: e.Branch}
	}
	syncing := verdict.Action != nil && verdict.Action.Verb == api.DoSync
	switch {
	case asker.Busy || e.State == "" || e.State == api.EntryLanded || e.State == api.EntryUnfinished:
	case e.State == api.EntryWorking:
		// Only for commits that would otherwise be stranded: a branch that was opened may be anybody's.
		if !e.LandedAt.IsZero() && verdict.LandedIn == "" {
			verdict.Advise(named(api.DoQueueResume))
		}
	case e.State == api.EntryConflict:
		if asker.Here && (watched || verdict.Action == nil || verdict.Action.Verb == api.DoLand) {
			verdict.Advise(api.Action{Verb: api.DoSync})
		}
	case e.State == api.EntryFailed:
		if !syncing && e.Run != 0 {
			verdict.Advise(named(api.DoQueueLog))
		}
	case syncing && slices.ContainsFunc(verdict.Reasons, func(r api.Reason) bool {
		return r.Code == api.ReasonStale ||
			r.Code == api.ReasonConflict && (r.With == e.Base || slices.Contains(verdict.StackedOn, r.With))
	}):
	case !watched && e.Cleared:
		// With no lander to wait for, the way leads through claim land.
	case asker.Push.Verb != "":
		verdict.Advise(asker.Push)
	default:
		// Never the command that lifts a hold: an agent runs whatever is next.
		verdict.Advise(named(api.DoQueueWait))
	}
}

func describeFailingBase(b api.QueueBase) string {
	return fmt.Sprintf("%s fails verify by itself (run %d), so only a branch that mends it lands", b.Ref, b.Run)
}

// News lists what a branch's agent should hear of without asking, beyond its own conflicts and failures, each under
// a key that changes when it is news again.
func News(q api.BaseQueue, e *api.Entry) map[string]string {
	news := map[string]string{}
	if q.Base.State == api.BaseFailing {
		news["failing "+string(q.Base.Commit)] = describeFailingBase(q.Base)
	}
	if e != nil && e.State.OnItsWay() && (q.LostLander != nil || q.Lander != nil && q.Lander.Blocked != "") {
		news["stuck "+string(e.Head)] = e.Branch + " " + e.Reason
	}
	return news
}
