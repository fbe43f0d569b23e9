package web

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/service"
)

// cookie describes the session's cookie. Browsers share cookies between the ports of a
// host, so the port is in its name. Lax lets a link from elsewhere arrive signed in.
func (v *visit) cookie() *http.Cookie {
	c := &http.Cookie{Name: "overlane_session", Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if port, err := strconv.Atoi(addressOf(v.r).Port()); err == nil {
		c.Name += "_" + strconv.Itoa(port)
	}
	outermost, _, _ := strings.Cut(v.r.Header.Get("X-Forwarded-Proto"), ",")
	if v.r.TLS != nil || strings.EqualFold(strings.TrimSpace(outermost), "https") {
		c.Name, c.Secure = "__Host-"+c.Name, true
	}
	return c
}

func (v *visit) sessionSecret() string {
	if c, err := v.r.Cookie(v.cookie().Name); err == nil {
		return c.Value
	}
	return ""
}

// enter gives the browser a session in place of any that it had.
func (v *visit) enter(session auth.Session, at string) error {
	if err := v.Service.Auth.SignOut(v.r.Context(), v.sessionSecret()); err != nil {
		return err
	}
	c := v.cookie()
	c.Value, c.Expires = session.Secret, session.Ends
	http.SetCookie(v.w, c)
	return v.redirect(at)
}

func signedIn(next handler) handler {
	return func(v *visit) error {
		caller, err := v.Service.Auth.Resume(v.r.Context(), v.sessionSecret())
		if err != nil {
			return err
		}
		list, err := v.Service.Projects.List(v.r.Context(), caller)
		if err != nil {
			return err
		}
		v.Caller, v.Projects = caller, list.Projects
		return next(v)
	}
}

// askToSignIn remembers a page, but not a change: that is never made unasked.
func (v *visit) askToSignIn() error {
	if v.r.Method == http.MethodPost {
		v.Access = service.Access{}
		v.Form("sign-in").problems[""] = "You are not signed in, so nothing was changed."
		return showSignIn(v)
	}
	// The change that led here may have ended the session, as deleting its project does. It is still confirmed.
	return v.redirect(withQuery("/sign-in", url.Values{}, []string{
		"next", returnAddress(v.Here()), noticeParameter, v.r.URL.Query().Get(noticeParameter),
	}))
}

// returnAddress keeps an address only if it is a project's page on this server.
func returnAddress(address string) string {
	if !strings.HasPrefix(address, "/projects/") || strings.Contains(address, `\`) {
		return ""
	}
	return address
}

func showSignIn(v *visit) error {
	return v.render("sign_in", struct {
		frame
		Next string
	}{frame{visit: v, Title: "Sign in"}, returnAddress(v.r.Form.Get("next"))})
}

func signIn(v *visit) error {
	f := v.posted("sign-in")
	var session auth.Session
	caller, err := v.Service.Auth.Authenticate(v.r.Context(), f.Value("token"), v.r.RemoteAddr)
	if err == nil {
		session, err = v.Service.Auth.SignIn(v.r.Context(), caller)
	}
	if err != nil {
		return v.refuseEntry("token", err)
	}
	if next := returnAddress(f.Value("next")); next != "" {
		return v.enter(session, next)
	}
	return v.enter(session, "/")
}

func redeemLink(v *visit) error {
	// Link checkers ask with HEAD, and must not spend the link.
	if v.r.Method == http.MethodHead {
		return nil
	}
	session, project, err := v.Service.Auth.RedeemLink(v.r.Context(), v.r.PathValue("code"))
	if err != nil {
		return v.refuseEntry("", err)
	}
	return v.enter(session, projectPath(project)+"/claims")
}

func (v *visit) refuseEntry(field string, err error) error {
	failure := v.Service.Explain(err)
	v.status = failure.GetStatus()
	v.Form("sign-in").problems[field] = failure.Cause.Message
	return showSignIn(v)
}

func signOut(v *visit) error {
	if err := v.Service.Auth.SignOut(v.r.Context(), v.sessionSecret()); err != nil {
		return err
	}
	c := v.cookie()
	c.MaxAge = -1
	http.SetCookie(v.w, c)
	return v.redirect("/sign-in")
}

func showProjects(v *visit) error {
	if len(v.Projects) == 1 && v.Notice() == "" {
		return v.redirect(projectPath(v.Projects[0].Name) + "/claims")
	}
	return v.render("projects", frame{visit: v, Title: "Projects"})
}
