package web

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
	"github.com/overlane/overlane/internal/text"
)

const (
	claimsPerPage = 50
	// claimsStayFresh is how long the times on the Claims page may stand still.
	claimsStayFresh = 10 * time.Second
)

type claimsPage struct {
	frame
	Board service.Overview
	Pager pager
}

// QueueOn addresses the queue for a scope, or the whole queue where one path cannot name it.
func (p claimsPage) QueueOn(scopes []api.Scope) string {
	var path string
	if len(scopes) == 1 && scopes[0].Kind != api.ScopeGlob {
		path = text.Scope(scopes[0])
	}
	return p.Link("/claims", "state", string(api.StateQueued), "path", path)
}

func showClaims(v *visit) error {
	f := v.queried("filter")
	filter := service.OverviewFilter{
		Person: f.Value("person"), Task: f.Value("task"), State: api.State(f.Value("state")),
		Page: f.position("page"), PageSize: claimsPerPage,
	}
	if err := v.blame(f, f.path(&filter.PathFilter)); err != nil {
		return err
	}
	board, err := v.Service.Claims.Overview(v.r.Context(), v.Access, filter)
	if err != nil {
		return err
	}
	page := claimsPage{v.frame("Claims", "/claims", board.Now), board, newPager(board.Page, claimsPerPage, board.Matching.Of(board.State), v.Here)}
	if !f.Failed() {
		page.Changes = v.changesAfter(board.LastEvent, claimsStayFresh)
	}
	return v.render("claims", page)
}

func (v *visit) changesAfter(event int64, wait time.Duration) string {
	return v.Link("/changes", "after", strconv.FormatInt(event, 10), "wait", wait.String())
}

// awaitChange is the long poll that tells a live page when to fetch itself again.
func awaitChange(v *visit) error {
	f := v.queried("changes")
	var wait api.Duration
	if err := f.duration("wait", &wait); err != nil {
		return err
	}
	if err := v.Service.Log.AwaitChange(v.r.Context(), v.Access, int64(f.position("after")), time.Duration(wait)); err != nil {
		return err
	}
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (v *visit) claimID() api.ClaimID { return api.ClaimID(v.r.PathValue("claim")) }

func showClaim(v *visit) error {
	result, err := v.Service.Claims.Wait(v.r.Context(), v.Access, v.claimID(), 0)
	if err != nil {
		return err
	}
	log, logErr := v.Service.Log.Activity(v.r.Context(), v.Access, api.ActivityFilter{Claim: v.claimID(), Limit: 20})
	at, err := v.Service.Snapshot(v.r.Context(), v.Access, service.ToRead)
	if err = cmp.Or(logErr, err); err != nil {
		return err
	}
	return v.render("claim", struct {
		frame
		Result api.ClaimResult
		Events []api.Event
	}{v.frame(string(result.Claim.ID), "/claims", at.Now), result, newestFirst(log.Events)})
}

func confirmBreak(v *visit) error {
	preview, err := v.Service.Claims.PreviewBreak(v.r.Context(), v.Access, v.claimID())
	if err != nil {
		return err
	}
	at, err := v.Service.Snapshot(v.r.Context(), v.Access, service.ToBreak)
	if err != nil {
		return err
	}
	return v.render("break", struct {
		frame
		Preview api.BreakPreview
	}{v.frame("Break this claim?", "/claims", at.Now), preview})
}

func breakClaim(v *visit) error {
	f := v.posted("break")
	if _, err := v.Service.Claims.Break(v.r.Context(), v.Access, v.claimID(), api.BreakRequest{Reason: f.Value("reason")}); err != nil {
		return v.reject(f, err, confirmBreak)
	}
	return v.finish("/claims", claimBroken)
}
