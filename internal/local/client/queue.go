package client

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
)

// Queue returns the merge queue, or the part of it that the filter selects.
func (c Client) Queue(ctx context.Context, f api.QueueFilter) (api.Queue, error) {
	return call[api.Queue](ctx, c, request{
		method: http.MethodGet, path: c.inProject("/queue"), wait: time.Duration(f.Wait),
		query: query("base", f.Base, "branch", f.Branch, "open", strconv.FormatBool(f.Open),
			"after", number(f.After), "wait", f.Wait.String()),
	})
}

// Hold keeps a branch from landing, or pauses a base.
func (c Client) Hold(ctx context.Context, r api.SteerRequest) (api.Steered, error) {
	return post[api.Steered](ctx, c, "/queue/hold", r)
}

// Resume lifts a hold, offers a branch, or ends a pause.
func (c Client) Resume(ctx context.Context, r api.SteerRequest) (api.Steered, error) {
	return post[api.Steered](ctx, c, "/queue/resume", r)
}

// Approve approves a branch's work at one head.
func (c Client) Approve(ctx context.Context, r api.SteerRequest) (api.Steered, error) {
	return post[api.Steered](ctx, c, "/queue/approve", r)
}

// Bump puts a branch first, with its parents.
func (c Client) Bump(ctx context.Context, r api.SteerRequest) (api.Steered, error) {
	return post[api.Steered](ctx, c, "/queue/bump", r)
}

// DescribeWork tells the server what is in some unexamined entries, and returns the open part of the queue.
func (c Client) DescribeWork(ctx context.Context, work []api.Work) (api.Queue, error) {
	return call[api.Queue](ctx, c, request{
		method: http.MethodPost, path: c.inProject("/queue/work"), body: api.WorkList{Work: work},
		limit: api.MaxCodeMapBytes,
	})
}

// Lead takes, renews or gives up a lander's lease.
func (c Client) Lead(ctx context.Context, r api.LeadRequest) (api.Lead, error) {
	return post[api.Lead](ctx, c, "/queue/lead", r)
}

// RecordFindings records what the lander found, and returns its base's open entries as they then are.
func (c Client) RecordFindings(ctx context.Context, list api.FindingList) (api.Queue, error) {
	return post[api.Queue](ctx, c, "/queue/findings", list)
}

// Permit asks whether some heads may land now.
func (c Client) Permit(ctx context.Context, r api.PermitRequest) (api.Permit, error) {
	return post[api.Permit](ctx, c, "/queue/permit", r)
}

// EndPermit says what became of a permit.
func (c Client) EndPermit(ctx context.Context, r api.PermitEnd) (api.BaseQueue, error) {
	return post[api.BaseQueue](ctx, c, "/queue/permit/end", r)
}

// StartRun records the start of a verify run.
func (c Client) StartRun(ctx context.Context, r api.RunRequest) (api.VerifyRun, error) {
	return post[api.VerifyRun](ctx, c, "/runs", r)
}

func runPath(id api.RunID) string { return "/runs/" + strconv.FormatInt(int64(id), 10) }

// UpdateRun adds output to a run, or ends it.
func (c Client) UpdateRun(ctx context.Context, id api.RunID, u api.RunUpdate) (api.VerifyRun, error) {
	return post[api.VerifyRun](ctx, c, runPath(id), u)
}

// Runs returns a page of runs, the newest first.
func (c Client) Runs(ctx context.Context, f api.RunFilter) (api.RunList, error) {
	return get[api.RunList](ctx, c, "/runs",
		"branch", f.Branch, "before", number(int64(f.Before)), "limit", number(f.Limit))
}

// RunOutput returns a run with a part of its output. A negative offset counts from the end.
func (c Client) RunOutput(ctx context.Context, id api.RunID, offset int64) (api.RunOutput, error) {
	return get[api.RunOutput](ctx, c, runPath(id), "offset", number(offset))
}
