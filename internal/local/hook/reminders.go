package hook

import (
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/text"
)

const mostClaimsListed = 10

// aboutClaims renews, and tells of lost leases and new grants.
func (r run) aboutClaims(ctx context.Context, w *checkout.Workspace) ([]string, error) {
	checked, err := claims.Check(ctx, w, nil)
	if err != nil {
		return nil, err
	}
	notes, err := claims.KeepAlive(ctx, w)
	v := Verdict{Notes: append(checked.Warnings, notes...)}
	// A supervisor looks after the claims of an agent that stops.
	if err == nil && (r.event.Kind == agenttool.Resuming || r.event.Kind == agenttool.Stopping && w.Task == "") {
		err = r.remind(ctx, w, &v)
	}
	if r.event.Kind == agenttool.Stopping {
		// Whatever is said here keeps the agent from stopping, so it is said once.
		return slices.DeleteFunc(v.Notes, r.conversation.Told), err
	}
	return v.Notes, err
}

// remind lists the claims of an agent that may have lost its context, or is about to stop.
func (r run) remind(ctx context.Context, w *checkout.Workspace, v *Verdict) error {
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true, Limit: mostClaimsListed})
	for _, c := range live.Claims {
		what := fmt.Sprintf("%s in %s (task %s, worktree %s)", text.Scopes(c.Scope, 5), c.ID, c.Task, w.Repo.Root)
		if c.State == api.StateQueued {
			v.say(fmt.Sprintf("you are queued for %s; %s; release it if you no longer need it",
				what, r.event.Advise(api.Action{Verb: api.DoWait, Claim: c.ID})))
			continue
		}
		// Without an answer the reminder still holds.
		if names, _ := claims.Uncommitted(ctx, w, c); len(names) > 0 {
			what += ", with uncommitted edits to " + text.List(names, 5)
			if advice := r.tool.Setup().CannotCommit; advice != "" && w.Task == "" {
				v.say("uncommitted work never lands; if git cannot commit, ask for approval, or tell the user: " +
					advice)
			}
		}
		v.say(fmt.Sprintf("you hold %s; keep it while the work goes on; once that is finished and committed, %s",
			what, r.event.Advise(api.Action{Verb: api.DoRelease, Claim: c.ID, Done: true})))
	}
	return err
}
