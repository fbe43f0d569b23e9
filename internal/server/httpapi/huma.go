package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/forge/github"
	"github.com/overlane/overlane/internal/server/service"
	"github.com/overlane/overlane/internal/text"
)

const projectPath = "/v1/projects/{project}"

// huma is configured through its package's variables.
var configureHuma = sync.OnceFunc(func() {
	huma.DefaultArrayNullable = false
	huma.NewError = badRequest
})

func newAPI(mux *http.ServeMux) huma.API {
	configureHuma()
	config := huma.DefaultConfig("Overlane", "1")
	config.Info.Description = "Claims, queues and merge evidence for those who share a git repository. " +
		"Send the agent's name, percent-encoded, in the " + api.HeaderAgent + " header."
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	// Replies gain keys over time, so their schemas are open; requests are closed by DecodeJSON.
	config.AllowAdditionalPropertiesByDefault = true
	config.Formats = map[string]huma.Format{"application/json": {
		Marshal:   func(w io.Writer, v any) error { return json.NewEncoder(w).Encode(v) },
		Unmarshal: text.DecodeJSON,
	}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	return humago.New(mux, config)
}

// badRequest words huma's own refusals as the API's. It leaves out the offending value,
// which may hold a secret.
func badRequest(status int, message string, causes ...error) huma.StatusError {
	switch {
	case status == http.StatusRequestEntityTooLarge:
		return api.Fail(api.CodeTooLarge,
			"the request body is too large; the limit is %d MiB, %d for a code map and %d for a webhook",
			api.MaxBodyBytes>>20, api.MaxCodeMapBytes>>20, github.MaxPayloadBytes>>20)
	case status >= http.StatusInternalServerError:
		return api.Fail(api.CodeInternal, "%s", message)
	}
	if detail, ok := errors.AsType[*huma.ErrorDetail](errors.Join(causes...)); ok {
		if _, field, _ := strings.Cut(detail.Location, "."); field != "" {
			return api.Invalid(field, "%s", detail.Message)
		}
		message = detail.Message
	}
	return api.Fail(api.CodeInvalid, "%s", message)
}

// durationParam is a struct because huma reads a parameter of any integer type as a number.
type durationParam struct{ value api.Duration }

func (p *durationParam) UnmarshalText(input []byte) (err error) {
	p.value, err = api.ParseDuration(string(input))
	return err
}

type reply[T any] struct{ Body T }

// route adds an operation. The service validates every body, since the web app and MCP
// reach it too, so huma only decodes.
func route[In, Out any](
	s *Server, methodAndPath, id, summary string,
	handle func(context.Context, *In) (Out, error), adjust ...func(*huma.Operation),
) {
	method, path, _ := strings.Cut(methodAndPath, " ")
	op := huma.Operation{
		Method: method, Path: path, OperationID: id, Summary: summary,
		MaxBodyBytes: api.MaxBodyBytes, BodyReadTimeout: 30 * time.Second, SkipValidateBody: true,
	}
	for _, change := range adjust {
		change(&op)
	}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			failure := s.Service.Explain(err)
			return nil, huma.ErrorWithHeaders(failure, headersFor(failure))
		}
		return &reply[Out]{out}, nil
	})
}

// InProject is the input of every route under a project. huma reads only exported embedded types.
type InProject struct {
	Project string `path:"project" doc:"The project's name, with / written as %2F."`
}

func (in InProject) access(ctx context.Context) service.Access {
	return service.Access{Caller: callerOf(ctx), Project: in.Project}
}

// plain adds a route under a project that takes nothing else.
func plain[Out any](
	s *Server, method, path, id, summary string, handle func(context.Context, service.Access) (Out, error),
) {
	route(s, method+" "+projectPath+path, id, summary, func(ctx context.Context, in *InProject) (Out, error) {
		return handle(ctx, in.access(ctx))
	})
}

// withBody adds a route under a project that takes a body.
func withBody[Body, Out any](
	s *Server, method, path, id, summary string,
	handle func(context.Context, service.Access, Body) (Out, error), adjust ...func(*huma.Operation),
) {
	route(s, method+" "+projectPath+path, id, summary, func(ctx context.Context, in *struct {
		InProject
		Body Body
	},
	) (Out, error) {
		return handle(ctx, in.access(ctx), in.Body)
	}, adjust...)
}

// largeBody is for the routes whose bodies list a repository's modules, files or commits.
func largeBody(op *huma.Operation) { op.MaxBodyBytes = api.MaxCodeMapBytes }
