package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/hook"
	"github.com/overlane/overlane/internal/local/setup"
)

func strictnessFlags(cmd *cobra.Command, block, autoClaim, byLine *bool) {
	cmd.Flags().BoolVar(byLine, "by-line", false, "judge and claim the lines of each edit, in place of its whole file")
	cmd.Flags().BoolVar(block, "block", false,
		"refuse an edit inside another agent's claim, where the default is to warn")
	cmd.Flags().BoolVar(autoClaim, "auto-claim", false, "claim a file at its first edit")
}

func targetNames() []string { return asStrings(setup.Targets()) }

func (a agentCommands) hookCommand() *cobra.Command {
	var options hook.Options
	cmd := &cobra.Command{
		Use:   "hook " + strings.Join(targetNames(), "|"),
		Short: "Answer a coding tool's or git's hook",
		Long: `Answer a hook that overlane setup installed. A coding tool sends an event on standard
input and reads the reply from standard output; git runs it before a commit.

It exits 0 whatever goes wrong, so that the edit goes through, and says why. Only
hook git --block exits 5, to refuse a commit.`,
		Example: `  overlane hook claude --block --auto-claim < event.json
  overlane hook git --block`,
		ValidArgs: targetNames(),
		// Left to cobra, a wrong flag would exit 2, which blocks every edit.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			cmd.Flags().AddFlagSet(cmd.InheritedFlags())
			err := cmd.Flags().Parse(args)
			if err == nil {
				err = checkFlags(cmd)
			}
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			}
			name := cmd.Flags().Arg(0)
			if err == nil && (cmd.Flags().NArg() != 1 || !slices.Contains(cmd.ValidArgs, name)) {
				err = errors.New("name one hook: " + strings.Join(cmd.ValidArgs, ", "))
			}
			if err != nil {
				a.hookCannotRun(name, err)
				return nil
			}
			options.Workspace = a.options
			return a.runHook(cmd.Context(), name, options)
		},
	}
	strictnessFlags(cmd, &options.Block, &options.AutoClaim, &options.ByLine)
	return cmd
}

func (a agentCommands) runHook(ctx context.Context, name string, options hook.Options) error {
	// A panic exits 2 as well.
	defer func() {
		if fault := recover(); fault != nil {
			a.hookCannotRun(name, fmt.Errorf("internal error: %v", fault))
		}
	}()
	if tool := agenttool.For(agenttool.Name(name)); tool != nil {
		reply, log := hook.Answer(ctx, tool, a.In, options)
		a.hookSays(log...)
		_, _ = a.Out.Write(reply) // An error means that the tool has stopped listening.
		return nil
	}
	verdict := hook.Commit(ctx, options)
	shown := show(a.app, verdict, nil, func(v hook.Verdict) { a.hookSays(v.Notes...) })
	if verdict.Blocked {
		return exitRefused
	}
	return shown
}

func (a agentCommands) hookCannotRun(name string, err error) {
	a.hookSays(fmt.Sprintf("nothing is checked: %v; see overlane hook --help", err))
	if tool := agenttool.For(agenttool.Name(name)); tool != nil {
		_, _ = a.Out.Write(hook.Misconfigured(tool, err))
	}
}

// hookSays names the speaker, since these lines appear among another program's.
func (a agentCommands) hookSays(lines ...string) {
	for _, line := range lines {
		a.err.line("%s %s", yellow("overlane:"), line)
	}
}
