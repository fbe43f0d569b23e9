package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/overlane/overlane/api"
)

// WhoAmI returns the caller as the server sees it.
func (c Client) WhoAmI(ctx context.Context) (api.Identity, error) {
	return call[api.Identity](ctx, c, request{method: http.MethodGet, path: "/v1/whoami"})
}

// Server describes the server.
func (c Client) Server(ctx context.Context) (api.ServerInfo, error) {
	return call[api.ServerInfo](ctx, c, request{method: http.MethodGet, path: "/v1/server"})
}

// StopServer asks the local server to stop.
func (c Client) StopServer(ctx context.Context) (api.ServerInfo, error) {
	return call[api.ServerInfo](ctx, c, request{method: http.MethodPost, path: "/v1/server/stop", once: true})
}

// Projects lists the caller's projects.
func (c Client) Projects(ctx context.Context) (api.ProjectList, error) {
	return call[api.ProjectList](ctx, c, request{method: http.MethodGet, path: "/v1/projects"})
}

// CreateProject makes a project.
func (c Client) CreateProject(ctx context.Context, r api.ProjectRequest) (api.Project, error) {
	return call[api.Project](ctx, c, request{method: http.MethodPost, path: "/v1/projects", body: r, once: true})
}

// ShowProject describes the project.
func (c Client) ShowProject(ctx context.Context) (api.Project, error) {
	return get[api.Project](ctx, c, "")
}

// Connect sets the project's provider.
func (c Client) Connect(ctx context.Context, connection api.Connection) (api.Project, error) {
	return call[api.Project](ctx, c,
		request{method: http.MethodPut, path: c.inProject("/connection"), body: connection})
}

// DeleteProject removes the project.
func (c Client) DeleteProject(ctx context.Context) (api.Project, error) {
	return call[api.Project](ctx, c, request{method: http.MethodDelete, path: c.inProject(""), once: true})
}

// Tokens lists the project's tokens.
func (c Client) Tokens(ctx context.Context) (api.TokenList, error) {
	return get[api.TokenList](ctx, c, "/tokens")
}

// CreateToken makes a token.
func (c Client) CreateToken(ctx context.Context, r api.TokenRequest) (api.NewToken, error) {
	return call[api.NewToken](ctx, c,
		request{method: http.MethodPost, path: c.inProject("/tokens"), body: r, once: true})
}

// RevokeTokens revokes the token with an id, or all those of a principal.
func (c Client) RevokeTokens(ctx context.Context, r api.RevokeRequest) (api.TokenList, error) {
	return call[api.TokenList](ctx, c, request{
		method: http.MethodDelete, path: c.inProject("/tokens"),
		query: query("id", string(r.ID), "principal", r.Principal, "break_claims", strconv.FormatBool(r.BreakClaims)),
	})
}

// SignInLink makes a one-time link to the web app.
func (c Client) SignInLink(ctx context.Context) (api.SignInLink, error) {
	return post[api.SignInLink](ctx, c, "/sign-in-links", nil)
}
