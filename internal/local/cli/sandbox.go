package cli

import (
	"errors"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
)

// blameSandbox has a command that failed name the sandbox that kept it from the server or from .git, and
// the MCP tool that does its job. The tool runs the MCP server outside the sandbox.
func blameSandbox(cmd *cobra.Command, err error) error {
	caller := agenttool.Identify(nil)
	if caller.Sandbox == "" && caller.Name != "" && errors.Is(err, syscall.EROFS) {
		caller.Sandbox = "the sandbox of " + string(caller.Name)
	}
	_, shown := errors.AsType[exitCode](err)
	failure, known := errors.AsType[*api.Failure](err)
	if err == nil || caller.Sandbox == "" || shown || known && failure.Cause.Code != api.CodeUnavailable {
		return err
	}
	instead := "ask the user to run it"
	if tool := agenttool.MCPTool(api.Verb(cmd.CommandPath())); tool != "" {
		instead = "call Overlane's MCP tool " + tool + " instead"
	}
	code := api.CodeFailed
	if known {
		code = failure.Cause.Code
	}
	return api.Fail(code, "%s keeps this command from Overlane's server and from .git; %s (%v)", caller.Sandbox,
		instead, err)
}
