package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/forge"
	"github.com/overlane/overlane/internal/server/forge/gitea"
	"github.com/overlane/overlane/internal/server/forge/github"
)

func webhooks() []forge.Webhook { return []forge.Webhook{github.Webhook(), gitea.Webhook()} }

type webhookInput struct {
	InProject
	RawBody []byte
	header  func(name string) string
}

// Resolve keeps the headers, whose names differ from forge to forge.
func (in *webhookInput) Resolve(ctx huma.Context) []error {
	in.header = ctx.Header
	return nil
}

// addWebhookRoutes serves them without a token, for which a signature stands in.
func (s *Server) addWebhookRoutes(routes http.Handler) {
	for _, hook := range webhooks() {
		pattern := "POST " + projectPath + "/webhooks/" + string(hook.Forge)
		s.mux.Handle(pattern, routes)
		route(s, pattern, "deliver-"+string(hook.Forge)+"-webhook", "Take a signed push or pull_request webhook",
			func(ctx context.Context, in *webhookInput) (api.WebhookResult, error) {
				delivery := hook.Read(in.header(hook.EventHeader), in.header(hook.SignatureHeader), in.RawBody)
				return s.Service.Merges.Deliver(ctx, in.Project, delivery)
			},
			func(op *huma.Operation) {
				op.MaxBodyBytes, op.Security = github.MaxPayloadBytes, []map[string][]string{{}}
				for _, name := range []string{hook.EventHeader, hook.SignatureHeader} {
					op.Parameters = append(op.Parameters,
						&huma.Param{Name: name, In: "header", Schema: &huma.Schema{Type: huma.TypeString}})
				}
			})
	}
}
