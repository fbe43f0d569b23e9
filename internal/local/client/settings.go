package client

import (
	"context"
	"net/http"

	"github.com/overlane/overlane/api"
)

// Policy shows the policy.
func (c Client) Policy(ctx context.Context) (api.Policy, error) {
	return get[api.Policy](ctx, c, "/policy")
}

// SetPolicy changes parts of the policy.
func (c Client) SetPolicy(ctx context.Context, change api.PolicyChange) (api.Policy, error) {
	return call[api.Policy](ctx, c, request{method: http.MethodPatch, path: c.inProject("/policy"), body: change})
}

// Rules lists the rules, and what they come to for a path.
func (c Client) Rules(ctx context.Context, f api.PathFilter) (api.RuleList, error) {
	return get[api.RuleList](ctx, c, "/rules", "path", f.Path, "path_kind", string(f.PathKind))
}

// SetRule makes or changes a rule.
func (c Client) SetRule(ctx context.Context, change api.RuleChange) (api.RuleList, error) {
	return post[api.RuleList](ctx, c, "/rules", change)
}

// RemoveRule removes the rule for a path.
func (c Client) RemoveRule(ctx context.Context, path string) (api.RuleList, error) {
	return call[api.RuleList](ctx, c,
		request{method: http.MethodDelete, path: c.inProject("/rules"), query: query("path", path), once: true})
}

// Modules returns the code map.
func (c Client) Modules(ctx context.Context) (api.ModuleList, error) {
	return get[api.ModuleList](ctx, c, "/modules")
}

// IndexModules replaces the indexed part of the code map.
func (c Client) IndexModules(ctx context.Context, found api.ModuleList) (api.ModuleList, error) {
	return call[api.ModuleList](ctx, c,
		request{method: http.MethodPut, path: c.inProject("/modules/index"), body: found,
			limit: api.MaxCodeMapBytes})
}

// SetModule names some paths.
func (c Client) SetModule(ctx context.Context, module api.Module) (api.ModuleList, error) {
	return post[api.ModuleList](ctx, c, "/modules", module)
}

// RemoveModule removes a module.
func (c Client) RemoveModule(ctx context.Context, name string) (api.ModuleList, error) {
	return call[api.ModuleList](ctx, c,
		request{method: http.MethodDelete, path: c.inProject("/modules"), query: query("name", name), once: true})
}

// Export returns the policy, rules and modules.
func (c Client) Export(ctx context.Context) (api.Export, error) {
	return get[api.Export](ctx, c, "/export")
}

// Import replaces the policy, rules and modules.
func (c Client) Import(ctx context.Context, e api.Export) (api.Export, error) {
	return call[api.Export](ctx, c, request{method: http.MethodPost, path: c.inProject("/import"), body: e,
		limit: api.MaxCodeMapBytes})
}

// Erase releases the claims on exactly one path.
func (c Client) Erase(ctx context.Context, path string) (api.ClaimList, error) {
	return post[api.ClaimList](ctx, c, "/erase", api.EraseRequest{Path: path})
}
