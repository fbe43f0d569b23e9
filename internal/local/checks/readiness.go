package checks

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/entries"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/queue"
)

// ReadinessRequest names a claim or a branch; with neither, it is what is checked out.
type ReadinessRequest struct {
	Claim  api.ClaimID
	Branch string
	Base   string
	Peers  api.Peers
	Fetch  bool
	// Wait, if not zero, is how long to go on looking while the advice is to wait. Each look checks what has moved.
	Wait time.Duration
}

// lookAgainAfter is how soon a waiter notices what changed in git alone.
const lookAgainAfter = 5 * time.Second

// Readiness judges a branch by the recorded evidence, at the heads that the repository
// shows. Outside a checkout it has to take the server's word for the heads.
func Readiness(ctx context.Context, w *checkout.Workspace, r ReadinessRequest) (api.Readiness, error) {
	for deadline := time.Now().Add(r.Wait); ; {
		verdict, lastEvent, err := readiness(ctx, w, r)
		if err != nil || !branch.Waits(verdict.Action) || !time.Now().Before(deadline) {
			return verdict, err
		}
		if err := awaitNews(ctx, w, lastEvent, min(lookAgainAfter, time.Until(deadline))); err != nil {
			return verdict, err
		}
		if err := w.Reopen(ctx); err != nil {
			return verdict, err
		}
	}
}

// awaitNews returns after an event that bears on the branches, or when the time is up.
func awaitNews(ctx context.Context, w *checkout.Workspace, after int64, limit time.Duration) error {
	bears := []api.EventKind{
		api.EventDone, api.EventReleased, api.EventBroken, api.EventExpired, api.EventMoved, api.EventLanded,
		api.EventUnlanded, api.EventClosed, api.EventVerified, api.EventVoided, api.EventPolicy, api.EventHeld,
		api.EventResumed, api.EventApproved, api.EventRejected,
	}
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		wait := api.Duration(max(time.Millisecond, time.Until(deadline).Round(time.Millisecond)))
		page, err := w.Client.Activity(ctx, api.ActivityFilter{After: after, Wait: wait, Limit: api.MaxPageSize})
		if err != nil ||
			slices.ContainsFunc(page.Events, func(e api.Event) bool { return slices.Contains(bears, e.Kind) }) {
			return err
		}
		after = page.NextAfter
	}
	return nil
}

func readiness(
	ctx context.Context, w *checkout.Workspace, r ReadinessRequest,
) (verdict api.Readiness, lastEvent int64, err error) {
	asked, err := claimAsked(ctx, w, r)
	if err != nil {
		return verdict, 0, err
	}
	q := facts.Question{Ref: cmp.Or(r.Branch, facts.CheckedOut), Base: r.Base, Fetch: r.Fetch}
	if asked != nil {
		q.Ref, q.Otherwise = cmp.Or(asked.Branch, string(asked.Head)), asked.Head
	}
	if w.Repo == nil {
		return recordedReadiness(ctx, w, q.Ref, asked, r.Peers)
	}
	how := ReadOnly
	if r.Wait > 0 {
		how = CheckMissing
	}
	verdict, err = with(ctx, w, q, func(g *Checker) (api.Readiness, error) {
		lastEvent, g.Peers = g.Known.LastEvent, r.Peers
		return g.CheckAndJudge(ctx, asked, how)
	})
	return verdict, lastEvent, err
}

// claimAsked returns the claim that was named. Outside a checkout the agent's only claim stands for its work.
func claimAsked(ctx context.Context, w *checkout.Workspace, r ReadinessRequest) (*api.Claim, error) {
	if r.Claim == "" && (w.Repo != nil || r.Branch != "") {
		return nil, nil
	}
	if r.Claim == "" {
		mine, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
		if err != nil {
			return nil, err
		} else if len(mine.Claims) != 1 {
			return nil, w.NeedRepo()
		}
		r.Claim = mine.Claims[0].ID
	}
	result, err := w.Client.Show(ctx, r.Claim, 0)
	if err == nil && result.Claim.Branch == "" && result.Claim.Head == "" {
		err = api.Fail(api.CodeInvalid, "%s is on no branch; renew it in its checkout, or name a branch with --branch",
			r.Claim)
	}
	return &result.Claim, err
}

