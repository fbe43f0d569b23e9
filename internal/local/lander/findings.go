package lander

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

type link struct {
	onto api.Commit
	unit string
}

// conflict is why a build gave no commit.
type conflict struct {
	mergecheck.Attempt
	at time.Time
}

func (l *lander) members(u queue.Unit) []*branch.Branch {
	members := make([]*branch.Branch, len(u.Heads))
	for i, head := range u.Heads {
		members[i] = l.look.Find(head.Ref)
	}
	return members
}

func (l *lander) build(ctx context.Context, b queue.Build) error {
	attempt, err := l.builder.Add(ctx, b.Onto, l.members(b.Unit))
	if err == nil && attempt.Result == api.ResultFailed {
		err = l.look.Merger.CheckRoom()
	}
	if err != nil {
		return err
	}
	if l.train.Built(b, attempt.Merged); attempt.Merged == "" {
		l.conflicts[link{b.Onto, b.Unit.Key()}] = conflict{attempt, time.Now()}
	}
	return nil
}

// retryFailedMerges forgets the merges that git could not make at all, since the cause may lie outside the commits.
func (l *lander) retryFailedMerges() (some bool) {
	const after = time.Minute
	l.train.ForgetBuilds(func(onto api.Commit, unit string) bool {
		c := l.conflicts[link{onto, unit}]
		due := c.Result == api.ResultFailed && time.Since(c.at) > after
		some = some || due
		return due
	})
	return some
}

// recordFindings has the server show each conflict.
func (l *lander) recordFindings(ctx context.Context, steps queue.Steps) error {
	built := map[string]api.Finding{}
	for _, u := range l.units {
		for _, head := range u.Heads {
			built[head.Ref] = api.Finding{Branch: head, Base: l.base.Commit, State: api.EntryQueued}
		}
	}
	for i, b := range slices.Concat(steps.Conflicts, steps.Deferred) {
		c := l.conflicts[link{b.Onto, b.Unit.Key()}]
		found := api.Finding{Base: l.base.Commit, State: api.EntryConflict, Files: c.Files}
		switch {
		case i >= len(steps.Conflicts):
			found.State, found.Files = api.EntryQueued, nil
			found.Reason = "waits for those ahead, with which it conflicts in " + text.List(c.Files, 3)
		case c.Result == api.ResultFailed:
			found.Reason = fmt.Sprintf("could not be merged: %.1000s", c.Reason)
		default:
			found.Reason = fmt.Sprintf("conflicts with %s in %s", l.base.Ref, text.List(c.Files, 3))
		}
		for _, found.Branch = range b.Unit.Heads {
			built[found.Branch.Ref] = found
		}
	}
	return l.sendFindings(ctx, built)
}

// sendFindings sends those that would change an entry. built is nil before anything has been built on this survey.
func (l *lander) sendFindings(ctx context.Context, built map[string]api.Finding) error {
	list := api.FindingList{Post: l.post}
	for _, e := range l.queue.Entries {
		side := api.Side{Ref: e.Branch, Commit: e.Head}
		b, was := l.look.Find(e.Branch), cmp.Or(e.Finding, &api.Finding{Branch: side, State: api.EntryQueued})
		if e.Head == "" || !l.picks(e.Branch) {
			continue
		}
		found, offer := api.Finding{Branch: side, State: api.EntryQueued}, l.forgeFinding(side)
		stop, stopped := l.obstacles[e.Branch]
		switch {
		case b != nil && b.Fate == branch.Open && !b.Partial && b.Commit != e.Head && e.Offered != nil:
			// Of a holder's head and a pushed one, this tells the server which one a lander has.
			offer = l.forgeFinding(b.Side)
			found = offer
		case offer.State != api.EntryQueued:
			found = offer
		case stopped:
			found = stop.Finding
		case built[e.Branch].Reason != "", built[e.Branch].State != "" && e.State == api.EntryConflict:
			found = built[e.Branch]
		case was.Base != "" && (built == nil || built[e.Branch].State == "" || was.Reason == ""):
			// It stands until a build says otherwise, or the base moves.
			found = *was
		}
		found.Offered, found.Pull = offer.Offered, offer.Pull
		found.Reason = fmt.Sprintf("%.1000s", text.Escape(found.Reason))
		found.Files = found.Files[:min(len(found.Files), api.MaxFilesPerCheck)]
		if !reflect.DeepEqual(found, *was) && (found.Branch == side || built == nil) {
			list.Findings = append(list.Findings, found)
		}
	}
	if len(list.Findings) == 0 {
		return nil
	}
	q, err := l.w.Client.RecordFindings(ctx, list)
	if err != nil {
		return err
	}
	l.takeQueue(q)
	var refused []api.Side
	for _, found := range list.Findings {
		if found.State == api.EntryConflict {
			refused = append(refused, found.Branch)
			l.noteConflict(found)
		}
	}
	return l.recordChecks(ctx, refused)
}

// recordChecks checks refused branches against the base as it is now, so that their readiness says the same.
func (l *lander) recordChecks(ctx context.Context, refused []api.Side) error {
	if len(refused) == 0 {
		return nil
	}
	var pairs []mergecheck.Pair
	lookup := api.CheckLookup{With: []api.Commit{l.base.Commit}}
	for _, side := range refused {
		pairs, lookup.Commits = append(pairs, mergecheck.Pair{A: l.base, B: side}), append(lookup.Commits, side.Commit)
	}
	checker, evidence := &checks.Checker{Look: l.look}, mergecheck.Evidence{}
	if err := checker.LookUp(ctx, evidence, lookup); err != nil {
		return err
	}
	_, err := checker.Run(ctx, evidence.Pending(pairs, l.look.Known.Principal), true, nil)
	return err
}

// reorder is for a turn whose branches conflict with each other. They were all there when it began, so it lands them
// in the order of claim plan, in which as many as it can find land.
func (l *lander) reorder(ctx context.Context, unstarted queue.Steps) error {
	for _, c := range unstarted.Start {
		l.train.Ended(c.Commit(), api.RunStopped, time.Now())
	}
	l.mayReorder = false
	view := l.look.View(l.base.Ref)
	view.Base.Side = l.base
	view.Open = slices.DeleteFunc(view.Open, func(b mergecheck.Branch) bool {
		return !slices.ContainsFunc(l.units,
			func(u queue.Unit) bool { return !u.Failed && slices.Contains(u.Heads, b.Side) })
	})
	plan, err := newPlanner(ctx, l.look, l.builder, l.Progress).order(view.Units())
	l.rank = map[string]int{}
	for i, side := range plan.Order {
		for _, member := range l.look.Unit(l.look.Find(side.Ref)) {
			l.rank[member.Ref] = i - len(plan.Order)
		}
	}
	l.planned = slices.Clone(plan.Blocked)
	l.train.Offer(l.base.Commit, nil)
	l.offer()
	return err
}
