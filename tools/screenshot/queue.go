package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
)

const failedOutput = "\x1b[2m> shop@4.2.0 test\x1b[0m\n\n" +
	"\x1b[42;30m PASS \x1b[0m packages/tax/src/\x1b[1mround.test.ts\x1b[0m\n" +
	"\x1b[1;31m FAIL \x1b[0m apps/web/app/\x1b[1mcart.test.ts\x1b[0m\n" +
	"  \x1b[31mTypeError: cart.total is not a function\x1b[0m\n" +
	"\tat \x1b[36mapps/web/app/cart.test.ts\x1b[0m:41:18\n\n" +
	"Tests: \x1b[1;31m3 failed\x1b[0m, \x1b[1;33m1 skipped\x1b[0m, \x1b[1;32m412 passed\x1b[0m\n"

// lander plays a lander's part on main.
type lander struct {
	*sample
	base   api.Side
	serial int64
}

var post = api.Post{Lander: "sample", Base: "main"}

func sideOf(ref string) api.Side { return api.Side{Ref: ref, Commit: tipOf(ref)} }

// wait moves the clock, and renews the lease.
func (l *lander) wait(d time.Duration) {
	l.note(pgtest.AdvanceClock(l.ctx, l.database, d))
	l.done(l.service.Queue.Lead(l.ctx, l.as("ci/lander"), api.LeadRequest{
		Post: post, Host: "build-1", Watching: true, Jobs: 4, Command: "npm test",
	}))
}

func (l *lander) begin(branches ...string) api.VerifyRun {
	l.serial++
	r := api.RunRequest{Post: post, Serial: l.serial, Onto: l.base.Commit, Commit: tipOf(fmt.Sprint(l.base, branches))}
	for _, name := range branches {
		r.Heads = append(r.Heads, sideOf(name))
	}
	run, err := l.service.Queue.StartRun(l.ctx, l.as("ci/lander"), r)
	l.note(err)
	return run
}

func (l *lander) end(run api.VerifyRun, outcome api.RunOutcome, output string) api.Verification {
	l.done(l.service.Queue.UpdateRun(l.ctx, l.as("ci/lander"), run.ID,
		api.RunUpdate{Lander: post.Lander, Output: []byte(output), Outcome: outcome}))
	v := api.Verification{
		Branch: run.Heads[len(run.Heads)-1], Base: run.Base, Commit: run.Commit, Command: run.Command, Run: run.ID,
		Passed: outcome == api.RunPassed, Outcome: outcome,
	}
	if !v.Passed {
		v.Output = output
	}
	return v
}

func (l *lander) report(r api.BranchReport) {
	l.done(l.service.Merges.Report(l.ctx, l.as("ci/lander"), r))
}

func (l *lander) land(name string) {
	run := l.begin(name)
	l.wait(4 * time.Minute)
	passed := l.end(run, api.RunPassed, "Tests: \x1b[1;32m415 passed\x1b[0m\n")
	claims, err := l.service.Claims.List(l.ctx, l.admin, api.ClaimFilter{Branch: name, Lingering: true})
	l.note(err)
	if l.err != nil {
		return
	}
	l.base.Commit = run.Commit
	l.report(api.BranchReport{
		Base:          &api.BaseReport{Side: l.base, Was: run.Base.Commit},
		Verifications: []api.Verification{passed},
		Landings: []api.Landing{
			{Branch: name, Head: tipOf(name), In: run.Commit, Claims: []api.ClaimID{claims.Claims[0].ID}},
		},
	})
	l.done(
		l.service.Queue.EndPermit(l.ctx, l.as("ci/lander"), api.PermitEnd{Post: post, Commit: run.Commit, Run: run.ID}),
	)
}

// finish leaves a branch done, and read by a checkout.
func (l *lander) finish(actor, name string, files ...string) {
	_, task, _ := strings.Cut(name, "/")
	release := l.acquire(actor, task, name, "", files...)
	l.wait(time.Minute)
	release(true)
	l.report(api.BranchReport{Record: api.Record{Readings: []api.Reading{{
		Branch: name, Head: tipOf(name), Touched: &api.Touched{Head: tipOf(name), Files: files, Count: len(files)},
	}}}})
	l.done(l.service.Queue.Examine(l.ctx, l.as(actor),
		api.WorkList{Work: []api.Work{{Branch: sideOf(name), Digest: string(tipOf(name)), Paths: files}}}))
}

// busyQueue makes a project whose lander is narrowing a failure down. The lease lasts until the next wait.
func (s *sample) busyQueue() *lander {
	s.create("github.com/acme/store")
	s.done(s.service.Settings.SetRule(s.ctx, s.admin,
		api.RuleChange{Rule: api.Rule{Path: "ci", Approval: api.ApprovalPerson}}))
	l := &lander{sample: s, base: sideOf("main")}
	l.report(api.BranchReport{Base: &api.BaseReport{Side: l.base}})
	l.finish("support/copy", "fix/typos", "docs/install.md", "docs/orders.md")
	l.land("fix/typos")
	l.finish("platform/upgrade", "chore/node-22", "package.json", "package-lock.json")
	flaky := l.begin("chore/node-22")
	l.wait(3 * time.Minute)
	l.end(flaky, api.RunFailed, "ECONNRESET\n")
	l.land("chore/node-22")

	l.finish("platform/rename", "chore/rename-cart", "packages/cart/index.ts", "packages/cart/total.ts")
	failing := l.begin("chore/rename-cart")
	l.wait(3 * time.Minute)
	l.report(api.BranchReport{Verifications: []api.Verification{l.end(failing, api.RunFailed, failedOutput)}})
	l.finish("platform/ci", "ci/shard-tests", "ci/test.sh")
	l.finish("storefront/search", "feat/facets", "apps/web/app/search/facets.tsx")
	l.finish("storefront/search", "feat/facet-counts", "apps/web/app/search/counts.ts")
	l.report(api.BranchReport{
		Notes: []api.BranchNote{{Branch: "feat/facet-counts", Stack: api.Stack{Parents: []string{"feat/facets"}}}},
	})
	l.finish("payments/tax", "fix/tax-rounding", "packages/tax/src/round.ts")
	l.finish("payments/refunds", "feat/refunds", "apps/api/src/refunds.ts")
	line := []string{"feat/facets", "feat/facet-counts", "fix/tax-rounding", "feat/refunds"}
	whole := l.begin(line...)
	l.wait(2 * time.Minute)
	l.end(whole, api.RunFailed, failedOutput)
	l.begin(line[:2]...)
	l.wait(40 * time.Second)
	l.begin(line[:3]...)
	l.finish("storefront/currency", "feat/yen", "packages/money/yen.ts")
	l.begin(line[:1]...)
	l.wait(12 * time.Second)
	return l
}
