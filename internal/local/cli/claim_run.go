package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/handoff"
	"github.com/overlane/overlane/internal/local/pause"
	"github.com/overlane/overlane/internal/text"
)

const (
	// A shell's exit code for a command that a signal ended is this plus the signal's number.
	exitSignalled exitCode = 128
	// longestWatchGap bounds how long a broken claim goes unnoticed.
	longestWatchGap = 10 * time.Second
	releaseTime     = 10 * time.Second
)

type runResult struct {
	api.ClaimResult
	ExitCode int `json:"exit_code"`
	// Lost says that the claim ended before the command did.
	Lost bool `json:"lost"`
}

func (a claimCommands) runCommand() *cobra.Command {
	var o acquireOptions
	cmd := &cobra.Command{
		Use:   "run [PATH...] -- COMMAND [ARG...]",
		Short: "Hold a claim while a command runs",
		Long: `Wait for a claim, run a command, renew the claim meanwhile and release it afterwards: as
done if the command succeeded. Signals are passed on, and the exit code is the command's.
If the claim is lost, that is said at once and the command runs on.

The command gets OVERLANE_CLAIM and OVERLANE_FENCE. With --json, its output goes to
standard error. At --timeout the claim is withdrawn, and the exit code is 6.`,
		Example: `  overlane claim run db/migrations/ -- make migration
  overlane claim run --path package-lock.json --timeout 10m -- npm install`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash < 0 || dash == len(args) {
				return errors.New("give the command after --")
			}
			return nil
		},
	}
	cmd.RunE = a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
		paths, command := args[:cmd.ArgsLenAtDash()], args[cmd.ArgsLenAtDash():]
		return a.run(ctx, w, o, paths, command)
	})
	a.acquireFlags(cmd, &o)
	cmd.Flags().Lookup("wait").Hidden = true
	cmd.Flags().Lookup("timeout").Usage = "stop waiting after this long, and withdraw the claim"
	return cmd
}

func (a claimCommands) run(
	ctx context.Context, w *checkout.Workspace, o acquireOptions, paths, command []string,
) error {
	// Nobody should wait in a queue to learn of a typing mistake.
	if _, err := exec.LookPath(command[0]); err != nil {
		return api.Fail(api.CodeInvalid, "%v", err)
	}
	// The run releases its claim, so it must not share one with anything else.
	o.wait, o.request.Separate = true, true
	granted, err := a.acquire(ctx, w, o, paths)
	if err != nil {
		return err
	}
	if granted.Claim.State == api.StateQueued {
		result, err := releaseAfterRun(ctx, w, granted.Claim, false)
		result.Warnings = append(result.Warnings,
			"the claim was not granted in time, so it was withdrawn and the command did not run")
		result.Overlaps = granted.Overlaps
		return exitWith(exitNotYet, show(a.app, result, err, func(r api.ClaimResult) { a.warn(r.Warnings) }))
	}
	result := a.runHolding(ctx, w, granted, exec.Command(command[0], command[1:]...))
	return exitWith(exitCode(result.ExitCode), show(a.app, result, nil, func(runResult) {}))
}

// runHolding writes only to standard error: standard output is the command's.
func (a claimCommands) runHolding(
	ctx context.Context, w *checkout.Workspace, granted api.ClaimResult, child *exec.Cmd,
) runResult {
	c := granted.Claim
	a.notice(fmt.Sprintf("holding %s in %s", text.Scopes(c.Scope, 3), c.ID))
	a.warn(granted.Warnings)
	for _, h := range granted.Handoff {
		a.warn([]string{handoff.Advise(h)})
	}
	child.Env = append(os.Environ(), "OVERLANE_CLAIM="+string(c.ID), "OVERLANE_FENCE="+strconv.FormatInt(c.Fence, 10))
	child.Stdin, child.Stdout, child.Stderr = a.In, a.Out, a.Err
	if a.json {
		child.Stdout = a.Err
	}
	// Kept until the claim is released, so that a second Ctrl-C does not leave it behind.
	signals := make(chan os.Signal, 8)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)

	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	watched := make(chan struct{})
	go func() { defer close(watched); a.watchLease(watching, w, c) }()
	code, err := a.runChild(ctx, child, signals)
	stopWatching()
	<-watched

	result := runResult{ClaimResult: granted, ExitCode: int(code)}
	released, unreleased := releaseAfterRun(ctx, w, c, code == exitOK)
	problems := []string{}
	if err != nil {
		problems = append(problems, err.Error())
	}
	if failure, ok := errors.AsType[*api.Failure](unreleased); ok && failure.Claim != nil {
		result.Claim, result.Next, result.Action, result.Lost = *failure.Claim, failure.Next, failure.Action, true
		problems = append(problems,
			"the claim was lost before the command ended, so others may have changed the same paths: "+failure.Error())
	} else if unreleased != nil {
		problems = append(problems, fmt.Sprintf("%s was not released, and ends with its lease: %v", c.ID, unreleased))
	} else {
		result.Claim, result.Next, result.Action = released.Claim, released.Next, released.Action
		problems = append(problems, released.Warnings...)
	}
	a.warn(problems)
	result.Warnings = append(result.Warnings, problems...)
	return result
}

