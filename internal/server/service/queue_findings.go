package service

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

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

// Examine takes in what a checkout found in branches whose approvals depend on their work.
func (s Queue) Examine(ctx context.Context, a Access, list api.WorkList) (api.Queue, error) {
	var names []string
	for i, w := range list.Work {
		if err := text.FirstInvalid(checkHead("branch", w.Branch), text.Name("digest", w.Digest)); err != nil {
			return api.Queue{}, within(err, "work[%d]", i)
		}
		names = append(names, w.Branch.Ref)
	}
	return locked(ctx, s.core, a, writing, func(t *transaction) (api.Queue, error) {
		records, err := t.tx.QueueRecords(t.ctx, distinct(names))
		if err != nil {
			return api.Queue{}, err
		}
		settings := t.board.Settings()
		for _, w := range list.Work {
			record := records[w.Branch.Ref]
			record.Examine(queue.Examined{
				Head: w.Branch.Commit, Digest: w.Digest, Rules: settings.ApprovalRules(),
				Guarded: text.Escape(settings.Guarded(w.Paths)),
			})
			records[w.Branch.Ref] = record
			t.board.Log(api.EventChecked, a.Actor(), "the work of "+text.Side(w.Branch), t.now)
		}
		if err := t.tx.SaveQueueRecords(t.ctx, records); err != nil {
			return api.Queue{}, err
		}
		facts, err := t.queueFacts(nil, "")
		return queue.Derive(facts), err
	})
}
