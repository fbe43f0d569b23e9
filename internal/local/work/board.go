package work

import (
	"context"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/pause"
)

// board follows the queue for all tasks with one request at a time, and notices when all that are left have stalled.
type board struct {
	mu    sync.Mutex
	queue api.Queue
	// changed is closed and replaced with each new queue. stalled is closed for good.
	changed, stalled chan struct{}
	left             int
	// waiting has, for each task that waits, the time of the queue that it has seen.
	waiting map[string]time.Time
	// landingUntil is how long a lander counts as being at work on the tasks.
	landingUntil time.Time
}

func newBoard(tasks int) *board {
	return &board{
		changed: make(chan struct{}),
		stalled: make(chan struct{}),
		left:    tasks,
		waiting: map[string]time.Time{},
		// The tasks of an earlier run need a moment to be seen in the queue.
		landingUntil: time.Now().Add(betweenRuns),
	}
}

func (b *board) follow(ctx context.Context, c client.Client, base string) {
	// A lander's death is no event, so the queue is also read when nothing happens.
	filter := api.QueueFilter{Base: base, Open: true, Wait: api.Duration(time.Second)}
	for since, patience := time.Now(), time.Duration(0); pause.For(ctx, 200*time.Millisecond) == nil; {
		q, err := c.Queue(ctx, filter)
		if filter.After = q.LastEvent; err != nil {
			// Each task then asks for itself, and so reports the error.
			q = api.Queue{}
			_ = pause.For(ctx, time.Second)
		}
		if stalled, after := b.post(q); !stalled || after != patience {
			since, patience = time.Now(), after
		} else if time.Since(since) >= patience {
			close(b.stalled)
			return
		}
	}
}

// post reports whether all tasks have stalled.
func (b *board) post(q api.Queue) (stalled bool, after time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.changed)
	b.queue, b.changed = q, make(chan struct{})
	if isLanding(q, func(branch string) bool { return !b.waiting[branch].IsZero() }) {
		b.landingUntil = time.Now().Add(forLander)
	}
	for name := range b.waiting {
		e, _ := q.Find(name)
		stalled, patience := stalls(q, e)
		if after = max(after, patience); !stalled || !b.caughtUp(name) {
			return false, 0
		}
	}
	return len(b.waiting) == b.left, after
}

func (b *board) caughtUp(name string) bool { return b.queue.AsOf.After(b.waiting[name]) }

// wait returns when an entry may have left the state that it had at a time, or when all tasks have stalled.
func (b *board) wait(ctx context.Context, seen api.Entry, asOf time.Time, show func(string)) (stalled bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting[seen.Branch] = asOf
	defer delete(b.waiting, seen.Branch)
	for !stalled && err == nil {
		changed := b.changed
		b.mu.Unlock()
		show(seen.Reason)
		select {
		case <-changed:
		case <-b.stalled:
			stalled = true
		case <-ctx.Done():
			err = ctx.Err()
		}
		b.mu.Lock()
		if e, _ := b.queue.Find(seen.Branch); b.caughtUp(seen.Branch) || b.queue.AsOf.IsZero() {
			if e.State != seen.State && (!e.State.OnItsWay() || !seen.State.OnItsWay()) {
				break
			}
			seen = e
		}
	}
	return stalled, err
}

// backlog is how many tasks may be under way without a job before new ones wait. Every command costs more with each
// open branch, so agents that outran the lander would slow it further, and build on ever more unverified work.
const backlog = 25

// waitForRoom returns when another task may begin, given how many have yet to. It holds one back only while a lander
// is clearing the way, or has just been, since tasks that wait for a person must not keep the rest from being done.
func (b *board) waitForRoom(ctx context.Context, g *gate, notBegun int, show func(string)) {
	for ctx.Err() == nil {
		b.mu.Lock()
		full, changed := b.left-notBegun-g.busy() >= backlog && time.Now().Before(b.landingUntil), b.changed
		b.mu.Unlock()
		if !full {
			return
		}
		show("waits for the queue to catch up")
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (b *board) taskEnded() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.left--
}
