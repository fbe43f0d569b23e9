package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/entries"
)

// steering gives a command --branch, and has it send one request about that branch.
func (a queueCommands) steering(
	cmd *cobra.Command, r *api.SteerRequest, send func(context.Context, *checkout.Workspace) (api.Steered, error),
) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
		if r.Base != "" && !r.All {
			return api.Fail(api.CodeInvalid, "--base goes only with --all")
		}
		steered, err := send(ctx, w)
		return show(a.app, steered, err, a.printSteered)
	})
	a.branchFlag(cmd, &r.Branch, branchUsage)
	return cmd
}

func allFlags(cmd *cobra.Command, r *api.SteerRequest, usage string) *cobra.Command {
	cmd.Flags().BoolVar(&r.All, "all", false, usage)
	cmd.Flags().StringVar(&r.Base, "base", "", "with --all: this base `branch`, in place of the project's")
	cmd.MarkFlagsMutuallyExclusive("all", "branch")
	return cmd
}

func (a queueCommands) holdCommand() *cobra.Command {
	var r api.SteerRequest
	cmd := a.steering(&cobra.Command{
		Use:   "hold",
		Short: "Keep a branch from landing, or pause the base",
		Long: `Keep a branch from landing until it is resumed, also if its run has begun. Its own agent or a
person can. While a person has paused the base, only what a person names to claim land lands.

Exits 5 if it is too late.`,
		Example: `  overlane queue hold --reason 'needs a second look'
  overlane queue hold --all --reason 'release day'`,
	}, &r, func(ctx context.Context, w *checkout.Workspace) (api.Steered, error) {
		return entries.Do(ctx, w, w.Client.Hold, r)
	})
	cmd.Flags().StringVar(&r.Reason, "reason", "", "why, for everybody to read")
	return allFlags(cmd, &r, "pause the base")
}

func (a queueCommands) resumeCommand() *cobra.Command {
	var r api.SteerRequest
	return allFlags(a.steering(&cobra.Command{
		Use:   "resume",
		Short: "Lift a hold, offer a branch, or try a failed one again",
		Long: `Lift a branch's hold, and offer it as it is: also one that was only opened, is unfinished, or has
gained commits since it landed. A failed one is tried again. Only a person lifts a person's hold.`,
		Example: `  overlane queue resume
  overlane queue resume --all`,
	}, &r, func(ctx context.Context, w *checkout.Workspace) (api.Steered, error) {
		return entries.Resume(ctx, w, r)
	}), &r, "end the base's pause")
}

func (a queueCommands) approveCommand() *cobra.Command {
	var (
		r    api.SteerRequest
		head string
	)
	cmd := a.steering(&cobra.Command{
		Use:   "approve",
		Short: "Approve a branch's work",
		Long: `Approve a branch at the head that this clone shows. Only a person can. The approval outlives a
sync that leaves the added and removed lines exactly the same, and no other change.

Exits 5 if the branch has moved on.`,
		Example: `  overlane queue approve --branch feat/tax
  overlane queue approve --branch feat/tax --head 3f2a91c`,
	}, &r, func(ctx context.Context, w *checkout.Workspace) (api.Steered, error) {
		return entries.Approve(ctx, w, r.Branch, head)
	})
	cmd.Flags().StringVar(&head, "head", "", "approve only if the branch is at this `commit`")
	return cmd
}

func (a queueCommands) bumpCommand() *cobra.Command {
	var r api.SteerRequest
	return a.steering(&cobra.Command{
		Use:     "bump",
		Short:   "Put a branch first, with its parents",
		Long:    "Put a branch first, with its parents. Only a person can. The runs behind it start again.",
		Example: `  overlane queue bump --branch hotfix`,
	}, &r, func(ctx context.Context, w *checkout.Workspace) (api.Steered, error) {
		return entries.Do(ctx, w, w.Client.Bump, r)
	})
}
