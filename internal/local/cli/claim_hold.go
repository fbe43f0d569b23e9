package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
)

func (a claimCommands) showCommand() *cobra.Command {
	return a.onSelection(&cobra.Command{
		Use:   "show",
		Short: "Show a claim, whatever its state",
		Example: `  overlane claim show
  overlane claim show --claim clm_abc123 --json`,
	}, &selectionCommand{whenActive: "active", queuedIsFine: true, act: func(
		ctx context.Context, w *checkout.Workspace, c api.Claim,
	) (api.ClaimResult, error) {
		return claims.Show(ctx, w, c.ID)
	}})
}

func (a claimCommands) waitCommand() *cobra.Command {
	var (
		timeout api.Duration
		began   time.Time
	)
	cmd := a.onSelection(&cobra.Command{
		Use:   "wait",
		Short: "Wait until a queued claim is granted",
		Long:  "Wait until a queued claim is granted. At --timeout it exits 6 and keeps its place;\nCtrl-C withdraws the claim.",
		Example: `  overlane claim wait
  overlane claim wait --claim clm_abc123 --timeout 10m`,
	}, &selectionCommand{whenActive: "granted", forQueued: true, act: func(
		ctx context.Context, w *checkout.Workspace, c api.Claim,
	) (api.ClaimResult, error) {
		if began.IsZero() {
			began = time.Now()
		}
		left := timeout
		if timeout != 0 {
			left = max(1, timeout-api.Duration(time.Since(began)))
		}
		current, err := claims.Wait(ctx, w, c.ID, time.Nanosecond)
		if err != nil || current.Claim.State != api.StateQueued {
			return current, err
		}
		return a.await(ctx, w, current, left)
	}})
	timeoutFlag(cmd, &timeout)
	return cmd
}

func (a claimCommands) renewCommand() *cobra.Command {
	var renewal claims.Renewal
	cmd := a.onSelection(&cobra.Command{
		Use:   "renew",
		Short: "Restart a claim's lease",
		Long: "Restart a claim's lease, and record its branch and head. No renewal reaches past the\n" +
			"hold limit, and a claim that has ended stays ended (exit 3).",
		Example: `  overlane claim renew
  overlane claim renew --claim clm_abc123 --ttl 10m`,
	}, &selectionCommand{whenActive: "renewed", act: func(
		ctx context.Context, w *checkout.Workspace, c api.Claim,
	) (api.ClaimResult, error) {
		return claims.Renew(ctx, w, c, renewal)
	}})
	durationFlag(cmd, &renewal.TTL, "ttl", "the new lease (default: what the claim last asked for, else the rule's)")
	countFlag(cmd, &renewal.Fence, "fence", "fail unless this is the claim's fence")
	return cmd
}

func (a claimCommands) releaseCommand() *cobra.Command {
	var asked api.ReleaseRequest
	s := &selectionCommand{withConversations: true}
	s.act = func(ctx context.Context, w *checkout.Workspace, c api.Claim) (api.ClaimResult, error) {
		r := asked
		r.Done = r.Done || !r.Unfinished && s.KeepsDone(c)
		return claims.Release(ctx, w, c, r)
	}
	cmd := a.onSelection(&cobra.Command{
		Use:   "release",
		Short: "Free a claim's scope",
		Long: `Free a claim's scope. With --done the branch stays in the merge checks until it lands,
and the next holder is told to bring its commits in. With --unfinished the work is kept, but
nothing lands it or builds on it unless it is named. With neither, the work is given up.

Run by a person in the main checkout, it also frees the claims of that checkout's
conversations, by their ids or with --all.`,
		Example: `  overlane claim release --done
  overlane claim release --done --hold
  overlane claim release --claim clm_abc123
  overlane claim release --all`,
	}, s)
	cmd.Flags().BoolVar(&asked.Done, "done", false, "the work is finished, and has yet to land")
	cmd.Flags().BoolVar(&asked.Unfinished, "unfinished", false, "the work is half done; the claim ends as expired")
	cmd.Flags().BoolVar(&asked.Hold, "hold", false,
		"with --done: keep the branch from landing until overlane queue resume")
	cmd.Flags().StringVar(&asked.Reason, "reason", "", "with --hold or --unfinished: why")
	cmd.MarkFlagsMutuallyExclusive("done", "unfinished")
	countFlag(cmd, &asked.Fence, "fence", "fail unless this is the claim's fence")
	return cmd
}
