// Package runner verifies a candidate commit: in a checkout on this machine, or through the forge's CI.
package runner

import (
	"cmp"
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

// Result is an outcome with its evidence.
type Result struct {
	// Outcome is never api.RunRunning. It is api.RunUnprepared if overlane.prepare failed, or if the commit cannot be
	// checked out though its base can. api.RunStopped means that the context ended, and api.RunBroken that the lander
	// could not do its part, as on a full disk. Those two say nothing about the commit.
	Outcome api.RunOutcome
	// Reason says in one line why it did not pass.
	Reason string
	// Tail is the end of the output of a run that did not pass, ending in the reason. It is valid UTF-8 of at most
	// api.MaxOutputBytes.
	Tail string
}

func ended(outcome api.RunOutcome, format string, args ...any) Result {
	return Result{Outcome: outcome, Reason: fmt.Sprintf(format, args...)}
}

// limited gives a run its time limit and its transcript.
func limited(
	ctx context.Context, timeout time.Duration, out *transcript, run func(context.Context) Result,
) Result {
	timeout = cmp.Or(timeout, DefaultTimeout)
	within, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("stopped after %s", api.Duration(timeout)))
	defer cancel()
	result := run(within)
	if ctx.Err() != nil {
		result = ended(api.RunStopped, "stopped")
	}
	return out.close(result)
}
