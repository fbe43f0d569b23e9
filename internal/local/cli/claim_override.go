package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/text"
)

func (a claimCommands) breakCommand() *cobra.Command {
	var (
		id      api.ClaimID
		request api.BreakRequest
	)
	cmd := &cobra.Command{
		Use:   "break",
		Short: "End somebody else's claim",
		Long: `End somebody else's claim and let the queue move. It changes no file. Only a person can,
on a terminal and after a confirmation; the former holder is told who did it and why.`,
		Example: `  overlane claim break --claim clm_abc123 --reason 'the agent is stuck'`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			preview, err := w.Client.PreviewBreak(ctx, id)
			if err != nil {
				return err
			}
			if err := a.confirmBreak(ctx, preview); err != nil {
				return err
			}
			result, err := w.Client.Break(ctx, id, request)
			return show(a.app, result, err, func(r api.ClaimResult) { a.printClaim(r, "") })
		}),
	}
	a.claimFlag(cmd, &id, false, "the claim's `id`")
	require(cmd, "claim")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, for the former holder to read")
	return cmd
}

// confirmBreak says what a break would do, and asks a person.
func (a claimCommands) confirmBreak(ctx context.Context, preview api.BreakPreview) error {
	if _, ok := a.terminal(); !ok {
		return api.Fail(api.CodeForbidden, "breaking a claim takes a person at a terminal, or in the web app").
			Run("overlane ui")
	}
	c := preview.Claim
	a.err.line("%s loses %s.", text.Holder(c.Holder, c.Task), text.Scopes(c.Scope, 5))
	if c.Branch != "" && c.State == api.StateActive {
		a.err.line("%s leaves the merge checks, unless another claim or a pull request keeps it open.", c.Branch)
	}
	for _, next := range preview.Granted {
		a.err.line("%s is granted %s.", text.Holder(next.Holder, next.Task), text.Scopes(next.Scope, 5))
	}
	return a.confirm(ctx, fmt.Sprintf("Break %s?", c.ID))
}

func (a claimCommands) closeCommand() *cobra.Command {
	var branch string
	cmd := &cobra.Command{
		Use:     "close",
		Short:   "Take a branch that will not land out of the merge checks",
		Long:    "Stop a branch's done and expired claims from keeping it open. Only a person can.",
		Example: `  overlane claim close --branch feat/abandoned`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			closed, err := w.Client.CloseBranch(ctx, branch)
			return show(a.app, closed, err, func(l api.ClaimList) {
				a.out.line("%s %s, which %s kept open", green("closed"), branch, text.Count(len(l.Claims), "claim"))
			})
		}),
	}
	cmd.Flags().StringVar(&branch, "branch", "", "the branch to close")
	require(cmd, "branch")
	return cmd
}

func (a claimCommands) voidCommand() *cobra.Command {
	var id int64
	cmd := &cobra.Command{
		Use:   "void",
		Short: "Make a recorded merge check count for nothing",
		Long: "Void a recorded merge check, such as a conflict that nobody else can reproduce. Only an\n" +
			"owner can, in person. `claim conflicts --json` shows each check's id.",
		Example: `  overlane claim void --check 412`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			check, err := w.Client.VoidCheck(ctx, id)
			return show(a.app, check, err, func(c api.Check) {
				a.out.line("%s check %d by %s: %s with %s, %s", green("voided"),
					c.ID, c.ReportedBy, c.A.Ref, c.B.Ref, c.Result)
				a.next("overlane claim conflicts --all")
			})
		}),
	}
	countFlag(cmd, &id, "check", "the check's id")
	require(cmd, "check")
	return cmd
}
