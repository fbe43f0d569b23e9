package cli

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

func stateOf(e api.Entry) styled {
	switch state := string(e.State); {
	case e.State == api.EntryLanded:
		return green(state)
	case e.State.NeedsAuthor():
		return red(state)
	case e.State.OnItsWay():
		return bold(state)
	case e.State == api.EntryWorking:
		return dim(state)
	default:
		return yellow(state)
	}
}

func printQueue(out *printer, q api.Queue, now time.Time) {
	const mostLanded = 10
	for i, b := range append([]api.BaseQueue{q.BaseQueue}, q.Others...) {
		if i > 0 {
			out.line("")
		}
		printBase(out, b, q.Runs, now)
		// Said once above, and not again for each branch.
		trouble := ", but " + queue.Trouble(b, now)
		var rows [][]styled
		landed := 0
		for _, e := range q.Entries {
			if e.Base != b.Base.Ref {
				continue
			}
			position, reason := "", e.Reason
			if e.Position > 0 {
				position = strconv.Itoa(e.Position)
			}
			if reason == "is queued"+trouble {
				reason = ""
			}
			if e.LandedIn != "" {
				if landed++; landed > mostLanded {
					continue
				}
				reason += ", " + text.Relative(e.LandedAt, now)
			}
			rows = append(rows,
				[]styled{dim(position), plain(e.Branch), dim(e.Head.Short()), stateOf(e), plain(reason)})
		}
		if len(rows) == 0 {
			out.line("no open branches")
			continue
		}
		out.line("")
		if out.table([]string{"#", "BRANCH", "HEAD", "STATE", "WHY"}, rows); landed > mostLanded {
			out.line("%s", dim(fmt.Sprintf("and %d more that landed in the last day", landed-mostLanded)))
		}
	}
}

func printBase(out *printer, b api.BaseQueue, runs []api.VerifyRun, now time.Time) {
	state := map[api.BaseState]styled{
		api.BasePassing: green("passing"), api.BaseUnknown: dim("not verified"),
		api.BaseFailing: red(fmt.Sprintf("failing in run %d: only a branch that mends it lands", b.Base.Run)),
	}[b.Base.State]
	if b.Base.Ref != "" {
		out.line("%s %s", bold(text.Side(api.Side{Ref: b.Base.Ref, Commit: b.Base.Commit})), state)
	}
	var pairs []string
	if b.Base.Pause != nil {
		pairs = append(pairs, "paused", "by "+queue.DescribeHold(*b.Base.Pause))
	}
	if l := b.Lander; l != nil {
		command := "with no verify command"
		if l.Command != "" {
			command = fmt.Sprintf("%s of %.60q", text.Count(l.Jobs, "job"), l.Command)
		}
		pairs = append(pairs, "lander", fmt.Sprintf("%s on %s, %s", l.Principal, l.Host, command), "blocked", l.Blocked)
	} else {
		pairs = append(pairs, "lander", queue.Trouble(api.BaseQueue{LostLander: b.LostLander}, now))
	}
	for _, r := range slices.DeleteFunc(slices.Clone(runs), func(r api.VerifyRun) bool { return r.Base.Ref != b.Base.Ref }) {
		pairs = append(pairs, fmt.Sprintf("run %d", r.ID), queue.DescribeRun(r)+", for "+text.Span(lengthOf(r, now)))
	}
	out.fields(pairs...)
}

func (a *app) printEntry(e api.Entry) {
	a.out.line("%s %s %s", stateOf(e), text.Side(api.Side{Ref: e.Branch, Commit: e.Head}), e.Reason)
}

func (a queueCommands) printSteered(s api.Steered) {
	switch {
	case s.Entry != nil:
		a.printEntry(*s.Entry)
	case s.Base.Pause != nil:
		a.out.line("%s %s, by %s", yellow("paused"), s.Base.Ref, queue.DescribeHold(*s.Base.Pause))
	default:
		a.out.line("%s is not paused", s.Base.Ref)
	}
	a.warn(s.Warnings)
	a.next(s.Next)
}

func (a queueCommands) printWaited(w api.Waited) {
	if w.Entry == nil {
		a.out.line("%s the branch has left the queue without landing", red("closed"))
	} else if a.printEntry(*w.Entry); w.Entry.State == api.EntryFailed {
		a.printOutput(w.Entry.Failure.Output)
	}
	a.warn(w.Warnings)
	a.next(w.Next)
}
