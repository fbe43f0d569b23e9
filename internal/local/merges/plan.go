package merges

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Plan finds an order in which to land the open branches, and moves nothing. With a verify command it also finds the
// branches that would fail, and records that. Otherwise it records nothing, so a viewer can run it.
func Plan(ctx context.Context, w *checkout.Workspace, o LandOptions) (plan api.Plan, err error) {
	if err := cmp.Or(w.NeedRepo(), o.check()); err != nil {
		return plan, err
	}
	if o.Verify != "" {
		unlock, err := lockLanding(ctx, w.Repo, o.Progress)
		if err != nil {
			return plan, err
		}
		defer unlock()
	}
	return with(ctx, w, question{base: o.Base, fetch: o.Fetch}, func(g *gathered) (api.Plan, error) {
		view, err := g.landingView(api.DoPlan)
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
		l := &landing{gathered: g, LandOptions: o}
		plan, err := l.try(ctx, branch.Batch{View: view})
		if o.Verify == "" {
			plan.Refused = nil
		}
		if plan.BaseFailed == nil && slices.ContainsFunc(plan.Order, func(side api.Side) bool {
			return g.Find(side.Ref).Progress() == mergecheck.Done
		}) {
			if land, _ := g.landAdvice(); land.Verb != "" && o.Verify == "" {
				land.All = true
				plan.Advise(land)
			}
		}
		return plan, err
	})
}

// landingView is the view of the base to land on. With none named, that is the one of the branch checked out.
func (g *gathered) landingView(verb api.Verb) (mergecheck.View, error) {
	if b := g.Find(g.Branch); g.Subject == nil && b != nil {
		g.Asked.Base = cmp.Or(g.Asked.Base, b.Record.Base)
	}
	view, err := g.view()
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
	view.Warnings = warningsOf(view)
	return view, err
}

// landing merges branches onto a base in memory, and verifies the results.
type landing struct {
	*gathered
	LandOptions
	// as makes the commits, when they are to be kept.
	as git.Committer

	byHead   map[api.Commit]*branch.Branch
	squashed map[string]bool
	authors  map[api.Commit]git.Authored
	attempts map[git.Pair]mergecheck.Attempt
	// chain is the base and then the result after each branch of the plan's order.
	chain []api.Commit
}

// planner lends a landing to the pure planner, for the length of one call.
type planner struct {
	ctx context.Context
	*landing
}

func (p planner) Merge(onto, head api.Commit) (mergecheck.Attempt, error) {
	pair := git.Pair{A: onto, B: head}
	if attempt, tried := p.attempts[pair]; tried {
		return attempt, nil
	}
	merger, err := p.merger(p.ctx)
	if err != nil {
		return mergecheck.Attempt{}, err
	}
	b := p.byHead[head]
	j := git.Joining{Pair: pair, Without: b.Old, As: p.as, Result: git.NewCommit{
		Parents: []api.Commit{onto, head}, Message: "Merge branch '" + b.Ref + "'", Lands: head,
	}}
	if p.squashed[b.Ref] {
		// Its parents are in the base by now, but not as its ancestors.
		j.Without, j.Result = b.Others, squashOf(b, p.authors)
		j.Result.Parents = []api.Commit{onto}
	}
	merged, v, err := merger.Merge(p.ctx, j)
	p.attempts[pair] = mergecheck.Attempt{
		Result: v.Result,
		Merged: merged,
		Files:  fileNames(v.Files),
		Reason: oneLine(v.Reason),
	}
	return p.attempts[pair], err
}

func (p planner) Changed(head api.Commit) ([]string, error) {
	changed, err := p.ownFiles(p.ctx, p.byHead[head])
	return fileNames(changed), err
}

// squashOf describes one commit for a branch's own. The first author is its author, and the rest are named in it.
func squashOf(b *branch.Branch, authors map[api.Commit]git.Authored) git.NewCommit {
	c := git.NewCommit{Lands: b.Commit}
	var messages, others []string
	for _, id := range b.Own {
		a, known := authors[id]
		if !known {
			continue
		}
		c.Author = cmp.Or(c.Author, &a)
		if other := fmt.Sprintf("Co-authored-by: %s <%s>", a.Name, a.Email); a.Email != c.Author.Email &&
			!slices.Contains(others, other) {
			others = append(others, other)
		}
		messages = append(messages, a.Message)
	}
	if len(messages) == 0 {
		messages = []string{"Land " + b.Ref}
	}
	c.Message = strings.TrimSpace(strings.Join(append(messages, strings.Join(others, "\n")), "\n\n"))
	return c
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
	if err := l.lookUp(ctx, evidence, view.LookupFor(blocked...)); err != nil {
		return plan, err
	}
	pairs := slices.DeleteFunc(view.Pairs(),
		func(p mergecheck.Pair) bool { return !slices.Contains(blocked, p.A) && !slices.Contains(blocked, p.B) })
	ran, err := l.run(ctx, evidence.Pending(pairs, l.Known.Principal), false, l.Progress.Merged)
	if err != nil {
		return plan, err
	}
	evidence.Add(slices.Collect(maps.Values(ran))...)
	return mergecheck.Plan(view, evidence, planner{ctx, l})
}
