package merges

import (
	"context"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Plan finds an order in which to land the open branches. It records nothing, so a viewer can run it.
func Plan(ctx context.Context, w *checkout.Workspace, options CheckOptions) (api.Plan, error) {
	return withSurvey(ctx, w, options.Fetch, nil, func(s *survey) (plan api.Plan, err error) {
		if len(s.view.Open) > 0 && s.view.Base.Commit == "" {
			if err := s.needBase(); err != nil {
				return plan, err
			}
			return plan, api.Fail(api.CodeUnavailable, "%s", s.missingRef(ctx, s.view.Base.Ref)).Do(api.Action{Verb: api.DoPlan, Fetch: true})
		}
		if s.view.Behind != "" {
			s.warn("%s", s.view.Behind)
		}
		evidence, err := s.evidence(ctx, s.view.Lookup())
		if err != nil {
			return plan, err
		}
		checks, err := merge(ctx, s.merger, evidence.Pending(s.view.Pairs(), s.known.Principal), options.Progress)
		if err != nil {
			return plan, err
		}
		evidence.Add(checks...)
		return mergecheck.Plan(s.view, evidence, trial{ctx, s})
	})
}

// trial lends a repository to the pure planner, for the length of one call.
type trial struct {
	ctx context.Context
	*survey
}

func (t trial) Merge(onto, head api.Commit) (mergecheck.Attempt, error) {
	merged, v, err := t.merger.Merge(t.ctx, git.Pair{A: onto, B: head})
	return mergecheck.Attempt{Result: v.Result, Merged: merged, Files: fileNames(v.Files), Reason: oneLine(v.Reason)}, err
}

func (t trial) Changed(head api.Commit) ([]string, error) {
	changed, err := t.Repo.Changed(t.ctx, t.view.Base.Commit, head)
	return fileNames(changed), err
}
