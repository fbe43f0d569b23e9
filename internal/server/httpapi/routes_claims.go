package httpapi

import (
	"context"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

// OnClaim is the input of every route under a claim.
type OnClaim struct {
	InProject
	Claim api.ClaimID `path:"claim"`
}

type listClaimsInput struct {
	InProject
	api.ClaimFilter
}

type showClaimInput struct {
	OnClaim
	Wait durationParam `query:"wait" doc:"If the claim is queued, wait this long, at most 50s, for it to leave the queue."`
}

type changeClaimInput[Body any] struct {
	OnClaim
	Body Body
}

type activityInput struct {
	InProject
	api.ActivityFilter
	Since durationParam `query:"since" doc:"Only events this recent."`
	Wait  durationParam `query:"wait" doc:"With after: wait this long, at most 50s, for a new event."`
}

func changeClaim[Body any](
	s *Server, verb, summary string,
	handle func(context.Context, service.Access, api.ClaimID, Body) (api.ClaimResult, error),
) {
	route(s, "POST "+projectPath+"/claims/{claim}/"+verb, verb+"-claim", summary,
		func(ctx context.Context, in *changeClaimInput[Body]) (api.ClaimResult, error) {
			return handle(ctx, in.access(ctx), in.Claim, in.Body)
		})
}

func (s *Server) addClaimRoutes() {
	withBody(s, "POST", "/claims", "acquire-claim", "Ask for a claim; it is granted, queued or refused",
		s.Service.Claims.Acquire)
	withBody(s, "POST", "/claims/check", "check-paths", "Ask who holds some paths", s.Service.Claims.Check)
	route(s, "GET "+projectPath+"/claims", "list-claims", "List claims in arrival order",
		func(ctx context.Context, in *listClaimsInput) (api.ClaimList, error) {
			return s.Service.Claims.List(ctx, in.access(ctx), in.ClaimFilter)
		})
	route(s, "GET "+projectPath+"/claims/{claim}", "show-claim", "Show a claim, or wait for its grant",
		func(ctx context.Context, in *showClaimInput) (api.ClaimResult, error) {
			return s.Service.Claims.Wait(ctx, in.access(ctx), in.Claim, time.Duration(in.Wait.value))
		})
	changeClaim(s, "renew", "Restart a claim's lease", s.Service.Claims.Renew)
	changeClaim(s, "release", "End a claim as its holder", s.Service.Claims.Release)
	changeClaim(s, "widen", "Add to an active claim's scope", s.Service.Claims.Widen)
	changeClaim(s, "break", "End somebody else's claim", s.Service.Claims.Break)
	route(s, "GET "+projectPath+"/claims/{claim}/break", "preview-break", "Say what breaking a claim would do",
		func(ctx context.Context, in *OnClaim) (api.BreakPreview, error) {
			return s.Service.Claims.PreviewBreak(ctx, in.access(ctx), in.Claim)
		})
	route(s, "GET "+projectPath+"/activity", "list-activity", "Read or follow the activity log",
		func(ctx context.Context, in *activityInput) (api.Activity, error) {
			in.ActivityFilter.Since, in.ActivityFilter.Wait = in.Since.value, in.Wait.value
			return s.Service.Log.Activity(ctx, in.access(ctx), in.ActivityFilter)
		})
}
