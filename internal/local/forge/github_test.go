package forge_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestAnIdleLanderUsesAFifthOfGitHubsLimitAtMost(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	ctx, repo := s.Context(), s.repo
	repo.Protect("main", forgetest.Protection{Approvals: 1, Checks: []string{"ci"}})
	var heads []api.Commit
	for i := range 100 {
		heads = append(
			heads,
			api.Commit(repo.Work.Git("commit-tree", "-p", "main", "-m", fmt.Sprint(i), "main^{tree}")),
		)
		repo.Work.Write(gittest.Files{fmt.Sprint(".git/refs/heads/b", i): string(heads[i]) + "\n"})
	}
	repo.Work.Git("push", "-q", "origin", "refs/heads/b*")
	for i := range heads {
		repo.Review(
			repo.Open(forgetest.Author, fmt.Sprint("b", i), "main", false).Number,
			forgetest.Reviewer,
			forge.Approved,
		)
	}
	// Every pull request is offered and waits for its check, and each poll repeats its status.
	poll := func() (ready int) {
		rules := must(s.lander.Rules(ctx, "main"))(s)
		all := must(s.lander.Survey(ctx, func(forge.Pull) bool { return true }))(s)
		s.equal("open pull requests", len(all), len(heads))
		for _, standing := range all {
			if lacks := forge.Lacks(standing, rules); len(lacks) > 0 {
				s.ok(s.lander.SetStatus(ctx, standing.Head, forge.Pending, lacks[0].Message, ""))
			} else {
				ready++
			}
		}
		s.clock.Advance(10 * time.Second)
		return ready
	}
	s.ok(s.lander.Preflight(ctx, "main", api.LandByMerge))
	for end := s.clock.Now().Add(time.Hour); s.clock.Now().Before(end); {
		s.equal("ready", poll(), 0)
	}
	usage := repo.Usage(forgetest.Lander)
	if t.Logf("the first hour: %+v", usage); usage.Counted > 1000 || usage.Limited > 0 || usage.Writes != len(heads) {
		t.Errorf("the lander used %+v", usage)
	}
	for _, head := range heads {
		repo.CheckRun(head, "ci", "success")
	}
	for range 9 {
		poll()
	}
	s.equal("ready after ten polls", poll(), len(heads))
}

func TestNothingIsAskedUntilARateLimitEnds(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	p := s.propose("feat")
	limitedFor := func(want time.Duration, call func() error) {
		var err error
		for tries := 0; err == nil && tries < 1000; tries++ {
			err = call()
		}
		down, ok := errors.AsType[*forge.Unavailable](err)
		if !ok || down.Until.Sub(s.clock.Now()) != want {
			t.Fatalf("got %v, want a limit of %s", err, want)
		}
		before := s.repo.Usage(forgetest.Lander)
		s.equal("the next call", call(), err)
		s.equal("the usage", s.repo.Usage(forgetest.Lander), before)
		s.clock.Advance(want)
		s.ok(call())
	}
	limitedFor(time.Minute, func() error { _, err := s.lander.Pulls(s.Context()); return err })
	s.repo.Before("/merge", func() { s.repo.Exhaust(forgetest.Lander) })
	limitedFor(
		time.Hour,
		func() error { _, err := s.lander.Merge(s.Context(), mergeOf(p, api.LandByMerge)); return err },
	)
}

func TestRulesetsAndCheckRunsCount(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.repo.Protect("main", forgetest.Protection{Approvals: 1, Checks: []string{"test"}, UpToDate: true, Ruleset: true})
	s.equal("the rules", must(s.lander.Rules(s.Context(), "main"))(s),
		forge.Rules{Protected: true, Approvals: 1, Checks: []string{"test"}, UpToDate: true})
	p := s.propose("feat")
	s.repo.Review(p.Number, forgetest.Reviewer, forge.Approved)
	for i := range 100 {
		s.repo.CheckRun(p.Head, fmt.Sprint("other ", i), "failure")
	}
	s.repo.CheckRun(p.Head, "test", "timed_out")
	s.lacks(p, forge.LackCheckFailed)
	s.repo.CheckRun(p.Head, "test", "")
	s.lacks(p, forge.LackCheckPending)
	s.repo.CheckRun(p.Head, "test", "success")
	s.lacks(p)
	s.merges(p, api.LandByMerge, forge.Merged)
}

func TestOnlyTheBottomOfGitHubsOwnStackIsMergedInTheBackground(t *testing.T) {
	t.Parallel()
	s := onGitHub(t)
	s.repo.Protect("main", forgetest.Protection{Approvals: 1})
	parent := s.propose("parent")
	child := s.repo.Propose("child", "parent", gittest.Files{"b": "1\n"})
	s.repo.Stack(parent.Number, child.Number)
	s.merges(child, api.LandByMerge, forge.RuleUnmet)
	s.merges(parent, api.LandByMerge, forge.RuleUnmet)
	s.repo.Review(parent.Number, forgetest.Reviewer, forge.Approved)
	s.repo.LoseReply("/merge-async")
	s.merges(parent, api.LandByMerge, forge.Unknown)
	s.equal("the commit", s.merges(parent, api.LandByMerge, forge.Merged).Commit, s.repo.Tip("main"))
}
