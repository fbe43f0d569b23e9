package httpapi_test

import (
	"bytes"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/server/pgtest"
)

// offered makes a project with a base, a lander that leads it, and one finished branch.
func (c *cluster) offered() (admin client.Client, post api.Post, head api.Side) {
	t, ctx := c.t, c.t.Context()
	admin, post, head = c.project(""), api.Post{Lander: "one", Base: "main"}, api.Side{Ref: "a", Commit: commit("a")}
	base := api.BaseReport{Side: api.Side{Ref: "main", Commit: commit("0")}}
	must(admin.Report(ctx, api.BranchReport{Base: &base}))(t)
	r := files("a")
	r.Position = api.Position{Branch: head.Ref, Head: head.Commit, Pushed: head.Commit}
	granted := must(admin.Acquire(ctx, r))(t)
	done := api.ReleaseRequest{Proof: api.Proof{Secret: granted.Secret}, Done: true}
	must(admin.Release(ctx, granted.Claim.ID, done))(t)
	must(admin.Lead(ctx, api.LeadRequest{Post: post, Watching: true, Seat: "here", Command: "make test"}))(t)
	return admin, post, head
}

func TestOfAHoldAndALandingExactlyOneWinsAndTheOtherIsTold(t *testing.T) {
	c, ctx := newCluster(t, 2), t.Context()
	for round := range 12 {
		admin, post, head := c.offered()
		var (
			permit          api.Permit
			stopErr, askErr error
			both            sync.WaitGroup
		)
		ask := func() { permit, askErr = admin.Permit(ctx, api.PermitRequest{Post: post, Heads: []api.Side{head}}) }
		stop := func() { _, stopErr = c.as(admin, "main", 1).Hold(ctx, api.SteerRequest{Branch: head.Ref}) }
		if round%2 == 1 {
			stop = func() { _, stopErr = c.as(admin, "main", 1).CloseBranch(ctx, head.Ref) }
		}
		// The first rounds fix the order, so that each side is seen to win.
		switch round / 2 {
		case 0:
			ask()
			stop()
		case 1:
			stop()
			ask()
		default:
			both.Go(ask)
			both.Go(stop)
			both.Wait()
		}
		if askErr != nil || round < 4 && permit.Granted != (round < 2) {
			t.Fatalf("round %d: %+v, %v", round, permit, askErr)
		}
		if permit.Granted {
			expectFailure(t, api.CodeTooLate, stopErr)
		} else if stopErr != nil || len(permit.Refused) != 1 {
			t.Fatalf("round %d: both lost: %+v, %v", round, permit, stopErr)
		}
	}
}

func TestAPermitIsForTheHeadOnOfferAndTheLeaderAlone(t *testing.T) {
	c, ctx := newCluster(t, 1), t.Context()
	admin, post, head := c.offered()
	ask := func(post api.Post, head api.Side) (api.Permit, error) {
		return admin.Permit(ctx, api.PermitRequest{Post: post, Heads: []api.Side{head}})
	}
	if must(ask(post, api.Side{Ref: head.Ref, Commit: commit("b")}))(t).Granted {
		t.Error("another head may land")
	}
	standby := api.LeadRequest{Post: api.Post{Lander: "two", Base: "main"}, Watching: true, Seat: "there"}
	if must(admin.Lead(ctx, standby))(t).Leading {
		t.Fatal("two landers lead")
	}
	_, err := ask(standby.Post, head)
	expectFailure(t, api.CodeNotLeading, err)

	// The leader dies with a permit and a run.
	run := must(admin.StartRun(ctx, api.RunRequest{Post: post, Onto: commit("0"), Commit: commit("1")}))(t)
	must(ask(post, head))(t)
	pgtest.Advance(t, c.database, api.LanderLease)
	if q := must(admin.Queue(ctx, api.QueueFilter{}))(t); q.Lander != nil || q.LostLander == nil || len(q.Runs) > 0 ||
		must(admin.RunOutput(ctx, run.ID, 0))(t).Run.Outcome != api.RunStopped {
		t.Errorf("after the lease: %+v", q)
	}
	if held := must(admin.Hold(ctx, api.SteerRequest{Branch: head.Ref}))(t); len(held.Warnings) != 1 {
		t.Errorf("a hold says nothing of the dead lander's permit: %+v", held)
	}
	if !must(admin.Lead(ctx, standby))(t).Leading {
		t.Fatal("the standby does not take over")
	}
	_, err = ask(post, head)
	expectFailure(t, api.CodeNotLeading, err)

	// One that has the leader's own lock knows that it is dead.
	standby.Lander = "three"
	if !must(admin.Lead(ctx, standby))(t).Leading {
		t.Error("a lander waits for the lease of its dead predecessor")
	}
}

