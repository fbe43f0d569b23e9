// Package checkout is what the CLI, the MCP server and the hooks share: which server,
// project and agent a directory stands for, and where the agent's secrets are.
package checkout

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/local/secrets"
	"github.com/overlane/overlane/internal/text"
)

// Options say where a workspace is. Server, Project and Agent override the environment.
type Options struct {
	// Dir defaults to the current directory.
	Dir                    string
	Server, Project, Agent string
	// Tool is the coding tool that the caller runs under; found from the environment if zero.
	Tool agenttool.Tool
	// Task is set by a supervisor that acts for a task. The agent is then the worktree's own, whatever is named.
	Task string
	// RetryFor is the client's.
	RetryFor time.Duration
	// Notify, if set, is told what is not part of any result, such as a server being started.
	Notify func(string)
}

// Workspace is one agent's view of one project.
type Workspace struct {
	// Repo is the checkout as it was when opened; nil outside one.
	Repo   *git.Repo
	Client client.Client
	Home   home.Dir
	// Local says that the server is the user's own.
	Local bool
	Keys  secrets.Keyring
	// Task is set under a supervisor, which alone says when that task's work is finished.
	Task string

	noRepo error
	// projects are the names that the project may have on the server, the better one first.
	projects []string
}

// Open finds the checkout, the server, the project and the agent. It sends nothing yet, unless the
// project may have either of two names.
func Open(ctx context.Context, options Options) (*Workspace, error) {
	w, err := OpenAnywhere(ctx, options)
	if err == nil && w.Client.Project == "" {
		return nil, api.Fail(api.CodeInvalid,
			"%v; run this in a checkout, or name the project with --project or OVERLANE_PROJECT", w.noRepo).
			Run("overlane project list")
	}
	return w, err
}

// OpenAnywhere is Open for commands that need no project.
func OpenAnywhere(ctx context.Context, options Options) (*Workspace, error) {
	w := &Workspace{}
	w.Repo, w.noRepo = git.Open(ctx, cmp.Or(options.Dir, "."))
	if w.noRepo != nil && !errors.Is(w.noRepo, git.ErrNotRepository) && !errors.Is(w.noRepo, git.ErrNotInstalled) {
		return nil, w.noRepo
	}
	file, err := readConfig(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	if w.Home, err = home.Find(); err != nil {
		return nil, err
	}
	tool := cmp.Or(options.Tool, agenttool.FromEnvironment())
	w.Task = cmp.Or(options.Task, SupervisedTask())
	w.Client = client.Client{AsAgent: tool.Name != "" || w.Task != "", RetryFor: options.RetryFor}
	w.projects, err = w.projectNames(cmp.Or(options.Project, Env("OVERLANE_PROJECT"), file.Project.value))
	if err != nil {
		return nil, err
	}
	w.Client.Project = w.projects[0]
	named := cmp.Or(options.Agent, Env("OVERLANE_AGENT"))
	if options.Task != "" {
		named = ""
	}
	if w.Client.Agent, err = w.agentName(named, tool); err != nil {
		return nil, err
	}
	w.Keys = secrets.Open(w.stateDir(), w.Client.Agent)
	if err := w.connect(options, file.Server.value); err != nil {
		return w, err
	}
	return w, w.chooseProject(ctx)
}

// Env ignores the spaces and line ends that come with a pasted value.
func Env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// SupervisedTask names the task for which a supervisor has started this process, or returns "".
func SupervisedTask() string { return Env("OVERLANE_TASK") }

// NamedServer returns the server that the user named, as opposed to a cloned file.
func (o Options) NamedServer() string { return cmp.Or(o.Server, Env("OVERLANE_SERVER")) }

func (w *Workspace) connect(options Options, fromFile string) (err error) {
	named := options.NamedServer()
	if named == "" && fromFile == "" {
		w.Local, w.Client.URL = true, home.LocalURL
		w.Client.Transport = w.Home.Local().Transport(func(notice string) {
			if options.Notify != nil {
				options.Notify(notice)
			}
		})
		return nil
	}
	if w.Client.URL, err = serverURL(cmp.Or(named, fromFile)); err != nil {
		return err
	}
	saved, err := w.Home.Token(w.Client.URL, w.projects...)
	w.Client.Token = cmp.Or(Env("OVERLANE_TOKEN"), saved)
	if named == "" && saved == "" && w.Client.Token != "" {
		return api.Fail(api.CodeUnauthenticated,
			"OVERLANE_TOKEN is not sent to %s, which only this repository's %s names; "+
				"if you trust it, set OVERLANE_SERVER too", w.Client.URL, configName).
			Run("export", "OVERLANE_SERVER="+w.Client.URL)
	}
	if err != nil {
		return err
	}
	return text.Line("token", w.Client.Token, api.MaxLabelLength)
}

// NeedRepo returns an error outside a checkout.
func (w *Workspace) NeedRepo() error {
	if w.Repo != nil {
		return nil
	}
	if errors.Is(w.noRepo, git.ErrNotInstalled) {
		return w.noRepo
	}
	return api.Fail(api.CodeInvalid, "%v; this command needs a checkout", w.noRepo)
}

// Unsupervised refuses what only a task's supervisor may do for it.
func (w *Workspace) Unsupervised(what string) error {
	if w.Task == "" {
		return nil
	}
	return api.Fail(api.CodeForbidden, "the task %s may not %s; finish it and stop, and overlane work does the rest",
		w.Task, what)
}

// Reopen looks at the checkout again, for a caller that lives longer than one command.
func (w *Workspace) Reopen(ctx context.Context) error {
	if w.Repo == nil {
		return nil
	}
	repo, err := git.Open(ctx, cmp.Or(w.Repo.Root, w.Repo.GitDir))
	if err == nil {
		repo.Prefix, w.Repo = w.Repo.Prefix, repo
	}
	return err
}

// Remote returns the workspace of a caller on another machine. It has no checkout and
// keeps no secrets, so the caller brings its own.
func Remote(c client.Client) *Workspace {
	return &Workspace{Client: c, noRepo: errors.New("the server has no checkout")}
}

// IsRemote reports whether Remote made the workspace.
func (w *Workspace) IsRemote() bool { return w.Keys.Dir() == "" }
