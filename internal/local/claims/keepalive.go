package claims

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
)

// HoldsClaims reports whether the agent believes that it has a live claim. It asks no server.
func HoldsClaims(w *checkout.Workspace) bool { return len(w.Keys.Known()) > 0 }

// KeepAlive renews the claims that are due, because their agent is at work. It sends
// nothing if none is, and returns what the agent should be told.
func KeepAlive(ctx context.Context, w *checkout.Workspace) (notes []string, err error) {
	due := w.Keys.Due()
	if len(due) == 0 {
		return nil, nil
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	for _, c := range live.Claims {
		if c.State != api.StateActive || !slices.Contains(due, c.ID) {
			continue
		}
		result, err := Renew(ctx, w, c, Renewal{Automatic: true})
		notes = append(notes, result.Warnings...)
		if err != nil {
			notes = append(notes, string(c.ID)+" was not renewed: "+err.Error())
		}
	}
	return notes, err
}
