package workspace

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
)

const (
	// Activity renews a lease of which a tenth is used: early enough to leave nearly all
	// of it for a long command, and seldom enough to keep most hooks to one request.
	renewalsPerLease  = 10
	longestRenewalGap = 5 * time.Minute
)

// HoldsClaims reports whether the agent believes that it has a live claim. It asks no server.
func (w *Workspace) HoldsClaims() bool { return len(w.keys.known()) > 0 }

// KeepAlive renews the claims that are due, because their agent is at work. It sends
// nothing if none is, and returns what the agent should be told.
func (w *Workspace) KeepAlive(ctx context.Context) (notes []string, err error) {
	due := w.keys.due()
	if len(due) == 0 {
		return nil, nil
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	for _, c := range live.Claims {
		if c.State != api.StateActive || !slices.Contains(due, c.ID) {
			continue
		}
		result, err := w.Renew(ctx, c, Renewal{Automatic: true})
		if notes = append(notes, result.Warnings...); err != nil {
			notes = append(notes, string(c.ID)+" was not renewed: "+err.Error())
		}
	}
	return notes, err
}

// schedule keeps the time of an active claim's next renewal as its file's modification time.
func (k keyring) schedule(c api.Claim) {
	if c.State != api.StateActive || c.RenewedAt == nil || !c.ID.WellFormed() {
		return
	}
	// The server's clock may be ahead of ours.
	began := slices.MinFunc([]time.Time{*c.RenewedAt, time.Now()}, time.Time.Compare)
	due := began.Add(min(c.ExpiresAt.Sub(*c.RenewedAt)/renewalsPerLease, longestRenewalGap))
	if c.HoldUntil != nil && c.HoldUntil.Equal(c.ExpiresAt) {
		due = c.ExpiresAt
	}
	// A claim whose time was not kept is renewed too often, which is harmless.
	_ = os.Chtimes(k.path(activeShelf, c.ID), due, due)
}

func (k keyring) due() (ids []api.ClaimID) {
	for _, known := range k.known() {
		if info, err := os.Stat(k.path(activeShelf, known.ID)); err == nil && !info.ModTime().After(time.Now()) {
			ids = append(ids, known.ID)
		}
	}
	return ids
}
