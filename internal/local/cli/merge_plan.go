package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/lander"
	"github.com/overlane/overlane/internal/text"
)

func (a mergeCommands) planCommand() *cobra.Command {
	var (
		options lander.Options
		timeout api.Duration
	)
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Find an order in which to land the open branches",
		Long: `Merge the open branches onto the base one after another, in memory. It prints an order in
which as many as it can find land cleanly, parents first, and why each of the rest cannot.
With --verify it does all that land does, and moves nothing.

Exits 0 when all land, 5 when some do not, and 1 when a merge could not run or the base alone fails.`,
		Example: `  overlane claim plan
  overlane claim plan --fetch --verify 'make test' --json`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			options.Timeout, options.Progress = time.Duration(timeout), a.landingView(1).progress()
			plan, err := lander.Plan(ctx, w, options)
			a.err.clearStatus()
			plan.Warnings = withNews(ctx, w, plan.Warnings, err)
			return exitWith(exitForPlan(plan), show(a.app, plan, err, a.printPlan))
		}),
	}
	verifyFlags(cmd, &options, &timeout,
		"also run this shell `command` on the result, and record which branches fail it")
	return cmd
}

func exitForPlan(plan api.Plan) exitCode {
	codes := []exitCode{exitForLanding(plan.Refused, plan.BaseFailed)}
	for _, b := range plan.Blocked {
		codes = append(codes, exitForResult(b.Result))
	}
	return worst(codes...)
}

func (a mergeCommands) printPlan(plan api.Plan) {
	if len(plan.Order)+len(plan.Blocked)+len(plan.Refused) == 0 && plan.BaseFailed == nil {
		a.out.line("nothing to land: no open branch has commits of its own")
	}
	var order, blocked [][]styled
	for i, side := range plan.Order {
		order = append(order, []styled{dim("  " + strconv.Itoa(i+1) + "."), plain(side.Ref), dim(side.Commit.Short())})
	}
	for _, b := range plan.Blocked {
		blocked = append(blocked, []styled{plain("  " + b.Branch.Ref), plain(lander.DescribeBlocked(b))})
	}
	if len(order) > 0 {
		a.out.line("%s%s", green("Land on "+text.Side(plan.Base)+" in this order"), afterRuns(plan.VerifyRuns))
		a.out.table(nil, order)
	}
	if len(blocked) > 0 && len(plan.Refused) == 0 {
		a.out.line("%s", red("Cannot land as they are"))
		a.out.table(nil, blocked)
	}
	a.printRefused(plan.Refused, plan.BaseFailed)
	a.warn(plan.Warnings)
	a.next(plan.Next)
}
