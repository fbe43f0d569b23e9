package service

import (
	"context"
	"errors"
	"fmt"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

const defaultRunPage = 50

// StartRun records that the leader has begun to verify a commit.
func (s Queue) StartRun(ctx context.Context, a Access, r api.RunRequest) (api.VerifyRun, error) {
	invalid := text.FirstInvalid(requiredCommit("onto", r.Onto), requiredCommit("commit", r.Commit),
		checkHeads(r.Heads))
	return asLeader(ctx, s, a, r.Post, invalid, func(t *transaction, base queue.Base) (api.VerifyRun, error) {
		running, err := t.tx.UnendedRuns(t.ctx)
		if err != nil {
			return api.VerifyRun{}, err
		}
		for _, run := range running {
			if run.Lander == r.Lander && run.Serial == r.Serial {
				return run.VerifyRun, nil
			}
		}
		id, err := t.tx.AddRun(t.ctx, store.Run{Lander: r.Lander, Serial: r.Serial, VerifyRun: api.VerifyRun{
			Base: api.Side{Ref: r.Base, Commit: r.Onto}, Commit: r.Commit, Heads: append([]api.Side{}, r.Heads...),
			Command: base.Lease.Command, Principal: a.Principal, Host: base.Lease.Host,
		}})
		if err != nil {
			return api.VerifyRun{}, err
		}
		run, err := t.tx.Run(t.ctx, t.tx.Version.Project, id)
		detail := fmt.Sprintf("began run %d: %s", id, queue.DescribeRun(run.VerifyRun))
		t.board.Log(api.EventLander, a.Actor(), detail, t.now)
		return run.VerifyRun, err
	})
}

func checkRunUpdate(u api.RunUpdate) error {
	err := text.FirstInvalid(text.Name("lander", string(u.Lander)), text.Line("detail", u.Detail, longestReason))
	if err == nil && (u.Offset < 0 || u.Offset > 1<<60) {
		err = api.Invalid("offset", "is out of range")
	}
	if err == nil && u.Outcome != "" {
		err = text.OneOf("outcome", u.Outcome,
			api.RunPassed, api.RunFailed, api.RunTimedOut, api.RunUnprepared, api.RunStopped, api.RunBroken)
	}
	return err
}

// UpdateRun adds output to a lander's own run, and ends it if the update has an outcome. Repeating it is harmless.
func (s Queue) UpdateRun(ctx context.Context, a Access, id api.RunID, u api.RunUpdate) (api.VerifyRun, error) {
	if err := checkRunUpdate(u); err != nil {
		return api.VerifyRun{}, err
	}
	at, run, err := s.findRun(ctx, a, ToWrite, id)
	if err != nil {
		return run.VerifyRun, err
	}
	if run.Lander != u.Lander {
		return api.VerifyRun{}, api.Fail(api.CodeForbidden, "run %d is another lander's", id)
	}
	// Output takes no lock, so that a loud command delays nobody's claim.
	if len(u.Output) > 0 && run.EndedAt.IsZero() {
		err = s.store.AppendOutput(ctx, at.project, id, u.Offset, u.Output)
	}
	if err != nil || u.Outcome == "" {
		return run.VerifyRun, err
	}
	return locked(ctx, s.core, a, writing, func(t *transaction) (api.VerifyRun, error) {
		run, err := t.tx.Run(t.ctx, at.project, id)
		if err == nil && run.EndedAt.IsZero() {
			if err = t.endRun(a, run, u); err == nil {
				run, err = t.tx.Run(t.ctx, at.project, id)
			}
		}
		return run.VerifyRun, err
	})
}

func (t *transaction) endRun(a Access, run store.Run, u api.RunUpdate) error {
	if err := t.tx.EndRun(t.ctx, run.ID, u.Outcome, u.Detail); err != nil {
		return err
	}
	detail := fmt.Sprintf("ended run %d, which %s", run.ID, queue.DescribeOutcome(u.Outcome))
	t.board.Log(api.EventLander, a.Actor(), detail, t.now)
	if observer := t.lane.service.options.Queue; observer != nil {
		observer.RunEnded(u.Outcome, t.now.Sub(run.StartedAt))
	}
	if len(run.Heads) > 0 || u.Outcome != api.RunPassed && !u.Outcome.Fails() {
		return nil
	}
	base, err := t.queueBase(run.Base.Ref)
	if err != nil {
		return err
	}
	base.Health = queue.Health{Commit: run.Base.Commit, Passed: u.Outcome == api.RunPassed, Run: run.ID}
	return t.tx.SaveQueueBase(t.ctx, run.Base.Ref, base)
}

func (s Queue) findRun(ctx context.Context, a Access, p Permission, id api.RunID) (Snapshot, store.Run, error) {
	at, err := s.Snapshot(ctx, a, p)
	if err != nil {
		return at, store.Run{}, err
	}
	run, err := s.store.Run(ctx, at.project, id)
	if errors.Is(err, store.ErrNotFound) {
		err = api.Fail(api.CodeNotFound, "the project has no run %d", id).Run("overlane queue runs")
	}
	return at, run, err
}

// show gives runs as readers see them: one whose lander has fallen silent has stopped.
func (s Queue) show(ctx context.Context, at Snapshot, runs ...store.Run) ([]api.VerifyRun, error) {
	bases, err := s.store.QueueBases(ctx, at.project)
	shown := make([]api.VerifyRun, len(runs))
	for i, run := range runs {
		if run.EndedAt.IsZero() && !bases[run.Base.Ref].LedBy(run.Lander, at.Now) {
			run.Outcome, run.Detail = api.RunStopped, landerGone
		}
		shown[i] = run.VerifyRun
	}
	return shown, err
}

// Runs returns a page of runs.
func (s Queue) Runs(ctx context.Context, a Access, f api.RunFilter) (list api.RunList, err error) {
	limit, err := pageSize(f.Limit, defaultRunPage)
	if err = text.FirstInvalid(err, text.Line("branch", f.Branch, longestRef)); err != nil {
		return list, err
	}
	at, err := s.Snapshot(ctx, a, ToRead)
	if err != nil {
		return list, err
	}
	f.Limit = limit + 1
	runs, err := s.store.Runs(ctx, at.project, f)
	if err != nil {
		return list, err
	}
	if len(runs) > limit {
		runs, list.NextBefore = runs[:limit], runs[limit-1].ID
	}
	list.Runs, err = s.show(ctx, at, runs...)
	return list, err
}

// Output returns a run with its output from an offset on. A negative offset counts from the end.
func (s Queue) Output(ctx context.Context, a Access, id api.RunID, offset int64) (api.RunOutput, error) {
	at, run, err := s.findRun(ctx, a, ToRead, id)
	if err != nil {
		return api.RunOutput{}, err
	}
	if offset < 0 {
		offset = max(0, run.Bytes+offset)
	}
	shown, err := s.show(ctx, at, run)
	if err != nil {
		return api.RunOutput{}, err
	}
	start, data, err := s.store.Output(ctx, at.project, run, offset)
	return api.RunOutput{Run: shown[0], Dropped: start - offset, Output: data, Next: start + int64(len(data))}, err
}
