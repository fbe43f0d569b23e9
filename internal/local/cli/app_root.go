package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
)

const rootHelp = `Overlane lets people, CI jobs and coding agents who share a git repository claim the
paths or lines that they will change, build on each other's work, and land it once it
passes. With no server named, it starts one of your own.

Exit codes:
  0  done, granted, clean, ready      4  not signed in, not allowed, not the holder
  1  could not do it                  5  refused, a conflict, or verify failed
  2  bad input                        6  not yet: queued, or not ready
  3  no such claim, or it has ended`

func (a *app) rootCommand() *cobra.Command {
	root := group(
		"overlane",
		"Claim what you will change, and land every branch without breaking the base",
		`  overlane claim acquire --lines src/app.py:120-160 --wait
  overlane claim sync
  overlane claim release --done
  overlane claim land --all --verify 'make test' --watch`,
	)
	root.Long = rootHelp
	root.SilenceErrors, root.SilenceUsage, root.DisableAutoGenTag = true, true, true
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkFlags(cmd); err != nil {
			return err
		}
		a.started = true
		return nil
	}

	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
	flags.StringVar(&a.options.Server, "server", "", "`URL` of a team server (or OVERLANE_SERVER)")
	flags.StringVar(&a.options.Project, "project", "", "project `name` (or OVERLANE_PROJECT; default: from origin)")
	flags.StringVar(&a.options.Agent, "agent", "",
		"act as the agent of this `name` (or OVERLANE_AGENT; default: one per worktree)")

	section := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
		}
		root.AddCommand(commands...)
	}
	claim, agent, settings, server := claimCommands{a}, agentCommands{a}, settingsCommands{a}, serverCommands{a}
	section("work", "Daily work:", a.claimCommand(), queueCommands{a}.queueCommand(), claim.statusCommand(),
		claim.activityCommand(), server.uiCommand())
	section("agents", "Coding agents:", agent.workCommand(), agent.setupCommand(), agent.mcpCommand(),
		agent.hookCommand())
	section("settings", "Project settings:",
		settings.policyCommand(), settings.ruleCommand(), settings.moduleCommand(), settings.projectCommand())
	section("servers", "Servers and access:", server.serveCommand(), server.serverCommand(), server.tokenCommand(),
		server.loginCommand(), server.logoutCommand(), server.whoamiCommand())
	version := server.versionCommand()
	root.AddCommand(server.doctorCommand(), version)
	// Cobra's own --version would read the build at every start, and ignore --json.
	asked := root.Flags().Bool("version", false, "show the build")
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *asked {
			return version.RunE(cmd, args)
		}
		return showHelp(cmd, args)
	}
	return root
}

func (a *app) claimCommand() *cobra.Command {
	claim, merge := claimCommands{a}, mergeCommands{a}
	return group(
		"claim",
		"Claim paths, and check, sync and land branches",
		`  overlane claim acquire --task task-12 --path apps/api/src/billing/
  overlane claim list
  overlane claim readiness`,
		claim.acquireCommand(),
		claim.listCommand(),
		claim.showCommand(),
		claim.waitCommand(),
		claim.checkCommand(),
		claim.renewCommand(),
		claim.releaseCommand(),
		claim.runCommand(),
		merge.syncCommand(),
		merge.conflictsCommand(),
		merge.readinessCommand(),
		merge.planCommand(),
		merge.landCommand(),
		merge.openCommand(),
		merge.pruneCommand(),
		claim.breakCommand(),
		claim.closeCommand(),
		claim.voidCommand(),
	)
}

// group makes a command that only holds others. Left to cobra, a misspelt subcommand
// would print help and succeed.
func group(name, short, example string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Example: example, SuggestionsMinimumDistance: 2,
		RunE: showHelp,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
			}
			return fmt.Errorf("unknown command %q", args[0])
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) error {
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		return api.Fail(api.CodeInvalid, "%s needs a command", cmd.CommandPath())
	}
	return cmd.Help()
}
