package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/text"
)

type callerKey struct{}

// Authenticated lets only requests with a known bearer token through to next.
func (s *Server) Authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.authenticate(r)
		if err != nil {
			s.fail(w, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	})
}

func (s *Server) authenticate(r *http.Request) (auth.Caller, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return auth.Caller{}, api.Fail(api.CodeUnauthenticated,
			"you are not signed in: the request has no bearer token").Run(api.DoLogin)
	}
	caller, err := s.Service.Auth.Authenticate(r.Context(), secret, r.RemoteAddr)
	if err != nil {
		return caller, blameShape(err, secret)
	}
	if caller.Kind == api.KindPerson && r.Header.Get(api.HeaderActsAs) == string(api.KindAgent) {
		caller.Kind = api.KindAgent
	}
	if caller.Agent, err = url.PathUnescape(cmp.Or(r.Header.Get(api.HeaderAgent), api.DefaultAgent)); err != nil {
		return caller, api.Invalid(api.HeaderAgent, "must be percent-encoded")
	}
	return caller, text.Name("agent", caller.Agent)
}

func callerOf(ctx context.Context) auth.Caller { return ctx.Value(callerKey{}).(auth.Caller) }
