package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

var post = api.Post{Lander: "stand-in", Base: "main"}

var leading = api.LeadRequest{Post: post, Host: "build-1", Command: "make test"}

// lead takes or renews the lease of a lander that the test plays.
func (s *site) lead() { must(s.Queue.Lead(s.t.Context(), s.as("ci"), leading)) }

// keepLeading renews the lease until the test ends, since a browser on a busy machine can outlast it.
func (s *site) keepLeading() {
	lander := s.as("ci")
	go func() {
		for ; s.t.Context().Err() == nil; time.Sleep(time.Second) {
			_, _ = s.Queue.Lead(s.t.Context(), lander, leading) // If it fails, the page says so.
		}
	}()
}

func (s *site) finish(names ...string) {
	for _, name := range names {
		s.release(s.open(name), true)
	}
}

func (s *site) begin(branches ...string) api.VerifyRun {
	s.lead()
	r := api.RunRequest{
		Post: post, Serial: s.lastEvent(), Onto: sideOf("main").Commit, Commit: sideOf(fmt.Sprint(branches)).Commit,
	}
	for _, name := range branches {
		r.Heads = append(r.Heads, sideOf(name))
	}
	return must(s.Queue.StartRun(s.t.Context(), s.as("ci"), r))
}

func (s *site) print(run *api.VerifyRun, output string) {
	for piece := range slices.Chunk([]byte(output), 1<<20) {
		must(s.Queue.UpdateRun(s.t.Context(), s.as("ci"), run.ID,
			api.RunUpdate{Lander: post.Lander, Offset: run.Bytes, Output: piece}))
		run.Bytes += int64(len(piece))
	}
}

func (s *site) end(run api.VerifyRun, outcome api.RunOutcome) {
	must(s.Queue.UpdateRun(s.t.Context(), s.as("ci"), run.ID, api.RunUpdate{Lander: post.Lander, Outcome: outcome}))
}

// fail has a run fail, and blames its one branch.
func (s *site) fail(branch, output string) {
	run := s.begin(branch)
	s.print(&run, output)
	s.end(run, api.RunFailed)
	s.report(api.BranchReport{Verifications: []api.Verification{{
		Branch: sideOf(branch), Base: run.Base, Commit: run.Commit, Command: run.Command, Run: run.ID, Output: output,
	}}})
}

// land reports a branch's landing in somebody's name.
func (s *site) land(by, branch string) {
	landing := api.Landing{Branch: branch, Head: sideOf(branch).Commit, In: sideOf("with " + branch).Commit}
	for _, c := range must(s.Claims.List(s.t.Context(), s.admin, api.ClaimFilter{Branch: branch, Lingering: true})).Claims {
		landing.Claims = append(landing.Claims, c.ID)
	}
	must(s.Merges.Report(s.t.Context(), s.as(by), api.BranchReport{Landings: []api.Landing{landing}}))
}

func (s *site) stack(child, parent string) {
	s.report(api.BranchReport{Notes: []api.BranchNote{{Branch: child, Stack: api.Stack{Parents: []string{parent}}}}})
}

func TestLandingSaysWhatKeepsTheQueueFromMoving(t *testing.T) {
	s := newSite(t)
	v := s.owner()
	v.get(shop+"/landing").says("No checkout has reported it yet", "No lander is alive", "No branch needs a person")
	s.reportBase()
	s.finish("a")
	s.end(s.begin(), api.RunFailed)
	v.get(shop+"/landing").says("main is failing", "by run 1", "The lander is alive", "ci on build-1 runs make test",
		"only a branch that mends it lands")

	must(
		s.Queue.Lead(
			t.Context(),
			s.as("ci"),
			api.LeadRequest{Post: post, Host: "build-1", Blocked: "the disk is full"},
		),
	)
	v.get(shop+"/landing").says("The lander is blocked", "ci on build-1 has to mend this: the disk is full")
	s.begin("a")
	s.pass(time.Minute)
	v.get(shop+"/landing").says("No lander is alive", "That of ci on build-1 was last seen 1m",
		"overlane claim land --watch --push", "No run is in progress", "a", "queued")
	v.get(shop+"/runs/2").says("Run 2 stopped", "its lander is gone").omits("running for")
}

func TestALandingIsLoggedOnceForItsLanderAndAnEmptyBranchNever(t *testing.T) {
	s := newSite(t)
	s.reportBase()
	s.finish("twice", "twice", "empty")
	s.report(
		api.BranchReport{Notes: []api.BranchNote{{Branch: "empty", Stack: api.Stack{EmptyAt: sideOf("empty").Commit}}}},
	)
	s.pass(5 * time.Minute)
	s.lead()
	must(s.Queue.Permit(t.Context(), s.as("ci"), api.PermitRequest{Post: post, Heads: []api.Side{sideOf("twice")}}))
	s.land("dev", "twice")
	s.land("ci", "twice")

	v := s.owner()
	v.get(shop+"/landing").says("Landed in the last day 1", "twice", "5m after dev/bot offered it").omits("empty")
	log := v.get(shop + "/activity?kind=landed").says("ci/bot landed twice in " + sideOf("with twice").Commit.Short())
	equal(t, "the number of landings", strings.Count(log.html, `id="event-`), 1)
}