func recordedReadiness(
	ctx context.Context, w *checkout.Workspace, name string, asked *api.Claim, peers api.Peers,
) (api.Readiness, int64, error) {
	known, err := w.Client.Branches(ctx, api.BranchFilter{Open: true})
	if err != nil {
		return api.Readiness{}, 0, err
	}
	known.Peers = cmp.Or(peers, known.Peers)
	lookUp := func(lookup api.CheckLookup) (api.CheckList, error) { return w.Client.Checks(ctx, lookup) }
	verdict, found, err := branch.Recorded(known).JudgeRecorded(name, asked, lookUp)
	if err == nil && !found {
		err = w.NeedRepo()
	}
	if q, unknown := w.Client.Queue(ctx, api.QueueFilter{Branch: name}); unknown == nil && name != "" {
		queue.Annotate(&verdict, q, queue.Asker{})
	}
	verdict.Warnings = append(verdict.Warnings, "outside a checkout, this is judged at the heads last reported")
	return verdict, known.LastEvent, err
}

// CheckAndJudge gives the verdict on the subject, or on a claim of it.
func (g *Checker) CheckAndJudge(ctx context.Context, asked *api.Claim, how Effort) (api.Readiness, error) {
	q := mergecheck.Question{Claim: asked, LandedIn: g.LandingOf(asked)}
	view, err := g.BaseView()
	switch {
	case g.Subject == nil || q.LandedIn != "":
		return g.judge(ctx, q, view, nil)
	case g.Subject.Commit == "":
		again := g.Flags(api.DoReadiness)
		again.Fetch = true
		return api.Readiness{}, api.Fail(api.CodeFailed, "%s", facts.MissingRef(g.Clone, g.Subject.Ref)).Do(again)
	case err != nil:
		return api.Readiness{}, err
	}
	g.Evidence, _, err = g.evidenceFor(ctx, g.Subject.Side, view, how, nil)
	if err != nil {
		return api.Readiness{}, err
	}
	return g.judge(ctx, q, view, g.Evidence)
}

// judge gathers the last facts that the verdict and the advice need.
func (g *Checker) judge(
	ctx context.Context, q mergecheck.Question, view mergecheck.View, evidence mergecheck.Evidence,
) (api.Readiness, error) {
	q.Subject, q.Now = view.Base.Side, time.Now()
	if g.Subject != nil {
		g.DropHarmlessStaleness()
		view, _ = g.BaseView()
		q.Subject, q.LandedIn = g.Subject.Side, g.LandingOf(q.Claim)
	}
	// An older server has no queue, and the verdict does not rest on it.
	queued, unknown := entries.Read(ctx, g.Look, api.QueueFilter{Branch: q.Subject.Ref})
	if e, _ := queued.Find(q.Subject.Ref); q.LandedIn == "" && view.Behind != "" && e.Head == q.Subject.Commit {
		// It has landed in a base that this clone has not fetched.
		q.LandedIn = e.LandedIn
	}
	caller, claims, err := g.caller(ctx, &view, queued.BaseQueue)
	for _, c := range claims {
		if c.State == api.StateQueued {
			q.Queued = append(q.Queued, c.ID)
		}
	}
	view.Peers = cmp.Or(g.Peers, view.Peers)
	verdict := branch.Judge(q, view, evidence, caller)
	if unknown == nil {
		busy := caller.Stopped || caller.Here && view.Describe(q.Subject).Unpulled != ""
		queue.Annotate(&verdict, queued, queue.Asker{Here: g.Here(), Push: caller.Push, Busy: busy})
	}
	return verdict, err
}
