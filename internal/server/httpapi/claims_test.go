package httpapi_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
)

func TestSimultaneousRequestsThroughTwoServersGiveOneGrant(t *testing.T) {
	const requests = 64
	c, ctx := newCluster(t, 2), t.Context()
	admin := c.project("")
	overlapping := []api.Scope{
		{
			Kind:    api.ScopeFile,
			Pattern: "src/billing/a.go",
		},
		{Kind: api.ScopeDirectory, Pattern: "src"},
		{Kind: api.ScopeGlob, Pattern: "**/*.go"},
	}
	results, errs, start := make([]api.ClaimResult, requests), make([]error, requests), make(chan struct{})
	var asking sync.WaitGroup
	for i := range requests {
		asking.Go(func() {
			<-start
			results[i], errs[i] = c.as(admin, strconv.Itoa(i), i).Acquire(ctx,
				api.AcquireRequest{Scope: overlapping[i%3 : i%3+1]})
		})
	}
	close(start)
	asking.Wait()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}

	slices.SortFunc(results, func(a, b api.ClaimResult) int { return cmp.Compare(a.Claim.Seq, b.Claim.Seq) })
	var earlier []api.ClaimID
	for i, r := range results {
		want := map[bool]api.State{true: api.StateActive, false: api.StateQueued}[i == 0]
		if r.Claim.Seq != int64(i+1) || r.Claim.State != want || !slices.Equal(r.Claim.BlockedBy, earlier) {
			t.Fatalf("request %d in order is %+v", i+1, r.Claim)
		}
		earlier = append(earlier, r.Claim.ID)
	}

	// Each waits on one server while the one before it releases on the other.
	for i, r := range results[1:] {
		var granted api.ClaimResult
		asking.Go(func() { granted, errs[0] = c.as(admin, "waiter", i).Show(ctx, r.Claim.ID, api.MaxWait) })
		must(
			c.as(admin, "releaser", i+1).Release(ctx, results[i].Claim.ID,
				api.ReleaseRequest{Proof: api.Proof{Secret: results[i].Secret}}),
		)(t)
		if asking.Wait(); errs[0] != nil || granted.Claim.State != api.StateActive ||
			granted.Claim.Fence != int64(i+2) {
			t.Fatalf("waiter %d got %+v, %v", i+2, granted.Claim, errs[0])
		}
	}
}

func TestAWaiterIsGrantedWhenTheLeaseRunsOutAndNobodyElseCalls(t *testing.T) {
	c, ctx := newCluster(t, 1), t.Context()
	admin := c.project("")
	first := must(c.as(admin, "a", 0).Acquire(ctx, files("x")))(t).Claim
	second := must(c.as(admin, "b", 0).Acquire(ctx, files("x")))(t).Claim
	var (
		waiting sync.WaitGroup
		granted api.ClaimResult
		err     error
	)
	waiting.Go(func() { granted, err = admin.Show(ctx, second.ID, api.MaxWait) })
	pgtest.Advance(t, c.database, 31*time.Minute)
	if waiting.Wait(); err != nil || granted.Claim.State != api.StateActive ||
		!granted.Claim.GrantedAt.Equal(first.ExpiresAt) {
		t.Fatalf("the waiter got %+v, %v; the lease ended at %v", granted.Claim, err, first.ExpiresAt)
	}

	metrics := c.raw("", "GET", "/metrics", "").Body.String()
	for _, line := range []string{"overlane_grants_total 2", "overlane_expiries_total 1", "overlane_queue_depth 0", "overlane_active_claims 1", "overlane_wait_seconds_count 1"} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("the metrics lack %q", line)
		}
	}
}

func TestARetryThroughAnotherServerFindsItsClaim(t *testing.T) {
	c, ctx := newCluster(t, 2), t.Context()
	admin := c.project("")
	r := files("x")
	r.Secret = "a secret made by the client"
	first := must(c.as(admin, "a", 0).Acquire(ctx, r))(t)
	if again := must(c.as(admin, "a", 1).Acquire(ctx, r))(t); again.Claim.ID != first.Claim.ID ||
		again.Claim.ID != api.ClaimIDFor(r.Secret) ||
		again.Secret != "" {
		t.Fatalf("the retry gave %+v", again)
	}
	must(admin.Break(ctx, first.Claim.ID, api.BreakRequest{}))(t)
	_, err := c.as(admin, "a", 1).Acquire(ctx, r)
	expectFailure(t, api.CodeEnded, err)
}