// runChild runs the command to its end, passing signals on.
func (a claimCommands) runChild(ctx context.Context, child *exec.Cmd, signals <-chan os.Signal) (exitCode, error) {
	if ctx.Err() != nil {
		return exitInterrupted, errors.New("interrupted before the command started")
	}
	if err := child.Start(); err != nil {
		return exitFailed, err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	_, onTerminal := a.terminal()
	for {
		select {
		case s := <-signals:
			// A terminal sends its keys' signals to the command too, and many take a second for "abort".
			if !onTerminal || s != os.Interrupt && s != syscall.SIGQUIT {
				_ = child.Process.Signal(s) // An error means that it has just ended.
			}
		case err := <-ended:
			if child.ProcessState == nil {
				return exitFailed, err
			}
			if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return exitSignalled + exitCode(status.Signal()), nil
			}
			return exitCode(child.ProcessState.ExitCode()), nil
		}
	}
}

// watchLease renews at a third of the lease, and between renewals looks whether the claim was broken.
func (a claimCommands) watchLease(ctx context.Context, w *checkout.Workspace, c api.Claim) {
	// Working out the hand-off may have used some of the lease.
	lease := c.ExpiresAt.Sub(*c.RenewedAt)
	renewed := time.Now().Add(-max(0, time.Since(*c.RenewedAt)))
	for failing := false; ; {
		gap := min(time.Until(renewed.Add(lease/3)), longestWatchGap)
		if failing {
			gap = min(lease/10, longestWatchGap)
		}
		if pause.For(ctx, max(gap, 50*time.Millisecond)) != nil {
			return
		}
		asked := time.Now()
		due := asked.Sub(renewed) >= lease/3
		result, err := checkLease(ctx, w, c, due, lease/3)
		failure, _ := errors.AsType[*api.Failure](err)
		switch {
		case ctx.Err() != nil:
			return
		case failure != nil && failure.Cause.Code == api.CodeEnded:
			// The command may release the claim itself.
			if failure.Claim == nil || failure.Claim.State != api.StateDone {
				a.err.paragraph(red("LEASE LOST:"), failure.Error()+
					"\nthe command is still running, and nothing keeps others out of "+text.Scopes(c.Scope, 3))
			}
			return
		case err != nil && !failing:
			a.err.paragraph(red("LEASE AT RISK:"), fmt.Sprintf("%s is lost %s unless a renewal gets through: %v", c.ID,
				text.Relative(renewed.Add(lease), time.Now()), err))
		case err == nil && due:
			if !result.Claim.ExpiresAt.Equal(c.ExpiresAt) {
				a.warn(result.Warnings)
			}
			c, renewed = result.Claim, asked
			// Near the hold limit a lease shrinks towards nothing, and renewals would crowd.
			lease = max(c.ExpiresAt.Sub(*c.RenewedAt), time.Second)
		}
		failing = err != nil
	}
}

func checkLease(
	ctx context.Context, w *checkout.Workspace, c api.Claim, renew bool, limit time.Duration,
) (api.ClaimResult, error) {
	ctx, cancel := context.WithTimeout(ctx, max(min(limit, time.Minute), 2*time.Second))
	defer cancel()
	if !renew {
		result, err := w.Client.Show(ctx, c.ID, 0)
		if err != nil || result.Claim.State.Live() {
			return result, err
		}
	}
	// A checkout that cannot be read now must not cost the lease.
	_ = w.Reopen(ctx)
	return claims.Renew(ctx, w, c, claims.Renewal{Automatic: true})
}

// releaseAfterRun works also after an interrupt, and records the commits that the command made.
func releaseAfterRun(ctx context.Context, w *checkout.Workspace, c api.Claim, done bool) (api.ClaimResult, error) {
	ctx, cancel := pause.Outlasting(ctx, releaseTime)
	defer cancel()
	_ = w.Reopen(ctx)
	return claims.Release(ctx, w, c, api.ReleaseRequest{Done: done})
}
