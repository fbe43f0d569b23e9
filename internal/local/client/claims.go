package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
)

func claimPath(id api.ClaimID) string { return "/claims/" + url.PathEscape(string(id)) }

// Acquire asks for a claim. It is retried only if the request carries its secret.
func (c Client) Acquire(ctx context.Context, r api.AcquireRequest) (api.ClaimResult, error) {
	return call[api.ClaimResult](ctx, c,
		request{method: http.MethodPost, path: c.inProject("/claims"), body: r, once: r.Secret == ""})
}

// Show returns a claim. If it is queued, the server waits that long for it to leave the queue.
func (c Client) Show(ctx context.Context, id api.ClaimID, wait time.Duration) (api.ClaimResult, error) {
	return call[api.ClaimResult](ctx, c, request{
		method: http.MethodGet, path: c.inProject(claimPath(id)), wait: wait,
		query: query("wait", api.Duration(wait).String()),
	})
}

// Renew restarts a lease.
func (c Client) Renew(ctx context.Context, id api.ClaimID, r api.RenewRequest) (api.ClaimResult, error) {
	return post[api.ClaimResult](ctx, c, claimPath(id)+"/renew", r)
}

// Release ends a claim.
func (c Client) Release(ctx context.Context, id api.ClaimID, r api.ReleaseRequest) (api.ClaimResult, error) {
	return post[api.ClaimResult](ctx, c, claimPath(id)+"/release", r)
}

// Widen adds to a claim's scope.
func (c Client) Widen(ctx context.Context, id api.ClaimID, r api.WidenRequest) (api.ClaimResult, error) {
	return post[api.ClaimResult](ctx, c, claimPath(id)+"/widen", r)
}

// PreviewBreak says what Break would do.
func (c Client) PreviewBreak(ctx context.Context, id api.ClaimID) (api.BreakPreview, error) {
	return get[api.BreakPreview](ctx, c, claimPath(id)+"/break")
}

// Break ends somebody else's claim.
func (c Client) Break(ctx context.Context, id api.ClaimID, r api.BreakRequest) (api.ClaimResult, error) {
	return call[api.ClaimResult](ctx, c,
		request{method: http.MethodPost, path: c.inProject(claimPath(id) + "/break"), body: r, once: true})
}

// Check asks who holds some paths.
func (c Client) Check(ctx context.Context, r api.CheckRequest) (api.CheckResult, error) {
	return post[api.CheckResult](ctx, c, "/claims/check", r)
}

// Claims lists the claims that pass a filter, through all pages unless it sets a limit.
func (c Client) Claims(ctx context.Context, f api.ClaimFilter) (api.ClaimList, error) {
	all := api.ClaimList{Claims: []api.Claim{}, NextAfter: f.After}
	for {
		page, err := get[api.ClaimList](ctx, c, "/claims",
			"mine", strconv.FormatBool(f.Mine), "all", strconv.FormatBool(f.All),
			"lingering", strconv.FormatBool(f.Lingering),
			"task", f.Task, "principal", f.Principal, "branch", f.Branch,
			"path", f.Path, "path_kind", string(f.PathKind),
			"after", number(all.NextAfter), "limit", number(f.Limit))
		all.Claims, all.NextAfter = append(all.Claims, page.Claims...), page.NextAfter
		if err != nil || page.NextAfter == 0 || f.Limit != 0 {
			return all, err
		}
	}
}

// Activity reads one page of the log.
func (c Client) Activity(ctx context.Context, f api.ActivityFilter) (api.Activity, error) {
	return call[api.Activity](ctx, c, request{
		method: http.MethodGet, path: c.inProject("/activity"), wait: time.Duration(f.Wait),
		query: query(
			"kind", string(f.Kind), "claim", string(f.Claim), "task", f.Task, "principal", f.Principal,
			"path", f.Path, "path_kind", string(f.PathKind), "since", f.Since.String(), "wait", f.Wait.String(),
			"before", number(f.Before), "after", number(f.After), "limit", number(f.Limit),
			"brief", strconv.FormatBool(f.Brief),
		),
	})
}
