package main

import (
	"context"
	"crypto/sha1"
	"fmt"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/service"
)

// sample fills projects with made-up work. It keeps the first error, to be looked at once.
type sample struct {
	ctx      context.Context
	database string
	service  *service.Service
	// admin addresses the project being filled.
	admin   service.Access
	members map[string]auth.Caller
	err     error
}

func (s *sample) note(err error) {
	if s.err == nil {
		s.err = err
	}
}

// done notes the error of a call whose result is not needed.
func (s *sample) done(_ any, err error) { s.note(err) }

func (s *sample) install() {
	token := auth.NewTokenSecret()
	s.done(s.service.Accounts.InstallAdministrator(s.ctx, "admin", token, false))
	caller, err := s.service.Auth.Authenticate(s.ctx, token, "")
	s.admin.Caller = caller
	s.note(err)
}

func (s *sample) create(project string) {
	s.admin.Project, s.members = project, map[string]auth.Caller{}
	s.done(s.service.Projects.CreateProject(s.ctx, s.admin.Caller, api.ProjectRequest{Name: project}))
}

// as takes principal/agent.
func (s *sample) as(actor string) service.Access {
	principal, agent, _ := strings.Cut(actor, "/")
	caller, known := s.members[principal]
	if !known {
		token, err := s.service.Accounts.CreateToken(s.ctx, s.admin, api.TokenRequest{Principal: principal})
		s.note(err)
		caller, err = s.service.Auth.Authenticate(s.ctx, token.Secret, "")
		s.note(err)
		s.members[principal] = caller
	}
	caller.Agent = agent
	return service.Access{Caller: caller, Project: s.admin.Project}
}

func (s *sample) pass(minutes int) {
	s.note(pgtest.AdvanceClock(s.ctx, s.database, time.Duration(minutes)*time.Minute))
}

func tipOf(branch string) api.Commit { return api.Commit(fmt.Sprintf("%x", sha1.Sum([]byte(branch)))) }

// acquire returns what releases the claim. A path may end in :FROM-TO.
func (s *sample) acquire(actor, task, branch, label string, paths ...string) (release func(done bool)) {
	request := api.AcquireRequest{Task: task, Label: label,
		Position: api.Position{Branch: branch, Head: tipOf(branch), Pushed: tipOf(branch)}}
	for _, path := range paths {
		path, lines, _ := strings.Cut(path, ":")
		read, _, err := scope.Reader{}.Path(path)
		s.note(err)
		if lines != "" {
			var r api.LineRange
			s.done(fmt.Sscanf(lines, "%d-%d", &r.From, &r.To))
			read.Lines = &api.Lines{Ranges: []api.LineRange{r}}
		}
		request.Scope = append(request.Scope, read)
	}
	result, err := s.service.Claims.Acquire(s.ctx, s.as(actor), request)
	s.note(err)
	return func(done bool) {
		s.done(s.service.Claims.Release(s.ctx, s.as(actor), result.Claim.ID,
			api.ReleaseRequest{Proof: api.Proof{Secret: result.Secret}, Done: done}))
	}
}

// check records a result for each open pair; an empty one leaves the pair unchecked.
func (s *sample) check(resultOf func(slot int, pair mergecheck.Pair) api.Result) {
	known, err := s.service.Merges.Report(s.ctx, s.as("ci/checks"),
		api.BranchReport{Base: &api.BaseReport{Side: api.Side{Ref: "main", Commit: tipOf("main")}}})
	s.note(err)
	var list api.CheckList
	for slot, pair := range branch.Recorded(known).View("main").Pairs() {
		check := api.Check{A: pair.A, B: pair.B, Result: resultOf(slot, pair), GitVersion: "2.47.1"}
		switch check.Result {
		case "":
			continue
		case api.ResultConflict:
			check.Files = []string{"apps/api/src/money.ts", "package-lock.json"}
		case api.ResultFailed:
			check.Reason = "the clone is shallow; run git fetch --unshallow"
		case api.ResultClean:
		}
		list.Checks = append(list.Checks, check)
	}
	s.done(s.service.Merges.RecordChecks(s.ctx, s.as("ci/checks"), list))
}

