package service

import (
	"cmp"
	"context"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// Modules returns the code map.
func (s Settings) Modules(ctx context.Context, a Access) (api.ModuleList, error) {
	at, err := s.Snapshot(ctx, a, ToRead)
	if err != nil {
		return api.ModuleList{}, err
	}
	modules, err := s.store.Modules(ctx, at.project)
	return api.ModuleList{Modules: modules}, err
}

// editModules changes the code map and returns all of it.
func (s Settings) editModules(
	ctx context.Context, a Access, detail string, edit func(*transaction) error,
) (api.ModuleList, error) {
	_, err := locked(ctx, s.core, a, writing, func(t *transaction) (struct{}, error) {
		err := edit(t)
		if err == nil {
			t.board.Log(api.EventModule, a.Actor(), detail, t.now)
		}
		return struct{}{}, err
	})
	if err != nil {
		return api.ModuleList{}, err
	}
	return s.Modules(ctx, a)
}

// IndexModules replaces the indexed part of the code map.
func (s Settings) IndexModules(ctx context.Context, a Access, found api.ModuleList) (api.ModuleList, error) {
	modules, err := readModules(found.Modules, api.ModuleDirectory)
	if err != nil {
		return api.ModuleList{}, err
	}
	return s.editModules(ctx, a, "indexed "+text.Count(len(modules), "module"), func(t *transaction) error {
		if err := t.tx.ClearModules(t.ctx, false); err != nil {
			return err
		}
		return t.tx.PutModules(t.ctx, modules)
	})
}

// SetModule names some paths. The entry wins over an indexed one and survives re-indexing.
func (s Settings) SetModule(ctx context.Context, a Access, module api.Module) (api.ModuleList, error) {
	module.Kind = api.ModuleSet
	module, err := readModule(module)
	if err != nil {
		return api.ModuleList{}, err
	}
	return s.editModules(ctx, a, "set "+module.Name+" to "+text.Scopes(module.Scope, 3), func(t *transaction) error {
		return t.tx.PutModules(t.ctx, []api.Module{module})
	})
}

// RemoveModule removes an entry. One that was set uncovers the indexed one of its name.
func (s Settings) RemoveModule(ctx context.Context, a Access, name string) (api.ModuleList, error) {
	if err := text.Name("name", name); err != nil {
		return api.ModuleList{}, err
	}
	return s.editModules(ctx, a, "removed "+name, func(t *transaction) error {
		removed, err := t.tx.RemoveModule(t.ctx, name)
		if err == nil && !removed {
			return api.Fail(api.CodeUnknownModule, "the code map has no module %q", name).Run("overlane module list")
		}
		return err
	})
}

func readModules(list []api.Module, defaultKind api.ModuleKind) ([]api.Module, error) {
	modules := make([]api.Module, len(list))
	seen := map[string]bool{}
	for i, m := range list {
		m.Kind = cmp.Or(m.Kind, defaultKind)
		m, err := readModule(m)
		if err == nil && seen[m.Name] {
			err = api.Invalid("name", "%q appears twice", m.Name)
		}
		if err != nil {
			return nil, within(err, "modules[%d]", i)
		}
		modules[i], seen[m.Name] = m, true
	}
	return modules, nil
}

func readModule(m api.Module) (api.Module, error) {
	covers, err := readScope("scope", m.Scope)
	err = text.FirstInvalid(text.Name("name", m.Name), err,
		text.OneOf("kind", m.Kind, api.ModuleSet, api.ModuleGo, api.ModuleNPM, api.ModuleCargo, api.ModulePython,
			api.ModuleMaven, api.ModuleGradle, api.ModuleDirectory))
	for _, alias := range m.Aliases {
		err = text.FirstInvalid(err, text.Line("aliases", alias, longestRef))
	}
	m.Scope, m.Aliases = covers.Scopes(), append([]string{}, m.Aliases...)
	return m, err
}
