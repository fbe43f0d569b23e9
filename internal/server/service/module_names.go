package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// moduleScopes resolves module names. With pathsGiven the caller has said what a name
// means, so one that is unknown or ambiguous adds nothing; otherwise it is refused.
func (s *core) moduleScopes(ctx context.Context, a Access, names []string, pathsGiven bool) ([]api.Scope, error) {
	if len(names) == 0 {
		return nil, nil
	}
	if len(names) > api.MaxScopes {
		return nil, api.Invalid("modules", "has %d names; the limit is %d", len(names), api.MaxScopes)
	}
	for _, name := range names {
		if err := text.Name("module", name); err != nil {
			return nil, err
		}
	}
	at, err := s.Snapshot(ctx, a, ToWrite)
	if err != nil {
		return nil, err
	}
	candidates, err := s.store.ModulesCalled(ctx, at.project, names)
	if err != nil {
		return nil, err
	}
	var scopes []api.Scope
	for _, name := range names {
		switch matches := modulesCalled(name, candidates); {
		case len(matches) == 1:
			scopes = append(scopes, matches[0].Scope...)
		case pathsGiven:
		case len(matches) > 1:
			return nil, api.Fail(api.CodeUnknownModule, "the module name %q is ambiguous; it could be %s", name,
				text.List(namesOf(matches), 8)).
				Run(api.DoAcquire, "--module", matches[0].Name)
		default:
			all, err := s.store.Modules(ctx, at.project)
			if err != nil {
				return nil, err
			}
			return nil, unknownModule(name, all)
		}
	}
	return scopes, nil
}

func modulesCalled(name string, modules []api.Module) []api.Module {
	if slot := slices.IndexFunc(modules, func(m api.Module) bool { return m.Name == name }); slot >= 0 {
		return modules[slot : slot+1]
	}
	return slices.DeleteFunc(slices.Clone(modules),
		func(m api.Module) bool { return !slices.Contains(m.Aliases, name) })
}

func unknownModule(name string, all []api.Module) error {
	if len(all) == 0 {
		return api.Fail(api.CodeUnknownModule,
			"unknown module %q: the code map is empty; build it, or give the module's paths with --paths", name).
			Run("overlane module index")
	}
	wanted, distances := strings.ToLower(name), map[string]int{}
	near := slices.DeleteFunc(all, func(m api.Module) bool {
		distance, begins := len(wanted), false
		for _, other := range append(m.Aliases, m.Name) {
			other = strings.ToLower(other)
			distance = min(distance, levenshtein.ComputeDistance(other, wanted))
			begins = begins || strings.HasPrefix(other, wanted)
		}
		distances[m.Name] = distance
		return !begins && (distance == len(wanted) || distance > max(1, min(len(wanted)/3, 3)))
	})
	slices.SortStableFunc(near, func(a, b api.Module) int { return cmp.Compare(distances[a.Name], distances[b.Name]) })
	hint := "give its paths with --paths"
	if len(near) > 0 {
		hint = "near names are " + text.List(namesOf(near), 5) + "; or " + hint
	}
	return api.Fail(api.CodeUnknownModule, "unknown module %q: %s", name, hint).Run("overlane module list")
}

func namesOf(modules []api.Module) []string {
	names := make([]string, len(modules))
	for i, m := range modules {
		names[i] = m.Name
	}
	return names
}
