package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
)

func (a claimCommands) checkCommand() *cobra.Command {
	var o claims.CheckOptions
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Exit 5 if another agent holds any of these paths",
		Long: `Exit 5 if another agent holds any of these paths. With --lines, --staged and --since, a
claim on other lines of the same file does not count.`,
		Example: `  overlane claim check src/billing/invoice.go
  overlane claim check --staged
  overlane claim check --since origin/main`,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			if o.Paths = append(args, o.Paths...); len(o.Paths)+len(o.Lines) == 0 && !o.Staged && o.Since == "" {
				return api.Fail(api.CodeInvalid, "say what to check: paths, --lines, --staged or --since").
					Run("overlane claim check", "--help")
			}
			result, err := claims.CheckChanges(ctx, w, o)
			code := exitOK
			if len(result.Claims) > 0 {
				code = exitRefused
			}
			return exitWith(code, show(a.app, result, err, a.printCheck))
		}),
	}
	cmd.Flags().StringArrayVar(&o.Paths, "path", nil, "a `path` to check, like an argument; repeatable")
	linesFlag(cmd, &o.Lines)
	cmd.Flags().BoolVar(&o.Staged, "staged", false, "check what the next commit would change")
	cmd.Flags().StringVar(&o.Since, "since", "",
		"check all that changed since the branch left this `ref`, uncommitted work included")
	return cmd
}

func (a claimCommands) printCheck(r api.CheckResult) {
	for _, o := range r.Overlaps {
		a.out.line("%s by %s", red("held"), describeOverlap(o, time.Now()))
	}
	if len(r.Claims) == 0 {
		a.out.line("%s no other agent holds these paths", green("free:"))
	}
	a.warn(r.Warnings)
	if len(r.Claims) > 0 {
		a.next(api.Action{Verb: api.DoShow, Claim: r.Claims[0].ID}.String())
	}
}
