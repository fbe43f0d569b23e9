package merges

import (
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/mergecheck"
)

// CheckOptions apply to every kind of merge check.
type CheckOptions struct {
	Fetch    bool
	Progress Progress
}

// CheckPair merges two refs and records the result.
func CheckPair(ctx context.Context, w *checkout.Workspace, a, b string, options CheckOptions) (api.Conflicts, error) {
	return withSurvey(ctx, w, options.Fetch, []string{a, b}, func(s *survey) (result api.Conflicts, err error) {
		var pair mergecheck.Pair
		if pair.A, err = s.side(ctx, a); err != nil {
			return result, err
		}
		if pair.B, err = s.side(ctx, b); err != nil {
			return result, err
		}
		ran, err := s.run(ctx, []mergecheck.Pair{pair}, nil)
		if err != nil {
			return result, err
		}
		check := ran[pair]
		result = api.Conflicts{Checks: []api.Check{check}, Base: s.view.Base.Ref, Ran: 1, Warnings: []string{}}
		switch check.Result {
		case api.ResultFailed:
			result.Next = s.fetchAgain(fmt.Sprintf("--a %s --b %s", api.ShellWord(a), api.ShellWord(b)))
		case api.ResultConflict:
			result.Next = s.view.WayOut(s.view.InClaimOrder(pair))
		case api.ResultClean:
			evidence, err := s.evidence(ctx, api.CheckLookup{Commits: []api.Commit{pair.A.Commit}, With: []api.Commit{pair.B.Commit}})
			if standing, _ := evidence.On(pair); standing.Disputed {
				result.Warnings = append(result.Warnings, standing.Reason)
			}
			return result, err
		}
		return result, nil
	})
}

// CheckBranch merges one branch, the one checked out if ref is empty, with the base and
// every open branch. It trusts no earlier clean verdict.
func CheckBranch(ctx context.Context, w *checkout.Workspace, ref string, options CheckOptions) (api.Conflicts, error) {
	if ref == "" {
		ref = "HEAD"
	}
	return withSurvey(ctx, w, options.Fetch, []string{ref}, func(s *survey) (api.Conflicts, error) {
		subject, err := s.subject(ctx, ref)
		if err != nil {
			return api.Conflicts{}, err
		}
		pairs := s.view.PairsOf(subject)
		if len(pairs) == 0 {
			s.warn("%s is the base branch, which is in no pair; --all checks the open branches against it", subject.Ref)
		}
		result, evidence, err := s.checkPairs(ctx, pairs, s.view.LookupFor(subject), true, options.Progress)
		if err != nil {
			return result, err
		}
		// Readiness can tell that a conflict is inherited only from the other's check with the base.
		var rivals []mergecheck.Pair
		for _, c := range result.Checks {
			if c.Result == api.ResultConflict && slices.Contains(c.UntouchedBy, subject.Commit) {
				rivals = append(rivals, mergecheck.Pair{A: s.view.Base.Side, B: mergecheck.Pair{A: c.A, B: c.B}.Other(subject)})
			}
		}
		_, err = s.run(ctx, evidence.Pending(rivals, s.known.Principal), nil)
		result.Next = s.nextAfter(result.Checks, "--branch "+api.ShellWord(subject.Ref), "overlane claim readiness --branch "+api.ShellWord(subject.Ref))
		return result, err
	})
}

// CheckAll checks the open pairs that have no current verdict, and reports on all of them.
func CheckAll(ctx context.Context, w *checkout.Workspace, options CheckOptions) (api.Conflicts, error) {
	return withSurvey(ctx, w, options.Fetch, nil, func(s *survey) (api.Conflicts, error) {
		result, _, err := s.checkPairs(ctx, s.view.Pairs(), s.view.Lookup(), false, options.Progress)
		if len(result.Checks) > 0 {
			result.Next = s.nextAfter(result.Checks, "--all", "overlane claim plan")
		}
		return result, err
	})
}

// checkPairs gives each pair the check that stands for it, or this run's failure.
func (s *survey) checkPairs(ctx context.Context, pairs []mergecheck.Pair, lookup api.CheckLookup, afresh bool, progress Progress) (api.Conflicts, mergecheck.Evidence, error) {
	if s.view.Behind != "" {
		s.warn("%s", s.view.Behind)
	}
	result := api.Conflicts{Checks: []api.Check{}, Base: s.view.Base.Ref, Warnings: append([]string{}, s.view.Warnings...)}
	if len(pairs) == 0 {
		return result, nil, nil
	}
	if err := s.needBase(); err != nil {
		return result, nil, err
	}
	evidence, err := s.evidence(ctx, lookup)
	if err != nil {
		return result, nil, err
	}
	pending := pairs
	if !afresh {
		pending = evidence.Pending(pairs, s.known.Principal)
	}
	ran, err := s.run(ctx, pending, progress)
	if err != nil {
		return result, nil, err
	}
	for _, p := range pending {
		evidence.Add(ran[p])
	}
	for _, p := range pairs {
		standing, _ := evidence.On(p)
		if ran[p].Result == api.ResultFailed && standing.Result != api.ResultConflict {
			standing.Check = ran[p]
		}
		result.Checks = append(result.Checks, standing.Check)
	}
	result.Ran = len(ran)
	return result, evidence, nil
}

func (s *survey) nextAfter(checks []api.Check, flags, whenClean string) string {
	if slot := slices.IndexFunc(checks, func(c api.Check) bool { return c.Result == api.ResultConflict }); slot >= 0 {
		return s.view.WayOut(mergecheck.Pair{A: checks[slot].A, B: checks[slot].B})
	}
	if slices.ContainsFunc(checks, func(c api.Check) bool { return c.Result == api.ResultFailed }) {
		return s.fetchAgain(flags)
	}
	return whenClean
}

func (s *survey) fetchAgain(flags string) string {
	if s.fetched || s.Repo.Origin == "" {
		return "overlane doctor"
	}
	return "overlane claim conflicts " + flags + " --fetch"
}
