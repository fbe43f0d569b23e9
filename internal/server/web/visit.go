package web

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

// handler answers a visit, or returns what should be shown in place of its page.
type handler func(*visit) error

// visit is one request, with what the layout needs to know about it.
type visit struct {
	Options
	service.Access
	Projects []api.Project
	// Back, if set, is where the page that explains a failure leads.
	Back string

	w      http.ResponseWriter
	r      *http.Request
	status int
	forms  map[string]*form
}

func (o Options) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Options: o, w: w, r: r, status: http.StatusOK, forms: map[string]*form{}}
		v.answer(func(v *visit) error {
			if err := parseForm(r); err != nil {
				return err
			}
			return handle(v)
		})
	})
}

// answer runs a handler, and shows any failure in place of its page.
func (v *visit) answer(handle handler) {
	err := handle(v)
	if err != nil {
		err = v.explain(v.Service.Explain(err))
	}
	if err != nil {
		http.Error(v.w, err.Error(), http.StatusInternalServerError)
	}
}

func parseForm(r *http.Request) error {
	err := r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return api.Fail(api.CodeTooLarge, "a request may be at most %d MiB", api.MaxBodyBytes>>20)
	} else if err != nil {
		return api.Fail(api.CodeInvalid, "the request is malformed: %v", err)
	}
	return nil
}

// inProject admits only a project that exists, because the local server would create
// any other for a mere look.
func inProject(next handler) handler {
	return func(v *visit) error {
		name := v.r.PathValue("project")
		if !slices.ContainsFunc(v.Projects, func(p api.Project) bool { return p.Name == name }) {
			return api.Fail(api.CodeUnknownProject, "there is no project %q here, or your token is for another", name)
		}
		v.Project = name
		return next(v)
	}
}

// MayWrite, MayBreak and MayAdminister tell a template which controls to offer.
func (v *visit) MayWrite() bool      { return v.Can(service.ToWrite) }
func (v *visit) MayBreak() bool      { return v.Can(service.ToBreak) }
func (v *visit) MayAdminister() bool { return v.Can(service.ToAdminister) }

func projectPath(name string) string { return "/projects/" + url.PathEscape(name) }

// Link addresses a page of the project. The query is names and values in turn.
func (v *visit) Link(path string, query ...string) string {
	return withQuery(projectPath(v.Project)+path, url.Values{}, query)
}

// Here addresses this page with some of its query replaced; an empty value removes one.
func (v *visit) Here(query ...string) string {
	values := v.r.URL.Query()
	values.Del(noticeParameter)
	return withQuery(v.r.URL.EscapedPath(), values, query)
}

func withQuery(path string, values url.Values, query []string) string {
	for pair := range slices.Chunk(query, 2) {
		values.Set(pair[0], pair[1])
		if pair[1] == "" {
			values.Del(pair[0])
		}
	}
	return strings.TrimSuffix(path+"?"+values.Encode(), "?")
}

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// frame is what every page has around its own data.
type frame struct {
	*visit
	Title string
	// Section is the path of the tab that the page is under.
	Section string
	// Now is the database's time, in the browser's zone.
	Now time.Time
	// Changes, if set, is the address that answers when the page is due for a refresh.
	Changes string
}

func (v *visit) frame(title, section string, now time.Time) frame {
	return frame{visit: v, Title: title, Section: section, Now: now.In(v.zone())}
}

// render writes nothing unless the whole page could be made.
func (v *visit) render(name string, page any) error {
	var html bytes.Buffer
	if err := templates()[name].ExecuteTemplate(&html, "layout", page); err != nil {
		v.Log.Error("rendering a page", "page", name, "error", err)
		return api.Fail(api.CodeInternal, "the server failed; its log has the cause")
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = html.WriteTo(v.w) // An error means that the browser has gone.
	return nil
}

// explain shows a failure as a page of its own.
func (v *visit) explain(failure *api.Failure) error {
	title := "Something went wrong"
	switch v.status = failure.GetStatus(); v.status {
	case http.StatusUnauthorized:
		return v.askToSignIn()
	case http.StatusForbidden:
		title = "Not allowed"
	case http.StatusNotFound:
		title = "Not found"
	case http.StatusGone:
		title = "This claim has already ended"
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge:
		title = "Nothing was changed"
	}
	return v.tell(title, failure)
}

func (v *visit) tell(title string, failure *api.Failure) error {
	return v.render("problem", struct {
		frame
		Failure *api.Failure
	}{frame{visit: v, Title: title}, failure})
}