func TestABranchsPageTellsItsStory(t *testing.T) {
	s := newSite(t)
	s.reportBase()
	s.finish("feature", "other")
	head := sideOf("feature").Commit
	s.report(api.BranchReport{Record: api.Record{Readings: []api.Reading{
		{Branch: "feature", Head: head, Touched: &api.Touched{Head: head, Files: []string{"a.go", "b.go"}, Count: 5}},
	}}})
	s.fail("feature", "no")
	v := s.owner()
	v.post(shop+"/landing/hold", "branch", "feature", "reason", "until Monday", "from", "branch").
		says("The branch is held", "Its story")
	v.post(shop+"/landing/resume", "branch", "feature")
	s.end(s.begin("other", "feature"), api.RunPassed)
	s.land("ci", "feature")
	s.report(
		api.BranchReport{
			Record: api.Record{Readings: []api.Reading{{Branch: "feature", Head: sideOf("synced").Commit}}},
		},
	)
	v.post(shop+"/conflicts/close", "branch", "other")

	story := []string{
		"dev/bot was granted feature", "dev/bot finished its work", "ci began run 1 on main with feature, which failed",
		"failed verify", "admin/web held feature: until Monday", "admin/web resumed feature",
		"run 2 on main with other, feature, which passed", "ci/bot landed feature in",
		"Files that it changed 5", "a.go b.go And 3 more",
	}
	v.get(shop + "/branch?name=feature").says(story...).omits("closed")
	v.get(shop+"/branch?name=other").says("It is not in the queue", "admin/web closed other")
	// Its claims leave the board after a week.
	s.pass(8 * 24 * time.Hour)
	s.owner().get(shop + "/branch?name=feature").says(story...)
}

func TestTheFiguresAreOfTheChosenPeriod(t *testing.T) {
	s := newSite(t)
	s.reportBase()
	s.finish("old")
	s.fail("old", "no")
	s.record("main", "old", api.ResultConflict, "old.go")
	s.pass(10 * time.Hour)
	s.land("ci", "old")
	s.pass(2 * time.Hour)

	s.finish("a", "b", "c", "undone")
	for _, name := range []string{"a", "b", "c", "undone"} {
		s.pass(6 * time.Minute)
		s.land("ci", name)
	}
	s.report(api.BranchReport{Dropped: []api.Commit{sideOf("with undone").Commit}})
	for _, outcome := range []api.RunOutcome{api.RunTimedOut, api.RunPassed, api.RunStopped, api.RunBroken} {
		s.end(s.begin("a"), outcome)
	}
	s.end(s.begin("b"), api.RunPassed)
	s.record("a", "b", api.ResultConflict, "money.go", "tax.go")
	s.record("b", "a", api.ResultConflict, "tax.go")
	s.record("a", "c", api.ResultConflict, "money.go")
	s.acquire("ann", "lock")
	s.acquire("bob", "lock")
	s.pass(7 * time.Minute)

	v := s.owner()
	v.get(shop+"/landing/history?period=1h").says("Landed 3", "12m median, and 95% within 18m", "failed 33% 1 of 3",
		"Flaky runs 67% 2 of 3", "lock/ 7m in 1 wait", "money.go 2 pairs", "tax.go 1 pair",
		"Run 6 passed", "Run 2 timed out flaky").omits("old.go")
	v.get(shop+"/landing/history").says("Landed 4", "95% within 10h", "failed 50% 2 of 4", "old.go")
}

func TestALongListIsCutUntilAllIsAskedFor(t *testing.T) {
	s := newSite(t)
	s.reportBase()
	s.openMany(60)
	v := s.owner()
	first := v.get(shop + "/landing").says("At work 60")
	equal(t, "the number of rows", strings.Count(first.html, `class="entry"`), 50)
	all := v.get(strings.TrimSuffix(first.find(`href="([^"]*)">Show all 60`), "#working"))
	equal(t, "the number of all rows", strings.Count(all.html, `class="entry"`), 60)
}

func TestSteeringTellsTheLoserOfARaceWithALanding(t *testing.T) {
	s := newSite(t)
	s.reportBase()
	s.finish("a")
	s.lead()
	must(s.Queue.Permit(t.Context(), s.as("ci"), api.PermitRequest{Post: post, Heads: []api.Side{sideOf("a")}}))
	v := s.owner()
	v.post(shop+"/landing/hold", "branch", "a").is(http.StatusConflict).says("Nothing was changed", "it is too late")
	v.post(shop+"/landing/hold", "all", "1").is(http.StatusOK).says("Done, with a warning", "it is too late for a")
}

func TestApprovalIsSetInThePolicyAndInARule(t *testing.T) {
	s := newSite(t)
	v := s.owner()
	v.post(shop+"/rules/policy", "approval", "person").is(http.StatusOK)
	equal(t, "the policy's approval", must(s.Settings.Policy(t.Context(), s.admin)).Approval, api.ApprovalPerson)
	v.post(shop+"/rules/set", "approval", "none").is(http.StatusBadRequest)
	v.post(shop+"/rules/set", "path", "docs", "approval", "none").says("docs inherited", "none Edit")
	edit := func(fields ...string) api.ApprovalPolicy {
		shown := v.get(shop + "/rules?edit=docs").find(`(?s)id="rule".*?name="shown" value="([^"]*)"`)
		v.post(
			shop+"/rules/set",
			append(fields, "editing", "docs", "path", "docs", "shown", shown)...).is(
			http.StatusOK,
		)
		rules := must(s.Settings.Rules(t.Context(), s.admin, api.PathFilter{})).Rules
		return rules[len(rules)-1].Approval
	}
	equal(t, "the approval after another change", edit("lease", "5m", "approval", "none"), api.ApprovalNone)
	equal(t, "the approval once emptied", edit("approval", ""), "")
}
