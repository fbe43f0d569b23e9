package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/rest"
)

// RequestMerge merges at once, which Enterprise Server can too. Only one of GitHub's own stacks needs the other way.
func (h host) RequestMerge(ctx context.Context, p forge.Pull, m forge.Merge) (forge.MergeResult, error) {
	request := map[string]string{"sha": string(m.Head), "merge_method": string(m.Method)}
	if m.Title != "" {
		request["commit_title"], request["commit_message"] = m.Title, m.Message
	}
	if p.StackBase == m.Target {
		return h.mergeInBackground(ctx, m.Number, request)
	} else if p.StackBase != "" {
		return forge.MergeResult{Outcome: forge.RuleUnmet, Reason: "GitHub would land the stack below it too"}, nil
	}
	var merged struct{ SHA api.Commit }
	err := h.Do(ctx, http.MethodPut, h.PullPath(m.Number)+"/merge", request, &merged)
	if rest.Refused(err, http.StatusMethodNotAllowed, http.StatusConflict, http.StatusUnprocessableEntity) {
		return refused(err.Error()), nil
	}
	return forge.MergeResult{Outcome: forge.Merged, Commit: merged.SHA}, err
}

func (h host) mergeInBackground(ctx context.Context, number int, request map[string]string) (forge.MergeResult, error) {
	var job struct {
		Status  string
		Details struct{ Message, UUID string }
	}
	path := h.PullPath(number) + "/merge-async"
	request["merge_action"] = "direct_merge"
	// A refusal has a status too: failed, or pending if an earlier request still is.
	if err := h.Do(ctx, http.MethodPut, path, request, &job); err != nil &&
		!rest.Refused(err, http.StatusBadRequest, http.StatusConflict) {
		return forge.MergeResult{}, err
	}
	path += "/" + url.PathEscape(job.Details.UUID)
	for tries := 0; job.Status == "pending" && tries < 30; tries++ {
		if h.Clock.Sleep(ctx, time.Second) != nil || h.Get(ctx, path, &job) != nil {
			break
		}
	}
	switch job.Status {
	case "merged":
		// It may have been another's request, so the pull request has to say at which head.
		return forge.MergeResult{Outcome: forge.Merged}, nil
	case "failed":
		return refused(h.Safe(job.Details.Message)), nil
	}
	return forge.MergeResult{Outcome: forge.Unknown, Reason: "GitHub has not finished merging it"}, nil
}

// refused reads GitHub's reason. It says "not mergeable" also while it does not know yet.
func refused(reason string) forge.MergeResult {
	result := forge.MergeResult{Outcome: forge.RuleUnmet, Reason: reason}
	switch said := strings.ToLower(reason); {
	case strings.Contains(said, "already in progress"):
		result.Outcome = forge.Unknown
	case strings.Contains(said, "was modified"), strings.Contains(said, "not mergeable"):
		result.Outcome = forge.NotYet
	case strings.Contains(said, "merge conflict"), strings.Contains(said, "be rebased"):
		result.Outcome = forge.Conflict
	}
	return result
}
