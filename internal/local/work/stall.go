package work

import (
	"slices"
	"time"

	"github.com/overlane/overlane/api"
)

const (
	// betweenRuns lets a lander try the next branch on a failing base, or an agent take its next step.
	betweenRuns = 5 * time.Second
	// forForge lets a lander ask the forge again.
	forForge = 15 * time.Second
	// forLander lets a lander get over a fault, or another take over.
	forLander = time.Minute
)

// stalls reports whether only a person can move an entry on, and for how long that has to stay so to be believed.
func stalls(q api.Queue, e api.Entry) (stalled bool, after time.Duration) {
	if e.State.OnItsWay() {
		switch on := q.On(e.Base); {
		case on.Base.Paused:
			return true, 0
		case on.Lander == nil || on.Lander.Blocked != "":
			return true, forLander
		default:
			return on.Base.State == api.BaseFailing && len(q.Runs) == 0, betweenRuns
		}
	}
	// A branch that waits for others is stalled if any of those is.
	below := []string{e.Branch}
	for i := 0; i < len(below); i++ {
		switch at, _ := q.Find(below[i]); {
		case at.Finding != nil && at.Finding.State == at.State && !at.State.OnItsWay() && !at.State.NeedsAuthor():
			// That is the forge's word as a lander last heard it, which may be old.
			if q.On(e.Base).Lander == nil {
				return true, forLander
			}
			return !waitsByItself(at), forForge
		case at.State == api.EntryHeld, at.State == api.EntryReview:
			return true, 0
		case at.State == api.EntryUnfinished, at.State == api.EntryWorking && at.Action != nil,
			at.State == api.EntryWaiting && at.Action != nil && !waitsByItself(at):
			return true, betweenRuns
		case at.State == api.EntryWaiting && len(at.Parents)+len(at.With) == 0 && q.On(e.Base).Lander == nil:
			return true, forLander
		case at.State.NeedsAuthor() && i > 0:
			// Its author may be another supervisor's agent.
			stalled, after = true, betweenRuns
		default:
			for _, name := range slices.Concat(at.Parents, at.With) {
				if !slices.Contains(below, name) {
					below = append(below, name)
				}
			}
		}
	}
	return stalled, after
}

// waitsByItself goes by the queue's own advice.
func waitsByItself(e api.Entry) bool { return e.Action != nil && e.Action.Verb == api.DoQueueWait }

// isLanding reports whether a lander is at work on any of some branches.
func isLanding(q api.Queue, own func(branch string) bool) bool {
	return slices.ContainsFunc(q.Entries, func(e api.Entry) bool {
		if !own(e.Branch) || !e.State.OnItsWay() {
			return false
		}
		stalled, _ := stalls(q, e)
		return !stalled
	})
}
