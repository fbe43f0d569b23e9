package web

import (
	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

const (
	claimsPerPage = 50
	eventsOfClaim = 20
)

type claimsPage struct {
	frame
	Board service.Overview
	Pager pager
}

func showClaims(v *visit) error {
	f := v.queried("filter")
	filter := service.OverviewFilter{
		Person: f.Value("person"), Agent: f.Value("agent"), Task: f.Value("task"), State: api.State(f.Value("state")),
		Behind: api.ClaimID(f.Value("behind")), Page: f.position("page"), PageSize: claimsPerPage,
	}
	if err := v.blame(f, f.pathFilter(&filter.PathFilter)); err != nil {
		return err
	}
	board, err := v.Service.Claims.Overview(v.r.Context(), v.Access, filter)
	if err != nil {
		return err
	}
	return v.render("claims", claimsPage{
		frame: v.liveFrame("Claims", "/claims", board.Snapshot), Board: board,
		Pager: newPager(board.Page, claimsPerPage, board.Matching.Of(board.State), v.Here),
	})
}

func (v *visit) claimID() api.ClaimID { return api.ClaimID(v.r.PathValue("claim")) }

func showClaim(v *visit) error {
	at, err := v.snapshot()
	if err != nil {
		return err
	}
	result, err := v.Service.Claims.Wait(v.r.Context(), v.Access, v.claimID(), 0)
	if err != nil {
		return err
	}
	filter := api.ActivityFilter{Claim: v.claimID(), Limit: eventsOfClaim}
	log, err := v.Service.Log.Activity(v.r.Context(), v.Access, filter)
	if err != nil {
		return err
	}
	around := v.liveFrame(string(result.Claim.ID), "/claims", at)
	return v.render("claim", struct {
		frame
		Result api.ClaimResult
		Events []sentence
	}{around, result, sentencesOf(log.Events, around.Now)})
}

func confirmBreak(v *visit) error {
	at, err := v.snapshot()
	if err != nil {
		return err
	}
	preview, err := v.Service.Claims.PreviewBreak(v.r.Context(), v.Access, v.claimID())
	if err != nil {
		return err
	}
	return v.render("break", struct {
		frame
		Preview api.BreakPreview
	}{v.liveFrame("Break this claim?", "/claims", at), preview})
}

func breakClaim(v *visit) error {
	f := v.posted("break")
	request := api.BreakRequest{Reason: f.Value("reason")}
	if _, err := v.Service.Claims.Break(v.r.Context(), v.Access, v.claimID(), request); err != nil {
		return v.reject(f, err, confirmBreak)
	}
	return v.finish("/claims", claimBroken)
}
