package lander

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/runner"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/refname"
	"github.com/overlane/overlane/internal/text"
)

// verdict is a run that has ended, with the end of its output if it failed.
type verdict struct {
	run  api.VerifyRun
	tail string
}

// runFault is a run that could not be made.
type runFault struct{ reason string }

func (f runFault) Error() string { return "verify could not be run: " + f.reason }

var (
	errUnwanted = errors.New("its answer no longer mattered")
	errLeaving  = errors.New("its lander was leaving")
)

// startAndStop carries out a step's runs. One that cannot be started ends at once, as far as the train knows.
func (l *lander) startAndStop(ctx context.Context, steps queue.Steps) (err error) {
	for _, commit := range steps.Stop {
		l.stopRun[commit](errUnwanted)
	}
	for _, c := range steps.Start {
		if err == nil {
			err = l.start(ctx, c)
		}
		if err != nil {
			l.train.Ended(c.Commit(), api.RunBroken, time.Now())
		}
	}
	return err
}

func jobFor(id api.RunID, base string, c queue.Candidate) runner.Job {
	job := runner.Job{
		ID: strconv.FormatInt(int64(id), 10), Commit: c.Commit(), Base: api.Side{Ref: base, Commit: c.Base},
	}
	for _, head := range c.Heads() {
		job.Branches, job.Untrusted = append(job.Branches, head.Ref), job.Untrusted || git.IsRequest(head.Ref)
	}
	return job
}

func (l *lander) start(ctx context.Context, c queue.Candidate) error {
	if err := l.builder.Keep(ctx, c.Commit()); err != nil {
		return err
	}
	l.serial++
	run, err := l.w.Client.StartRun(ctx,
		api.RunRequest{Post: l.post, Serial: l.serial, Onto: c.Base, Commit: c.Commit(), Heads: c.Heads()})
	if err != nil {
		// The server may have it after all. A new term has the server stop whatever this one left.
		l.strayRun = true
		return err
	}
	l.result.VerifyRuns++
	running, stop := context.WithCancelCause(ctx)
	l.stopRun[c.Commit()] = stop
	log := &runLog{client: l.w.Client, id: run.ID, lander: l.post.Lander}
	job, verifier, ended, progress := jobFor(run.ID, l.base.Ref, c), l.verifier, l.ended, l.Progress
	job.Untrusted = job.Untrusted || l.desk != nil && l.desk.FromFork(c.Heads())
	l.runs.Go(func() {
		shown, announce := progress.verifying(run)
		finish := log.stream(ctx)
		result := verifier.Run(running, job, io.MultiWriter(log, shown))
		run.Outcome, run.Detail, run.EndedAt = result.Outcome, result.Reason, time.Now()
		if result.Outcome == api.RunStopped {
			run.Detail = errLeaving.Error()
			if errors.Is(context.Cause(running), errUnwanted) {
				run.Detail = errUnwanted.Error()
			}
		}
		run.Detail = fmt.Sprintf("%.1000s", text.OneLine(run.Detail))
		if recorded, err := finish(running, run.Outcome, run.Detail); err == nil {
			run.EndedAt, run.Flaky = recorded.EndedAt, recorded.Flaky
		}
		announce(run)
		stop(nil)
		ended <- verdict{run, result.Tail}
	})
	return nil
}

// takeVerdicts gives the train the end of a run, and of any others that have ended meanwhile.
func (l *lander) takeVerdicts(first verdict) (err error) {
	for v := first; ; v = <-l.ended {
		delete(l.stopRun, v.run.Commit)
		l.train.Ended(v.run.Commit, v.run.Outcome, time.Now())
		switch outcome := v.run.Outcome; {
		case outcome == api.RunBroken:
			err = runFault{v.run.Detail}
		case outcome != api.RunStopped:
			if l.verdicts[v.run.Commit] = v; errors.As(l.fault, new(runFault)) {
				l.unblock()
			}
		}
		if len(l.ended) == 0 {
			return err
		}
	}
}

// stopAll ends the term's runs.
func (l *lander) stopAll() {
	for _, stop := range l.stopRun {
		stop(errLeaving)
	}
	if l.runs.Wait(); len(l.ended) > 0 {
		_ = l.takeVerdicts(<-l.ended) // The next term finds a fault again.
	}
}

// verifications is the evidence of a candidate's run, for some of its branches.
func (l *lander) verifications(c queue.Candidate, of []api.Side, v verdict) []api.Verification {
	return verifications(api.Side{Ref: l.base.Ref, Commit: c.Base}, c, of, v)
}

func verifications(base api.Side, c queue.Candidate, of []api.Side, v verdict) (list []api.Verification) {
	const mostNamed = 20
	heads := c.Heads()
	for _, side := range of {
		evidence := api.Verification{
			Branch: side, Base: base, Commit: c.Commit(), Command: v.run.Command,
			Run: v.run.ID, Outcome: v.run.Outcome, Passed: v.run.Outcome == api.RunPassed, Output: v.tail,
		}
		at := max(0, slices.Index(heads, side))
		for _, before := range heads[max(0, at-mostNamed):at] {
			if refname.CheckBranch(before.Ref) == nil {
				evidence.With = append(evidence.With, before.Ref)
			}
		}
		if !evidence.Passed {
			evidence.Parents = slices.DeleteFunc(slices.Clone(heads), func(head api.Side) bool { return head == side })
		}
		if !evidence.Passed || refname.CheckBranch(side.Ref) == nil {
			list = append(list, evidence)
		}
	}
	return list
}
