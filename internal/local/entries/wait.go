package entries

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/pause"
	"github.com/overlane/overlane/internal/queue"
)

// lookAgainAfter is how soon a waiter notices what logs no event: a lease that lapses, or a change in git alone.
const lookAgainAfter = 5 * time.Second

// leastPause keeps a busy project's events from costing a request each.
const leastPause = 50 * time.Millisecond

// Follow calls each with the queue, at once and after every change, until that returns false or the deadline, if there
// is one, has passed.
func Follow(
	ctx context.Context, w *checkout.Workspace, f api.QueueFilter, deadline time.Time, each func(api.Queue) bool,
) (warnings []string, err error) {
	q, warnings, err := Show(ctx, w, f)
	for looked := time.Now(); err == nil && each(q); {
		wait := time.Until(looked.Add(lookAgainAfter))
		if !deadline.IsZero() {
			if wait = min(wait, time.Until(deadline)); !time.Now().Before(deadline) {
				break
			}
		}
		if err = pause.For(ctx, leastPause); err == nil && time.Since(looked) >= lookAgainAfter {
			if err = w.Reopen(ctx); err == nil {
				q, warnings, err = Show(ctx, w, f)
			}
			looked = time.Now()
		} else if err == nil {
			changed := f
			changed.After, changed.Wait = q.LastEvent, api.Duration(max(time.Millisecond, wait.Round(time.Millisecond)))
			q, err = w.Client.Queue(ctx, changed)
		}
	}
	return warnings, err
}

// Wait returns once a branch has landed, needs its author or is closed, or after a timeout that is not zero. changed,
// which may be nil, hears of each new reason for waiting.
func Wait(
	ctx context.Context, w *checkout.Workspace, branch string, timeout time.Duration, changed func(api.Entry),
) (waited api.Waited, err error) {
	if branch, err = Name(w, branch); err != nil {
		return waited, err
	}
	var deadline time.Time
	if timeout != 0 {
		deadline = time.Now().Add(timeout)
	}
	var last api.Entry
	waited.Warnings, err = Follow(ctx, w, api.QueueFilter{Branch: branch}, deadline, func(q api.Queue) bool {
		e, open := q.Find(branch)
		if waited.BaseQueue, waited.Entry, waited.Advice = q.BaseQueue, nil, e.Advice; !open {
			return false
		}
		over := e.State == api.EntryLanded || e.State.NeedsAuthor()
		if !over && changed != nil && (e.State != last.State || e.Run != last.Run || e.Position != last.Position ||
			e.Reason != last.Reason && q.LostLander == nil) {
			changed(e)
		}
		waited.Entry, last = &e, e
		return !over
	})
	switch e := waited.Entry; {
	case err != nil:
	case e == nil && last.Branch == "":
		err = unlessOnceOpen(ctx, w, branch)
	case e != nil && waited.Lander == nil && e.State != api.EntryLanded && !e.State.NeedsAuthor():
		gone := api.BaseQueue{LostLander: waited.LostLander}
		waited.Warnings = append(waited.Warnings, queue.Trouble(gone, time.Now()))
	}
	if e := waited.Entry; e != nil && !e.State.NeedsAuthor() && e.State != api.EntryLanded {
		// An agent runs whatever is next, so that never lifts a hold. Only status knows what the checkout needs.
		if !e.State.OnItsWay() || waited.Lander == nil {
			waited.Advise(api.Run("overlane status"))
		}
	}
	return waited, err
}

// unlessOnceOpen tells a name that the server has never heard of from that of a branch which was closed.
func unlessOnceOpen(ctx context.Context, w *checkout.Workspace, branch string) error {
	q, err := w.Client.Queue(ctx, api.QueueFilter{Branch: branch})
	if err != nil || q.Closed {
		return err
	}
	return notInQueue(branch)
}

// LastRun finds the run that says most about a branch: the one in its entry, else the last that it was part of. For
// the base it is the one that its state comes from.
func LastRun(ctx context.Context, w *checkout.Workspace, branch string) (_ api.RunID, err error) {
	if branch, err = Name(w, branch); err != nil {
		return 0, err
	}
	q, err := w.Client.Queue(ctx, api.QueueFilter{Branch: branch})
	e, _ := q.Find(branch)
	if run := cmp.Or(e.Run, q.On(branch).Base.Run); err != nil || run != 0 {
		return run, err
	}
	list, err := w.Client.Runs(ctx, api.RunFilter{Branch: branch, Limit: 1})
	if err != nil {
		return 0, err
	} else if len(list.Runs) == 0 {
		return 0, api.Fail(api.CodeNotFound, "%s has been in no run", branch).Run("overlane queue runs")
	}
	return list.Runs[0].ID, nil
}

// Copy writes a run's output from an offset on, and with follow until the run has ended. It calls dropped where the
// middle is missing.
func Copy(
	ctx context.Context, w *checkout.Workspace, id api.RunID, offset int64, follow bool, to io.Writer,
	dropped func(bytes int64),
) (api.VerifyRun, error) {
	const lookAgainAfter = 250 * time.Millisecond
	for {
		part, err := w.Client.RunOutput(ctx, id, offset)
		if err != nil {
			return part.Run, err
		}
		if part.Dropped > 0 {
			dropped(part.Dropped)
		}
		if _, err := to.Write(part.Output); err != nil {
			return part.Run, err
		}
		if offset = part.Next; offset < part.Run.Bytes && len(part.Output) > 0 {
			continue
		}
		if !follow || part.Run.Outcome != api.RunRunning {
			return part.Run, nil
		}
		if err := pause.For(ctx, lookAgainAfter); err != nil {
			return part.Run, err
		}
	}
}
