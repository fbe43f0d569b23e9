package hook

import (
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/text"
)

const mostClaimsNamed = 5

// object names the claims in the way, and what to do about them. It leaves out their
// labels: free text from others has no place in an agent's context unasked.
func (g guard) object(w *checkout.Workspace, v *Verdict, changed []api.Scope, inTheWay []api.Overlap) {
	if len(inTheWay) == 0 {
		return
	}
	ownWorktree := ""
	for _, c := range inTheWay[:min(len(inTheWay), mostClaimsNamed)] {
		holder := text.Holder(c.Holder, c.Task)
		if c.State == api.StateQueued {
			v.say(fmt.Sprintf("%s is promised to %s, queued in %s", text.Place(c), holder, c.Claim))
		} else {
			ends := text.Relative(c.ExpiresAt, time.Now())
			v.say(fmt.Sprintf("%s is held by %s in %s, whose lease ends %s", text.Place(c), holder, c.Claim, ends))
		}
		if c.Reason != "" {
			v.say("its lines count as yours too: " + c.Reason)
		}
		release := api.Action{Verb: api.DoRelease, Done: true, Claim: c.Claim}
		if dir := g.worktreeOf(c.Holder.Agent); dir != "" && dir != w.Repo.Root {
			ownWorktree = dir
			v.say(fmt.Sprintf("that is your own conversation, or a subagent of it, in the worktree %s; to free the "+
				"claim, commit there and %s, worktree %s", dir, agenttool.Call(release), dir))
		} else if w.HasConversation(c.Holder.Agent) {
			v.say("that is another conversation in this checkout; if it is over, the user can free its claim with: " +
				release.String())
		}
	}
	if more := len(inTheWay) - mostClaimsNamed; more > 0 {
		v.say("also in the way: " + text.Count(more, "other claim"))
	}
	outcome := "changing it now risks a merge conflict; work on something else"
	v.Blocked = v.Blocked || g.Block
	if g.Block {
		outcome = "the change is refused; work on something else"
	} else if g.alreadyMade {
		outcome = "your command changed it, which risks a merge conflict; undo that change"
	}
	if ownWorktree != "" {
		v.say(outcome + ", or make the change in " + ownWorktree + "; do not wait for the claim, since it may be " +
			"waiting for you; a subagent should stop and report this")
		return
	}
	wanted := api.Scope{Kind: api.ScopeFile, Pattern: inTheWay[0].Example}
	if slot := slices.IndexFunc(changed, func(s api.Scope) bool { return s.Pattern == wanted.Pattern }); slot >= 0 {
		wanted = changed[slot]
	}
	queue := api.Run(api.DoAcquire, text.ScopeFlags([]api.Scope{wanted})...)
	v.say(outcome + ", or queue for it: " + g.event.Advise(queue))
	if w.Task == "" || !g.Block {
		return
	}
	// A refusal stops the whole change, but only these files are in dispute.
	refused := slices.DeleteFunc(slices.Clone(changed), func(s api.Scope) bool {
		return !slices.ContainsFunc(inTheWay, func(o api.Overlap) bool { return o.Example == s.Pattern })
	})
	if err := claims.NoteRefused(w, refused); err != nil {
		v.say("the refusal was not recorded: " + err.Error())
	} else {
		v.say("if nothing else is left to do, stop; you are resumed once the place is yours")
	}
}
