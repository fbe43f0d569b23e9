package checks

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// CheckOptions apply to every kind of merge check.
type CheckOptions struct {
	Base  string
	Fetch bool
	// Diff adds the conflicting lines to each conflict.
	Diff     bool
	Progress Progress
}

// CheckPair merges two refs and records the result.
func CheckPair(ctx context.Context, w *checkout.Workspace, a, b string, options CheckOptions) (api.Conflicts, error) {
	q := facts.Question{Base: options.Base, Fetch: options.Fetch, Sides: []string{a, b}}
	return with(ctx, w, q, func(g *Checker) (result api.Conflicts, err error) {
		var pair mergecheck.Pair
		if pair.A, err = facts.Resolve(ctx, w.Repo, g.Clone, a); err != nil {
			return result, err
		}
		if pair.B, err = facts.Resolve(ctx, w.Repo, g.Clone, b); err != nil {
			return result, err
		}
		ran, err := g.Run(ctx, []mergecheck.Pair{pair}, true, nil)
		if err != nil {
			return result, err
		}
		view, evidence := g.View(g.BaseName()), mergecheck.Evidence{}
		result = api.Conflicts{Checks: []api.Check{ran[pair]}, Base: view.Base.Ref, Ran: 1, Warnings: []string{}}
		result.Advise(g.AfterChecks(result.Checks, api.Run(api.DoConflicts, "--a", a, "--b", b), api.Action{}))
		if ran[pair].Result == api.ResultClean {
			err = g.LookUp(ctx, evidence,
				api.CheckLookup{Commits: []api.Commit{pair.A.Commit}, With: []api.Commit{pair.B.Commit}})
			if finding, _ := evidence.On(pair); finding.Disputed {
				result.Warnings = append(result.Warnings, finding.Reason)
			}
		}
		if err != nil {
			return result, err
		}
		return result, g.addDiffsIfAsked(ctx, &result, options)
	})
}

// CheckBranch merges one branch, the one checked out if ref is empty, with its base and
// every open branch of that base. It trusts no earlier clean verdict.
func CheckBranch(ctx context.Context, w *checkout.Workspace, ref string, options CheckOptions) (api.Conflicts, error) {
	q := facts.Question{Ref: cmp.Or(ref, facts.CheckedOut), Base: options.Base, Fetch: options.Fetch}
	return with(ctx, w, q, func(g *Checker) (api.Conflicts, error) {
		view, err := g.BaseView()
		result := newConflicts(view)
		if g.Subject == nil {
			result.Warnings = append(result.Warnings,
				view.Base.Ref+" is the base branch, which is in no pair; --all checks the open branches against it")
			return result, nil
		} else if err != nil {
			return result, err
		}
		evidence, ran, err := g.evidenceFor(ctx, g.Subject.Side, view, checkAfresh, options.Progress)
		if err != nil {
			return result, err
		}
		result.Checks = findings(view.PairsOf(g.Subject.Side), evidence, ran)
		result.Ran = len(result.Checks)
		result.Advise(g.AfterChecks(result.Checks, g.Flags(api.DoConflicts), g.Flags(api.DoReadiness)))
		if !hasResult(result.Checks, api.ResultFailed) {
			// Give readiness's advice now: in a busy project some head will have moved before it could be asked.
			verdict, err := g.judge(ctx, mergecheck.Question{}, view, evidence)
			if err != nil {
				return result, err
			} else if verdict.Action != nil {
				result.Advise(*verdict.Action)
			}
		}
		return result, g.addDiffsIfAsked(ctx, &result, options)
	})
}

