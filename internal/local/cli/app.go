package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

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

// show prints a result, as JSON or for a person, unless getting it failed.
func show[T any](a *app, result T, err error, forPerson func(T)) error {
	if err != nil {
		return err
	}
	if advised, ok := any(&result).(api.Advised); ok {
		a.reword(advised)
	}
	if !a.json {
		forPerson(result)
		return nil
	}
	return writeJSON(a.Out, result)
}

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(escapedJSON{w})
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (a *app) notice(message string) { a.err.line("%s %s", dim("note:"), message) }

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		a.err.line("%s %s", yellow("warning:"), warning)
	}
}

func (a *app) next(command string) {
	if command != "" {
		a.out.line("%s %s", dim("next:"), command)
	}
}

// reword makes the next command work where it is printed, by repeating the flags that say who asks whom.
func (a *app) reword(reply api.Advised) {
	next := reply.NextAction()
	if next == nil || !strings.HasPrefix(string(next.Verb), "overlane") || slices.Contains(next.Words, "--help") {
		return
	}
	action, server := *next, a.options.Server
	if action.Verb == api.DoLogin {
		server = a.serverURL
	}
	for _, flag := range [][]string{{"--server", server}, {"--project", a.options.Project}, {"--agent", a.options.Agent}} {
		if flag[1] != "" && !slices.Contains(action.Words, flag[0]) {
			action.Words = slices.Concat(action.Words, flag)
		}
	}
	reply.Advise(action)
}
