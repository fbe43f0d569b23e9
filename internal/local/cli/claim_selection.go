package cli

import (
	"context"
	"errors"
	"slices"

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

// selectionCommand is what a command does to each selected claim.
type selectionCommand struct {
	claims.Selection
	// whenActive is the heading of a claim that is active afterwards.
	whenActive string
	// queuedIsFine is for commands that only look.
	queuedIsFine bool
	// forQueued picks the queued among several claims; withConversations widens --all to the checkout's.
	forQueued, withConversations bool
	act                          func(context.Context, *checkout.Workspace, api.Claim) (api.ClaimResult, error)
}

// onSelection gives a command the flags that select claims, and has it act on each.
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
