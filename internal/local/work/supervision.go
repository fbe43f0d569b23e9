package work

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/pause"
	"github.com/overlane/overlane/internal/text"
)

const (
	renewEvery = claims.SupervisedLease / 4
	// lastWords is how long an interrupted task may take to free its lines.
	lastWords        = 10 * time.Second
	longestEndReason = 150
)

// supervision is one task while it is supervised.
type supervision struct {
	*supervisor
	Task
	record
	// dir has the record and the logs.
	dir    string
	hasJob bool
	// own is the task's agent in its worktree. holder is a copy for the goroutine that renews its claims.
	own    *checkout.Workspace
	holder atomic.Pointer[checkout.Workspace]
	// foot is the footing as it was when the task last claimed its lines.
	foot api.Commit
}

func (t *supervision) show(doing string) { t.Show(t.Name, doing) }

func (t *supervision) run(ctx context.Context) {
	defer t.board.taskEnded()
	alive, stop := context.WithCancel(ctx)
	defer stop()
	go t.renew(alive)
	for t.Outcome == "" {
		e, err := t.carryOut(ctx)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			e = halted{"overlane work was interrupted"}
		case errors.Is(err, errOverBudget):
			e = halted{fmt.Sprintf("the budget of $%g is spent", t.BudgetUSD)}
		default:
			e = faulted{fmt.Sprintf("%s failed: %v", t.Stage, err)}
			t.show(err.Error())
			_ = pause.For(ctx, time.Second/4<<t.faults)
		}
		if t.progress = decide(t.progress, e); t.Stage != conversing || t.Outcome != "" {
			t.leaveJob()
		}
	}
	t.leaveUnfinished(ctx)
	if err := t.save(); err != nil {
		t.Warn(fmt.Sprintf("the end of %s was not recorded: %v", t.Name, err))
	}
	t.Ended(t.result())
}

func (t *supervision) carryOut(ctx context.Context) (event, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := t.save(); err != nil {
		return nil, err
	}
	switch t.Stage {
	case preparing:
		return t.prepare(ctx)
	case awaiting:
		return t.await(ctx)
	case removing:
		return t.remove(ctx)
	default:
	}
	if err := t.open(ctx); err != nil {
		return nil, err
	}
	inWorktree := map[stage]func(context.Context) (event, error){
		conversing: t.converse, claiming: t.claim, committing: t.commit, syncing: t.sync, offering: t.offer,
	}[t.Stage]
	if inWorktree == nil {
		return nil, fmt.Errorf("%s is from another version of Overlane", t.path("record.json"))
	}
	return inWorktree(ctx)
}

func (t *supervision) takeJob(ctx context.Context) (err error) {
	if !t.hasJob {
		err = t.gate.enter(ctx, t.show)
		t.hasJob = err == nil
	}
	return err
}

func (t *supervision) leaveJob() {
	if t.hasJob {
		t.gate.leave()
	}
	t.hasJob = false
}

// renew keeps the task's claims for as long as it is supervised. A failure is tried again before the lease ends.
func (t *supervision) renew(ctx context.Context) {
	for pause.For(ctx, renewEvery) == nil {
		w := t.holder.Load()
		if w == nil || !claims.HoldsClaims(w) {
			continue
		}
		live, _ := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
		for _, c := range live.Claims {
			_, _ = w.Client.Renew(ctx, c.ID, api.RenewRequest{Proof: api.Proof{Secret: claims.Secret(w, c.ID)}})
		}
	}
}

// leaveUnfinished frees the lines of a task that has ended short of its offer, and tells the queue why.
func (t *supervision) leaveUnfinished(ctx context.Context) {
	if t.own == nil || t.Stage == awaiting || t.Stage == removing || t.Stage == finished {
		return
	}
	ctx, cancel := pause.Outlasting(ctx, lastWords)
	defer cancel()
	if t.own.Reopen(ctx) == nil && !claims.HoldsClaims(t.own) {
		// Only a claim can say that a branch is half done, and only one that is free can be had now.
		if changed, _ := t.changed(ctx); len(changed) > 0 {
			_, _ = claims.Acquire(ctx, t.own, api.AcquireRequest{
				Scope: changed[:min(len(changed), api.MaxScopes)], NoQueue: true,
			})
		}
	}
	if err := t.endClaims(ctx, t.Reason); err != nil {
		t.Warn(fmt.Sprintf("the claims of %s are left to lapse: %v", t.Name, err))
	}
}

func (t *supervision) endClaims(ctx context.Context, because string) error {
	_, err := claims.End(ctx, t.own, claims.Ending{Failure: text.Brief(because, longestEndReason)})
	return err
}
