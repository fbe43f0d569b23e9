package claims

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
)

// Status says where this agent stands, and the one thing that it should do next.
func Status(ctx context.Context, w *checkout.Workspace) (api.Status, error) {
	status := api.Status{
		Agent: w.Client.Agent, Claims: []api.Claim{}, Waiting: []api.Claim{}, WaitsFor: []api.Overlap{},
		Handoff: []api.Handoff{}, Warnings: append(append([]string{}, Reminders(ctx, w)...), News(ctx, w)...),
	}
	mine, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	if err != nil {
		return status, err
	}
	var sync, wait api.Action
	for _, c := range mine.Claims {
		result, err := Show(ctx, w, c.ID)
		if err != nil {
			return status, err
		}
		status.Claims, status.Handoff = append(status.Claims, result.Claim), append(status.Handoff, result.Handoff...)
		if result.Claim.State == api.StateQueued {
			status.WaitsFor = append(status.WaitsFor, result.Overlaps...)
			wait = api.Action{Verb: api.DoWait, Claim: c.ID}
		} else if result.Action != nil && result.Action.Verb == api.DoSync {
			sync = *result.Action
		}
	}
	if status.Waiting, err = waitingOn(ctx, w, status.Claims); err != nil {
		return status, err
	}
	verdict, err := checks.Readiness(ctx, w, checks.ReadinessRequest{})
	if err != nil {
		status.Warnings = append(status.Warnings, "whether the branch is ready is unknown: "+err.Error())
	} else {
		status.Readiness, status.Warnings = &verdict, append(status.Warnings, verdict.Warnings...)
	}
	switch next := verdict.Action; {
	case sync.Verb != "" && (next == nil || next.Verb == api.DoConflicts) && !hasOwnEdits(ctx, w):
		status.Advise(sync)
	case next != nil:
		status.Advise(*next)
	default:
		status.Advise(wait)
	}
	return status, nil
}

// hasOwnEdits reports uncommitted work, which a sync would refuse.
func hasOwnEdits(ctx context.Context, w *checkout.Workspace) bool {
	dirty, err := w.Repo.Dirty(ctx)
	return err != nil || len(dirty) > 0
}

// waitingOn lists the queued claims that one of some claims is in the way of.
func waitingOn(ctx context.Context, w *checkout.Workspace, held []api.Claim) ([]api.Claim, error) {
	if len(held) == 0 {
		return []api.Claim{}, nil
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{})
	return slices.DeleteFunc(live.Claims, func(c api.Claim) bool {
		return !slices.ContainsFunc(held, func(mine api.Claim) bool { return slices.Contains(c.BlockedBy, mine.ID) })
	}), err
}
