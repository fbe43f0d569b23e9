package claims

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/text"
)

// Selection says which of the agent's claims a command is about.
type Selection struct {
	Claim api.ClaimID
	Task  string
	All   bool
	// Queued says that, of several claims, the one that the agent waits for is meant.
	Queued bool
}

// Select finds the claims. With nothing named it is the agent's only live claim, or else
// its last one, so that a holder who lost its claim is told why. Only All may find none.
func Select(ctx context.Context, w *checkout.Workspace, s Selection) ([]api.Claim, error) {
	if carried := checkout.Env("OVERLANE_CLAIM_SECRET"); carried != "" && s == (Selection{Queued: s.Queued}) {
		s.Claim = api.ClaimIDFor(carried)
	}
	if s.Claim != "" {
		result, err := w.Client.Show(ctx, api.ClaimID(strings.TrimSpace(string(s.Claim))), 0)
		return []api.Claim{result.Claim}, err
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true, Task: s.Task})
	if s.Queued && !s.All && s.Task == "" && len(live.Claims) > 1 {
		live.Claims = awaited(live.Claims)
	}
	switch {
	case err != nil || s.All || len(live.Claims) == 1 || len(live.Claims) > 1 && s.Task != "":
		return live.Claims, err
	case len(live.Claims) > 1:
		described := make([]string, len(live.Claims))
		for i, c := range live.Claims {
			described[i] = string(c.ID) + " (" + text.Scopes(c.Scope, 1) + ")"
		}
		return nil, Ambiguous{Claims: text.Count(len(described), "live claim") + ": " + text.List(described, 5)}
	}
	ended, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true, Task: s.Task, All: true})
	if err == nil && len(ended.Claims) == 0 {
		err = api.Fail(api.CodeUnknownClaim, "the agent %s has no such claim", w.Client.Agent).Run(api.DoList)
	}
	return ended.Claims[max(0, len(ended.Claims)-1):], err
}

// awaited returns the queued claims or, since a grant may come before the wait, the one granted last.
func awaited(live []api.Claim) []api.Claim {
	last := slices.MaxFunc(live, func(a, b api.Claim) int { return cmp.Compare(a.Fence, b.Fence) })
	queued := slices.DeleteFunc(live, func(c api.Claim) bool { return c.State != api.StateQueued })
	if len(queued) > 0 {
		return queued
	}
	return []api.Claim{last}
}

// Ambiguous is the error of a selection that fits several claims. Each front end says how to choose.
type Ambiguous struct{ Claims string }

func (a Ambiguous) Error() string { return "this agent has " + a.Claims }

// KeepsDone reports whether a release of the selection leaves a done claim done. Finished
// work is given up only by name, never by a clean-up's bare release.
func (s Selection) KeepsDone(c api.Claim) bool { return c.State == api.StateDone && s.Claim == "" }

// OfConversations lists the live claims of the conversations in this checkout, for the person whose
// checkout it is. A tool does not always say that a conversation is over.
func OfConversations(ctx context.Context, w *checkout.Workspace) ([]api.Claim, error) {
	if w.Client.AsAgent || w.Repo == nil || w.Repo.GitDir != w.Repo.CommonDir {
		return nil, nil
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{})
	return slices.DeleteFunc(live.Claims, func(c api.Claim) bool { return conversationSecret(w, c) == "" }), err
}
