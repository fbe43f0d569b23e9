package cli

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/home"
)

// Environment is what the command takes from its process.
type Environment struct {
	In       io.Reader
	Out, Err io.Writer
	// Serve runs a server. It is passed in because the client side never imports the server side.
	Serve func(context.Context, home.ServeOptions) error
}

type app struct {
	Environment
	out, err *printer

	json    bool
	options checkout.Options
	// started says that the flags were accepted, so an error is no longer one of usage.
	started bool
	// serverURL is the team server in use, if any.
	serverURL string
}

// The commands are grouped by their job. Each group has the app's streams and options.
type (
	claimCommands    struct{ *app }
	mergeCommands    struct{ *app }
	queueCommands    struct{ *app }
	agentCommands    struct{ *app }
	settingsCommands struct{ *app }
	serverCommands   struct{ *app }
)

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, args []string, env Environment) int {
	a := newApp(env)
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if a.started {
		err = blameSandbox(cmd, err)
	} else if err != nil {
		// Parsing may have stopped before it reached --json.
		own := args[:slices.Index(append(slices.Clip(args), "--"), "--")]
		a.json = slices.Contains(own, "--json") || slices.Contains(own, "--json=true")
		err = api.Fail(api.CodeInvalid, "%v", err)
	}
	if failure, ok := errors.AsType[*api.Failure](err); ok && failure.Next == "" &&
		exitFor(failure.Cause.Code) == exitBadInput {
		failure.Advise(api.Run(api.Verb(cmd.CommandPath()), "--help"))
	}
	return int(a.finish(ctx, err))
}

// Commands returns the command tree, for generating its reference and manual pages.
func Commands() *cobra.Command { return newApp(Environment{}).rootCommand() }

func newApp(env Environment) *app {
	a := &app{Environment: env, out: newPrinter(env.Out), err: newPrinter(env.Err)}
	a.options.Notify = a.notice
	return a
}

// inProject adapts a command that needs a project to cobra.
func (a *app) inProject(
	run func(context.Context, *checkout.Workspace, []string) error,
) func(*cobra.Command, []string) error {
	return a.opening(checkout.Open, run)
}

// anywhere adapts a command that needs only a server.
func (a *app) anywhere(
	run func(context.Context, *checkout.Workspace, []string) error,
) func(*cobra.Command, []string) error {
	return a.opening(checkout.OpenAnywhere, run)
}

func (a *app) opening(
	open func(context.Context, checkout.Options) (*checkout.Workspace, error),
	run func(context.Context, *checkout.Workspace, []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		w, err := open(cmd.Context(), a.options)
		if err != nil {
			return err
		}
		if !w.Local {
			a.serverURL = w.Client.URL
		}
		return run(cmd.Context(), w, args)
	}
}
