package lander

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/local/verify"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// try finds the branches of a batch that merge and pass. The plan's order is those; l.chain has their commits.
func (l *landing) try(ctx context.Context, batch branch.Batch) (plan api.Plan, err error) {
	batch.View = batch.Units()
	passed, runs := map[api.Commit]bool{}, 0
	failures := map[api.Commit]string{}
	for plan, err = l.order(ctx, batch.View); err == nil; {
		l.chain = []api.Commit{batch.Base.Commit}
		for _, side := range plan.Order {
			attempt, _ := planner{ctx, l}.Merge(l.chain[len(l.chain)-1], side)
			l.chain = append(l.chain, attempt.Merged)
		}
		plan.Refused, plan.VerifyRuns = append(slices.Clip(batch.Refused), refusalsOf(plan)...), runs
		for _, r := range plan.Refused[:len(plan.Refused):len(plan.Refused)] {
			for _, name := range l.Find(r.Branch).With {
				if !slices.ContainsFunc(plan.Refused, func(r api.Refused) bool { return r.Branch == name }) {
					plan.Refused = append(plan.Refused, branch.Refuse(name, api.ReasonParent,
						"%s lands together with %s, which cannot land", name, r.Branch))
				}
			}
		}
		move, at := mergecheck.NextMove(l.chain, passed)
		switch {
		case l.Verify == "":
			return plan, nil
		case move == mergecheck.Land:
			for i := range plan.Order {
				v := l.verification(plan, i+1, "")
				v.Passed, v.Commit = true, l.chain[at]
				l.Report.Verifications = append(l.Report.Verifications, v)
			}
			return plan, nil
		case move == mergecheck.Verify:
			var result verify.Result
			result, err = l.verify(ctx, plan, at)
			passed[l.chain[at]], failures[l.chain[at]], runs = result.Passed, result.Tail, runs+1
		case move == mergecheck.BaseFails:
			plan.BaseFailed, plan.Order = new(l.verification(plan, 0, failures[l.chain[0]])), []api.Side{}
			l.chain, l.Report.Verifications = l.chain[:1], append(l.Report.Verifications, *plan.BaseFailed)
			return plan, nil
		default:
			failed := l.verification(plan, at, failures[l.chain[at]])
			l.Report.Verifications = append(l.Report.Verifications, failed)
			// The order stays as it is, so that what has passed need not run again.
			batch.Open = inOrder(batch.View, plan)
			batch = batch.Without(branch.RefuseFailed(failed))
			if err = l.Tell(ctx); err == nil {
				plan, err = mergecheck.Plan(batch.View, nil, planner{ctx, l})
			}
		}
	}
	return plan, err
}

func inOrder(view mergecheck.View, plan api.Plan) (branches []mergecheck.Branch) {
	for _, side := range plan.Order {
		branches = append(branches, view.Describe(side))
	}
	for _, b := range plan.Blocked {
		branches = append(branches, view.Describe(b.Branch))
	}
	return branches
}

func refusalsOf(plan api.Plan) (refused []api.Refused) {
	for _, b := range plan.Blocked {
		r := branch.Refuse(b.Branch.Ref, api.ReasonConflict, "%s %s", b.Branch.Ref, DescribeBlocked(b))
		if r.Files = b.Files; b.Parent != "" {
			r.Reason = api.ReasonParent
		}
		refused = append(refused, r)
	}
	return refused
}

// DescribeBlocked says, after a branch's name, why it cannot land as it is.
func DescribeBlocked(b api.Blocked) string {
	switch {
	case b.Parent != "":
		return "is stacked on " + b.Parent + ", which cannot land"
	case b.Result == api.ResultFailed:
		return "could not be merged: " + b.Reason
	}
	return fmt.Sprintf("conflicts with %s in %s", cmp.Or(text.List(b.RebaseOn, 5), "its base"), text.List(b.Files, 3))
}

// verification is the evidence of the run on the chain's commit at a place, for the branch that made it.
func (l *landing) verification(plan api.Plan, at int, output string) api.Verification {
	const mostNamed = 20
	v := api.Verification{Branch: plan.Base, Base: plan.Base, Commit: l.chain[at], Command: l.Verify, Output: output}
	if at > 0 {
		v.Branch = plan.Order[at-1]
		for _, side := range plan.Order[max(0, at-1-mostNamed) : at-1] {
			v.With = append(v.With, side.Ref)
		}
	}
	return v
}

// verify runs the command on the chain's commit at a place, in the checkout that is kept for this repository.
func (l *landing) verify(ctx context.Context, plan api.Plan, at int) (verify.Result, error) {
	if err := l.builder.Keep(ctx, l.chain[at]); err != nil {
		return verify.Result{}, err
	}
	// Outside the repository, so that a build finds nothing of the user's own checkout in a directory above it.
	state := l.Workspace.Home.Path("verify", home.Digest(l.Workspace.Repo.CommonDir, 16))
	dir := filepath.Join(state, "checkout")
	if err := errors.Join(home.MakePrivate(filepath.Dir(state)),
		l.Workspace.Repo.Materialise(ctx, dir, state, l.chain[at])); err != nil {
		return verify.Result{}, fmt.Errorf("preparing %s, which is safe to delete: %w", dir, err)
	}
	command := verify.Command{Line: l.Verify, Dir: dir, Timeout: cmp.Or(l.Timeout, verify.DefaultTimeout)}
	ended := func(bool) {}
	if l.Progress.Verifying != nil {
		command.Output, ended = l.Progress.Verifying(plan.Base, plan.Order[:at])
	}
	result, err := verify.Run(ctx, command)
	ended(result.Passed)
	return result, err
}
