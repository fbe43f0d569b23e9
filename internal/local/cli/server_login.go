package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/text"
)

// whoami is an identity with where it was asked.
type whoami struct {
	api.Identity
	Server string `json:"server"`
}

func (a serverCommands) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "login",
		Short: "Save a token for a team server",
		Long:  "Check a token and save it for a team server. The token is read from standard input, so\nthat it stays out of the shell's history and the process list.",
		Example: `  overlane login --server https://overlane.example.com
  overlane login --server https://overlane.example.com < token.txt`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("login takes no argument: name the server with --server, " +
					"and give the token on standard input")
			}
			return nil
		},
		RunE: a.anywhere(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			identity, err := a.login(ctx, w)
			return show(a.app, whoami{identity, w.Client.URL}, err, func(who whoami) {
				a.printIdentity(who)
				a.notice("commands use this server where --server, OVERLANE_SERVER or .overlane.toml names it")
			})
		}),
	}
}

// login reads a token, and saves it if the server takes it.
func (a serverCommands) login(ctx context.Context, w *checkout.Workspace) (identity api.Identity, err error) {
	if w.Local {
		return identity, api.Fail(api.CodeInvalid, "name the team server; the local one needs no login").
			Run(api.DoLogin, "--server", "URL")
	}
	if a.options.NamedServer() == "" {
		return identity, api.Fail(api.CodeUnauthenticated,
			"only this repository's .overlane.toml names %s; if you trust it with your token, name it yourself",
			w.Client.URL).Run(api.DoLogin)
	}
	if w.Client.Token, err = a.readToken(ctx, w.Client.URL); err != nil {
		return identity, err
	}
	if identity, err = w.Client.WhoAmI(ctx); err != nil {
		return identity, err
	}
	login := home.Login{Server: w.Client.URL, Project: identity.Project, Token: w.Client.Token}
	return identity, w.Home.SaveLogin(login)
}

func (a serverCommands) readToken(ctx context.Context, server string) (string, error) {
	// An error while reading leaves the token empty, which is refused below.
	read := func() string { data, _ := io.ReadAll(io.LimitReader(a.In, 4096)); return string(text.FromFile(data)) }
	if fd, typing := a.terminal(); typing {
		echoing, err := term.GetState(fd)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(fd, echoing); a.err.line("") }()
		fmt.Fprintf(a.Err, "Token for %s: ", text.Escape(server))
		read = func() string { data, _ := term.ReadPassword(fd); return string(data) }
	}
	token, err := interruptibly(ctx, read)
	if err != nil {
		return "", err
	}
	if token = strings.TrimSpace(token); token == "" {
		return "", api.Fail(api.CodeInvalid, "no token came on standard input").Run(api.DoLogin, "--help")
	}
	return token, text.Line("token", token, api.MaxLabelLength)
}

func (a serverCommands) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logout",
		Short:   "Forget the tokens saved for a team server",
		Example: `  overlane logout --server https://overlane.example.com`,
		Args:    cobra.NoArgs,
		RunE: a.anywhere(func(_ context.Context, w *checkout.Workspace, _ []string) error {
			if w.Local {
				return api.Fail(api.CodeInvalid, "name the team server; the local one has no login").
					Run("overlane logout", "--server", "URL")
			}
			err := w.Home.ForgetLogins(w.Client.URL)
			return show(a.app, map[string]string{"server": w.Client.URL}, err, func(map[string]string) {
				a.out.line("forgot the tokens for %s; they stay valid until revoked", w.Client.URL)
			})
		}),
	}
}

func (a serverCommands) whoamiCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "whoami",
		Short:   "Show the principal, role and agent that commands here act as",
		Example: `  overlane whoami`,
		Args:    cobra.NoArgs,
		RunE: a.anywhere(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			identity, err := w.Client.WhoAmI(ctx)
			identity.Project = cmp.Or(identity.Project, w.Client.Project)
			return show(a.app, whoami{identity, cmp.Or(a.serverURL, "local")}, err, a.printIdentity)
		}),
	}
}

func (a serverCommands) printIdentity(who whoami) {
	a.out.line("%s, %s, acting as %s", bold(who.Principal), who.Role, who.Kind)
	a.out.fields("agent", who.Agent, "project", cmp.Or(who.Project, "all"), "server", who.Server, "token",
		string(who.ID)+", "+tokenStatus(who.Token).text)
}
