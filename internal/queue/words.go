package queue

import (
	"cmp"
	"fmt"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// DescribeRun says what a run tests.
func DescribeRun(r api.VerifyRun) string {
	if len(r.Branches) == 0 {
		return r.Base.Ref + " alone"
	}
	return r.Base.Ref + " with " + text.List(r.Branches, 3)
}

// DescribeOutcome words an outcome, to follow what was run.
func DescribeOutcome(o api.RunOutcome) string {
	return cmp.Or(map[api.RunOutcome]string{
		api.RunRunning: "is running", api.RunTimedOut: "timed out", api.RunUnprepared: "failed in the prepare command",
		api.RunStopped: "was stopped", api.RunBroken: "could not be run",
	}[o], string(o))
}

// DescribeLead words what a lander's request has changed for others, or is "".
func DescribeLead(was, is Base, base string, now time.Time) string {
	switch before := was.Leader(now); {
	case is.Lease == nil:
		return "no longer leads " + base
	case is.Lease == was.Lease && now.Before(was.TurnWantedUntil):
		return ""
	case is.Lease == was.Lease:
		return "waits for a turn on " + base
	case before == nil || before.ID != is.Lease.ID:
		return fmt.Sprintf("leads %s from %s", base, is.Lease.Host)
	case before.Blocked == is.Lease.Blocked:
		return ""
	case is.Lease.Blocked == "":
		return "is no longer blocked"
	}
	return "is blocked: " + is.Lease.Blocked
}

// DescribeFailure words a failed run, to follow the name of the branch that is blamed for it.
func DescribeFailure(v api.Verification) string {
	what := cmp.Or(map[api.RunOutcome]string{
		api.RunTimedOut: "timed out in verify", api.RunUnprepared: "failed in the prepare command",
	}[v.Outcome], "failed verify")
	if what += " on " + v.Base.Ref; len(v.With) > 0 {
		what += " with " + text.List(v.With, 3)
	}
	if v.Run != 0 {
		what += fmt.Sprintf(", in run %d", v.Run)
	}
	return what
}

// Trouble says what keeps a base's queue from moving and who can mend that, or is "".
func Trouble(b api.BaseQueue, now time.Time) string {
	switch {
	case b.Base.Pause != nil:
		return fmt.Sprintf("%s is paused by %s", b.Base.Ref, DescribeHold(*b.Base.Pause))
	case b.LostLander != nil:
		return fmt.Sprintf("no lander is alive: that of %s on %s was last seen %s, and a person has to start it again",
			b.LostLander.Principal, b.LostLander.Host, text.Relative(b.LostLander.SeenAt, now))
	case b.Lander != nil && b.Lander.Blocked != "":
		return fmt.Sprintf("the lander is blocked, which %s can mend on %s: %s", b.Lander.Principal, b.Lander.Host,
			b.Lander.Blocked)
	case b.Base.State == api.BaseFailing:
		return describeFailingBase(b.Base)
	case b.Lander == nil:
		return "no lander is alive; a person starts one with overlane claim land --watch, and for a team --push"
	}
	return ""
}

// DescribeHold says whose a hold is, and why.
func DescribeHold(h api.Hold) string {
	who := h.By.String()
	if h.Person {
		who = h.By.Principal
	}
	if h.Reason == "" {
		return who
	}
	return who + ": " + h.Reason
}