func TestAnEarlierOfferDoesNotCoverWorkThatWasGivenUp(t *testing.T) {
	c, ctx := newCluster(t, 1), t.Context()
	at := func(branch, head string) api.Position {
		return api.Position{Branch: branch, Head: commit(head), Pushed: commit(head)}
	}
	claimAt := func(admin client.Client, p api.Position) api.ClaimResult {
		r := files("b")
		r.Position = p
		return must(admin.Acquire(ctx, r))(t)
	}
	release := func(admin client.Client, held api.ClaimResult) {
		must(admin.Release(ctx, held.Claim.ID, api.ReleaseRequest{Proof: api.Proof{Secret: held.Secret}}))(t)
	}
	for name, giveUp := range map[string]func(client.Client, api.ClaimResult){
		"released": release,
		"erased":   func(admin client.Client, _ api.ClaimResult) { must(admin.Erase(ctx, "b"))(t) },
		"released, and then an idle claim too": func(admin client.Client, held api.ClaimResult) {
			release(admin, held)
			release(admin, claimAt(admin, at("a", "b")))
		},
		"renewed on another branch": func(admin client.Client, held api.ClaimResult) {
			r := api.RenewRequest{Proof: api.Proof{Secret: held.Secret}, Position: at("other", "c")}
			must(admin.Renew(ctx, held.Claim.ID, r))(t)
		},
		"asked for again on another branch": func(admin client.Client, _ api.ClaimResult) {
			claimAt(admin, at("other", "c"))
		},
	} {
		admin, post, head := c.offered()
		held := claimAt(admin, at("a", "a"))
		must(admin.Report(ctx, api.BranchReport{Heads: []api.Position{at("a", "b")}}))(t)
		giveUp(admin, held)
		head.Commit = commit("b")
		if must(admin.Permit(ctx, api.PermitRequest{Post: post, Heads: []api.Side{head}}))(t).Granted {
			t.Errorf("%s: commits that nobody has finished may land", name)
		}
	}
}

func TestAClientThatKnowsNoQueueFindsWhatIsHeldBackUnfinished(t *testing.T) {
	c, ctx := newCluster(t, 1), t.Context()
	admin, _, head := c.offered()
	expect := func(when string, want api.State) {
		t.Helper()
		if got := must(admin.Branches(ctx, api.BranchFilter{}))(t).Branches[0].Claims[0].State; got != want {
			t.Errorf("%s its claim is %s, want %s", when, got, want)
		}
	}
	expect("at first", api.StateDone)
	for _, r := range []api.SteerRequest{{Branch: head.Ref}, {All: true}} {
		must(admin.Hold(ctx, r))(t)
		expect("while held", api.StateExpired)
		must(admin.Resume(ctx, r))(t)
	}
	must(admin.SetPolicy(ctx, api.PolicyChange{Approval: api.ApprovalPerson}))(t)
	expect("in review", api.StateExpired)
	must(admin.Approve(ctx, api.SteerRequest{Branch: head.Ref, Head: head.Commit}))(t)
	expect("once approved", api.StateDone)
}

func TestARunKeepsBothEndsOfItsOutputUntilItIsPruned(t *testing.T) {
	c, ctx := newCluster(t, 1), t.Context()
	admin, post, head := c.offered()
	request := api.RunRequest{Post: post, Serial: 1, Onto: commit("0"), Commit: commit("1"), Heads: []api.Side{head}}
	run := must(admin.StartRun(ctx, request))(t)
	if again := must(admin.StartRun(ctx, request))(t); again.ID != run.ID {
		t.Fatalf("a repeated request started run %d", again.ID)
	}
	const piece, half = 1_000_003, api.MaxRunOutputBytes / 2
	var printed, read []byte
	for i := range 13 {
		update := api.RunUpdate{
			Lander: post.Lander,
			Offset: int64(len(printed)),
			Output: bytes.Repeat([]byte{byte(i)}, piece),
		}
		if printed = append(printed, update.Output...); i == 1 {
			must(admin.UpdateRun(ctx, run.ID, update))(t)
		}
		must(admin.UpdateRun(ctx, run.ID, update))(t)
	}
	_, err := admin.UpdateRun(ctx, run.ID, api.RunUpdate{Lander: "another", Outcome: api.RunPassed})
	expectFailure(t, api.CodeForbidden, err)
	must(admin.UpdateRun(ctx, run.ID, api.RunUpdate{Lander: post.Lander, Outcome: api.RunFailed}))(t)
	var dropped int64
	for part := (api.RunOutput{}); part.Next < int64(len(printed)); dropped += part.Dropped {
		part = must(admin.RunOutput(ctx, run.ID, part.Next))(t)
		read = append(read, part.Output...)
	}
	if !bytes.Equal(read, append(printed[:half:half], printed[len(printed)-half:]...)) ||
		dropped != int64(len(printed)-2*half) {
		t.Errorf("of %d bytes, %d are read and %d dropped", len(printed), len(read), dropped)
	}

	metrics := c.raw("", http.MethodGet, "/metrics", "").Body.String()
	for _, want := range []string{
		"overlane_merge_queue_depth 1", `overlane_runs_total{outcome="failed"} 1`, "overlane_lander_age_seconds ",
		"# HELP overlane_time_to_land_seconds Time",
	} {
		if !strings.Contains(metrics, "\n"+want) {
			t.Errorf("the metrics lack %q", want)
		}
	}
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, "# HELP overlane_") && len(strings.Fields(line)) < 4 {
			t.Errorf("no help text: %s", line)
		}
	}

	pgtest.Advance(t, c.database, 48*time.Hour)
	if err := c.stores[0].Prune(ctx, 24*time.Hour); err != nil {
		t.Fatal(err)
	}
	_, err = admin.RunOutput(ctx, run.ID, 0)
	expectFailure(t, api.CodeNotFound, err)
}
