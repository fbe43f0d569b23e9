package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/merges"
	"github.com/overlane/overlane/internal/text"
)

func (a mergeCommands) readinessCommand() *cobra.Command {
	var (
		request merges.ReadinessRequest
		format  outputFormat
	)
	cmd := &cobra.Command{
		Use:   "readiness",
		Short: "Say whether a branch is ready to merge",
		Long: `Say whether a branch is ready to merge, from the recorded checks at the current heads.
With no flag it judges this agent's only claim, or else the branch that is checked out.

Exits 0 when ready, 5 on a conflict, 3 when the claim has ended, and 6 otherwise.`,
		Example: `  overlane claim readiness --claim clm_abc123
  overlane claim readiness --branch feat/billing --fetch`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			verdict, err := merges.Readiness(ctx, w, request)
			if err == nil && format == formatGitHub {
				err = a.annotateReadiness(verdict)
			}
			var codes []exitCode
			for _, reason := range verdict.Reasons {
				codes = append(codes, exitNotYet, map[api.ReasonCode]exitCode{api.ReasonConflict: exitRefused, api.ReasonEnded: exitEnded}[reason.Code])
			}
			return exitWith(worst(codes...), show(a.app, verdict, err, a.printReadiness))
		}),
	}
	a.claimFlag(cmd, &request.Claim, false, "judge the branch of the claim with this `id`")
	cmd.Flags().StringVar(&request.Branch, "branch", "", "judge this branch, claimed or not")
	cmd.MarkFlagsMutuallyExclusive("claim", "branch")
	fetchFlag(cmd, &request.Fetch)
	formatFlag(cmd, &format)
	return cmd
}

func (a mergeCommands) printReadiness(r api.Readiness) {
	verdict := green("ready")
	if !r.Ready {
		verdict = red("not ready")
	}
	a.out.line("%s %s", verdict, text.Side(r.Branch))
	var pairs, covers []string
	for _, reason := range r.Reasons {
		pairs = append(pairs, string(reason.Code), reason.Message)
	}
	for _, side := range r.Covers {
		covers = append(covers, text.Side(side))
	}
	a.out.fields(append(pairs, "against", text.List(covers, 6))...)
	a.warn(r.Warnings)
	a.next(r.Next)
}

func (a mergeCommands) planCommand() *cobra.Command {
	var options merges.CheckOptions
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Find an order in which to land the open branches",
		Long: `Merge the open branches onto the base one after another, in memory. It prints an order in
which as many as it can find land cleanly, and whom each of the rest must rebase on.

Exits 0 when all land, 5 when some conflict, and 1 when a merge could not run.`,
		Example: `  overlane claim plan
  overlane claim plan --fetch --json`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			options.Progress = a.progressBar()
			plan, err := merges.Plan(ctx, w, options)
			a.err.clearStatus()
			var codes []exitCode
			for _, b := range plan.Blocked {
				codes = append(codes, exitForResult(b.Result))
			}
			return exitWith(worst(codes...), show(a.app, plan, err, a.printPlan))
		}),
	}
	fetchFlag(cmd, &options.Fetch)
	return cmd
}

func (a mergeCommands) printPlan(plan api.Plan) {
	if len(plan.Order)+len(plan.Blocked) == 0 {
		a.out.line("nothing to land: no branch is open")
	}
	var order, blocked [][]styled
	for i, side := range plan.Order {
		order = append(order, []styled{dim("  " + strconv.Itoa(i+1) + "."), plain(side.Ref), dim(side.Commit.Short())})
	}
	for _, b := range plan.Blocked {
		why := "rebase on " + text.List(b.RebaseOn, 5) + "; it conflicts in " + text.List(b.Files, 3)
		if b.Result == api.ResultFailed {
			why = "could not be merged: " + b.Reason
		}
		blocked = append(blocked, []styled{plain("  " + b.Branch.Ref), plain(why)})
	}
	if len(order) > 0 {
		a.out.line("%s", green("Land on "+text.Side(plan.Base)+" in this order"))
		a.out.table(nil, order)
	}
	if len(blocked) > 0 {
		a.out.line("%s", red("Cannot land as they are"))
		a.out.table(nil, blocked)
	}
	a.warn(plan.Warnings)
	a.next(plan.Next)
}
