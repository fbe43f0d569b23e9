package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/text"
)

func (a serverCommands) tokenCommand() *cobra.Command {
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the project's tokens",
		Example: `  overlane token list`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			tokens, err := w.Client.Tokens(ctx)
			return show(a.app, tokens, err, a.printTokens)
		}),
	}
	return group("token", "Give people, agents and CI jobs access to a project",
		"  overlane token create --for alice --role editor", a.tokenCreateCommand(), list, a.tokenRevokeCommand())
}

func (a serverCommands) tokenCreateCommand() *cobra.Command {
	var request api.TokenRequest
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Create a token, shown once",
		Long:  "Create a token for this project. Only the token goes to standard output. Agent and ci\ntokens can never break a claim or change a setting, whatever their role.",
		Example: `  overlane token create --for alice --role owner
  overlane token create --for ci --kind ci --expires 90d`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			token, err := w.Client.CreateToken(ctx, request)
			return show(a.app, token, err, func(t api.NewToken) {
				a.notice(fmt.Sprintf("%s is for %s (%s, %s) in %s; it is shown only now",
					t.ID, t.Principal, t.Role, t.Kind, t.Project))
				a.out.line("%s", t.Secret)
			})
		}),
	}
	cmd.Flags().StringVar(&request.Principal, "for", "", "the principal's `name`")
	require(cmd, "for")
	choiceFlag(cmd, &request.Role, "role", "what it may do (default editor)", api.RoleOwner, api.RoleEditor,
		api.RoleViewer)
	choiceFlag(cmd, &request.Kind, "kind", "who uses it (default person)", api.KindPerson, api.KindAgent, api.KindCI)
	durationFlag(cmd, &request.ExpiresIn, "expires", "how long it lasts (default: until revoked)")
	return cmd
}

func (a serverCommands) tokenRevokeCommand() *cobra.Command {
	var request api.RevokeRequest
	cmd := &cobra.Command{
		Use:   "revoke [ID]",
		Short: "Revoke a token at once, on every server",
		Long: `Revoke a token at once, on every server. The claims that it has queued are withdrawn. Those that
it holds are listed, and stay until their leases end, unless --break-claims is given.`,
		Example: `  overlane token revoke tok_abc123
  overlane token revoke --for alice --break-claims`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			if (len(args) == 1) == (request.Principal != "") {
				return api.Fail(api.CodeInvalid, "name a token's id, or a principal with --for").
					Run("overlane token list")
			}
			request.ID = api.TokenID(cmp.Or(args...))
			revoked, err := w.Client.RevokeTokens(ctx, request)
			return show(a.app, revoked, err, func(r api.TokenList) { a.printRevocation(request, r) })
		}),
	}
	cmd.Flags().StringVar(&request.Principal, "for", "", "revoke every token of the principal of this `name`")
	cmd.Flags().BoolVar(&request.BreakClaims, "break-claims", false, "also break the claims that it holds")
	return cmd
}

func (a serverCommands) printRevocation(asked api.RevokeRequest, r api.TokenList) {
	a.printTokens(r)
	for _, c := range r.Claims {
		what := fmt.Sprintf("%s of %s on %s", c.ID, text.Holder(c.Holder, c.Task), text.Scopes(c.Scope, 3))
		if c.State == api.StateBroken {
			a.out.line("%s %s", red("broken"), what)
		} else {
			a.out.line("%s %s, ends %s", bold("still held"), what, text.Relative(c.ExpiresAt, time.Now()))
		}
	}
	if len(r.Claims) > 0 && !asked.BreakClaims {
		words := []string{string(asked.ID)}
		if asked.ID == "" {
			words = []string{"--for", asked.Principal}
		}
		a.next(api.Run("overlane token revoke", append(words, "--break-claims")...).String())
	}
}

func (a serverCommands) printTokens(list api.TokenList) {
	if len(list.Tokens) == 0 {
		a.out.line("no tokens")
	}
	var rows [][]styled
	for _, t := range list.Tokens {
		rows = append(rows, []styled{
			plain(string(t.ID)), plain(t.Principal), plain(string(t.Role)), plain(string(t.Kind)),
			plain(text.Relative(t.CreatedAt, time.Now())), tokenStatus(t),
		})
	}
	a.out.table([]string{"TOKEN", "FOR", "ROLE", "KIND", "CREATED", "STATUS"}, rows)
}

func tokenStatus(t api.Token) styled {
	switch now := time.Now(); {
	case t.RevokedAt != nil:
		return red("revoked " + text.Relative(*t.RevokedAt, now))
	case t.ExpiresAt == nil:
		return green("valid")
	case t.ExpiresAt.After(now):
		return green("expires " + text.Relative(*t.ExpiresAt, now))
	default:
		return red("expired " + text.Relative(*t.ExpiresAt, now))
	}
}
