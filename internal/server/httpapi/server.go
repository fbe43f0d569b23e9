// Package httpapi is Overlane's HTTP API: routes, bearer tokens, health, metrics and
// webhooks, in front of the service.
package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

// mostInFlight bounds the memory of requests under way, waiters included.
const mostInFlight = 16_384

// Options configure a Server.
type Options struct {
	Service *service.Service
	Info    api.ServerInfo
	Metrics *Metrics
	// WebOrigin, if set, returns where the web app is when that is not this server's address.
	WebOrigin func() (string, error)
	// Stop, if set, lets the owner stop the server through the API.
	Stop func()
}

// Server is an http.Handler for the API.
type Server struct {
	Options
	api      huma.API
	mux      *http.ServeMux
	inFlight atomic.Int64
}

// New builds the routes.
func New(options Options) *Server {
	// Describing the routes needs no running service.
	options.Service = cmp.Or(options.Service, &service.Service{})
	s := &Server{Options: options, mux: http.NewServeMux()}
	routes := http.NewServeMux()
	s.api = newAPI(routes)
	s.addClaimRoutes()
	s.addMergeRoutes()
	s.addQueueRoutes()
	s.addSettingsRoutes()
	s.addAccountRoutes()
	s.addWebhookRoutes(routes)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, api.Fail(api.CodeNotFound, "this server has no route %s %s", r.Method, r.URL.EscapedPath()))
	})

	s.mux.Handle("/v1/", s.Authenticated(routes))
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	s.mux.HandleFunc("GET /readyz", s.ready)
	if s.Metrics != nil {
		s.mux.Handle("GET /metrics", s.Metrics.handler(s.Service))
	}
	return s
}

// Handle adds a handler beside the API, such as the web app.
func (s *Server) Handle(pattern string, handler http.Handler) { s.mux.Handle(pattern, handler) }

// OpenAPI describes the routes.
func (s *Server) OpenAPI() *huma.OpenAPI { return s.api.OpenAPI() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer s.inFlight.Add(-1)
	if s.inFlight.Add(1) > mostInFlight {
		s.fail(w,
			api.Fail(api.CodeUnavailable, "the server already has %d requests under way; try again", mostInFlight))
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if err := s.Service.Ready(r.Context()); err != nil {
		s.fail(w, err)
		return
	}
	fmt.Fprintln(w, "ok")
}

// fail answers outside huma.
func (s *Server) fail(w http.ResponseWriter, err error) {
	failure := s.Service.Explain(err)
	maps.Copy(w.Header(), headersFor(failure))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(failure.GetStatus())
	_ = json.NewEncoder(w).Encode(failure) // An error means that the client has gone.
}

func headersFor(failure *api.Failure) http.Header {
	switch failure.Cause.Code {
	case api.CodeThrottled, api.CodeUnavailable:
		return http.Header{"Retry-After": {"1"}}
	case api.CodeUnauthenticated:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	default:
		return nil
	}
}
