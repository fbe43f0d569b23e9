package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/git"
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

func (a claimCommands) checkCommand() *cobra.Command {
	var (
		paths  []string
		staged bool
		since  string
	)
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Exit 5 if another agent holds any of these paths",
		Example: `  overlane claim check src/billing/invoice.go
  overlane claim check --staged
  overlane claim check --since origin/main`,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			if paths = append(args, paths...); len(paths) == 0 && !staged && since == "" {
				return api.Fail(api.CodeInvalid, "say what to check: paths, --staged or --since").Run("overlane claim check", "--help")
			}
			var scopes []api.Scope
			typed, warnings, err := w.ReadScopes(ctx, paths, nil)
			if err == nil && (staged || since != "") {
				scopes, err = changedScopes(ctx, w, staged, since)
			}
			if err != nil {
				return err
			}
			result, err := claims.Check(ctx, w, append(scopes, typed...))
			result.Warnings = append(result.Warnings, warnings...)
			code := exitOK
			if len(result.Claims) > 0 {
				code = exitRefused
			}
			return exitWith(code, show(a.app, result, err, a.printCheck))
		}),
	}
	cmd.Flags().StringArrayVar(&paths, "path", nil, "a `path` to check, like an argument; repeatable")
	cmd.Flags().BoolVar(&staged, "staged", false, "check what the next commit would change")
	cmd.Flags().StringVar(&since, "since", "", "check all that changed since the branch left this `ref`, uncommitted work included")
	return cmd
}

func changedScopes(ctx context.Context, w *checkout.Workspace, staged bool, since string) ([]api.Scope, error) {
	var names []string
	err := w.NeedRepo()
	if err == nil && staged {
		names, err = w.Repo.Staged(ctx)
	}
	if err != nil || since == "" {
		return checkout.FileScopes(names), err
	}
	base, err := w.Repo.Resolve(ctx, since)
	if errors.Is(err, git.ErrUnknownRef) {
		return nil, api.Invalid("--since", "%v", err).Run("git branch", "--all")
	} else if err != nil {
		return nil, err
	}
	changed, err := w.Repo.ChangedSince(ctx, base)
	return checkout.FileScopes(append(names, changed...)), err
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
		a.next("overlane claim show --claim " + string(r.Claims[0].ID))
	}
}
