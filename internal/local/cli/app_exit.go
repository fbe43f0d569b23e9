package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
)

// exitCode is also an error: that of a command whose result has been printed and is not a success.
type exitCode int

const (
	exitOK          exitCode = 0
	exitFailed      exitCode = 1
	exitBadInput    exitCode = 2
	exitEnded       exitCode = 3
	exitDenied      exitCode = 4
	exitRefused     exitCode = 5
	exitNotYet      exitCode = 6
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

// style colours the word for an outcome that leads to this code.
func (c exitCode) style(word string) styled {
	switch c {
	case exitOK:
		return green(word)
	case exitNotYet:
		return yellow(word)
	default:
		return red(word)
	}
}

// worst picks among mixed results.
func worst(codes ...exitCode) exitCode {
	for _, code := range []exitCode{exitRefused, exitFailed, exitBadInput, exitDenied, exitEnded, exitNotYet} {
		if slices.Contains(codes, code) {
			return code
		}
	}
	return exitOK
}

// exitWith ends a command that has shown its result, unless showing it failed.
func exitWith(code exitCode, shown error) error {
	if shown != nil {
		return shown
	}
	return code
}

func exitFor(code api.Code) exitCode {
	switch code {
	case api.CodeInvalid,
		api.CodeTooLarge,
		api.CodeUnknownModule,
		api.CodeUnknownProject,
		api.CodeNotFound,
		api.CodeAlreadyExists:
		return exitBadInput
	case api.CodeUnknownClaim, api.CodeEnded:
		return exitEnded
	case api.CodeUnauthenticated, api.CodeForbidden, api.CodeNotHolder, api.CodeStaleFence:
		return exitDenied
	case api.CodeOverlap, api.CodeCap, api.CodeDeadlock, api.CodeTooLate:
		return exitRefused
	case api.CodeInterrupted:
		return exitInterrupted
	default:
		return exitFailed
	}
}

func exitForResult(result api.Result) exitCode {
	return map[api.Result]exitCode{api.ResultConflict: exitRefused, api.ResultFailed: exitFailed}[result]
}

// asFailure gives any error a code and, where there is one, the next command.
func (a *app) asFailure(ctx context.Context, err error) *api.Failure {
	failure, ok := errors.AsType[*api.Failure](err)
	switch {
	case !ok && ctx.Err() != nil:
		return api.Fail(api.CodeInterrupted, "interrupted")
	case !ok:
		failure = api.Fail(api.CodeFailed, "%v", err).Run(api.DoDoctor)
	}
	a.reword(failure)
	return failure
}

// finish is the one place where an error becomes output and an exit code.
func (a *app) finish(ctx context.Context, err error) exitCode {
	if code, shown := errors.AsType[exitCode](err); shown || err == nil {
		return code
	}
	failure := a.asFailure(ctx, err)
	code := exitFor(failure.Cause.Code)
	if a.json && writeJSON(a.Out, failure) == nil {
		return code
	}
	heading := red("error:")
	if code == exitRefused {
		heading = red("refused:")
	}
	a.err.paragraph(heading, failure.Cause.Message)
	if failure.Next != "" {
		a.err.line("%s %s", dim("next:"), failure.Next)
	}
	return code
}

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
