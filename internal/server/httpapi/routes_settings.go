package httpapi

import (
	"context"

	"github.com/overlane/overlane/api"
)

type listRulesInput struct {
	InProject
	api.PathFilter
}

type removeRuleInput struct {
	InProject
	Path string `query:"path" doc:"Empty for the whole project's rule."`
}

type removeModuleInput struct {
	InProject
	Name string `query:"name" required:"true"`
}

func (s *Server) addSettingsRoutes() {
	plain(s, "GET", "/policy", "show-policy", "Show the policy", s.Service.Settings.Policy)
	withBody(s, "PATCH", "/policy", "set-policy", "Change parts of the policy", s.Service.Settings.SetPolicy)

	route(s, "GET "+projectPath+"/rules", "list-rules", "List the rules, and what they come to for a path",
		func(ctx context.Context, in *listRulesInput) (api.RuleList, error) {
			return s.Service.Settings.Rules(ctx, in.access(ctx), in.PathFilter)
		})
	withBody(s, "POST", "/rules", "set-rule", "Make or change a rule", s.Service.Settings.SetRule)
	route(s, "DELETE "+projectPath+"/rules", "remove-rule", "Remove a rule",
		func(ctx context.Context, in *removeRuleInput) (api.RuleList, error) {
			return s.Service.Settings.RemoveRule(ctx, in.access(ctx), in.Path)
		})

	plain(s, "GET", "/modules", "list-modules", "Show the code map", s.Service.Settings.Modules)
	withBody(s, "PUT", "/modules/index", "index-modules", "Replace the indexed part of the code map",
		s.Service.Settings.IndexModules, largeBody)
	withBody(s, "POST", "/modules", "set-module", "Name some paths", s.Service.Settings.SetModule)
	route(s, "DELETE "+projectPath+"/modules", "remove-module", "Remove a module",
		func(ctx context.Context, in *removeModuleInput) (api.ModuleList, error) {
			return s.Service.Settings.RemoveModule(ctx, in.access(ctx), in.Name)
		})

	plain(s, "GET", "", "show-project", "Show a project", s.Service.Projects.Project)
	plain(s, "DELETE", "", "delete-project", "Delete a project with all its claims, tokens and history",
		s.Service.Projects.DeleteProject)
	withBody(s, "PUT", "/connection", "connect-project", "Set the provider and the webhook secret",
		s.Service.Projects.Connect)
	plain(s, "GET", "/export", "export-project", "Export the policy, rules and modules", s.Service.Settings.Export)
	withBody(s, "POST", "/import", "import-project", "Replace the policy, rules and modules",
		s.Service.Settings.Import, largeBody)
	withBody(s, "POST", "/erase", "erase-path", "Release the claims on exactly one path", s.Service.Claims.Erase)
}
