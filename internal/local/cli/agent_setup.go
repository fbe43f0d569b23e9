package cli

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/setup"
)

type setupResult struct {
	Changes      []setup.Change `json:"changes"`
	DryRun       bool           `json:"dry_run"`
	Notes        []string       `json:"notes"`
	Instructions string         `json:"instructions"`
	Warnings     []string       `json:"warnings"`
	Next         string         `json:"next"`
}

func (a agentCommands) setupCommand() *cobra.Command {
	var (
		options setup.Options
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use:   "setup " + strings.Join(targetNames(), "|") + "...",
		Short: "Install the MCP entry and the hooks in this checkout",
		Long: `Add Overlane's MCP server and hooks to a coding tool's configuration in this checkout, or
its check to git's pre-commit hook. All else in those files stays as it is. Running it
again changes only --block, --auto-claim and --by-line.`,
		Example: `  overlane setup claude git --block --auto-claim
  overlane setup codex --by-line --unattended
  overlane setup cursor --dry-run
  overlane setup codex --remove`,
		ValidArgs: targetNames(),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || cobra.OnlyValidArgs(cmd, args) != nil {
				return fmt.Errorf("name what to set up: %s", strings.Join(cmd.ValidArgs, ", "))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			repo, err := git.Open(cmd.Context(), ".")
			if err == nil && repo.Root == "" {
				err = git.ErrNotRepository
			}
			if err != nil {
				return api.Fail(api.CodeInvalid, "%v; run this in a checkout", err)
			}
			result, err := a.setUp(cmd.Context(), repo, slices.Compact(slices.Sorted(slices.Values(args))), options,
				dryRun)
			return show(a.app, result, err, func(r setupResult) { a.printSetup(r, repo.Root) })
		},
	}
	strictnessFlags(cmd, &options.Block, &options.AutoClaim, &options.ByLine)
	cmd.Flags().BoolVar(&options.Unattended, "unattended", false,
		"also permit the tool to call Overlane's MCP tools without asking")
	cmd.Flags().BoolVar(&options.Remove, "remove", false, "take out what setup added")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say which files would change, and change none")
	return cmd
}

func (a agentCommands) setUp(
	ctx context.Context, repo *git.Repo, names []string, options setup.Options, dryRun bool,
) (setupResult, error) {
	var all setup.Plan
	for _, name := range names {
		plan, err := setup.Prepare(ctx, repo, setup.Target(name), options)
		if err != nil {
			return setupResult{}, err
		}
		all.Changes, all.Notes = append(all.Changes, plan.Changes...), append(all.Notes, plan.Notes...)
	}
	result := setupResult{Changes: all.Changes, DryRun: dryRun, Notes: append([]string{}, all.Notes...),
		Warnings: []string{}}
	if !options.Remove {
		a.adviseOnSetup(ctx, repo, names, &result)
	}
	if dryRun {
		return result, nil
	}
	return result, all.Apply()
}

func (a agentCommands) adviseOnSetup(ctx context.Context, repo *git.Repo, names []string, result *setupResult) {
	if _, err := exec.LookPath("overlane"); err != nil {
		result.Warnings = append(result.Warnings,
			"overlane is not on PATH, where the hooks and the MCP entry look for it")
	}
	if a.options.Server+a.options.Project+a.options.Agent != "" {
		result.Warnings = append(result.Warnings,
			"--server, --project and --agent are not saved; the hooks read .overlane.toml and the environment")
	}
	if slices.Equal(names, []string{string(setup.Git)}) {
		return
	}
	result.Instructions = setup.Instructions
	result.Notes = append(result.Notes, "commit the tool's files, so that every worktree has them")
	// Another tool's unreadable file is for doctor to report.
	installed, _ := setup.Installed(ctx, repo)
	if !slices.Contains(installed, setup.Git) && !slices.Contains(names, string(setup.Git)) {
		result.Notes = append(result.Notes, "only the commit hook can refuse a file that is written through the shell")
		result.Next = "overlane setup git"
	}
}

func (a agentCommands) printSetup(r setupResult, root string) {
	var rows [][]styled
	for _, c := range r.Changes {
		action := green(string(c.Action))
		if c.Action == setup.Unchanged {
			action = dim(string(c.Action))
		} else if r.DryRun {
			action = yellow("would be " + string(c.Action))
		}
		rows = append(rows, []styled{action, plain(strings.TrimPrefix(c.Path, root+string(filepath.Separator)))})
	}
	a.out.table(nil, rows)
	for _, note := range r.Notes {
		a.out.line("%s %s", dim("note:"), note)
	}
	if r.Instructions != "" {
		a.out.line("")
		a.out.paragraph(bold("For AGENTS.md or CLAUDE.md:"), "add these lines\n"+r.Instructions)
		a.out.line("")
	}
	a.warn(r.Warnings)
	a.next(r.Next)
}
