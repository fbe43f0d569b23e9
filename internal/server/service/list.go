package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

// claimFilter is an api.ClaimFilter that has been checked, with Mine spelled out.
type claimFilter struct {
	api.ClaimFilter
	agent    string
	overlaps func(scope.Set) bool
}

func readClaimFilter(a Access, f api.ClaimFilter) (filter claimFilter, err error) {
	filter.ClaimFilter = f
	if f.Mine {
		filter.Principal, filter.agent = a.Principal, a.Agent
	}
	if filter.Limit, err = pageSize(f.Limit, api.MaxPageSize); err != nil {
		return filter, err
	}
	filter.overlaps, err = readPathFilter(f.PathFilter)
	return filter, text.FirstInvalid(err, text.Line("task", f.Task, longestRef),
		text.Line("principal", f.Principal, api.MaxNameLength), checkBranch("branch", f.Branch))
}

func (f claimFilter) matches(c *claim.Claim) bool {
	is := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	// A search ignores case. An agent picks its own claims to change them, so there the names are exact.
	called := func(wanted, actual string) bool {
		return is(wanted, actual) || !f.Mine && strings.EqualFold(wanted, actual)
	}
	return (f.All || f.Lingering || c.State.Live()) && called(f.Task, c.Holder.Task) &&
		called(f.Principal, c.Holder.Principal) &&
		is(f.agent, c.Holder.Agent) && is(f.Branch, c.Position.Branch) && f.overlaps(c.Scope)
}

// List returns one page of claims, in arrival order.
func (s Claims) List(ctx context.Context, a Access, f api.ClaimFilter) (api.ClaimList, error) {
	filter, err := readClaimFilter(a, f)
	if err != nil {
		return api.ClaimList{}, err
	}
	var project store.ProjectID
	claims, err := locked(ctx, s.core, a, needs{}, func(t *transaction) ([]api.Claim, error) {
		project = t.tx.Version.Project
		views := []api.Claim{}
		for c := range t.board.After(f.After) {
			if filter.matches(c) {
				if views = append(views, t.board.View(c)); len(views) > filter.Limit {
					break
				}
			}
		}
		return views, nil
	})
	if err == nil && f.All {
		claims, err = s.withArchived(ctx, project, filter, claims)
	}
	if len(claims) > filter.Limit {
		return api.ClaimList{Claims: claims[:filter.Limit], NextAfter: claims[filter.Limit-1].Seq}, err
	}
	return api.ClaimList{Claims: claims}, err
}

// withArchived reads the history outside the lock. A claim that ended meanwhile is in
// both lists, and the later state wins.
func (s Claims) withArchived(
	ctx context.Context, project store.ProjectID, filter claimFilter, onBoard []api.Claim,
) ([]api.Claim, error) {
	claims := []api.Claim{}
	page := filter.ClaimFilter
	page.Limit = api.MaxPageSize + 1
	for len(claims) <= filter.Limit {
		archived, err := s.store.ArchivedClaims(ctx, project, page, filter.agent)
		if err != nil {
			return nil, err
		}
		for _, c := range archived {
			page.After = c.Seq
			if filter.matches(c) {
				claims = append(claims, c.Wire())
			}
		}
		if len(archived) < page.Limit {
			break
		}
	}
	claims = append(claims, onBoard...)
	slices.SortStableFunc(claims, func(a, b api.Claim) int { return cmp.Compare(a.Seq, b.Seq) })
	return slices.CompactFunc(claims, func(a, b api.Claim) bool { return a.Seq == b.Seq }), nil
}

// Check says who holds some paths. With no scope it only reports on the known claims.
func (s Claims) Check(ctx context.Context, a Access, r api.CheckRequest) (api.CheckResult, error) {
	var paths scope.Set
	err := checkKnown(r.Known)
	if err == nil && len(r.Scope) > 0 {
		paths, err = readScope("scope", r.Scope)
	}
	if err != nil {
		return api.CheckResult{}, err
	}
	return locked(ctx, s.core, a, needs{claims: knownIDs(r.Known)},
		func(t *transaction) (result api.CheckResult, err error) {
			if err := t.board.NeedVersions(paths); err != nil {
				return result, err
			}
			result = api.CheckResult{
				Claims: []api.Claim{}, Overlaps: []api.Overlap{}, Mine: []api.Claim{}, Warnings: []string{},
			}
			for _, c := range t.board.Holding(paths) {
				if c.Holder.Actor == a.Actor() {
					result.Mine = append(result.Mine, c.Wire())
				} else if len(result.Claims) < api.MaxPageSize {
					result.Claims = append(result.Claims, c.Wire())
					result.Overlaps = append(result.Overlaps, c.Overlap(paths))
				}
			}
			result.Changed, err = t.changedOf(r.Known)
			return result, err
		})
}
