package httpapi_test

import (
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/auth"
)

func TestAWaiterWhoseOwnTokenWasRevokedIsNotToldOfTheGrant(t *testing.T) {
	c, ctx := newCluster(t, 2), t.Context()
	admin := c.project("")
	held := must(admin.Acquire(ctx, files("a")))(t)
	asker, _ := c.member(admin, api.TokenRequest{Principal: "pat"})
	waiter, revoked := c.member(admin, api.TokenRequest{Principal: "pat"})
	queued := must(asker.Acquire(ctx, files("a")))(t).Claim
	answered := make(chan error, 1)
	go func() {
		_, err := c.as(waiter, "main", 1).Show(ctx, queued.ID, api.MaxWait)
		answered <- err
	}()
	// Should the wait begin later than this, it is refused all the same.
	time.Sleep(200 * time.Millisecond)

	must(admin.RevokeTokens(ctx, api.RevokeRequest{ID: revoked}))(t)
	must(admin.Release(ctx, held.Claim.ID, api.ReleaseRequest{Proof: api.Proof{Secret: held.Secret}}))(t)
	expectFailure(t, api.CodeUnauthenticated, <-answered)
	if state := must(asker.Show(ctx, queued.ID, 0))(t).Claim.State; state != api.StateActive {
		t.Errorf("the claim of the token that is still valid is %s", state)
	}
}

func TestReplacingTheAdministratorWithdrawsWhatTheOldTokenQueued(t *testing.T) {
	c, ctx := newCluster(t, 1), t.Context()
	admin := c.project("")
	pat, _ := c.member(admin, api.TokenRequest{Principal: "pat"})
	must(pat.Acquire(ctx, files("a")))(t)
	queued := must(admin.Acquire(ctx, files("a")))(t).Claim
	// The local server installs the same token anew at each start.
	for _, step := range []struct {
		token string
		want  api.State
	}{{adminToken, api.StateQueued}, {auth.NewTokenSecret(), api.StateReleased}} {
		must(c.servers[0].Service.Accounts.InstallAdministrator(ctx, "admin", step.token, true))(t)
		if state := must(pat.Show(ctx, queued.ID, 0))(t).Claim.State; state != step.want {
			t.Errorf("the claim is %s, want %s", state, step.want)
		}
	}
}
