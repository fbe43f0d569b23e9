package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
)

func (a settingsCommands) policyCommand() *cobra.Command {
	showPolicy := &cobra.Command{
		Use:     "show",
		Short:   "Show the project's policy",
		Example: `  overlane policy show`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			policy, err := w.Client.Policy(ctx)
			return show(a.app, policy, err, func(p api.Policy) { a.printPolicy(w, p) })
		}),
	}
	return group("policy", "What happens when claims overlap, and what may land",
		"  overlane policy set --overlap refuse", showPolicy, a.policySetCommand())
}

func (a settingsCommands) policySetCommand() *cobra.Command {
	var (
		change api.PolicyChange
		base   string
	)
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Change the project's policy",
		Example: `  overlane policy set --overlap refuse
  overlane policy set --queue-timeout 1h --base develop
  overlane policy set --approval person`,
		Args: cobra.NoArgs,
	}
	cmd.RunE = a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
		if cmd.Flags().Changed("base") {
			change.Base = new(strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(base), "refs/heads/"), "origin/"))
		}
		policy, err := w.Client.SetPolicy(ctx, change)
		return show(a.app, policy, err, func(p api.Policy) { a.printPolicy(w, p) })
	})
	overlapFlag(cmd, &change.Overlap)
	durationFlag(cmd, &change.QueueTimeout, "queue-timeout", "how long a new claim may wait in the queue")
	cmd.Flags().StringVar(&base, "base", "", "the `branch` that work lands on; '' goes back to finding it")
	peersFlag(cmd, &change.Peers)
	approvalFlag(cmd, &change.Approval)
	cmd.MarkFlagsOneRequired("overlap", "queue-timeout", "base", "peers", "approval")
	return cmd
}

func (a settingsCommands) printPolicy(w *checkout.Workspace, p api.Policy) {
	effect := map[api.OverlapPolicy]string{
		api.OverlapSerialise: "queued", api.OverlapRefuse: "refused", api.OverlapAllow: "granted too",
	}[p.Overlap]
	a.out.line("%s", bold(w.Client.Project))
	a.out.fields(
		"overlap", string(p.Overlap)+": the later claim is "+effect,
		"queue timeout", p.QueueTimeout.String(),
		"base", cmp.Or(p.Base, "origin/HEAD's branch, else main, else master"),
		"peers", string(cmp.Or(p.Peers, api.PeersAll)),
		"approval", string(cmp.Or(p.Approval, api.ApprovalNone)),
	)
}

func overlapFlag(cmd *cobra.Command, target *api.OverlapPolicy) {
	choiceFlag(cmd, target, "overlap", "queue, refuse or grant the later of two overlapping claims",
		api.OverlapSerialise, "serialize", api.OverlapRefuse, api.OverlapAllow)
}

func approvalFlag(cmd *cobra.Command, target *api.ApprovalPolicy) {
	choiceFlag(cmd, target, "approval", "whether work lands only after a person's overlane queue approve",
		api.ApprovalNone, api.ApprovalPerson)
}
