package httpapi

import (
	"context"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

type createProjectInput struct{ Body api.ProjectRequest }

type revokeInput struct {
	InProject
	api.RevokeRequest
}

func (s *Server) addAccountRoutes() {
	route(s, "GET /v1/whoami", "whoami", "Show the caller",
		func(ctx context.Context, _ *struct{}) (api.Identity, error) {
			return s.Service.Auth.WhoAmI(ctx, callerOf(ctx))
		})
	route(s, "GET /v1/server", "show-server", "Describe the server",
		func(ctx context.Context, _ *struct{}) (api.ServerInfo, error) {
			_, err := s.Service.Auth.WhoAmI(ctx, callerOf(ctx))
			info := s.Info
			info.DiskFull = s.Service.DiskFull()
			return info, err
		})
	route(s, "POST /v1/server/stop", "stop-server", "Stop the local server", s.stop)
	route(s, "GET /v1/projects", "list-projects", "List the caller's projects",
		func(ctx context.Context, _ *struct{}) (api.ProjectList, error) {
			return s.Service.Projects.List(ctx, callerOf(ctx))
		})
	route(s, "POST /v1/projects", "create-project", "Create a project",
		func(ctx context.Context, in *createProjectInput) (api.Project, error) {
			return s.Service.Projects.CreateProject(ctx, callerOf(ctx), in.Body)
		})

	plain(s, "GET", "/tokens", "list-tokens", "List the project's tokens", s.Service.Accounts.Tokens)
	withBody(s, "POST", "/tokens", "create-token", "Create a token", s.Service.Accounts.CreateToken)
	route(s, "DELETE "+projectPath+"/tokens", "revoke-tokens", "Revoke a token, or all of a principal's",
		func(ctx context.Context, in *revokeInput) (api.TokenList, error) {
			return s.Service.Accounts.RevokeTokens(ctx, in.access(ctx), in.RevokeRequest)
		})
	plain(s, "POST", "/sign-in-links", "create-sign-in-link", "Make a one-time link to the web app", s.signInLink)
}

// stop does not ask the database about the local owner's token, so that a server whose
// database is stuck can still be stopped.
func (s *Server) stop(ctx context.Context, _ *struct{}) (api.ServerInfo, error) {
	if s.Stop != nil && callerOf(ctx).Project == "" {
		s.Stop()
		return s.Info, nil
	}
	if _, err := s.Service.Auth.WhoAmI(ctx, callerOf(ctx)); err != nil {
		return api.ServerInfo{}, err
	}
	return api.ServerInfo{}, api.Fail(api.CodeForbidden,
		"only the local server can be stopped through the API, by its owner")
}

func (s *Server) signInLink(ctx context.Context, a service.Access) (api.SignInLink, error) {
	link, err := s.Service.Accounts.CreateLink(ctx, a)
	var origin string
	if err == nil && s.WebOrigin != nil {
		origin, err = s.WebOrigin()
	}
	return api.SignInLink{URL: origin + "/sign-in/" + link.Secret, ExpiresAt: link.Ends}, err
}
