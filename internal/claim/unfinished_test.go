package claim_test

import (
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

func TestUnfinishedWorkFreesItsScopeAndCanBeFinishedLater(t *testing.T) {
	f := newFixture(t)
	leave := func(c *claim.Claim) {
		t.Helper()
		if _, err := f.LeaveUnfinished(c, proofFor(c), "it crashed", api.Position{Head: "beef"}, f.now); err != nil {
			t.Fatal(err)
		}
	}
	resume := func(c *claim.Claim) error {
		_, err := f.FinishResumed(c, proofFor(c), api.Position{}, f.now)
		return err
	}
	a := f.acquire(active, "a", "x", on("a"))
	b, c := f.acquire(queued, "b", "x", on("b")), f.acquire(queued, "c", "x")
	_, err := f.LeaveUnfinished(a, proofFor(b), "", api.Position{}, f.now)
	f.failure(api.CodeNotHolder, err)
	leave(c)
	f.expect(api.StateReleased, c)
	leave(a)
	leave(a)
	f.expect(api.StateExpired, a)
	f.expect(active, b)
	f.mentions(a.EndReason, "unfinished: it crashed")
	if h := f.Result(claim.Outcome{Claim: b}).Handoff; len(h) != 1 || !h[0].Unfinished || h[0].Head != "beef" {
		t.Errorf("the hand-off is %+v", h)
	}

	_, err = f.Release(a, proofFor(a), true, api.Position{}, f.now)
	f.failure(api.CodeEnded, err)
	if err := resume(a); err != nil {
		t.Fatal(err)
	}
	f.expect(api.StateDone, a)
	f.expect(active, b)
	leave(a)
	f.expect(api.StateExpired, a)

	f.CloseBranch("a", a.Holder.Actor, "given up", f.now)
	f.failure(api.CodeEnded, resume(a))
	f.release(b, true)
	f.Land(b, "beef", "f00d", b.Holder.Actor, f.now)
	leave(b)
	f.expect(api.StateDone, b)
}
