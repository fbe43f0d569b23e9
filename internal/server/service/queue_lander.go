package service

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

func checkPost(p api.Post) error {
	return text.FirstInvalid(text.Name("lander", string(p.Lander)), requiredBranch("base", p.Base))
}

func checkHeads(heads []api.Side) error {
	for i, head := range heads {
		if err := checkHead(fmt.Sprintf("heads[%d]", i), head); err != nil {
			return err
		}
	}
	return nil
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

func (t *transaction) queueBase(name string) (queue.Base, error) {
	bases, err := t.tx.QueueBases(t.ctx, t.tx.Version.Project)
	return bases[name], err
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
		if lead.LastEvent = t.tx.Version.LastEvent; base == was {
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

// logRefusals leaves out one that repeats the last word on its branch, unless that has been offered again since.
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

func checkFindings(findings []api.Finding) error {
	for i, f := range findings {
		err := text.FirstInvalid(checkHead("branch", f.Branch), checkCommit("base", f.Base),
			text.Line("reason", f.Reason, longestReason), text.OneOf("state", f.State,
				api.EntryWorking, api.EntryReview, api.EntryWaiting, api.EntryQueued, api.EntryConflict))
		findings[i].Files = f.Files[:min(len(f.Files), api.MaxFilesPerCheck)]
		for _, file := range findings[i].Files {
			err = text.FirstInvalid(err, checkText("files", file, longestReason))
		}
		if err != nil {
			return within(err, "findings[%d]", i)
		}
	}
	return nil
}

// Find records what the lander found at some heads, and returns the base's open entries as they then are.
func (s Queue) Find(ctx context.Context, a Access, list api.FindingList) (api.Queue, error) {
	record := func(t *transaction, _ queue.Base) (api.Queue, error) {
		if err := t.notePulls(a.Actor(), list.Findings); err != nil {
			return api.Queue{}, err
		}
		facts, err := t.queueFacts(nil, list.Base)
		if err != nil {
			return api.Queue{}, err
		}
		changed := map[string]queue.Record{}
		for _, found := range list.Findings {
			record := facts.Records[found.Branch.Ref]
			was := record.Finding
			if reflect.DeepEqual(was, &found) {
				continue
			}
			record.Finding = &found
			changed[found.Branch.Ref], facts.Records[found.Branch.Ref] = record, record
			// A conflict that only outlasts a move of the base is no news.
			if found.State == api.EntryConflict &&
				(was == nil || was.State != found.State || was.Branch != found.Branch) {
				t.board.LogOn(found.Branch.Ref, api.EventRejected, a.Actor(), found.Branch.Ref+" "+found.Reason, t.now)
			}
		}
		if len(changed) > 0 {
			t.board.Log(api.EventLander, a.Actor(), "has looked at "+text.Count(len(changed), "branch"), t.now)
		}
		return narrow(facts, api.QueueFilter{Base: list.Base, Open: true}), t.tx.SaveQueueRecords(t.ctx, changed)
	}
	return asLeader(ctx, s, a, list.Post, checkFindings(list.Findings), record)
}

// notePulls does for a lander's news of pull requests what a webhook would.
func (t *transaction) notePulls(by api.Actor, findings []api.Finding) error {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f api.Finding) bool { return f.Pull == 0 && !f.Closed })
	if len(findings) == 0 {
		return nil
	}
	var names []string
	for _, found := range findings {
		names = append(names, found.Branch.Ref)
	}
	return t.editBranches(by, names, func(e *branchEdits) {
		for _, found := range findings {
			if name := found.Branch.Ref; !found.Closed {
				e.edit(name, func(r *branch.Record) { r.Pull = found.Pull })
			} else if len(e.claimsOn(name)) == 0 {
				e.logged(name, api.EventClosed, "the pull request of "+name+" was closed",
					func(r *branch.Record) { r.OpenedAt, r.Target = time.Time{}, "" })
			}
		}
	})
}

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
		if base.Permit = nil; r.Commit != "" && r.Run != 0 {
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
