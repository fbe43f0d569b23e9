package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/overlane/overlane/api"
)

// Branches returns the base and the branches that claims may keep open.
func (c Client) Branches(ctx context.Context, f api.BranchFilter) (api.Branches, error) {
	values := url.Values{"open": {strconv.FormatBool(f.Open)}, "also": f.Also}
	return call[api.Branches](ctx, c, request{method: http.MethodGet, path: c.inProject("/branches"), query: values})
}

// Report tells the server what a checkout shows.
func (c Client) Report(ctx context.Context, r api.BranchReport) (api.Branches, error) {
	return call[api.Branches](ctx, c, request{
		method: http.MethodPost, path: c.inProject("/branches/report"), body: r,
		limit: api.MaxCodeMapBytes,
	})
}

// Record looks up a part of the record of changes.
func (c Client) Record(ctx context.Context, lookup api.RecordLookup) (api.RecordExcerpt, error) {
	return post[api.RecordExcerpt](ctx, c, "/record/lookup", lookup)
}

// CloseBranch stops ended claims from keeping a branch open.
func (c Client) CloseBranch(ctx context.Context, branch string) (api.ClaimList, error) {
	return call[api.ClaimList](ctx, c, request{
		method: http.MethodPost, path: c.inProject("/branches/close"), once: true,
		body: api.CloseRequest{Branch: branch},
	})
}

// RecordChecks records evidence, in as few requests as the limit on a body allows.
func (c Client) RecordChecks(ctx context.Context, checks []api.Check) ([]api.Check, error) {
	var recorded []api.Check
	for len(checks) > 0 {
		count := 0
		for size := 0; count < len(checks); count++ {
			encoded, err := json.Marshal(checks[count])
			if err != nil {
				return nil, err
			}
			if size += len(encoded); size > api.MaxBodyBytes/2 && count > 0 {
				break
			}
		}
		list, err := post[api.CheckList](ctx, c, "/checks", api.CheckList{Checks: checks[:count]})
		if err != nil {
			return nil, err
		}
		recorded, checks = append(recorded, list.Checks...), checks[count:]
	}
	return recorded, nil
}

// Checks finds the evidence on pairs of commits.
func (c Client) Checks(ctx context.Context, lookup api.CheckLookup) (api.CheckList, error) {
	return post[api.CheckList](ctx, c, "/checks/lookup", lookup)
}

// VoidCheck makes a record count for nothing.
func (c Client) VoidCheck(ctx context.Context, id int64) (api.Check, error) {
	return post[api.Check](ctx, c, "/checks/"+number(id)+"/void", nil)
}

// OpenBranch opens a branch that need not have a claim.
func (c Client) OpenBranch(ctx context.Context, r api.OpenRequest) (api.Opened, error) {
	return post[api.Opened](ctx, c, "/branches/open", r)
}

// Readiness has the server judge an open branch at the heads last reported.
func (c Client) Readiness(ctx context.Context, branch string) (api.Readiness, error) {
	return get[api.Readiness](ctx, c, "/readiness", "branch", branch)
}
