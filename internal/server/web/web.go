// Package web is the app in which people oversee a project: who holds what, which
// branches collide, what lands, the rules, the activity and the settings.
//
// Every page is rendered on the server and works without JavaScript. The service decides
// what a caller may do; a page only leaves out the controls that would be refused.
package web

import (
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Options configure the app.
type Options struct {
	Service *service.Service
	Log     *slog.Logger
	// Local answers only requests that are addressed to a loopback name.
	Local bool
}

// New returns the app, to be mounted at /.
func New(options Options) http.Handler {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /static/{file}", serveStatic)
	for pattern, handle := range routes() {
		mux.Handle(pattern, options.serve(handle))
	}
	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(options.serve(func(*visit) error {
		return api.Fail(api.CodeForbidden, "this request came from another site, so nothing was changed")
	}))
	return options.guard(sameOrigin.Handler(mux))
}

func routes() map[string]handler {
	var sent answers
	all := map[string]handler{
		"GET /sign-in":        showSignIn,
		"POST /sign-in":       signIn,
		"GET /sign-in/{code}": redeemLink,
		"POST /sign-out":      signOut,
		"GET /{$}":            signedIn(showProjects),
		"/": func(*visit) error {
			return api.Fail(api.CodeNotFound, "there is no page at this address")
		},
	}
	for pattern, handle := range map[string]handler{
		"GET ":                         func(v *visit) error { return v.redirect(v.Link("/claims")) },
		"GET /changes":                 awaitChange,
		"GET /claims":                  showClaims,
		"GET /claims/{claim}":          showClaim,
		"GET /claims/{claim}/break":    confirmBreak,
		"POST /claims/{claim}/break":   breakClaim,
		"GET /conflicts":               showConflicts,
		"GET /conflicts/pair":          showPair,
		"POST /conflicts/close":        closeBranch,
		"POST /conflicts/void":         voidCheck,
		"GET /landing":                 showLanding,
		"GET /landing/history":         showHistory,
		"POST /landing/hold":           steer(service.Queue.Hold, branchHeld, basePaused),
		"POST /landing/resume":         steer(service.Queue.Resume, branchResumed, baseResumed),
		"POST /landing/approve":        steer(service.Queue.Approve, branchApproved, ""),
		"POST /landing/bump":           steer(service.Queue.Bump, branchBumped, ""),
		"GET /branch":                  showBranch,
		"GET /runs/{run}":              showRun,
		"GET /runs/{run}/output":       downloadOutput,
		"GET /rules":                   showRules,
		"POST /rules/policy":           setPolicy,
		"POST /rules/set":              setRule,
		"POST /rules/remove":           removeRule,
		"GET /activity":                showActivity,
		"GET /settings":                showSettings,
		"GET /settings/export":         exportProject,
		"POST /settings/tokens":        createToken,
		"GET /settings/revoke":         confirmRevoke,
		"POST /settings/revoke":        revokeTokens,
		"POST /settings/module":        setModule,
		"POST /settings/module/remove": removeModule,
		"POST /settings/erase":         erasePath,
		"POST /settings/delete":        deleteProject,
	} {
		method, path, _ := strings.Cut(pattern, " ")
		all[method+" /projects/{project}"+path] = sent.once(signedIn(inProject(handle)))
	}
	return all
}

func (o Options) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		// A site that points its own name at 127.0.0.1 would otherwise count as this origin.
		host := strings.ToLower(addressOf(r).Hostname())
		if o.Local && !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host) {
			const refusal = "The local server answers only to 127.0.0.1, localhost and [::1]. Run: overlane ui"
			http.Error(w, refusal, http.StatusForbidden)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, api.MaxBodyBytes)
		next.ServeHTTP(w, r)
	})
}

func addressOf(r *http.Request) *url.URL { return &url.URL{Host: r.Host} }
