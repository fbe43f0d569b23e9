// Package runner verifies a candidate commit: in a checkout on this machine, or through the forge's CI.
package runner

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/overlane/overlane/api"
)

// DefaultTimeout ends a run that hangs when nobody named a limit.
const DefaultTimeout = time.Hour

// Runner is a place where runs happen. It is safe for concurrent use.
type Runner interface {
	// Run returns when the job has an outcome and nothing of it goes on. Ending the context stops it. output may be
	// nil. It gets what the run prints, with known tokens masked, and must not block.
	Run(ctx context.Context, job Job, output io.Writer) Result
}

// Job is one commit to verify.
type Job struct {
	ID string
	// Commit is in the lander's repository, where no ref need name it.
	Commit api.Commit
	// Base is what it was built on, and Branches is the work that it adds.
	Base     api.Side
	Branches []string
	// Untrusted is set if any of that work is from a fork.
	Untrusted bool
}

// Outcome is how a run ended.
type Outcome string

// Passed and Failed are the command's own answer.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	// TimedOut means that there was no answer within the limit.
	TimedOut Outcome = "timed_out"
	// PrepareFailed means that overlane.prepare failed, or that the commit cannot be checked out though its base can.
	PrepareFailed Outcome = "prepare_failed"
	// Stopped means that the context ended. It says nothing about the commit.
	Stopped Outcome = "stopped"
	// Fault means that the lander could not do its part, as on a full disk. It says nothing about the commit.
	Fault Outcome = "fault"
)

// Result is an outcome with its evidence.
type Result struct {
	Outcome Outcome
	// Reason says in one line why it did not pass.
	Reason string
	// Tail is the end of the output of a run that did not pass, ending in the reason. It is valid UTF-8 of at most
	// api.MaxOutputBytes.
	Tail string
}

func ended(outcome Outcome, format string, args ...any) Result {
	return Result{Outcome: outcome, Reason: fmt.Sprintf(format, args...)}
}

// limited gives a run its time limit and its transcript.
func limited(
	ctx context.Context, timeout time.Duration, out *transcript, run func(context.Context) Result,
) Result {
	if timeout == 0 {
		timeout = DefaultTimeout
	}
	within, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("stopped after %s", api.Duration(timeout)))
	defer cancel()
	result := run(within)
	if ctx.Err() != nil {
		result = ended(Stopped, "stopped")
	}
	return out.close(result)
}
