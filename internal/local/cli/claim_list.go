package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
)

func (a claimCommands) listCommand() *cobra.Command {
	var (
		filter api.ClaimFilter
		path   string
	)
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the live claims, in arrival order",
		Example: `  overlane claim list
  overlane claim list --mine --all
  overlane claim list --path src/billing/`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) (err error) {
			if filter.PathFilter, err = w.ReadPathFilter(ctx, path); err != nil {
				return err
			}
			list, err := w.Client.Claims(ctx, filter)
			if err == nil {
				defer a.warn(claims.News(ctx, w))
			}
			return show(a.app, list, err, func(l api.ClaimList) { a.printClaims(l.Claims, "no claims") })
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&filter.Mine, "mine", false, "only this agent's")
	flags.BoolVar(&filter.All, "all", false, "ended claims too")
	flags.StringVar(&filter.Task, "task", "", "only those for the task of this `name`")
	flags.StringVar(&filter.Principal, "principal", "", "only those of the principal of this `name`")
	flags.StringVar(&filter.Branch, "branch", "", "only those on this branch")
	flags.StringVar(&path, "path", "", "only those that overlap this path or glob")
	return cmd
}
