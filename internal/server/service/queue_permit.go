package service

import (
	"context"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

// Permit says whether some heads may land now. It settles the race with a hold, a close and a new claim.
func (s Queue) Permit(ctx context.Context, a Access, r api.PermitRequest) (api.Permit, error) {
	return asLeader(ctx, s, a, r.Post, checkHeads(r.Heads), func(t *transaction, base queue.Base) (api.Permit, error) {
		facts, err := t.queueFacts(nil, r.Base)
		if err != nil {
			return api.Permit{}, err
		}
		q := queue.Derive(facts)
		permit := api.Permit{Refused: queue.Refuse(q, r.Base, r.Heads)}
		for _, refused := range permit.Refused {
			t.board.LogOn(refused.Branch, api.EventRejected, a.Actor(), refused.Message, t.now)
		}
		if permit.Granted = len(permit.Refused) == 0; !permit.Granted {
			return permit, nil
		}
		base.Permit = &queue.Permit{Lander: r.Lander, By: a.Actor(), Heads: r.Heads}
		for _, e := range q.Entries {
			if e.Offered != nil && base.Permit.Covers(e.Branch) {
				base.Permit.OfferedAt = append(base.Permit.OfferedAt, e.Offered.At)
			}
		}
		return permit, t.tx.SaveQueueBase(t.ctx, r.Base, base)
	})
}

// EndPermit follows a landing that has been reported, or has come to nothing. A new leader ends its predecessor's
// permit in the same way, once it has read the base.
func (s Queue) EndPermit(ctx context.Context, a Access, r api.PermitEnd) (api.BaseQueue, error) {
	end := func(t *transaction, base queue.Base) (view api.BaseQueue, err error) {
		permit := base.Permit
		base.Permit = nil
		if r.Commit != "" && r.Run != 0 {
			base.Health = queue.Health{Commit: r.Commit, Passed: true, Run: r.Run}
		}
		if permit != nil {
			t.board.Log(api.EventLander, a.Actor(), "is through with "+text.List(refsOf(permit.Heads), 3), t.now)
		}
		if permit != nil && r.Commit != "" {
			if err := t.noteLanding(base, *permit); err != nil {
				return view, err
			}
		}
		return base.View(api.Side{Ref: r.Base, Commit: r.Commit}, t.now), t.tx.SaveQueueBase(t.ctx, r.Base, base)
	}
	return asLeader(ctx, s, a, r.Post, checkCommit("commit", r.Commit), end)
}

// noteLanding counts the waits, and lifts a hold that was passed by naming its branch.
func (t *transaction) noteLanding(base queue.Base, permit queue.Permit) error {
	if observer := t.lane.service.options.Queue; observer != nil {
		for _, at := range permit.OfferedAt {
			observer.Landed(t.now.Sub(at))
		}
	}
	named := base.Lease.Named.Ref
	if !slices.Contains(refsOf(permit.Heads), named) {
		return nil
	}
	records, err := t.tx.QueueRecords(t.ctx, []string{named})
	if record := records[named]; err == nil && record.Hold != nil && !record.Hold.At.After(base.Lease.NamedBy.At) {
		record.Hold = nil
		return t.tx.SaveQueueRecords(t.ctx, map[string]queue.Record{named: record})
	}
	return err
}

// tooLate tells the loser of a race with a landing.
func tooLate(name string, base queue.Base, now time.Time) error {
	if !base.Landing(name, now) {
		return nil
	}
	return api.Fail(api.CodeTooLate, "it is too late: %s has passed, and the lander is putting it into the base", name).
		Do(api.Action{Verb: api.DoQueueWait, Branch: name})
}

func refsOf(sides []api.Side) []string {
	names := make([]string, len(sides))
	for i, side := range sides {
		names[i] = side.Ref
	}
	return names
}