// CheckAll checks the open pairs that have no current verdict, and reports on all of them.
func CheckAll(ctx context.Context, w *checkout.Workspace, options CheckOptions) (api.Conflicts, error) {
	q := facts.Question{Base: options.Base, Fetch: options.Fetch}
	return with(ctx, w, q, func(g *Checker) (api.Conflicts, error) {
		bases := g.BaseNames()
		if options.Base != "" {
			bases = []string{g.BaseName()}
		}
		first, _ := g.ViewOf(bases[0])
		result := newConflicts(first)
		for _, base := range bases {
			view, err := g.ViewOf(base)
			if err != nil && len(bases) > 1 {
				result.Warnings = append(result.Warnings, err.Error())
				continue
			} else if err != nil {
				return result, err
			}
			evidence := mergecheck.Evidence{}
			if err := g.LookUp(ctx, evidence, view.Lookup()); err != nil {
				return result, err
			}
			ran, err := g.Run(ctx, evidence.Pending(view.Pairs(), g.Known.Principal), true, options.Progress)
			if err != nil {
				return result, err
			}
			evidence.Add(slices.Collect(maps.Values(ran))...)
			result.Checks = append(result.Checks, findings(view.Pairs(), evidence, ran)...)
			result.Ran += len(ran)
		}
		if len(result.Checks) > 0 {
			again := api.Action{Verb: api.DoConflicts, All: true, Base: g.Asked.Base}
			result.Advise(g.AfterChecks(result.Checks, again, api.Action{Verb: api.DoPlan, Base: g.Asked.Base}))
		}
		return result, g.addDiffsIfAsked(ctx, &result, options)
	})
}

func newConflicts(view mergecheck.View) api.Conflicts {
	return api.Conflicts{Checks: []api.Check{}, Base: view.Base.Ref, Warnings: WarningsOf(view)}
}

// WarningsOf returns a view's warnings, and says if the clone is behind. Readiness gives that as a reason instead.
func WarningsOf(view mergecheck.View) []string {
	warnings := append([]string{}, view.Warnings...)
	if view.Behind != "" {
		warnings = append(warnings, view.Behind)
	}
	return warnings
}

// findings gives each pair the check that stands for it, or this run's failure.
func findings(pairs []mergecheck.Pair, evidence mergecheck.Evidence, ran map[mergecheck.Pair]api.Check) []api.Check {
	checks := make([]api.Check, len(pairs))
	for i, p := range pairs {
		finding, _ := evidence.On(p)
		if checks[i] = finding.Check; ran[p].Result == api.ResultFailed && finding.Result != api.ResultConflict {
			checks[i] = ran[p]
		}
	}
	return checks
}

func hasResult(checks []api.Check, result api.Result) bool {
	return slices.ContainsFunc(checks, func(c api.Check) bool { return c.Result == result })
}

func (g *Checker) addDiffsIfAsked(ctx context.Context, result *api.Conflicts, options CheckOptions) error {
	if !options.Diff || !hasResult(result.Checks, api.ResultConflict) {
		return nil
	}
	return addDiffs(ctx, g.Merger, result.Checks)
}

// mostDiffLines keeps a generated file from burying the rest.
const mostDiffLines = 200

// addDiffs merges each conflicting pair again, since no record holds a file's content.
func addDiffs(ctx context.Context, merger *git.Merger, checks []api.Check) error {
	for i, c := range checks {
		if c.Result != api.ResultConflict {
			continue
		}
		verdicts, err := merger.Check(ctx, []git.Pair{{A: c.A.Commit, B: c.B.Commit}}, nil)
		if err != nil {
			return err
		}
		conflicting, err := merger.ConflictingLines(ctx, verdicts[0])
		if err != nil {
			return err
		}
		var diff []string
		for _, name := range verdicts[0].Files {
			lines := conflicting[name]
			if diff = append(diff, "--- "+text.Escape(text.FileName(name))); len(lines) == 0 {
				lines = []string{"(no lines to show: it is binary, or one side deleted or moved it)"}
			} else if more := len(lines) - mostDiffLines; more > 0 {
				lines = append(lines[:mostDiffLines], "(and "+text.Count(more, "more line")+")")
			}
			diff = append(diff, lines...)
		}
		names := strings.NewReplacer("< "+string(c.A.Commit), "< "+c.A.Ref, "> "+string(c.B.Commit), "> "+c.B.Ref)
		checks[i].Diff = strings.ToValidUTF8(names.Replace(strings.Join(diff, "\n")), "\uFFFD")
	}
	return nil
}
