package mcp

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/local/workspace"
)

// ServeStdio serves one client until its input ends.
func ServeStdio(ctx context.Context, in io.Reader, out io.Writer, options workspace.Options) error {
	s := newServer(transport{lacks: []string{"agent"}, open: checkout(options).open})
	addTool(s, "check_conflicts", changes(false), checkConflicts,
		"Test-merge your committed branch with the base and every open branch. Changes no file.")
	addTool(s, "check_readiness", readOnly(), checkReadiness,
		"Say whether a branch is ready to merge, and if not, why. Call check_conflicts first.")
	return s.Run(ctx, drainingTransport{&sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosable{out}}})
}

type unclosable struct{ io.Writer }

func (unclosable) Close() error { return nil }

// checkout is where the server was started.
type checkout workspace.Options

// open acts as the agent that the caller's commands and hooks are.
func (c checkout) open(ctx context.Context, request *sdk.CallToolRequest, who caller) (*workspace.Workspace, error) {
	options := workspace.Options(c)
	from := origin(request)
	options.Tool = from.Tool
	if _, _, ok := workspace.Locate(from.Dir); from.Dir != "" && ok {
		options.Dir = from.Dir
	}
	// The hooks judge a file as the agent of the worktree that holds it, so that agent claims it.
	if root, _, ok := workspace.Locate(who.path); who.Worktree == "" && filepath.IsAbs(who.path) && ok {
		options.Dir = root
	} else if filepath.IsAbs(who.Worktree) {
		options.Dir = who.Worktree
	} else {
		options.Dir = filepath.Join(options.Dir, who.Worktree)
	}
	w, err := workspace.OpenAnywhere(ctx, options)
	if err != nil {
		return nil, err
	}
	if w.Repo != nil {
		// Paths start at the root, wherever in the worktree the agent's shell happens to be.
		w.Repo.Prefix = ""
	} else if who.Worktree != "" || w.Client.Project == "" {
		return nil, api.Invalid("worktree", "%v; give the directory of the checkout that you work in", w.NeedRepo())
	}
	return w, nil
}

// origin finds the conversation that a call comes from, and its directory if that is known.
func origin(request *sdk.CallToolRequest) workspace.Place {
	// Codex gives its MCP servers no variable, but names the thread in every call.
	if thread := metaText(request, "threadId"); thread != "" {
		return workspace.Place{Tool: workspace.Tool{Name: workspace.Codex, Conversation: thread}}
	}
	// Claude Code's variable goes stale at /clear, so its hook announces each call.
	if state, err := home.Find(); err == nil {
		if from, ok := workspace.Announced(state, metaText(request, "claudecode/toolUseId")); ok {
			return from
		}
	}
	return workspace.Place{Tool: cmp.Or(workspace.ToolFromEnvironment(), workspace.Tool{Name: workspace.OtherTool})}
}
