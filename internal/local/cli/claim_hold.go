package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
)

// selectionResult is the JSON of a command that may act on several claims. Its claim is
// the first of them, so a script for one claim reads it as it reads an acquire.
type selectionResult struct {
	Claim    *api.Claim    `json:"claim"`
	Claims   []api.Claim   `json:"claims"`
	Overlaps []api.Overlap `json:"overlaps"`
	Handoff  []api.Handoff `json:"handoff"`
	Warnings []string      `json:"warnings"`
	api.Advice
	// Error is that of the first claim that failed, when others did not.
	Error *api.Cause `json:"error,omitempty"`
}

// selectionCommand completes a command that does one thing to each selected claim.
type selectionCommand struct {
	claims.Selection
	whenActive string
	// queuedIsFine is for commands that only look.
	queuedIsFine bool
	// forQueued picks the queued among several claims; withConversations widens --all to the checkout's.
	forQueued, withConversations bool
	act                          func(context.Context, *checkout.Workspace, api.Claim) (api.ClaimResult, error)
}

func (a claimCommands) onSelection(cmd *cobra.Command, s *selectionCommand) *cobra.Command {
	a.claimFlag(cmd, &s.Claim, !s.queuedIsFine, "the claim's `id` (default: this agent's only claim)")
	cmd.Flags().StringVar(&s.Task, "task", "", "this agent's claims for the task of this `name`")
	cmd.Flags().BoolVar(&s.All, "all", false, "all of this agent's live claims")
	cmd.MarkFlagsMutuallyExclusive("claim", "task")
	cmd.MarkFlagsMutuallyExclusive("claim", "all")
	cmd.Use += " [ID]"
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
		if len(args) == 1 {
			if s.Selection != (claims.Selection{}) || args[0] == "" {
				return api.Fail(api.CodeInvalid, "name the claim once: by its id, or with --claim, --task or --all").
					Run(api.Verb(cmd.CommandPath()), "--help")
			}
			s.Claim = api.ClaimID(args[0])
		}
		selected, err := s.find(ctx, w)
		if err != nil {
			return err
		}
		return a.actOnEach(ctx, w, s, selected)
	})
	return cmd
}

func (s *selectionCommand) find(ctx context.Context, w *checkout.Workspace) ([]api.Claim, error) {
	s.Queued = s.forQueued
	selected, err := claims.Select(ctx, w, s.Selection)
	if _, several := errors.AsType[claims.Ambiguous](err); several {
		return nil, api.Fail(api.CodeInvalid, "%v; choose with --claim, --task or --all", err).Run(api.DoList, "--mine")
	}
	if err != nil || !s.withConversations || !s.All || s.Task != "" {
		return selected, err
	}
	more, err := claims.OfConversations(ctx, w)
	slices.Reverse(more)
	return append(more, selected...), err
}

// actOnEach goes on past a claim that fails, so that one lost lease does not cost the others theirs.
func (a claimCommands) actOnEach(
	ctx context.Context, w *checkout.Workspace, s *selectionCommand, selected []api.Claim,
) error {
	all := selectionResult{Claims: []api.Claim{}, Overlaps: []api.Overlap{}, Handoff: []api.Handoff{},
		Warnings: []string{}}
	var (
		results []api.ClaimResult
		notices []string
		codes   []exitCode
	)
	for _, c := range selected {
		r, err := s.act(ctx, w, c)
		if err != nil && (len(selected) == 1 || ctx.Err() != nil) {
			return err
		}
		if err != nil {
			failure := a.asFailure(ctx, err)
			if all.Error == nil {
				all.Error, all.Next, all.Action = &failure.Cause, failure.Next, failure.Action
			}
			notices, codes = append(notices, failure.Cause.Message), append(codes, exitFor(failure.Cause.Code))
			continue
		}
		if all.Claim == nil {
			all.Claim, all.Next, all.Action = &r.Claim, r.Next, r.Action
		}
		results, all.Claims = append(results, r), append(all.Claims, r.Claim)
		all.Overlaps, all.Handoff = append(all.Overlaps, r.Overlaps...), append(all.Handoff, r.Handoff...)
		all.Warnings = append(all.Warnings, r.Warnings...)
		if !s.queuedIsFine {
			codes = append(codes, exitForState(r.Claim.State))
		}
	}
	notices = append(notices, claims.News(ctx, w)...)
	all.Warnings = append(all.Warnings, notices...)
	return exitWith(worst(codes...), show(a.app, all, nil, func(selectionResult) {
		if len(selected) == 0 {
			a.out.line("this agent has no live claims")
		}
		for _, r := range results {
			a.reword(&r)
			a.printClaim(r, s.whenActive)
		}
		a.warn(notices)
	}))
}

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
	cmd.Flags().BoolVar(
		&asked.Hold,
		"hold",
		false,
		"with --done: keep the branch from landing until overlane queue resume",
	)
	cmd.Flags().StringVar(&asked.Reason, "reason", "", "with --hold or --unfinished: why")
	cmd.MarkFlagsMutuallyExclusive("done", "unfinished")
	countFlag(cmd, &asked.Fence, "fence", "fail unless this is the claim's fence")
	return cmd
}
