package work

import (
	"cmp"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/text"
)

// stage is what is to be done next for a task. Each can be repeated, since a kill may come before its end is recorded.
type stage string

const (
	preparing  stage = "preparing"
	conversing stage = "working"
	claiming   stage = "claiming"
	committing stage = "committing"
	syncing    stage = "syncing"
	offering   stage = "offering"
	awaiting   stage = "offered"
	removing   stage = "cleaning up"
	finished   stage = "finished"
)

// mostFaults is how often in a row a stage may fail for a reason that is not the task's.
const mostFaults = 6

// progress is where a task stands.
type progress struct {
	Stage stage
	// Outcome, once set, ends the task for this run of the supervisor.
	Outcome      api.TaskOutcome
	Reason, Next string

	// Attempts counts those begun, and LastAttempt is the highest that may be.
	Attempts, LastAttempt int
	CostUSD               *float64
	Conversation          string
	// CutShort says that the last conversation did not succeed.
	CutShort bool
	// Report is what the agent has yet to act on. The task is not offered while there is one.
	Report string
	// AwaitsLines says that an edit was refused, so that a conflict which follows is part of the wait.
	AwaitsLines bool
	MustSync    bool
	// Offered is the head that was last offered, and Conflicted the last that the queue found in conflict.
	Offered, Conflicted, LandedIn api.Commit
	Held                          bool
	NewFiles                      []string

	faults int
}

// event is what came of a stage.
type event interface{ applyTo(progress) progress }

type (
	prepared struct{ failure string }
	// conversed has refused set if an edit that was refused is still to be made.
	conversed struct {
		agenttool.Outcome
		refused bool
	}
	// claimed has owesSync set if earlier work on the lines is lacking, or a sync has stopped half way.
	claimed   struct{ owesSync bool }
	committed struct {
		newFiles, unresolved []string
		// objection is what a hook of git's printed when it refused the commit.
		objection string
		// empty says that head has no work of the task's.
		head  api.Commit
		empty bool
	}
	// synced has continued set if it went on with a sync that had stopped.
	synced struct {
		conflicts []string
		continued bool
	}
	offered struct {
		head api.Commit
		held bool
	}
	// heard has stalled set if only a person can move the entry on, and no other task is left to wait for.
	heard struct {
		api.Entry
		closed, stalled bool
	}
	removed struct{ keptBecause string }
	faulted struct{ reason string }
	// halted is an interrupt, or the end of the budget.
	halted struct{ reason string }
	// restarted begins a run of the supervisor.
	restarted struct{ attempts int }
)

// decide is all of the supervisor's judgement about one task.
func decide(p progress, e event) progress {
	if _, again := e.(faulted); !again {
		p.faults = 0
	}
	return e.applyTo(p)
}

func (p progress) to(next stage) progress {
	p.Stage = next
	return p
}

func (p progress) end(outcome api.TaskOutcome, reason, next string) progress {
	p.Outcome, p.Reason, p.Next = outcome, reason, next
	return p
}

// again spends an attempt on a report, or ends the task if none is left.
func (p progress) again(report, reason, next string) progress {
	if p.Report = report; p.Attempts >= p.LastAttempt {
		return p.end(api.TaskRefused, reason+", after "+text.Count(p.Attempts, "attempt"), next)
	}
	p.Attempts++
	return p
}

func (e restarted) applyTo(p progress) progress {
	// A kill gives no new attempts. A task that was given up gets them, since somebody has asked again.
	gaveUp := p.Outcome == api.TaskRefused || p.Outcome == api.TaskUnfinished
	if p.Stage == finished {
		return p
	}
	if p.Stage = cmp.Or(p.Stage, preparing); gaveUp || p.Stage == preparing {
		p.LastAttempt = p.Attempts + e.attempts
	}
	switch {
	case gaveUp && p.Stage == conversing:
		p.Attempts++
	case p.Stage == committing || p.Stage == syncing || p.Stage == offering:
		// The claims may have lapsed, and the worktree may have changed.
		p.Stage = claiming
	}
	return p.end("", "", "")
}

func (e prepared) applyTo(p progress) progress {
	if e.failure != "" {
		return p.end(api.TaskUnfinished, "its worktree could not be prepared: "+e.failure, "")
	}
	p.Attempts++
	return p.to(conversing)
}

