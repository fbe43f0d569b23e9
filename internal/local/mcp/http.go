package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/text"
)

const (
	headerSession = "Mcp-Session-Id"
	// headerProject carries ?project= to the tools, which see only a request's headers.
	headerProject = "Overlane-Project"
)

// NewHandler serves MCP over streamable HTTP. It keeps no state, so any number of servers
// may share the load, and it calls routes, the HTTP API, with each caller's own token.
func NewHandler(routes http.Handler) http.Handler {
	s := newServer(transport{lacks: []string{"worktree"}, needs: []string{"claim", "secret"},
		open: inProcess{routes}.open})
	only := func(*http.Request) *sdk.Server { return s.Server }
	handler := sdk.NewStreamableHTTPHandler(only, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: api.MaxBodyBytes, PropagateRequestCancellation: true,
		// It would refuse a proxy on the same machine, and a page that rebinds a name has no token.
		DisableLocalhostProtection: true,
	})
	// The MCP specification has a server refuse a request from another site's page.
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Clients send this back, which tells apart the connections that name no agent.
		if r.Header.Get(headerSession) == "" {
			w.Header().Set(headerSession, randomName())
		}
		r = r.Clone(r.Context())
		r.Header.Set(headerProject, r.URL.Query().Get("project"))
		handler.ServeHTTP(w, r)
	}))
}

func randomName() string { return strings.ToLower(rand.Text()[:12]) }

// inProcess is an http.RoundTripper that calls a handler.
type inProcess struct{ routes http.Handler }

func (p inProcess) open(
	ctx context.Context, request *sdk.CallToolRequest, who caller,
) (*checkout.Workspace, []string, error) {
	header := request.Extra.Header
	_, token, _ := strings.Cut(header.Get("Authorization"), " ")
	// Authentication has already refused a name that does not decode.
	named, _ := url.PathUnescape(header.Get(api.HeaderAgent))
	named = cmp.Or(strings.TrimSpace(who.Agent), named)
	// Nothing tells such callers apart, and to take two for one would grant both. So each call is an agent.
	connection := "mcp-" + cmp.Or(header.Get(headerSession), randomName())
	var warnings []string
	if named == "" && header.Get(headerSession) == "" {
		warnings = []string{"this call named no agent, so it is one of its own; to stay that agent, give agent " +
			connection + " in every later call"}
	}
	c := client.Client{
		URL: "http://in-process", Transport: p, Token: strings.TrimSpace(token), AsAgent: true, RetryFor: time.Second,
		Agent: cmp.Or(named, connection), Project: checkout.ProjectName(header.Get(headerProject)),
	}
	if c.Project == "" {
		identity, err := c.WhoAmI(ctx)
		if err != nil {
			return nil, nil, err
		}
		if c.Project = identity.Project; c.Project == "" {
			return nil, nil, api.Invalid("project",
				"this token belongs to no single project; add ?project=NAME to the server's URL")
		}
	}
	return checkout.Remote(c), warnings, text.FirstInvalid(text.Name("project", c.Project), text.Name("agent", c.Agent))
}

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := &recorder{header: http.Header{}, status: http.StatusOK}
	p.routes.ServeHTTP(reply, r)
	return &http.Response{StatusCode: reply.status, Status: http.StatusText(reply.status), Header: reply.header,
		Body: io.NopCloser(&reply.Buffer)}, nil
}

type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
