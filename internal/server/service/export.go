package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/text"
)

// Export returns the project's policy, rules and modules.
func (s Settings) Export(ctx context.Context, a Access) (api.Export, error) {
	return locked(ctx, s.core, a, administering, func(t *transaction) (api.Export, error) {
		modules, err := t.tx.Modules(t.ctx, t.tx.Version.Project)
		return exportOf(t.board.Settings(), modules), err
	})
}

// Import replaces the project's policy, rules and modules, all or nothing.
func (s Settings) Import(ctx context.Context, a Access, e api.Export) (api.Export, error) {
	imported, modules, err := readExport(e)
	if err != nil {
		return api.Export{}, err
	}
	_, err = s.configure(ctx, a, api.EventProject, func(t *transaction, settings *policy.Settings) (string, error) {
		*settings = imported
		detail := fmt.Sprintf("imported a policy, %s and %s", text.Count(len(e.Rules), "rule"),
			text.Count(len(modules), "module"))
		if err := t.tx.ClearModules(t.ctx, true); err != nil {
			return "", err
		}
		return detail, t.tx.PutModules(t.ctx, modules)
	})
	return exportOf(imported, modules), err
}

func exportOf(s policy.Settings, modules []api.Module) api.Export {
	return api.Export{Format: api.ExportFormat, Policy: s.Policy, Rules: s.Rules.List(), Modules: modules}
}

func readExport(e api.Export) (settings policy.Settings, modules []api.Module, err error) {
	if e.Format != api.ExportFormat {
		return settings, nil, api.Invalid("format", "is %d; this version reads exports of format %d", e.Format,
			api.ExportFormat)
	}
	// An import replaces everything, so a missing list must not be taken for an empty one.
	if e.Rules == nil || e.Modules == nil {
		return settings, nil, api.Invalid("rules, modules", "both are required; write [] to remove them all")
	}
	change := api.PolicyChange{
		Overlap: e.Policy.Overlap, QueueTimeout: e.Policy.QueueTimeout, Base: &e.Policy.Base,
		Peers: e.Policy.Peers, Approval: e.Policy.Approval,
	}
	if settings.Policy, err = changePolicy(policy.Default(), change); err != nil {
		return settings, nil, within(err, "policy")
	}
	for i, rule := range e.Rules {
		if slices.ContainsFunc(e.Rules[:i], func(r api.Rule) bool { return r.Path == rule.Path }) {
			err = api.Invalid("path", "%q appears twice", rule.Path)
		} else {
			settings.Rules, err = settings.Rules.Set(api.RuleChange{Rule: rule})
		}
		if err != nil {
			return settings, nil, within(err, "rules[%d]", i)
		}
	}
	modules, err = readModules(e.Modules, api.ModuleSet)
	return settings, modules, err
}
