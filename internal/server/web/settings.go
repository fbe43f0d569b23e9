package web

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

const modulesPerPage = 20

type settingsPage struct {
	frame
	// Members is left empty for a caller who may not list tokens.
	Members []member
	Modules []api.Module
	Pager   pager
}

func showSettings(v *visit) error {
	at, err := v.snapshot()
	if err != nil {
		return err
	}
	page := settingsPage{frame: v.frame("Settings", "/settings", at.Now)}
	if v.MayAdminister() {
		list, err := v.Service.Accounts.Tokens(v.r.Context(), v.Access)
		if err != nil {
			return err
		}
		page.Members = membersOf(list.Tokens, at.Now)
	}
	codeMap, err := v.Service.Settings.Modules(v.r.Context(), v.Access)
	if err != nil {
		return err
	}
	f := v.queried("find")
	if stored, found := moduleCalled(codeMap, f.values.Get("edit")); found {
		fields := moduleFields(stored)
		fields.Set("editing", "1")
		v.edit("module", fields)
	}
	found := slices.DeleteFunc(codeMap.Modules, func(m api.Module) bool {
		return !strings.Contains(strings.ToLower(m.Name+" "+strings.Join(m.Aliases, " ")),
			strings.ToLower(f.Value("module")))
	})
	page.Pager = newPager(f.position("page"), modulesPerPage, len(found), func(query ...string) string {
		return v.Link("/settings", append(query, "module", f.Value("module"))...) + "#modules"
	})
	page.Modules = onPage(found, page.Pager)
	v.prefill("token", url.Values{"role": {string(api.RoleEditor)}})
	v.edit("module", url.Values{})
	return v.render("settings", page)
}

func exportProject(v *visit) error {
	export, err := v.Service.Settings.Export(v.r.Context(), v.Access)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/json")
	v.w.Header().Set("Content-Disposition", `attachment; filename="overlane-export.json"`)
	encoder := json.NewEncoder(v.w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(export) // An error means that the browser has gone.
	return nil
}

func erasePath(v *visit) error {
	f := v.posted("erase")
	var request api.EraseRequest
	switch err := f.literalPath(&request.Path); {
	case err != nil:
		return v.reject(f, err, showSettings)
	case request.Path == "":
		return v.reject(f, f.unreadable("path", "must not be empty"), showSettings)
	case f.Value("confirm") == "":
		return v.reject(f, f.unreadable("confirm", "tick this to go ahead"), showSettings)
	}
	released, err := v.Service.Claims.Erase(v.r.Context(), v.Access, request)
	switch {
	case err != nil:
		return v.reject(f, err, showSettings)
	case len(released.Claims) == 0:
		return v.finish("/settings", nothingErased)
	}
	return v.finish("/settings", pathErased)
}

func deleteProject(v *visit) error {
	f := v.posted("delete")
	if f.Value("name") != strings.TrimSpace(v.Project) {
		return v.reject(f, f.unreadable("name", "type %s to delete it", v.Project), showSettings)
	}
	if _, err := v.Service.Projects.DeleteProject(v.r.Context(), v.Access); err != nil {
		return err
	}
	return v.redirect(withQuery("/", url.Values{}, []string{noticeParameter, string(projectGone)}))
}
