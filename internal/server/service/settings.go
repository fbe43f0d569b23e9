package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/text"
)

func (s Settings) settings(ctx context.Context, a Access) (policy.Settings, error) {
	return locked(ctx, s.core, a, needs{}, func(t *transaction) (policy.Settings, error) {
		return t.board.Settings(), nil
	})
}

// settingsEdit changes the settings, and returns what the activity log should say.
type settingsEdit func(*transaction, *policy.Settings) (string, error)

func (s Settings) configure(
	ctx context.Context, a Access, kind api.EventKind, edit settingsEdit,
) (policy.Settings, error) {
	return locked(ctx, s.core, a, administering, func(t *transaction) (policy.Settings, error) {
		settings := t.board.Settings()
		detail, err := edit(t, &settings)
		if err != nil {
			return settings, err
		}
		t.board.Log(kind, a.Actor(), detail, t.now)
		t.board.Configure(settings, t.now)
		return settings, t.tx.SaveSettings(t.ctx, settings)
	})
}

// Policy returns the project's policy.
func (s Settings) Policy(ctx context.Context, a Access) (api.Policy, error) {
	settings, err := s.settings(ctx, a)
	return settings.Policy, err
}

// SetPolicy changes the parts of the policy that the change names.
func (s Settings) SetPolicy(ctx context.Context, a Access, change api.PolicyChange) (api.Policy, error) {
	edit := func(_ *transaction, settings *policy.Settings) (string, error) {
		p, err := changePolicy(settings.Policy, change)
		settings.Policy = p
		return fmt.Sprintf("overlap %s, queue timeout %s, base %s, peers %s, approval %s",
			p.Overlap, p.QueueTimeout, cmp.Or(p.Base, "automatic"), cmp.Or(p.Peers, api.PeersAll),
			cmp.Or(p.Approval, api.ApprovalNone)), err
	}
	settings, err := s.configure(ctx, a, api.EventPolicy, edit)
	return settings.Policy, err
}

func changePolicy(p api.Policy, change api.PolicyChange) (api.Policy, error) {
	p, err := policy.Change(p, change)
	return p, text.FirstInvalid(err, checkBranch("base", p.Base))
}

// Rules returns the project's rules, and what they come to for a path if one is named.
func (s Settings) Rules(ctx context.Context, a Access, f api.PathFilter) (api.RuleList, error) {
	settings, err := s.settings(ctx, a)
	list := ruleList(settings.Rules)
	if err != nil || f.Path == "" {
		return list, err
	}
	path, err := readScope("path", []api.Scope{{Kind: cmp.Or(f.PathKind, api.ScopeDirectory), Pattern: f.Path}})
	if err == nil {
		list.Effective, list.Governing = settings.Rules.LimitsFor(path), settings.Rules.Governing(path)
	}
	return list, err
}

func ruleList(rules policy.Rules) api.RuleList {
	list := api.RuleList{Rules: rules.List(), Effective: rules.ProjectLimits(), Governing: []api.Rule{}}
	if len(list.Rules) > 0 && list.Rules[0].Path == "" {
		list.Governing = list.Rules[:1]
	}
	return list
}

// SetRule makes or changes a rule.
func (s Settings) SetRule(ctx context.Context, a Access, change api.RuleChange) (api.RuleList, error) {
	edit := func(_ *transaction, settings *policy.Settings) (detail string, err error) {
		settings.Rules, err = settings.Rules.Set(change)
		return fmt.Sprintf("set for %s: %s", policy.DescribePath(change.Path), policy.DescribeChange(change)), err
	}
	settings, err := s.configure(ctx, a, api.EventRule, edit)
	return ruleList(settings.Rules), err
}

// MoveRule is SetRule for a rule that had another path until now.
func (s Settings) MoveRule(ctx context.Context, a Access, from string, change api.RuleChange) (api.RuleList, error) {
	edit := func(_ *transaction, settings *policy.Settings) (detail string, err error) {
		settings.Rules, err = settings.Rules.Move(from, change)
		detail = fmt.Sprintf("moved from %s to %s: %s", policy.DescribePath(from), policy.DescribePath(change.Path),
			policy.DescribeChange(change))
		return strings.TrimSuffix(detail, ": "), err
	}
	settings, err := s.configure(ctx, a, api.EventRule, edit)
	return ruleList(settings.Rules), err
}

// RemoveRule removes the rule for a path.
func (s Settings) RemoveRule(ctx context.Context, a Access, path string) (api.RuleList, error) {
	edit := func(_ *transaction, settings *policy.Settings) (detail string, err error) {
		settings.Rules, err = settings.Rules.Remove(path)
		return "removed for " + policy.DescribePath(path), err
	}
	settings, err := s.configure(ctx, a, api.EventRule, edit)
	return ruleList(settings.Rules), err
}
