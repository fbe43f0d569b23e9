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
	"github.com/overlane/overlane/internal/local/git"
)

type checkOptions struct {
	paths, lines []string
	staged       bool
	since        string
}

func (a claimCommands) checkCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Exit 5 if another agent holds any of these paths",
		Long: `Exit 5 if another agent holds any of these paths. With --lines, --staged and --since, a
claim on other lines of the same file does not count.`,
		Example: `  overlane claim check src/billing/invoice.go
  overlane claim check --staged
  overlane claim check --since origin/main`,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			if o.paths = append(args, o.paths...); len(o.paths)+len(o.lines) == 0 && !o.staged && o.since == "" {
				return api.Fail(api.CodeInvalid, "say what to check: paths, --lines, --staged or --since").
					Run("overlane claim check", "--help")
			}
			result, err := o.check(ctx, w)
			code := exitOK
			if len(result.Claims) > 0 {
				code = exitRefused
			}
			return exitWith(code, show(a.app, result, err, a.printCheck))
		}),
	}
	cmd.Flags().StringArrayVar(&o.paths, "path", nil, "a `path` to check, like an argument; repeatable")
	linesFlag(cmd, &o.lines)
	cmd.Flags().BoolVar(&o.staged, "staged", false, "check what the next commit would change")
	cmd.Flags().StringVar(&o.since, "since", "",
		"check all that changed since the branch left this `ref`, uncommitted work included")
	return cmd
}

// check asks about changed files whole, and compares lines only in those of which somebody holds lines.
func (o checkOptions) check(ctx context.Context, w *checkout.Workspace) (result api.CheckResult, err error) {
	typed, warnings, err := w.ReadScopesAndLines(ctx, o.paths, nil, o.lines)
	if err != nil {
		return result, err
	}
	changed, err := o.changes(ctx, w)
	if err != nil {
		return result, err
	}
	whole := checkout.FileScopes(slices.Concat(changed.staged, changed.sinceBase))
	if result, err = claims.Check(ctx, w, slices.Concat(whole, typed)); err != nil {
		return result, err
	}
	warnings = slices.Concat(result.Warnings, warnings)
	byLine := heldByLine(result.Claims)
	rest := slices.DeleteFunc(slices.Clone(whole), func(s api.Scope) bool { return byLine[s.Pattern] })
	if len(rest) < len(whole) {
		narrowed, err := changed.linesOf(ctx, w, byLine)
		if err != nil {
			return result, err
		}
		if result, err = claims.Check(ctx, w, slices.Concat(rest, narrowed, typed)); err != nil {
			return result, err
		}
	}
	result.Warnings = append([]string{}, warnings...)
	return result, nil
}

func heldByLine(held []api.Claim) map[string]bool {
	files := map[string]bool{}
	for _, c := range held {
		for _, s := range c.Scope {
			files[s.Pattern] = files[s.Pattern] || s.Lines != nil
		}
	}
	return files
}

// changedFiles is what --staged and --since found.
type changedFiles struct {
	staged, sinceBase []string
	base              api.Commit
}

func (o checkOptions) changes(ctx context.Context, w *checkout.Workspace) (changed changedFiles, err error) {
	if o.staged || o.since != "" {
		err = w.NeedRepo()
	}
	if err == nil && o.staged {
		changed.staged, err = w.Repo.Staged(ctx)
	}
	if err != nil || o.since == "" {
		return changed, err
	}
	if changed.base, err = w.Repo.Resolve(ctx, o.since); errors.Is(err, git.ErrUnknownRef) {
		return changed, api.Invalid("--since", "%v", err).Run("git branch", "--all")
	} else if err == nil {
		changed.sinceBase, err = w.Repo.ChangedSince(ctx, changed.base)
	}
	return changed, err
}

// linesOf returns the changed lines of some of the files.
func (c changedFiles) linesOf(ctx context.Context, w *checkout.Workspace, files map[string]bool) ([]api.Scope, error) {
	among := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !files[name] })
	}
	staged, err := claims.StagedScopes(ctx, w, among(c.staged))
	if err != nil {
		return nil, err
	}
	since, err := claims.SinceScopes(ctx, w, c.base, among(c.sinceBase))
	return append(staged, since...), err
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
