package mcp

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/local/setup"
)

// ServeStdio serves one client until its input ends.
func ServeStdio(ctx context.Context, in io.Reader, out io.Writer, options checkout.Options) error {
	s := newServer(transport{lacks: []string{"agent"}, open: local(options).open})
	addTool(s, "check_conflicts", changes(false), checkConflicts,
		"Test-merge your committed branch with the base and every open branch. Changes no file.")
	addTool(s, "check_readiness", readOnly(), checkReadiness,
		"Say whether a branch is ready to merge, and if not, why. Call check_conflicts first.")
	addTool(s, "sync_branch", changes(true), syncBranch,
		"Rebase your committed branch onto its base and its hand-off. After a conflict: resolve, git add, call again.")
	addTool(s, "wait_landing", readOnly(), waitLanding,
		"Wait up to 50s for your finished branch to land. Says its state in the merge queue, and why.")
	addTool(s, "hold_branch", changes(false), holdBranch, "Keep your branch from landing, or resume it.")
	addTool(s, "read_run", readOnly(), readRun, "Read the output of the verify run that your branch failed.")
	return s.Run(ctx, drainingTransport{&sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosable{out}}})
}

type unclosable struct{ io.Writer }

func (unclosable) Close() error { return nil }

// local is where the server was started.
type local checkout.Options

// open acts as the agent that the caller's commands and hooks are.
func (c local) open(
	ctx context.Context, request *sdk.CallToolRequest, who caller,
) (*checkout.Workspace, []string, error) {
	options := checkout.Options(c)
	from, unannounced := originOf(request)
	options.Tool = from.Tool
	if _, _, ok := checkout.Locate(from.Dir); from.Dir != "" && ok {
		options.Dir = from.Dir
	}
	// The hooks judge a file as the agent of the worktree that holds it, so that agent claims it.
	if root, _, ok := checkout.Locate(who.path); who.Worktree == "" && filepath.IsAbs(who.path) && ok {
		options.Dir = root
	} else if filepath.IsAbs(who.Worktree) {
		options.Dir = who.Worktree
	} else {
		options.Dir = filepath.Join(options.Dir, who.Worktree)
	}
	w, err := checkout.OpenAnywhere(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	if w.Repo != nil {
		// Paths start at the root, wherever in the worktree the agent's shell happens to be.
		w.Repo.Prefix = ""
	} else if who.Worktree != "" || w.Client.Project == "" {
		return nil, nil, api.Invalid("worktree",
			"%v; give the directory of the checkout that you work in", w.NeedRepo())
	}
	var warnings []string
	if warning := claims.SharedName(w); warning != "" {
		warnings = append(warnings, warning)
	}
	if unannounced && w.Repo != nil && setup.HasHooks(w.Repo, from.Tool.Name) {
		warnings = append(warnings, "Overlane's hooks are installed but did not see this call, so nothing guards your "+
			"edits; claim each file yourself, and tell the user to "+agenttool.For(from.Tool.Name).Setup().Unheard)
	}
	return w, warnings, nil
}

// originOf finds the conversation that a call comes from, and its directory if that is known.
// unannounced says that the tool's hook would have told of the call, had it run.
func originOf(request *sdk.CallToolRequest) (_ checkout.Place, unannounced bool) {
	from := agenttool.Identify(request.Params.Meta)
	if state, err := home.Find(); err == nil {
		if announced, ok := checkout.Announced(state, from.Call); ok {
			return announced, false
		}
	}
	return checkout.Place{Tool: cmp.Or(from.Tool, agenttool.Tool{Name: agenttool.Other})}, from.Call != ""
}
