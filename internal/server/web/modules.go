package web

import (
	"net/url"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

func moduleCalled(codeMap api.ModuleList, name string) (api.Module, bool) {
	slot := slices.IndexFunc(codeMap.Modules, func(m api.Module) bool { return m.Name == name })
	if slot < 0 {
		return api.Module{}, false
	}
	return codeMap.Modules[slot], true
}

func moduleFields(m api.Module) url.Values {
	lines := make([]string, len(m.Scope))
	for i, s := range m.Scope {
		lines[i] = text.Scope(s)
	}
	return url.Values{"name": {m.Name}, "scope": {strings.Join(lines, "\n")}}
}

func setModule(v *visit) error {
	f := v.posted("module")
	codeMap, err := v.Service.Settings.Modules(v.r.Context(), v.Access)
	if err != nil {
		return err
	}
	stored, found := moduleCalled(codeMap, f.Value("name"))
	module := api.Module{Name: f.Value("name"), Aliases: stored.Aliases}
	module.Scope, err = readScopes(f, stored.Scope)
	if err == nil && found {
		f.about("name", stored.Name)
		err = f.checkAgainst(moduleFields(stored))
	}
	// An indexed module that is saved as it was shown goes on following the index.
	if err == nil && (!found || !f.untouched()) {
		_, err = v.Service.Settings.SetModule(v.r.Context(), v.Access, module)
	}
	if err != nil {
		return v.reject(f, err, showSettings)
	}
	return v.finish("/settings", moduleSaved)
}

// readScopes keeps a stored path whose line was left as it was. With no checkout to look at, reading
// it again could change its meaning: Makefile would become a directory.
func readScopes(f *form, stored []api.Scope) (scopes []api.Scope, err error) {
	for line := range strings.Lines(f.Value("scope")) {
		shownAs := func(s api.Scope) bool { return strings.TrimSpace(text.Scope(s)) == strings.TrimSpace(line) }
		if slot := slices.IndexFunc(stored, shownAs); slot >= 0 {
			scopes = append(scopes, stored[slot])
			continue
		}
		for _, typed := range scope.SplitList(line) {
			read, _, err := scope.Reader{}.Path(typed)
			if err != nil {
				return nil, f.unreadable("scope", "%v", err)
			}
			scopes = append(scopes, read)
		}
	}
	if len(scopes) == 0 {
		return nil, f.unreadable("scope", "must name at least one path")
	}
	return scopes, nil
}

func removeModule(v *visit) error {
	if _, err := v.Service.Settings.RemoveModule(v.r.Context(), v.Access, v.r.PostForm.Get("name")); err != nil {
		return err
	}
	return v.finish("/settings", moduleRemoved)
}
