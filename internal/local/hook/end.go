package hook

import (
	"context"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
)

// end ends the conversation's claims, unless that is a supervisor's to do.
func (r run) end(ctx context.Context, v *Verdict) error {
	if checkout.SupervisedTask() != "" {
		r.conversation.Forget()
		return nil
	}
	failure, unfinished := "", false
	if !r.conversation.Succeeded() {
		failure = "its conversation failed, was interrupted or ran out of turns"
	}
	err := r.inEachPlace(ctx, func(w *checkout.Workspace, _ guard) error {
		if claims.JustAsked(w) || r.conversation.Visited(w) {
			// The claims may have followed the checkout to a branch on which nothing was edited.
			r.conversation.Visit(w, r.event.Tool)
		}
		ended, err := claims.End(ctx, w, claims.Ending{
			Failure: failure, Owns: func(c api.Claim) bool { return r.owns(w, c) },
		})
		unfinished = unfinished || ended.Unfinished
		v.say(ended.Warnings...)
		return err
	})
	if unfinished || err != nil {
		r.conversation.Suspend()
	} else {
		r.conversation.Forget()
	}
	return err
}

// owns reports whether a claim of the agent ends with this conversation. One that did no work here owns
// none, so a mere question does not finish what an earlier conversation left half done.
func (r run) owns(w *checkout.Workspace, c api.Claim) bool {
	switch {
	case w.IsConversation(r.event.Tool):
		return true
	case !c.State.Live():
		return r.conversation.WorkedOn(w, c.Branch)
	}
	// File times are coarser than the server's clock.
	shared := r.conversation.Shares(w, c.RequestedAt.Add(-time.Second))
	return claims.EndsWithConversation(w, c) && r.conversation.Visited(w) && !shared
}
