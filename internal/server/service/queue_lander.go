package service

import (
	"context"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

func checkPost(p api.Post) error {
	return text.FirstInvalid(text.Name("lander", string(p.Lander)), requiredBranch("base", p.Base))
}

func checkLead(r api.LeadRequest) error {
	err := text.FirstInvalid(checkPost(r.Post), text.Line("host", r.Host, api.MaxLabelLength),
		text.Line("seat", r.Seat, api.MaxNameLength), text.Line("blocked", r.Blocked, longestReason),
		checkText("command", r.Command, api.MaxOutputBytes))
	if err == nil && r.Named != (api.Side{}) {
		err = checkHead("named", r.Named)
	}
	for _, refused := range r.Refused {
		err = text.FirstInvalid(err, text.Line("refused.branch", refused.Branch, longestRef),
			text.Line("refused.message", refused.Message, longestReason))
	}
	if err == nil && r.Method != "" {
		err = text.OneOf("method", r.Method, api.LandByMerge, api.LandBySquash, api.LandByRebase)
	}
	return err
}

// Lead takes, renews or gives up the lease on a base.
func (s Queue) Lead(ctx context.Context, a Access, r api.LeadRequest) (api.Lead, error) {
	if err := checkLead(r); err != nil {
		return api.Lead{}, err
	}
	return locked(ctx, s.core, a, writing, func(t *transaction) (api.Lead, error) {
		was, err := t.queueBase(r.Base)
		if err != nil {
			return api.Lead{}, err
		}
		base := was
		lead := base.Lead(r, t.act(a))
		lead.LastEvent = t.tx.Version.LastEvent
		if base == was {
			return lead, nil
		}
		if r.Leave && len(r.Refused) > 0 {
			if err := t.logRefusals(a, r.Refused); err != nil {
				return lead, err
			}
		}
		if news := queue.DescribeLead(was, base, r.Base, t.now); news != "" {
			t.board.Log(api.EventLander, a.Actor(), news, t.now)
			lead.LastEvent++
		}
		if was.Lease != nil && (base.Lease == nil || base.Lease.ID != was.Lease.ID) {
			if err := t.stopRunsOf(was.Lease.ID); err != nil {
				return lead, err
			}
		}
		return lead, t.tx.SaveQueueBase(t.ctx, r.Base, base)
	})
}

// logRefusals skips a refusal that repeats its branch's last event, unless the branch has been offered again since.
func (t *transaction) logRefusals(a Access, refusals []api.Refused) error {
	facts, err := t.queueFacts(nil, "")
	if err != nil {
		return err
	}
	q := queue.Derive(facts)
	for _, r := range refusals {
		last, err := t.tx.BranchEvents(t.ctx, t.tx.Version.Project, r.Branch, 1)
		if err != nil {
			return err
		}
		e, _ := q.Find(r.Branch)
		if len(last) == 0 || last[0].Detail != r.Message || e.Offered != nil && e.Offered.At.After(last[0].At) {
			t.board.LogOn(r.Branch, api.EventRejected, a.Actor(), r.Message, t.now)
		}
	}
	return nil
}

const landerGone = "its lander is gone"

func (t *transaction) stopRunsOf(lander api.LanderID) error {
	runs, err := t.tx.UnendedRuns(t.ctx)
	for _, run := range runs {
		if err == nil && run.Lander == lander {
			err = t.tx.EndRun(t.ctx, run.ID, api.RunStopped, landerGone)
		}
	}
	return err
}

// asLeader runs a request of the lander that has a base's lease.
func asLeader[T any](
	ctx context.Context, s Queue, a Access, post api.Post, invalid error, run func(*transaction, queue.Base) (T, error),
) (none T, _ error) {
	if err := text.FirstInvalid(checkPost(post), invalid); err != nil {
		return none, err
	}
	return locked(ctx, s.core, a, writing, func(t *transaction) (T, error) {
		base, err := t.queueBase(post.Base)
		if err != nil {
			return none, err
		}
		if !base.LedBy(post.Lander, t.now) {
			return none, api.Fail(api.CodeNotLeading, "this lander no longer leads %s", post.Base).Run(api.DoQueue)
		}
		return run(t, base)
	})
}