func (e conversed) applyTo(p progress) progress {
	if e.CostUSD != nil {
		p.CostUSD = new(*cmp.Or(p.CostUSD, new(0.0)) + *e.CostUSD)
	}
	resumed := p.Conversation
	p.Conversation, p.CutShort = cmp.Or(e.Conversation, resumed), e.Result != agenttool.Succeeded
	switch {
	case e.Result == agenttool.Unavailable:
		return p
	case p.CutShort && resumed != "" && e.Conversation == "" && !e.Interrupted:
		// The tool has lost the conversation, so a new one takes over.
		p.Conversation = ""
		return p
	case p.CutShort:
		return p.end(api.TaskUnfinished, "its agent did not finish: "+e.Reason, "")
	}
	if p.Report, p.AwaitsLines, p.MustSync = "", e.refused, e.refused; e.refused {
		p.Report = linesAreFree
	}
	return p.to(claiming)
}

func (e claimed) applyTo(p progress) progress {
	p.MustSync = p.MustSync || e.owesSync
	return p.to(committing)
}

func (e committed) applyTo(p progress) progress {
	p.NewFiles = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.NewFiles, e.newFiles))))
	switch {
	case len(e.unresolved) > 0 && p.AwaitsLines:
		p.Report = linesAreFree + conflictReport(e.unresolved)
		return p.to(conversing)
	case len(e.unresolved) > 0:
		return p.to(conversing).again(conflictReport(e.unresolved), inConflict(e.unresolved), "")
	case e.objection != "":
		return p.to(conversing).again(p.Report+objectionReport(e.objection), "git refused to commit its work", "")
	case e.empty && p.Report == "":
		p.Offered = e.head
		return p.to(removing)
	case p.MustSync:
		return p.to(syncing)
	}
	return p.to(offering)
}

func inConflict(files []string) string { return "it has a conflict in " + text.List(files, 3) }

func (e synced) applyTo(p progress) progress {
	p.MustSync = false
	switch conflicts := len(e.conflicts) > 0; {
	case conflicts && (p.Report != "" || e.continued):
		// The agent was to be resumed anyway, or is working its way through one rebase.
		p.Report += conflictReport(e.conflicts)
		return p.to(conversing)
	case conflicts:
		return p.to(conversing).again(conflictReport(e.conflicts), inConflict(e.conflicts), "")
	case p.Report != "":
		return p.to(conversing)
	case e.continued:
		// The resolution may have changed further lines.
		return p.to(claiming)
	}
	return p.to(offering)
}

func (e offered) applyTo(p progress) progress {
	p.Offered, p.Held = e.head, e.held
	return p.to(awaiting)
}

func (e heard) applyTo(p progress) progress {
	switch reason := "it " + e.Reason; {
	case e.closed:
		return p.end(api.TaskRefused, "its branch was closed; delete the branch to have the task done afresh", "")
	case e.State == api.EntryLanded:
		p.LandedIn = e.LandedIn
		return p.to(removing)
	case e.State == api.EntryFailed:
		mending := p.again(failureReport(e.Entry), reason, e.Next)
		if mending.Outcome != "" {
			// The next run looks at the queue first, since a child may have mended it by then.
			return p.end(mending.Outcome, mending.Reason, e.Next)
		}
		mending.MustSync = true
		return mending.to(claiming)
	case e.State == api.EntryConflict && e.Head == p.Conflicted:
		p.Conflicted = ""
		return p.end(api.TaskRefused, reason+", and a sync did not help", "")
	case e.State == api.EntryConflict:
		// A sync may be all that it takes, so no attempt is spent yet.
		p.Conflicted, p.MustSync = e.Head, true
		return p.to(claiming)
	case e.State == api.EntryHeld && p.Held:
		return p.end(api.TaskHeld, "it is finished, and held for review", e.Next)
	case e.stalled:
		return p.end(api.TaskWaiting, reason, e.Next)
	}
	return p
}

func (e removed) applyTo(p progress) progress {
	outcome := api.TaskLanded
	if p.LandedIn == "" {
		outcome = api.TaskUnchanged
	}
	if e.keptBecause != "" {
		return p.end(outcome, "its worktree and branch are kept, because "+e.keptBecause, "")
	}
	return p.to(finished).end(outcome, "", "")
}

func (e faulted) applyTo(p progress) progress {
	if p.faults++; p.faults < mostFaults {
		return p
	}
	return halted(e).applyTo(p)
}

func (e halted) applyTo(p progress) progress {
	switch p.Stage {
	case removing:
		return removed{keptBecause: e.reason}.applyTo(p)
	case awaiting:
		return p.end(api.TaskWaiting, "it is offered, but "+e.reason, "")
	default:
		return p.end(api.TaskUnfinished, e.reason, "")
	}
}
