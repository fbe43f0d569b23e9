package lander

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Plan finds an order in which to land the open branches, and moves nothing. With a verify command it also finds the
// branches that would fail, and records that. Otherwise it records nothing, so a viewer can run it.
func Plan(ctx context.Context, w *checkout.Workspace, o Options) (plan api.Plan, err error) {
	o.NoVerify = o.Verify == ""
	if err := o.check(w); err != nil {
		return plan, err
	}
	return facts.With(ctx, w, facts.Question{Base: o.Base, Fetch: o.Fetch}, func(look *facts.Look) (api.Plan, error) {
		view, err := baseView(look, api.DoPlan)
		if err != nil {
			return plan, err
		}
		view.Warnings = checks.WarningsOf(view)
		for _, b := range view.Open {
			if b.Failed != nil && o.Verify == "" {
				view.Warnings = append(view.Warnings, mergecheck.DescribeFailure(*b.Failed))
			}
		}
		view.Open = slices.DeleteFunc(view.Open, func(b mergecheck.Branch) bool {
			stranger := o.Verify != "" && git.IsRequest(b.Ref) && len(b.Claims) == 0
			if stranger {
				view.Warnings = append(view.Warnings, b.Ref+" is left out, since verifying it would run a fork's code")
			}
			return stranger
		})
		p := newPlanner(ctx, look, NewBuilder(look, o.Method), o.Progress)
		p.builder.Trial = true
		if plan, err = p.order(view.Units()); err == nil && o.Verify != "" {
			plan, err = p.rehearse(view.Units(), plan, o)
		}
		plan.Order = p.withUnits(plan.Order)
		q, _ := w.Client.Queue(ctx, api.QueueFilter{Base: view.Base.Ref, Open: true}) // Without it, nobody is watching.
		if land := look.LandAdvice(checks.Landers(w, q.BaseQueue)); land.Verb != "" && o.Verify == "" &&
			slices.ContainsFunc(plan.Order, func(side api.Side) bool { return look.Find(side.Ref).IsDone() }) {
			land.All = true
			plan.Advise(land)
		}
		return plan, err
	})
}

// planner lends a look to the pure planner, for the length of one call.
type planner struct {
	ctx context.Context
	*checks.Checker
	builder  *Builder
	progress Progress
}

func newPlanner(ctx context.Context, look *facts.Look, b *Builder, progress Progress) planner {
	return planner{ctx, &checks.Checker{Look: look}, b, progress}
}

func (p planner) Merge(onto api.Commit, side api.Side) (mergecheck.Attempt, error) {
	return p.builder.Add(p.ctx, onto, p.Unit(p.Find(side.Ref)))
}

func (p planner) Changed(side api.Side) ([]string, error) {
	changed, err := p.OwnFiles(p.ctx, p.Find(side.Ref))
	return text.FileNames(changed), err
}

// withUnits lists, for each of some branches, all that land together with it.
func (p planner) withUnits(sides []api.Side) []api.Side {
	all := []api.Side{}
	for _, side := range sides {
		for _, b := range p.Unit(p.Find(side.Ref)) {
			all = append(all, b.Side)
		}
	}
	return all
}

// order plans a view's units. Pairs are merged only for the branches that do not land in the order as it stands, since
// all pairs would cost the square of their number.
func (p planner) order(view mergecheck.View) (api.Plan, error) {
	plan, err := mergecheck.Plan(view, nil, p)
	if err != nil || len(plan.Blocked) == 0 {
		return plan, err
	}
	var blocked []api.Side
	for _, b := range plan.Blocked {
		blocked = append(blocked, b.Branch)
	}
	evidence := mergecheck.Evidence{}
	if err := p.LookUp(p.ctx, evidence, view.LookupFor(blocked...)); err != nil {
		return plan, err
	}
	pairs := slices.DeleteFunc(view.Pairs(),
		func(p mergecheck.Pair) bool { return !slices.Contains(blocked, p.A) && !slices.Contains(blocked, p.B) })
	ran, err := p.Run(p.ctx, evidence.Pending(pairs, p.Known.Principal), false, p.progress.Merged)
	if err != nil {
		return plan, err
	}
	evidence.Add(slices.Collect(maps.Values(ran))...)
	return mergecheck.Plan(view, evidence, p)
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