func TestListsAndActivityPage(t *testing.T) {
	c, ctx := newCluster(t, 1), t.Context()
	admin := c.project("")
	for i := range 9 {
		r := must(admin.Acquire(ctx, files(fmt.Sprintf("d%d/f%d", i%2, i))))(t)
		if i%3 == 0 {
			must(admin.Release(ctx, r.Claim.ID, api.ReleaseRequest{Proof: api.Proof{Secret: r.Secret}}))(t)
		}
	}
	var seqs []int64
	for f := (api.ClaimFilter{All: true, Limit: 2, PathFilter: api.PathFilter{Path: "d0"}}); ; {
		page := must(admin.Claims(ctx, f))(t)
		for _, claim := range page.Claims {
			seqs = append(seqs, claim.Seq)
		}
		if f.After = page.NextAfter; f.After == 0 {
			break
		}
	}
	if !slices.Equal(seqs, []int64{1, 3, 5, 7, 9}) {
		t.Errorf("the claims under d0 are %v", seqs)
	}

	var kinds []api.EventKind
	for f := (api.ActivityFilter{Limit: 3, PathFilter: api.PathFilter{Path: "d1"}}); ; {
		page := must(admin.Activity(ctx, f))(t)
		for _, e := range slices.Backward(page.Events) {
			kinds = append(kinds, e.Kind)
		}
		if f.Before = page.NextBefore; f.Before == 0 {
			break
		}
	}
	if want := []api.EventKind{"granted", "granted", "released", "granted", "granted"}; !slices.Equal(kinds, want) {
		t.Errorf("the events under d1, newest first, are %v", kinds)
	}

	var (
		following sync.WaitGroup
		next      api.Activity
		err       error
	)
	after := must(admin.Activity(ctx, api.ActivityFilter{}))(t).NextAfter
	following.Go(func() {
		next, err = admin.Activity(ctx, api.ActivityFilter{After: after, Wait: api.Duration(api.MaxWait)})
	})
	must(admin.SetPolicy(ctx, api.PolicyChange{Overlap: "serialize"}))(t)
	if following.Wait(); err != nil || len(next.Events) != 1 || next.Events[0].Kind != api.EventPolicy ||
		next.NextAfter != after+1 {
		t.Errorf("following gave %+v, %v", next, err)
	}
}

func TestOldHistoryIsPrunedAndLiveClaimsAreNot(t *testing.T) {
	const day = 24 * time.Hour
	c, ctx := newCluster(t, 1), t.Context()
	admin := c.project("")
	long := api.Duration(365 * day)
	must(admin.SetRule(ctx, api.RuleChange{Rule: api.Rule{Limits: api.Limits{Lease: long, HoldLimit: long}}}))(t)
	live := must(admin.Acquire(ctx, files("live")))(t)
	lookup := api.CheckLookup{Commits: []api.Commit{commit("a")}, With: []api.Commit{commit("b")}}
	must(
		admin.RecordChecks(ctx,
			[]api.Check{{A: api.Side{Commit: commit("a")}, B: api.Side{Commit: commit("b")}, Result: api.ResultClean}}),
	)(t)
	var recent api.ClaimID
	for _, age := range []time.Duration{80 * day, 11 * day} {
		r := must(admin.Acquire(ctx, files("ended")))(t)
		recent = must(admin.Release(ctx, r.Claim.ID,
			api.ReleaseRequest{Proof: api.Proof{Secret: r.Secret}}))(t).Claim.ID
		pgtest.Advance(t, c.database, age)
	}
	if err := c.stores[0].Prune(ctx, 90*day); err != nil {
		t.Fatal(err)
	}
	claims := must(admin.Claims(ctx, api.ClaimFilter{All: true}))(t).Claims
	if len(claims) != 2 || claims[0].ID != live.Claim.ID || claims[1].ID != recent {
		t.Errorf("kept %+v", claims)
	}
	if events := must(admin.Activity(ctx, api.ActivityFilter{}))(t).Events; len(events) != 2 ||
		events[0].Claim != recent {
		t.Errorf("kept %+v", events)
	}
	if checks := must(admin.Checks(ctx, lookup))(t).Checks; len(checks) != 0 {
		t.Errorf("kept %+v", checks)
	}
}

func TestAProjectMadeAgainUnderItsNameStartsEmptyOnEveryServer(t *testing.T) {
	c, ctx := newCluster(t, 2), t.Context()
	admin := c.project("")
	pat, _ := c.member(admin, api.TokenRequest{Principal: "pat"})
	must(c.as(pat, "a", 1).Acquire(ctx, files("x")))(t)
	must(admin.DeleteProject(ctx))(t)
	must(admin.CreateProject(ctx, api.ProjectRequest{Name: admin.Project}))(t)
	for range 3 {
		must(admin.SetPolicy(ctx, api.PolicyChange{Overlap: api.OverlapRefuse}))(t)
	}
	if got := must(c.as(admin, "b", 1).Acquire(ctx, files("x")))(t).Claim; got.State != api.StateActive ||
		got.Seq != 1 {
		t.Errorf("the first claim of the new project is %+v", got)
	}
	_, err := c.as(pat, "a", 1).Claims(ctx, api.ClaimFilter{})
	expectFailure(t, api.CodeUnauthenticated, err)
}
