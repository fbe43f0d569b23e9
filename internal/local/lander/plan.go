package lander

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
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
	if err := text.FirstInvalid(w.NeedRepo(), o.check()); err != nil {
		return plan, err
	}
	if o.Verify != "" {
		unlock, err := lockLanding(ctx, w.Repo, o.Progress)
		if err != nil {
			return plan, err
		}
		defer unlock()
	}
	return facts.With(ctx, w, facts.Question{Base: o.Base, Fetch: o.Fetch}, func(g *facts.Look) (api.Plan, error) {
		l := newLanding(g, o)
		view, err := l.view(api.DoPlan)
		if err != nil {
			return plan, err
		}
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
		l.builder.Trial = true
		plan, err := l.try(ctx, branch.Batch{View: view})
		if plan.Order = l.withUnits(plan.Order); o.Verify == "" {
			plan.Refused = nil
		}
		if plan.BaseFailed == nil && slices.ContainsFunc(plan.Order, func(side api.Side) bool {
			return g.Find(side.Ref).Progress() == mergecheck.Done
		}) {
			if land := g.LandAdvice(checks.Landers(w.Repo)); land.Verb != "" && o.Verify == "" {
				land.All = true
				plan.Advise(land)
			}
		}
		return plan, err
	})
}

// view is the view of the base to land on. With none named, that is the one of the branch checked out.
func (l *landing) view(verb api.Verb) (mergecheck.View, error) {
	g := l.Look
	if b := g.Find(g.Branch); g.Subject == nil && b != nil {
		g.Asked.Base = cmp.Or(g.Asked.Base, b.Record.Base)
	}
	l.builder = NewBuilder(g, l.Method)
	view, err := g.BaseView()
	if err == nil && view.Base.Commit == "" && view.Behind != "" {
		err = api.Fail(api.CodeUnavailable, "%s", view.Behind).
			Do(api.Action{Verb: verb, Base: g.Asked.Base, Fetch: true})
	}
	for _, other := range g.BaseNames() {
		if other != view.Base.Ref && g.Subject == nil && len(g.View(other).Open) > 0 {
			view.Warnings = append(view.Warnings,
				fmt.Sprintf("the branches that land on %s are left out; --base names it", other))
		}
	}
	view.Warnings = checks.WarningsOf(view)
	return view, err
}

// landing merges branches onto a base in memory, and verifies the results.
type landing struct {
	*checks.Checker
	Options
	builder *Builder
	// chain is the base and then the result after each unit of the plan's order.
	chain []api.Commit
}

func newLanding(l *facts.Look, o Options) *landing {
	return &landing{Checker: &checks.Checker{Look: l}, Options: o}
}

// withUnits lists, for each of some branches, all that land together with it.
func (l *landing) withUnits(sides []api.Side) []api.Side {
	all := []api.Side{}
	for _, side := range sides {
		for _, b := range l.Unit(l.Find(side.Ref)) {
			all = append(all, b.Side)
		}
	}
	return all
}

// planner lends a landing to the pure planner, for the length of one call.
type planner struct {
	ctx context.Context
	*landing
}

func (p planner) Merge(onto api.Commit, side api.Side) (mergecheck.Attempt, error) {
	return p.builder.Add(p.ctx, onto, p.Unit(p.Find(side.Ref)))
}

func (p planner) Changed(side api.Side) ([]string, error) {
	changed, err := p.OwnFiles(p.ctx, p.Find(side.Ref))
	return text.FileNames(changed), err
}

// order plans the batch. Pairs are merged only for the branches that do not land in the order as it stands, since
// all pairs would cost the square of their number.
func (l *landing) order(ctx context.Context, view mergecheck.View) (api.Plan, error) {
	plan, err := mergecheck.Plan(view, nil, planner{ctx, l})
	if err != nil || len(plan.Blocked) == 0 {
		return plan, err
	}
	var blocked []api.Side
	for _, b := range plan.Blocked {
		blocked = append(blocked, b.Branch)
	}
	evidence := mergecheck.Evidence{}
	if err := l.LookUp(ctx, evidence, view.LookupFor(blocked...)); err != nil {
		return plan, err
	}
	pairs := slices.DeleteFunc(view.Pairs(),
		func(p mergecheck.Pair) bool { return !slices.Contains(blocked, p.A) && !slices.Contains(blocked, p.B) })
	ran, err := l.Run(ctx, evidence.Pending(pairs, l.Known.Principal), false, l.Progress.Merged)
	if err != nil {
		return plan, err
	}
	evidence.Add(slices.Collect(maps.Values(ran))...)
	return mergecheck.Plan(view, evidence, planner{ctx, l})
}