func (s *sample) smallTeam() {
	s.create("github.com/acme/shop")
	s.done(s.service.Settings.SetRule(s.ctx, s.admin,
		api.RuleChange{Rule: api.Rule{Limits: api.Limits{Lease: api.Duration(time.Hour)}}}))
	s.done(s.service.Settings.SetRule(s.ctx, s.admin,
		api.RuleChange{Rule: api.Rule{Path: "db/migrations"}, Preset: api.PresetHackathon}))
	s.done(s.service.Settings.SetRule(s.ctx, s.admin,
		api.RuleChange{Rule: api.Rule{Path: "CHANGES.md", Overlap: api.OverlapAllow}}))
	s.done(s.service.Settings.SetModule(s.ctx, s.admin,
		api.Module{Name: "billing", Scope: []api.Scope{{Kind: api.ScopeDirectory, Pattern: "apps/api/src/billing"}}}))

	release := s.acquire("platform/upgrade", "node-22", "chore/node-22", "", "package-lock.json")
	s.pass(6)
	releaseNext := s.acquire("storefront/search", "search-facets", "feat/facets", "", "package-lock.json")
	s.pass(19)
	release(false)
	s.pass(14)
	releaseNext(true)
	s.finishedWork()
	s.acquire("payments/proration", "prorate-upgrades", "feat/proration",
		"Splitting invoice lines by period", "apps/api/src/billing/")
	s.pass(9)
	s.acquire("platform/schema", "order-indexes", "feat/order-indexes", "", "db/migrations/")
	s.pass(8)
	s.acquire("storefront/checkout", "one-page-checkout", "feat/checkout", "",
		"apps/web/app/checkout/", "packages/ui/src/form/*.tsx")
	s.acquire("support/triage", "invoice-footer", "fix/invoice-footer", "", "apps/api/src/**/invoice.ts")
	s.pass(11)
	s.acquire("payments/tax", "tax-rounding", "fix/tax-rounding",
		"Half-even, to match the ledger", "packages/tax/src/round.ts:12-48")
	s.acquire("storefront/currency", "yen-prices", "feat/yen", "", "packages/tax/src/round.ts:120-160")
	s.acquire("support/credit", "credit-notes", "fix/credit-notes", "", "packages/tax/src/round.ts:40-52")
	s.acquire("payments/refunds", "partial-refunds", "feat/refunds", "", "db/migrations/0042_refunds.sql")
	s.pass(7)
	s.check(func(slot int, pair mergecheck.Pair) api.Result {
		switch {
		case pair.A.Ref == "feat/proration" && pair.B.Ref == "fix/tax-rounding":
			return api.ResultConflict
		case slot == 22:
			return api.ResultFailed
		case slot == 30:
			return ""
		}
		return api.ResultClean
	})
}

// finishedWork leaves a stack to land, a branch that failed verify, one that has landed, and a backport.
func (s *sample) finishedWork() {
	s.acquire("storefront/search", "facet-counts", "feat/facet-counts", "", "apps/web/app/search/")(true)
	s.acquire("platform/rename", "rename-cart", "chore/rename-cart", "", "packages/cart/")(true)
	s.acquire("support/copy", "typos", "fix/typos", "", "docs/")(true)
	s.done(s.service.Merges.OpenBranch(s.ctx, s.as("ci/checks"), api.OpenRequest{
		Position: api.Position{Branch: "backport/rounding", Pushed: tipOf("backport/rounding")}, Target: "release/2",
	}))
	typos, err := s.service.Claims.List(s.ctx, s.admin, api.ClaimFilter{Branch: "fix/typos", Lingering: true})
	s.note(err)
	if s.err != nil {
		return
	}
	run := func(ref, output string) api.Verification {
		return api.Verification{
			Branch: sideOf(ref), Base: sideOf("main"), Commit: tipOf("main"),
			Command: "npm test", Passed: output == "", Output: output,
		}
	}
	s.done(s.service.Merges.Report(s.ctx, s.as("ci/lander"), api.BranchReport{
		Bases: []api.BaseReport{{Side: sideOf("release/2")}},
		Notes: []api.BranchNote{{Branch: "feat/facet-counts", Stack: api.Stack{Parents: []string{"feat/facets"}}}},
		Landings: []api.Landing{
			{Branch: "fix/typos", Head: tipOf("fix/typos"), In: tipOf("main"),
				Claims: []api.ClaimID{typos.Claims[0].ID}},
		},
		Verifications: []api.Verification{
			run("fix/typos", ""),
			run("chore/rename-cart", "FAIL apps/web/app/cart.test.ts\n"+
				"  TypeError: cart.total is not a function\n\nTests: 3 failed, 412 passed"),
		},
	}))
}

// crowd makes 200 claims on 30 branches.
func (s *sample) crowd() {
	s.create("github.com/acme/a-monorepo-with-a-rather-long-name")
	teams := []string{"payments", "storefront", "platform", "support", "search", "mobile-and-wearable-devices"}
	var modules api.ModuleList
	for i := range 200 {
		team := teams[i%len(teams)]
		branch, path := fmt.Sprintf("feat/%s-%d", team, i%30), fmt.Sprintf("services/part%d/", i)
		paths, label := []string{path}, ""
		switch {
		case i%7 == 6:
			paths = []string{fmt.Sprintf("services/part%d/handler.go", i%5)}
		case i%17 == 5:
			label = strings.Repeat("A long note that goes on. ", 8)
			deep := strings.Repeat("deeply/nested/", 8)
			paths = strings.Fields(strings.ReplaceAll("@a.go @b.go @c.go @"+deep+"d.go @e.go @f.go", "@", path))
		}
		s.acquire(fmt.Sprintf("%s/worktree-%d", team, i), fmt.Sprintf("task-%d", 1000+i), branch, label, paths...)
		modules.Modules = append(modules.Modules, api.Module{
			Name: fmt.Sprintf("part%d", i), Kind: api.ModuleGo,
			Scope: []api.Scope{{Kind: api.ScopeDirectory, Pattern: path}},
		})
		if i%8 == 0 {
			s.pass(1)
		}
	}
	s.done(s.service.Settings.IndexModules(s.ctx, s.admin, modules))
	s.check(func(slot int, _ mergecheck.Pair) api.Result {
		switch {
		case slot%41 == 3:
			return api.ResultConflict
		case slot%97 == 50:
			return api.ResultFailed
		case slot%13 == 0:
			return ""
		}
		return api.ResultClean
	})
}
